"""A subject's tokens and factoids, by spaCy's tokenizer and matchers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

import spacy
from spacy.attrs import LOWER  # type: ignore[import-not-found]
from spacy.language import Language
from spacy.matcher import PhraseMatcher
from spacy.tokenizer import Tokenizer  # type: ignore[import-not-found]
from spacy.tokens import Doc, Span
from spacy.util import filter_spans
from spacy.vocab import Vocab

from gspfolder.errors import UsageError
from gspfolder.text import lexicon
from gspfolder.text.factoids.entities import Entities
from gspfolder.text.factoids.forms import find_forms
from gspfolder.text.factoids.phrases import Phrases
from gspfolder.text.header_names import Names
from gspfolder.text.tokens import MARKS, UNSPACED, segment

MAX_VOCABULARY = 50_000  # spaCy keeps every word that it sees, so past this it is started afresh

_LETTERS = rf"(?:[^\W_{UNSPACED}]|[{MARKS}])+"
_TOKEN = re.compile(rf"([{UNSPACED}]+)|(?:O'(?=[A-Z]))?{_LETTERS}(?:&{_LETTERS})?|\S")
_ANYTHING = re.compile(".+")
_TRAINED_LABELS = {"PERSON": "person", "PER": "person", "GPE": "place", "LOC": "place", "ORG": "organisation"}


class Pipeline:
    def __init__(self, names: Names, spacy_model: str | None) -> None:
        self._entities = Entities(names)
        self._trained = _load(spacy_model) if spacy_model else None

    def __call__(self, text: str) -> tuple[Doc, list[Span]]:
        """The tokens, and the factoids from left to right."""
        if len(_rules().vocab) > MAX_VOCABULARY:
            _rules.cache_clear()
        rules = _rules()
        doc = rules.tokenizer(text)
        tokens = [token.text for token in doc]
        folded = {token.casefold() for token in tokens}
        found = _leftmost(rules.phrases.find(doc, _leftmost(find_forms(doc, text))))
        found += rules.places.find(doc, folded)
        found += [Span(doc, start, end, label) for start, end, label in self._entities.find(tokens)]
        # The longest wins, so "April Lee" is a person; then the first found, so "April" is a date.
        factoids = filter_spans(found)
        if self._trained:
            factoids = filter_spans([*factoids, *_further_entities(self._trained(text), doc, factoids)])
        return doc, factoids


class _Places:
    """A place is given to the matcher when its first word is first seen. Adding all takes too long."""

    def __init__(self, tokenizer: Tokenizer, vocab: Vocab) -> None:
        self._tokenizer = tokenizer
        self._matcher = PhraseMatcher(vocab, attr="LOWER")
        self._waiting = defaultdict(list)
        for name in lexicon.places():
            self._waiting[name.replace("-", " ").partition(" ")[0]].append(name)

    def find(self, doc: Doc, words: set[str]) -> list[Span]:
        for word in self._waiting.keys() & words:
            self._matcher.add("place", [self._tokenizer(name) for name in self._waiting.pop(word)])
        return [span for span in self._matcher(doc, as_spans=True) if span.text[0].isupper()]


class _Rules:
    """What is the same for every mailbox."""

    def __init__(self) -> None:
        self.vocab = Vocab(lex_attr_getters={LOWER: str.casefold})
        self.phrases = Phrases(self.vocab)
        self.tokenizer = Tokenizer(self.vocab, infix_finditer=_pieces)
        self.places = _Places(self.tokenizer, self.vocab)


_rules = cache(_Rules)


def _pieces(chunk: str) -> Iterator[re.Match[str]]:
    """Splits what stands between two spaces into words and single marks."""
    for token in _TOKEN.finditer(chunk):
        if not token[1]:
            yield token
            continue
        start = token.start()
        for word in segment(token[0]):
            yield from _ANYTHING.finditer(chunk, start, start + len(word))
            start += len(word)


def _leftmost(spans: Iterable[Span]) -> list[Span]:
    """Without overlaps: the span that starts first wins, and then the longest."""
    chosen: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if not chosen or chosen[-1].end <= span.start:
            chosen.append(span)
    return chosen


def _further_entities(trained: Doc, doc: Doc, factoids: list[Span]) -> Iterator[Span]:
    """A trained pipeline's entities, where the rules and the lists found none."""
    for entity in trained.ents:
        label = _TRAINED_LABELS.get(entity.label_)
        span = label and doc.char_span(entity.start_char, entity.end_char, label, alignment_mode="expand")
        if span and not any(span.start < other.end and other.start < span.end for other in factoids):
            yield span


@cache
def _load(name: str) -> Language:
    try:
        return spacy.load(name, exclude=["tagger", "parser", "lemmatizer", "attribute_ruler"])
    except (OSError, ValueError, ImportError, AttributeError) as error:
        raise UsageError(
            f"Cannot load the spaCy pipeline {name!r}. Install it, or take spacy_model out of the config."
        ) from error
