"""Names of people and places, from Faker and GeoNames. All words here are case-folded."""

import re
from functools import cache, lru_cache
from importlib import import_module
from importlib.resources import files

from gspfolder.text.languages import english_frequency, frequencies, language_of, stop_words, zipf

_EVERYDAY_LOCALES = ("en_US", "en_GB", "fr_FR", "pt_PT", "pt_BR", "es_MX", "it_IT", "nl_NL", "de_CH")
_LOCALES = (*_EVERYDAY_LOCALES, "en", "en_IE", "en_IN", "en_NZ", "de_DE", "es_ES", "sv_SE", "pl_PL", "tr_TR")
_PLURALS = {"de": ("en", "n", "e"), "nl": ("en",)}
_DERIVED = re.compile(
    r".{3,}(?:ing|tions?|sions?|ments?|ity|ities|ness|ives?|ables?|ed|ly|als?|ics?|ance|ence)"
)
_SEASONS_AND_BEARINGS = {"spring", "summer", "autumn", "winter", "north", "south", "east", "west"}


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


@cache
def places() -> frozenset[str]:
    """Countries, continents, US states and cities, except those named like a word or a person."""
    _credit, *names = files(__package__).joinpath("places.txt").read_text("utf-8").splitlines()
    return frozenset(names)


@lru_cache(maxsize=100_000)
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
