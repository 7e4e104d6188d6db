"""Factoids made of several words, as patterns for spaCy's Matcher: "Tue, 3 May", "5 million euros"."""

import re
from collections.abc import Callable
from typing import Any

from spacy.matcher import Matcher
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from gspfolder.text.factoids import vocabulary
from gspfolder.text.factoids.forms import DAY, YEAR

Pattern = list[dict[Any, Any]]

_MONTHS = vocabulary.MONTHS | vocabulary.AMBIGUOUS_MONTHS | vocabulary.SHORT_MONTHS
_NEVER_SPLIT = {"time", "money", "version", "address", "url"}  # "May 5 pm", "april.lee@example.org"
_ORDINAL = "(?:st|nd|rd|th|er|e|º)"


class Phrases:
    def __init__(self, vocab: Vocab) -> None:
        self._vocab = vocab
        self._whole = Matcher(vocab, validate=False)  # the schema knows no flags but spaCy's own
        self._last_word = Matcher(vocab, validate=False)  # the words before it are only its context
        self._weekday = Matcher(vocab, validate=False)  # what may lead up to a date
        self._add_dates()
        self._add_money()
        self._add_ids()
        street = [{"TEXT": {"REGEX": "^[A-Z][a-z]+$"}, "OP": "{1,2}"}, *_one(*vocabulary.STREETS)]
        self._whole.add("address", [[*self._like(r"\d{1,5}"), *street]])

    def find(self, doc: Doc, forms: list[Span]) -> list[Span]:
        """The phrases and the forms, which may overlap. Of two with the same words, the first is meant."""
        doc.set_ents(forms)  # for the patterns to build on
        found = [Span(doc, end - 1, end, label) for label, _, end in self._last_word(doc)]
        found += [
            Span(doc, start, _end_of_form(doc, end), label)
            for label, start, end in self._whole(doc)
            if doc[end - 1].ent_type_ not in _NEVER_SPLIT
        ]
        found += forms
        if dates := [span for span in found if span.label_ == "date" and len(span) > 1]:
            for label, start, end in self._weekday(doc):
                found += [Span(doc, start, date.end, label) for date in dates if date.start == end]
        return found

    def _add_dates(self) -> None:
        day = self._like(f"{DAY}{_ORDINAL}?")
        month, year = self._among(_MONTHS), self._like(YEAR)
        stop, comma, of = _maybe(". °"), _maybe(","), _maybe("de del of")
        more_days = [*stop, *_one(*vocabulary.UNTIL), *day]
        years = [
            [*_maybe(", . -"), *of, *year],
            [*comma, *_one("'", "’"), *self._like(r"\d\d")],
            [*_maybe("-"), *self._like(r"0\d")],
        ]
        day_month = [[*day, *days, *stop, *of, *month] for days in ([], more_days)]
        month_day = [[*month, *stop, *day, *days] for days in ([], more_days)]
        dash = [{"ORTH": {"IN": ["-", "/"]}, "SPACY": False}]
        dated = [
            *([*start, *end] for start in (*day_month, *month_day) for end in ([], *years)),
            *([*month, *end] for end in years),
            [*day, *dash, *month, *dash, *self._like(rf"\d\d|{YEAR}")],
            [*day, *of, *_one(*vocabulary.SHORT_MONTHS_IN_FULL_DATES), *stop, *of, *year],
        ]
        feira = [*self._among(vocabulary.PORTUGUESE_WEEKDAYS), *_maybe("-"), *_one("feira")]
        weekdays = [self._among(vocabulary.WEEKDAYS), feira]
        abbreviated = [*self._among(vocabulary.SHORT_WEEKDAYS), *_one(".", ",")]
        short_weekdays = [self._among(vocabulary.ENGLISH_SHORT_WEEKDAYS), abbreviated]
        nth = self._like("|".join([f"[1-4]{_ORDINAL}?", *vocabulary.FIRST_TO_FOURTH]))
        quarter = [*nth, *stop, *_one(*vocabulary.QUARTERS)]
        alone = [
            self._among(vocabulary.MONTHS),
            self._flag(vocabulary.MONTH_SPELLINGS.__contains__),
            *weekdays,
            [*weekdays[0], *comma, *_maybe("the"), *self._like(f"{DAY}{_ORDINAL}")],
            [*self._among(vocabulary.WEEKS), {"ENT_TYPE": "number", "TEXT": {"REGEX": r"^[0-5]?\d$"}}],
            [*self._among(vocabulary.SEASONS), *year],
            *([*quarter, *end] for end in ([], *years)),
            [*year, *quarter],
        ]
        self._whole.add("date", [*dated, *alone])
        preposition = self._among(vocabulary.MONTH_PREPOSITIONS)
        self._last_word.add("date", [[*preposition, *_one("mai", "mars", "mayo")]])
        between = [*stop, *comma, *_maybe("the den le el")]
        self._weekday.add("date", [[*name, *between] for name in (*weekdays, *short_weekdays)])

    def _add_money(self) -> None:
        millions = [*_one(*vocabulary.MILLIONS), *_maybe(".")]
        currency = _one(*vocabulary.CURRENCIES)
        patterns = [[*_form("money"), *_one(*vocabulary.MILLIONS)]]
        for amount in (_form("number"), _form("version")):  # 4.99 alone looks like a version
            patterns += [[*amount, *_one(*vocabulary.CURRENCIES - set("€$£"))]]
            patterns += [[*amount, *millions, *_maybe("de di d"), *_maybe("' ’"), *currency]]
        self._whole.add("money", patterns)

    def _add_ids(self) -> None:
        noun = self._like("|".join([".*nummer", *vocabulary.ID_NOUNS]))
        digits = self._like(r"\d{3,}")
        abbreviated = [*self._like("n"), *_one(".", "°"), *_maybe("º °")]
        self._last_word.add("id", [[*start, *_maybe(". : ："), *digits] for start in (noun, abbreviated)])

    def _flag(self, test: Callable[[str], bool]) -> Pattern:
        """A token that passes the test. spaCy runs it once for each distinct word, not for each token."""
        return [{self._vocab.add_flag(test): True}]

    def _among(self, words: frozenset[str]) -> Pattern:
        return self._flag(lambda word: word.casefold() in words)

    def _like(self, expression: str) -> Pattern:
        matches = re.compile(expression, re.I).fullmatch
        return self._flag(lambda word: matches(word) is not None)


def _one(*words: str) -> Pattern:
    """Slower than a flag, so not for the first token of a pattern, which is tried on every token."""
    return [{"LOWER": {"IN": sorted(words)}}]


def _maybe(words: str) -> Pattern:
    return [{"LOWER": {"IN": words.split()}, "OP": "?"}]


def _form(label: str) -> Pattern:
    return [{"ENT_TYPE": label, "ENT_IOB": "B"}, {"ENT_TYPE": label, "ENT_IOB": "I", "OP": "*"}]


def _end_of_form(doc: Doc, end: int) -> int:
    """A phrase that stops inside a form takes the rest of it, as in "May 9/10"."""
    while end < len(doc) and doc[end].ent_iob_ == "I":
        end += 1
    return end
