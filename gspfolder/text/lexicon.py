"""Stop words, stems, names and word frequencies, from the lists that tools/lexicon.py makes.

All words here are case-folded.
"""

import gzip
from bisect import bisect
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache, partial
from importlib.resources import files
from typing import NamedTuple

import Stemmer

LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pt")

_STEMMERS = {language: Stemmer.Stemmer(language, 0) for language in LANGUAGES}


class WordInfo(NamedTuple):
    language: str = "en"  # the one that uses the word most
    zipf: float = 0  # in that language: 6 is once in a thousand words; 0 if rarer than one in a million
    ordinary: bool = False  # an everyday word, even if it is a name too
    common: bool = False  # common enough to tell which language a text is in


@lru_cache(maxsize=50_000)
def look_up(word: str) -> WordInfo:
    """The lexicon is searched as text, because a dict of it takes longer to build than mail takes to file.

    Its entries are sorted, a few dozen to a line. Each is a tab, the word, a space and the word's fields.
    """
    key = f"\t{word} ".encode(errors="replace")
    lines = _lines("lexicon")
    line = lines[bisect(lines, key + b"~") - 1]
    return _parse(line.partition(key)[2].partition(b"\t")[0])


@cache
def word_list(name: str) -> frozenset[str]:
    return frozenset(map(bytes.decode, _lines(name)))


given_names = partial(word_list, "given_names")
everyday_given_names = partial(word_list, "everyday_given_names")  # without "Summer" and "Price"
family_names = partial(word_list, "family_names")
places = partial(word_list, "places")  # except those named like a word or a person


def is_ordinary(word: str) -> bool:
    """Whether a word is also an everyday word, like "bill" and "mark"."""
    return look_up(word).ordinary


def place_names(name: str) -> list[str]:
    """What the largest city of that name is called in any language, without accents."""
    key = f"\t{name}\t".encode(errors="replace")
    return next((line.decode().split("\t")[1:-1] for line in _lines("place_names") if key in line), [])


@cache
def _parse(fields: bytes) -> WordInfo:
    """From "de,512,oc": the language, the Zipf value in hundredths, and the initials of the flags."""
    if not fields:
        return WordInfo()
    language, hundredths, flags = fields.decode().split(",")
    return WordInfo(language, int(hundredths) / 100, "o" in flags, "c" in flags)


@cache
def _lines(name: str) -> list[bytes]:
    packed = files(__package__).joinpath("data", f"{name}.txt.gz").read_bytes()
    _credit, *lines = gzip.decompress(packed).split(b"\n")
    return lines


def zipf(word: str) -> float:
    """How common a case-folded word is in its language; 0 if rarer than one in a million."""
    return look_up(word).zipf


def stem(word: str) -> str:
    """By the language that uses the case-folded word most, so that it has one stem wherever it stands."""
    return str(_STEMMERS[look_up(word).language].stemWord(word))


def main_language(words: Iterable[str]) -> str:
    votes = [entry.language for entry in map(look_up, words) if entry.common]
    return max(LANGUAGES, key=votes.count) if votes else "en"


def stop_words(language: str) -> frozenset[str]:
    """The fixed stop list for a text mainly in one language."""
    return word_list(f"stop_words_{language}")


@cache
def frequencies(language: str) -> dict[str, float]:
    """Each word's share of everyday text. Slow to load, and needed only for Chinese and Japanese."""
    import wordfreq

    return wordfreq.get_frequency_dict(language, "small")


def reference_frequencies(words: Sequence[str]) -> list[float]:
    """Each case-folded word's share of everyday text."""
    import wordfreq

    wanted, rare = set(words), dict[str, float]()
    for rank, band in enumerate(wordfreq.get_frequency_list("en", "large")):
        rare |= dict.fromkeys(wanted.intersection(band), wordfreq.cB_to_freq(-rank))

    def share(word: str) -> float:
        if word >= "\u3000":
            return max(frequencies("zh").get(word, 1e-9), frequencies("ja").get(word, 1e-9))
        return 10 ** (common - 9) if (common := zipf(word)) else rare.get(word, 0.0)

    return list(map(share, words))
