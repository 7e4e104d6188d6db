"""Find people and organisations among a subject's tokens.

Subjects are often in Title Case, so a capital proves little. A word counts as a name if a list has it, or
if it is rare and stands beside one that a list has.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from gspfolder.text import lexicon
from gspfolder.text.factoids import vocabulary
from gspfolder.text.header_names import Names
from gspfolder.text.lexicon import word_list, zipf

RARE = 3.5  # on the Zipf scale: three times in a million words

_CAPITALISED = re.compile(r"(?:Ma?c|D[aei]|L[ae]|O')?.[^A-Z]+")  # not CamelCase, which marks a product
_ALSO_WORDS = {"april", "june", "august", "jan", "summer", "autumn", "will"}  # need a sure family name
_PARTICLES = {"van", "von", "de", "der", "den", "da", "di", "del", "la", "le", "dos"}
_COMPANY = {"inc", "corp", "corporation", "llc", "llp", "ltd", "plc", "gmbh", "ag", "bv", "sarl", "srl", "lp"}
_INSTITUTION = {"university", "institute", "foundation", "association", "airlines", "bank", "company", "co"}


class _Word(NamedTuple):
    text: str = ""  # case-folded
    capital: bool = False  # Like This
    upper: bool = False  # LIKE THIS
    ordinary: bool = False
    rare: bool = False
    given: bool = False
    everyday: bool = False  # a common given name
    family: bool = False
    colleague: bool = False  # a given or family name in this mailbox
    organisation: bool = False


class Entities:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._word = lru_cache(maxsize=100_000)(self._describe)

    def find(self, tokens: list[str]) -> Iterator[tuple[int, int, str]]:
        """First token, end token and label of each candidate. They may overlap; the longest should win."""
        words = [self._word(token) for token in tokens] + [_Word()] * 7
        for start, word in enumerate(words):
            if not word.text[:1].isalpha():
                continue
            if length := self._person(words[start : start + 8]):
                yield start, start + length, "person"
            if word.organisation and (word.capital or word.upper):
                yield start, start + 1, "organisation"
            if (word.capital or word.upper) and not word.ordinary and (length := _company(words[start:])):
                yield start, start + length, "organisation"

    def _describe(self, token: str) -> _Word:
        text = token.casefold()
        if not text.replace("'", "").isalpha():
            return _Word(text, upper=token.isupper())
        given, family = self._names.has("given", text), self._names.has("family", text)
        named = len(text) > 1 and (text not in word_list("commonest_english") or text in ("will", "don"))
        return _Word(
            text,
            capital=_CAPITALISED.fullmatch(token) is not None and token[0].isupper() and token[-1].islower(),
            upper=token.isupper(),
            ordinary=lexicon.is_ordinary(text),
            rare=len(text) > 2 and zipf(text) < RARE,
            given=named and (given or text in lexicon.given_names()),
            everyday=named and text in lexicon.everyday_given_names(),
            family=named and (family or text in lexicon.family_names()),
            colleague=given or family,
            organisation=self._names.has("organisation", text),
        )

    def _person(self, words: list[_Word]) -> int:
        """How many of these words, from the first on, are a person's name."""
        first = words[0]
        if first.text in vocabulary.TITLES and first.capital:
            name = 2 if words[1].text == "." else 1
            if words[name].capital:
                return name + (2 if self._is_full_name(words[name], words[name + 1]) else 1)
        if first.given and first.capital and words[1].text == "-" and self._is_full_name(*words[2:4]):
            return 4 if words[2].given else 0
        last = 1
        while last < 3 and (words[last].text in _PARTICLES or _is_initial(words, last)):
            last += 1
        for at in (last, 1):
            if self._is_full_name(first, words[at]):
                return at + 1
        if first.ordinary or first.organisation or not first.capital or len(first.text) < 3:
            return 0
        if words[1].text in ("'", "’") and words[2].text in ("s", "t"):
            return int(words[2].text == "s" and (first.given or first.family))
        if words[1].capital and words[1].ordinary and not (first.everyday and first.colleague):
            return 0  # "Edison Bailout"
        return int(first.everyday or (first.colleague and (first.given or first.rare)))

    def _is_full_name(self, given: _Word, family: _Word) -> bool:
        if given.colleague and family.colleague and self._names.has("person", f"{given.text} {family.text}"):
            return True
        if not (given.capital and family.capital) or (given.organisation and not given.everyday):
            return False
        surname = (family.family or family.rare) and not family.ordinary
        if given.ordinary or given.text in _ALSO_WORDS or given.text in lexicon.places():
            return given.given and family.family and (surname or given.everyday)
        if given.given:
            return surname or (family.family and (given.everyday or given.colleague))
        return given.rare and family.family and not family.ordinary


def _is_initial(words: list[_Word], at: int) -> bool:
    letter = words[at - 1] if words[at].text == "." else words[at]
    return letter.upper and len(letter.text) == 1


def _company(words: list[_Word]) -> int:
    """How many of these words, from the first on, are a name that ends in "Inc" or "University"."""
    for at, word in enumerate(words[1:4], 1):
        if word.text in _COMPANY or (word.capital and word.text in _INSTITUTION):
            return at + 1
        if not (word.capital or word.upper or word.text == ","):
            break
    return 0
