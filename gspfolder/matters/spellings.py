"""The words of a folder's name, as mail in any language may write them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from gspfolder.text import lexicon
from gspfolder.text.tokens import is_unspaced, unaccented

COMMON_ZIPF = 5.2  # from which a word names no matter: "money", "school"
PROPER_ZIPF = 3.5  # below which a word is most likely a name
GIVEN_NAME = 0.4  # the weight of one, as in "Anna's wedding"
SHORT = 5  # letters; such a word resembles many others


class Word(NamedTuple):
    pattern: re.Pattern[str]
    sort: str  # "place", "town" (of a region), "thing", "proper", "other", or "part" (of a compound)
    weight: float = 1


class Entry(NamedTuple):
    names: list[str]  # of a thing or a region, in many languages
    towns: list[str]


@lru_cache(maxsize=100)
def spellings(name: Sequence[str]) -> list[list[Word]]:
    """For each word that tells anything. Words that together name a place or a thing count as one."""
    parts, found = list(map(unaccented, name)), []
    while parts:
        space = "" if is_unspaced(parts[0]) else " "
        size = next((n for n in (4, 3, 2) if _is_known(space.join(parts[:n]))), 1)
        word, parts = space.join(parts[:size]), parts[size:]
        found.append(list(_spellings(word)) if len(word) > 1 else [])
    return list(filter(None, found))


def _is_known(word: str) -> bool:
    return bool(lexicon.place_names(word)) or any(word in entry.names for entry in _glossary())


def _spellings(word: str) -> Iterator[Word]:
    own, zipf = _any_of([word]), lexicon.zipf(word)
    entries, city = [entry for entry in _glossary() if word in entry.names], lexicon.place_names(word)
    if len(word) >= SHORT and not (entries or city):
        entries = [entry for entry in _glossary() if _is_a_form(word, own, entry)]
        bare = (word[:-ending] for ending in (1, 2, 3) if len(word) - ending >= SHORT and not zipf)
        city = next(filter(None, map(lexicon.place_names, bare)), [])
    names = [name for entry in entries for name in entry.names]
    if towns := [town for entry in entries for town in entry.towns]:
        yield from (Word(_any_of([word, *names], True), "place"), Word(_any_of(towns, True), "town"))
    elif entries:
        yield from (Word(own, "thing"), Word(_any_of(names), "thing"))
    elif city:
        yield Word(_any_of(city, True), "place")
    elif zipf < COMMON_ZIPF:
        weight = min(1, COMMON_ZIPF + 0.3 - zipf) * (GIVEN_NAME if word in lexicon.given_names() else 1)
        yield Word(own, "proper" if zipf < PROPER_ZIPF else "other", weight)
    if not (towns or city) and zipf < COMMON_ZIPF:
        long = [word] * (len(word) == SHORT) + [name for name in (word, *names) if len(name) > SHORT]
        stems = (_stem(name) if len(name) > SHORT + 1 else re.escape(name) for name in long)
        yield Word(re.compile("|".join(stems) or "(?!)", re.I), "part")


def _is_a_form(word: str, inflected: re.Pattern[str], entry: Entry) -> bool:
    """Whether it is one of the names inflected, or a compound that ends in a thing's."""
    if any(len(name) < len(word) + 2 and inflected.fullmatch(name) for name in entry.names):
        return True
    names = tuple(name for name in entry.names if len(name) >= SHORT and not entry.towns)
    return word.endswith(names) or any(word[:-ending] in names for ending in (1, 2, 3))


def _any_of(names: Iterable[str], are_places: bool = False) -> re.Pattern[str]:
    """With any short ending. A place may be in "to Split", but is not in "Split the bill"."""
    spaced, unspaced = [], []
    for name in names:
        if is_unspaced(name):
            unspaced.append(name)
        elif are_places and lexicon.is_ordinary(name):
            spaced.append(rf"(?<=[^\s.!?] )(?-i:{re.escape(name.title())})")
        elif len(name) <= SHORT:
            spaced.append(re.escape(name) + r"(?:[aeiuy]|[ei]?[nst]|ie|ing|[^\W\da-z]{1,3})?")
        else:
            spaced.append(_stem(name) + r"\w{0,3}")
    return re.compile("|".join([rf"\b(?:{'|'.join(spaced) or '(?!)'})\b", *unspaced]), re.I)


def _stem(name: str) -> str:
    return re.escape(re.sub("[aeiouyаеиоыя]{1,2}$|(?<=.{6})e?[ns]$", "", name))


@cache
def _glossary() -> list[Entry]:
    lines = unaccented(files(__package__).joinpath("glossary.txt").read_text("utf-8")).splitlines()[1:]
    halves = (line.partition(" > ")[::2] for line in lines)
    return [Entry(*([one.replace("_", " ") for one in half.split()] for half in both)) for both in halves]
