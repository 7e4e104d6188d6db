"""Generalize subjects: "Re: Interview on 3 May" becomes interview, on, (date)."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gspfolder.text import lexicon
from gspfolder.text.header_names import Names
from gspfolder.text.prefixes import strip_prefixes
from gspfolder.text.tokens import is_stop

NAMES = ("person", "place", "organisation")
KINDS = (*NAMES, "date", "time", "money", "number", "id", "version", "address", "url")
MAX_CHARS = 250


class Term(NamedTuple):
    """A word, or a factoid with the words that it covers."""

    text: str  # as written: Subject.text[start:end]
    start: int
    end: int
    key: str  # a word's stem, or "(date)"
    stop: bool = False
    kind: str = ""  # one of KINDS for a factoid
    words: tuple["Term", ...] = ()


class Subject(NamedTuple):
    text: str  # without reply prefixes, and at most MAX_CHARS long
    reply: bool
    terms: tuple[Term, ...]  # in order; punctuation is left out


def without_terms(written: str) -> Subject:
    text, reply = strip_prefixes(written)
    return Subject(text[:MAX_CHARS].rstrip(), reply, ())


class Generalizer:
    """Turns subjects into terms. spacy_model names a trained pipeline whose entities are added."""

    def __init__(self, names: Names | None = None, spacy_model: str | None = None) -> None:
        from gspfolder.text.factoids.pipeline import Pipeline  # importing spaCy takes half a second

        self._pipeline = Pipeline(names or Names(), spacy_model)

    def __call__(self, subjects: Iterable[str]) -> list[Subject]:
        """One result for each subject, which does not depend on the others."""
        bare = list(map(without_terms, subjects))
        terms = {text: tuple(self._terms(text)) for text in dict.fromkeys(s.text for s in bare)}
        return [subject._replace(terms=terms[subject.text]) for subject in bare]

    def _terms(self, text: str) -> Iterator[Term]:
        doc, factoids = self._pipeline(text)
        tokens = [(token.text, token.idx) for token in doc]
        language = lexicon.main_language(word.casefold() for word, _ in tokens)

        def words(start: int, end: int) -> Iterator[Term]:
            for word, at in tokens[start:end]:
                if word[0].isalnum():
                    folded = word.casefold()
                    yield Term(word, at, at + len(word), lexicon.stem(folded), is_stop(folded, language))

        done = 0
        for factoid in factoids:
            yield from words(done, factoid.start)
            start, end, kind, done = factoid.start_char, factoid.end_char, factoid.label_, factoid.end
            inside = tuple(words(factoid.start, done))
            yield Term(text[start:end], start, end, f"({kind})", False, kind, inside)
        yield from words(done, len(tokens))
