"""Generalize subjects: "Re: Interview on 3 May" becomes interview, on, (date)."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import spacy
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from gspfolder.errors import UsageError
from gspfolder.text import languages
from gspfolder.text.entities import Entities
from gspfolder.text.names import Names
from gspfolder.text.prefixes import strip_prefixes
from gspfolder.text.rules import find_by_rule
from gspfolder.text.tokens import MARKS, UNSPACED, is_stop, segment

KINDS = (
    "person",
    "place",
    "organisation",
    "date",
    "time",
    "money",
    "number",
    "id",
    "version",
    "address",
    "url",
)
MAX_CHARS = 250

_LETTERS = rf"(?:[^\W_{UNSPACED}]|[{MARKS}])+"
_TOKEN = re.compile(rf"([{UNSPACED}]+)|(?:O'(?=[A-Z]))?{_LETTERS}(?:&{_LETTERS})?|\S")
_TRAINED_LABELS = {
    **dict.fromkeys(("PERSON", "PER"), "person"),
    **dict.fromkeys(("GPE", "LOC"), "place"),
    "ORG": "organisation",
    "DATE": "date",
    "TIME": "time",
    "MONEY": "money",
}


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


class Generalizer:
    """A spaCy pipeline: tokens, factoids by rule, names by list, and a trained pipeline's entities."""

    def __init__(self, names: Names | None = None, spacy_model: str | None = None) -> None:
        self._nlp = _pipeline()
        self._settings: dict[str, dict[str, object]] = {
            "gspfolder_names": {"entities": Entities(names or Names())},
            "gspfolder_trained": {"trained": _trained(spacy_model) if spacy_model else None},
        }

    def __call__(self, subjects: Iterable[str]) -> list[Subject]:
        """One result for each subject, which does not depend on the others."""
        stripped = [(text[:MAX_CHARS].rstrip(), reply) for text, reply in map(strip_prefixes, subjects)]
        texts = list(dict.fromkeys(text for text, _ in stripped))
        with self._nlp.memory_zone():  # or spaCy would keep every word it ever saw
            docs = self._nlp.pipe(texts, component_cfg=self._settings)
            terms = {text: tuple(self._terms(text, doc)) for text, doc in zip(texts, docs, strict=True)}
        return [Subject(text, reply, terms[text]) for text, reply in stripped]

    def _terms(self, text: str, doc: Doc) -> Iterator[Term]:
        tokens = [(token.text, token.idx) for token in doc]
        language = languages.main_language(word.casefold() for word, _ in tokens)

        def words(start: int, end: int) -> Iterator[Term]:
            for word, at in tokens[start:end]:
                if word[0].isalnum():
                    yield Term(word, at, at + len(word), *_key_and_stop(word, language))

        done = 0
        for factoid in doc.spans["factoids"]:
            yield from words(done, factoid.start)
            start, end, kind, done = factoid.start_char, factoid.end_char, factoid.label_, factoid.end
            yield Term(
                text[start:end], start, end, f"({kind})", False, kind, tuple(words(factoid.start, done))
            )
        yield from words(done, len(tokens))


@lru_cache(maxsize=100_000)
def _key_and_stop(word: str, language: str) -> tuple[str, bool]:
    folded = word.casefold()
    return languages.stem(folded), is_stop(folded, language)


@cache
def _pipeline() -> Language:
    nlp = spacy.blank("xx")
    # Nothing here asks for a word's shape or suffix, and they cost time.
    nlp.vocab.lex_attr_getters = {}  # type: ignore[attr-defined]

    def tokenize(text: str) -> Doc:
        words: list[str] = []
        spaces: list[bool] = []
        for token in _TOKEN.finditer(text):
            pieces = list(segment(token[0])) if token[1] else [token[0]]
            words += pieces
            spaces += [False] * (len(pieces) - 1) + [text.startswith(" ", token.end())]
        return Doc(nlp.vocab, words, spaces, user_data={"text": text, "words": words})

    nlp.tokenizer = tokenize
    for component in ("gspfolder_rules", "gspfolder_names", "gspfolder_trained"):
        nlp.add_pipe(component)
    return nlp


@Language.component("gspfolder_rules")
def _by_rule(doc: Doc) -> Doc:
    found = find_by_rule(doc.user_data["text"])
    doc.user_data["found"] = [
        doc.char_span(start, end, kind, alignment_mode="expand") for start, end, kind in found
    ]
    return doc


@Language.component("gspfolder_names")
def _by_name(doc: Doc, entities: Entities) -> Doc:
    """The longest wins, so "April Lee" is a person; then the first, so "April" is a date."""
    named = [Span(doc, start, end, kind) for start, end, kind in entities.find(doc.user_data["words"])]
    doc.spans["factoids"] = filter_spans(doc.user_data["found"] + named)
    return doc


@Language.component("gspfolder_trained")
def _by_model(doc: Doc, trained: Language | None) -> Doc:
    """Adds entities only where the rules and the lists found none."""
    if trained:
        factoids = list(doc.spans["factoids"])
        for entity in trained(doc.user_data["text"]).ents:
            kind = _TRAINED_LABELS.get(entity.label_)
            span = kind and doc.char_span(entity.start_char, entity.end_char, kind, alignment_mode="expand")
            if span and not any(span.start < other.end and other.start < span.end for other in factoids):
                factoids.append(span)
        doc.spans["factoids"] = filter_spans(factoids)
    return doc


@cache
def _trained(name: str) -> Language:
    try:
        return spacy.load(
            name, exclude=["tagger", "parser", "lemmatizer", "attribute_ruler", "morphologizer"]
        )
    except (OSError, ValueError, ImportError, AttributeError) as error:
        raise UsageError(
            f"Cannot load the spaCy pipeline {name!r}. Install it, or take spacy_model out of the config."
        ) from error
