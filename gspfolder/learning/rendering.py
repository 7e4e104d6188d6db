"""A pattern is a set of hashes. It is read back from the subjects that contain it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from gspfolder.learning.names import MAX_LENGTH
from gspfolder.learning.reading import item
from gspfolder.patterns.mining import Pattern
from gspfolder.text.subjects import Subject, Term

MAX_LINKING_WORDS = 3
_CODES = ("number", "id", "version", "url", "address", "time")


def generalized(subject: Subject) -> str:
    """The whole subject with placeholders for its factoids."""
    text = subject.text
    for term in reversed(subject.terms):
        text = text[: term.start] + (term.key if term.kind else term.text) + text[term.end :]
    return text


def render(pattern: Pattern, subjects: Sequence[Subject]) -> str:
    """The pattern in the order and case that most of these subjects have, short enough for a name.

    Small words between its own are kept if most of the subjects agree on them.
    """
    for linked in (True, False):
        versions = [_fitted(_pieces(pattern, subject, linked)) for subject in subjects]
        folded, votes = Counter(map(str.casefold, versions)).most_common(1)[0]
        if 2 * votes > len(subjects):
            break
    return Counter(version for version in versions if version.casefold() == folded).most_common(1)[0][0]


def _pieces(pattern: Pattern, subject: Subject, linked: bool) -> list[tuple[str, Term]]:
    """The subject's terms that are in the pattern, each with the text that joins it to the one before."""
    terms = [part for term in subject.terms for part in _opened(term, pattern)]
    chosen, seen = [], set()
    for position, term in enumerate(terms):
        if not term.stop and item(term.key) in pattern and (term.kind or term.key not in seen):
            chosen.append(position)
            seen.add(term.key)
    pieces = []
    for before, position in pairwise([-1, *chosen]):
        between, term = terms[before + 1 : position], terms[position]
        if term.kind and before >= 0 and terms[before].key == term.key:
            continue
        link = " "
        if not between or (linked and len(between) <= MAX_LINKING_WORDS and all(t.stop for t in between)):
            link = subject.text[terms[before].end if before >= 0 else 0 : term.start]
            link = link if re.fullmatch(r"|-| ?& ?", link) else re.sub(r"[^\w'’]+", " ", link)
        elif term.kind:
            link = "…"  # the placeholder stands apart from the words, and would mislead next to them
        pieces.append((link, term))
    return pieces


def _opened(term: Term, pattern: Pattern) -> Sequence[Term]:
    """A factoid whose words are the same throughout is those words: "Acme", not "(organisation)"."""
    named = [word for word in term.words if not word.stop and word.text.isalpha()]
    if term.kind in ("person", "place", "organisation") and any(item(word.key) in pattern for word in named):
        return term.words
    return [term]


def _fitted(pieces: list[tuple[str, Term]]) -> str:
    pieces = [(link, term) for link, term in pieces if link != "…"]
    while sum(bool(term.kind) for _, term in pieces) > 2:
        del pieces[max(at for at, (_, term) in enumerate(pieces) if term.kind)]
    while len(pieces) > 1 and pieces[0][1].kind in _CODES:
        pieces = [(" ", pieces[1][1]), *pieces[2:]]
    while len(pieces) > 1 and len(_text(pieces)) > MAX_LENGTH:
        placeholders = [at for at, (_, term) in enumerate(pieces) if term.kind]
        del pieces[placeholders[-1] if placeholders else -1]
    return _text(pieces)


def _text(pieces: Sequence[tuple[str, Term]]) -> str:
    text = "".join(link + (term.key if term.kind else term.text) for link, term in pieces)
    return " ".join(re.sub(r"(?<=[^\W_])\((?=\w)|(?<=\))(?=[\w(])", lambda m: " " + m[0], text).split())
