"""Stop words, stems and everyday word frequencies, for a mailbox that mixes languages."""

from collections.abc import Iterable, Sequence
from functools import cache

import Stemmer

from gspfolder.text.lexicon import look_up, word_list

LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pt")

_STEMMERS = {language: Stemmer.Stemmer(language, 0) for language in LANGUAGES}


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
