"""What wordfreq, Faker and spaCy know about words. All words here are case-folded."""

import re
from functools import cache
from importlib import import_module

import spacy
import wordfreq

from gspfolder.text.lexicon import LANGUAGES

ENGLISH_LEAD = 0.7  # in Zipf units: "documents" is English, though the French use it a little more

_CONTRACTED = "ll ve re don doesn didn isn aren wasn weren hasn haven hadn couldn shouldn wouldn"
_LINK_PARTS = "http https www com org net mailto html htm"
# spaCy's lists hold some words that say what a message is about.
_TOPICAL = """amount back bottom call empty front full move name part serious show side top
    jahr jahre jahren tag tage tagen zeit ende mensch menschen recht teil beispiel uhr neue neuen
    nouveau nuevo nueva nuevos nuevas cuenta acuerdo trabajo uso día días
    anni anno casa città consiglio giorni giorno governo gruppo lavoro ministro mondo nuovo paese tempo vita
    apoio área estado grupo local nova novo número sistema trabalho valor"""
_EVERYDAY_LOCALES = ("en_US", "en_GB", "fr_FR", "pt_PT", "pt_BR", "es_MX", "it_IT", "nl_NL", "de_CH")
_LOCALES = (*_EVERYDAY_LOCALES, "en", "en_IE", "en_IN", "en_NZ", "de_DE", "es_ES", "sv_SE", "pl_PL", "tr_TR")
_PLURALS = {"de": ("en", "n", "e"), "nl": ("en",)}
_DERIVED = re.compile(
    r".{3,}(?:ing|tions?|sions?|ments?|ity|ities|ness|ives?|ables?|ed|ly|als?|ics?|ance|ence)"
)
_SEASONS_AND_BEARINGS = {"spring", "summer", "autumn", "winter", "north", "south", "east", "west"}


@cache
def frequencies(language: str) -> dict[str, float]:
    """Each common word's Zipf value: 6 is once in a thousand words, 3 once in a million."""
    bands = wordfreq.get_frequency_list(language, "small")
    return {word: 9 - centibels / 100 for centibels, band in enumerate(bands) for word in band}


def language_of(word: str) -> str:
    """The language that uses a case-folded word most."""
    best, most = "en", frequencies("en").get(word, 2.0) + ENGLISH_LEAD
    for language in LANGUAGES[1:]:
        if (frequency := frequencies(language).get(word, 0)) > most:
            best, most = language, frequency
    return best


def zipf(word: str) -> float:
    """How common a case-folded word is in its language; 0 if rarer than one in a million."""
    return frequencies(language_of(word)).get(word, 0)


def english_frequency(word: str) -> float:
    """A word's share of English text, down to one in a hundred million."""
    return wordfreq.get_frequency_dict("en", "large").get(word, 0.0)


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
    return {word.casefold() for word in spacy.util.get_lang_class(language).Defaults.stop_words}


@cache
def given_names() -> frozenset[str]:
    return from_faker("person", "first_names", _LOCALES) | _romanized("first")


@cache
def everyday_given_names() -> frozenset[str]:
    """The lists that keep to common names. The others hold the likes of "Summer" and "Price"."""
    return from_faker("person", "first_names", _EVERYDAY_LOCALES)


@cache
def family_names() -> frozenset[str]:
    listed = from_faker("person", "last_names", _LOCALES) | _romanized("last")
    return frozenset(name.rpartition(" ")[2] for name in listed)  # "de Vries" is found by "Vries"


def is_ordinary(word: str) -> bool:
    """Whether a word is also an everyday word, like "bill" and "mark"."""
    if word in _SEASONS_AND_BEARINGS or is_inflected(word):
        return True
    if word in everyday_given_names():
        return word in stop_words("en") and frequencies("en").get(word, 0) > 5
    if word in family_names():
        return frequencies("en").get(word, 0) > 5
    if zipf(word) > 4.6:
        return True
    derived = _DERIVED.fullmatch(word) or (word.endswith("s") and is_ordinary(word[:-1] or "a"))
    return bool(derived) and word not in given_names() and english_frequency(word) > 0


def is_inflected(word: str) -> bool:
    """Everyday words take endings, and names hardly do."""
    language = language_of(word)
    if language != "en" and not is_listed(word):
        known = frequencies(language)
        floor = max(3.0, known.get(word, 9) - 1.3)
        return any(known.get(word + ending, 0) >= floor for ending in _PLURALS.get(language, ("s", "es")))
    root = word.removesuffix("e")
    plural = (
        word[:-1] + "ies" if word.endswith("y") else word + ("es" if word.endswith(("s", "x", "h")) else "s")
    )
    floor = max(english_frequency(word) / 20, 2e-6 if is_listed(word) else 3e-8)
    forms = (plural, word + "s", root + "ed", root + "ing", word + "ly")
    return any(english_frequency(form) >= floor and not is_listed(form) for form in forms)


def is_listed(word: str) -> bool:
    return word in family_names() or word in everyday_given_names()


def _romanized(part: str) -> frozenset[str]:
    return from_faker("person", f"{part}_romanized_names", ("zh_CN", "ja_JP"))


def from_faker(provider: str, attribute: str, locales: tuple[str, ...]) -> frozenset[str]:
    providers = (import_module(f"faker.providers.{provider}.{locale}").Provider for locale in locales)
    return frozenset(name.casefold() for provider in providers for name in getattr(provider, attribute))
