"""Text to words and stems."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat

from gspfolder.text import lexicon
from gspfolder.text.hashes import hash64

MAX_WORD = 30
CACHED_WORDS = 200_000

# The letters of Japanese, Chinese, Thai, Lao, Burmese and Khmer, which put no spaces between words.
UNSPACED = (
    "\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u0edc-\u0edf\u1000-\u103f\u1780-\u17d3"
)
# Accents and vowel signs, which \w leaves out. The marks from U+2000 on mostly belong to symbols and emoji.
MARKS = "".join(char for char in map(chr, range(0x2000)) if unicodedata.category(char).startswith("M"))
_WORD = re.compile(rf"[\w{MARKS}]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_SPELLED = re.compile(rf"(?:[^\W\d_]|[{MARKS}])+")
# What the stop lists lack: words in hiragana alone, and the function words of Thai and traditional Chinese.
_FUNCTION_WORD = re.compile(
    "[\u3041-\u309f]+|ของ|คุณ|ที่|และ|หรือ|ใน|ได้|แล้ว|การ|ความ|สำหรับ|จาก|กับ|ถึง|เป็น|มี|ให้|ไม่|จะ|ว่า|นี้|ถูก|ไหม|ครับ|ค่ะ|ๆ"
    "|已經|關於|[我你他]們|這個?|與|為|嗎|請"
)
_ASCII_WORDS = bytes(code if chr(code).isalnum() else 32 for code in range(256)).lower()


def words(text: str) -> list[str]:
    """Every word and number in order, case-folded."""
    if text.isascii():  # several times as fast
        return text.encode().translate(_ASCII_WORDS).decode().split()
    spaced = _UNSPACED_RUN.sub(lambda run: f" {' '.join(segment(run[0]))} ", text.replace("_", " "))
    return _WORD.findall(spaced.casefold())


def segment(run: str) -> Iterator[str]:
    """Split text that has no spaces into words, by ICU's dictionaries."""
    from icu4py.breakers import WordBreaker

    return iter(WordBreaker(run, ""))


def is_unspaced(text: str) -> bool:
    return _UNSPACED_RUN.fullmatch(text) is not None


def is_spelled(word: str) -> bool:
    """Like str.isalpha, which is false for the vowel signs of Thai or Hindi."""
    return _SPELLED.fullmatch(word) is not None


def unaccented(text: str) -> str:
    """Without the accents of the Latin, Greek and Cyrillic letters."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


def is_stop(word: str, language: str) -> bool:
    """Whether the fixed stop list holds a case-folded word, in a text mainly in that language."""
    if word in lexicon.stop_words(language) or _FUNCTION_WORD.fullmatch(word):
        return True
    return len(word) == 1 and not is_unspaced(word)


class Stems:
    """Turns text into stems, leaving out numbers, the fixed stop list and a learned one, if given."""

    def __init__(self, learned: frozenset[int] = frozenset()) -> None:
        self._learned = learned
        self._stem = lru_cache(CACHED_WORDS)(self._stem_or_nothing)

    def __call__(self, text: str) -> list[str]:
        return list(filter(None, self._stems(words(text))))

    def pairs(self, text: str) -> list[tuple[str, str]]:
        """The same stems, each after the word as it was written."""
        spelling = {word.casefold(): word for word in reversed(_WORD.findall(text.replace("_", " ")))}
        found = words(text)
        return [(spelling.get(w, w), stem) for w, stem in zip(found, self._stems(found), strict=True) if stem]

    def _stems(self, found: list[str]) -> Iterator[str]:
        return map(self._stem, found, repeat(lexicon.main_language(found[:50])))

    def _stem_or_nothing(self, word: str, language: str) -> str:
        code = not word.isalpha() and (word[0].isdigit() or sum(map(str.isdigit, word)) > 3)
        if code or len(word) > MAX_WORD or is_stop(word, language):
            return ""
        stem = lexicon.stem(word)
        return "" if hash64(stem) in self._learned else stem
