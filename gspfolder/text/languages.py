"""Stop words, stems and everyday word frequencies, for a mailbox that mixes languages."""

import runpy
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

import Stemmer
import wordfreq

LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pt")
ENGLISH_LEAD = 0.7  # in Zipf units: "documents" is English, though the French use it a little more

_STEMMERS = {language: Stemmer.Stemmer(language, 0) for language in LANGUAGES}
_CONTRACTED = "ll ve re don doesn didn isn aren wasn weren hasn haven hadn couldn shouldn wouldn"
_LINK_PARTS = "http https www com org net mailto html htm"
# spaCy's lists hold some words that say what a message is about.
_TOPICAL = """amount back bottom call empty front full move name part serious show side top
    jahr jahre jahren tag tage tagen zeit ende mensch menschen recht teil beispiel uhr neue neuen
    nouveau nuevo nueva nuevos nuevas cuenta acuerdo trabajo uso día días
    anni anno casa città consiglio giorni giorno governo gruppo lavoro ministro mondo nuovo paese tempo vita
    apoio área estado grupo local nova novo número sistema trabalho valor"""


@cache
def frequencies(language: str) -> dict[str, float]:
    """Each common word's Zipf value: 6 is once in a thousand words, 3 once in a million."""
    bands = wordfreq.get_frequency_list(language, "small")
    return {word: 9 - centibels / 100 for centibels, band in enumerate(bands) for word in band}


def language_of(word: str) -> str:
    """The language that uses a case-folded word most. A word thus has one stem wherever it stands."""
    best, most = "en", frequencies("en").get(word, 2.0) + ENGLISH_LEAD
    for language in LANGUAGES[1:]:
        if (frequency := frequencies(language).get(word, 0)) > most:
            best, most = language, frequency
    return best


def zipf(word: str) -> float:
    """How common a case-folded word is in its language; 0 if rarer than one in a million."""
    return frequencies(language_of(word)).get(word, 0)


def stem(word: str) -> str:
    return str(_STEMMERS[language_of(word)].stemWord(word))


def main_language(words: Iterable[str]) -> str:
    votes = Counter(language for language in map(_speakers().get, words) if language)
    return max(LANGUAGES, key=votes.__getitem__) if votes else "en"


@cache
def stop_words(language: str) -> frozenset[str]:
    """The fixed stop list for a text mainly in one language.

    Other languages' stop words are in it too, unless this language has a use for them: "war" and "die"
    are filler in German mail and topics in English mail.
    """
    own = frequencies(language)
    foreign = {word for other in LANGUAGES for word in _listed(other) if own.get(word, 0) < 4}
    unspaced = _spacy_list("zh") | _spacy_list("ja")
    return frozenset(_listed(language) | _listed("en") | foreign | unspaced | set(_LINK_PARTS.split()))


@cache
def _listed(language: str) -> set[str]:
    listed = _spacy_list(language) - set(_TOPICAL.split())
    if language == "en":
        return listed | set(_CONTRACTED.split())
    return {word for word in listed if frequencies(language).get(word, 0) >= 5}


@cache
def _spacy_list(language: str) -> set[str]:
    """Read without importing the language, whose tokenizer rules take seconds to compile."""
    spacy = find_spec("spacy")
    assert spacy and spacy.origin
    path = Path(spacy.origin).parent / "lang" / language / "stop_words.py"
    return {word.casefold() for word in runpy.run_path(str(path))["STOP_WORDS"]}


@cache
def _speakers() -> dict[str, str]:
    """The language of each word that is common enough to give a text's language away."""
    ranked = (frequencies(language).items() for language in LANGUAGES)  # the most common first
    common = (word for words in ranked for word, _ in takewhile(lambda entry: entry[1] >= 4.3, words))
    return {word: language_of(word) for word in common if len(word) > 1}


def reference_frequency(word: str) -> float:
    """A case-folded word's share of everyday text."""
    if word >= "\u3000":
        return 10 ** (max(frequencies("zh").get(word, 0), frequencies("ja").get(word, 0)) - 9)
    return 10 ** (common - 9) if (common := zipf(word)) else english_frequency(word)


def english_frequency(word: str) -> float:
    """The same for English alone, down to one in a hundred million."""
    return wordfreq.get_frequency_dict("en", "large").get(word, 0.0)
