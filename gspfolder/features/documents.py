"""Messages to documents, using what was learned about how this mailbox writes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Any, Self

from gspfolder import parameters
from gspfolder.arrays import to_array
from gspfolder.mail.message import DAY, Message
from gspfolder.patterns.mining import Sentence
from gspfolder.progress import Progress
from gspfolder.sections.authors import Author, Authors
from gspfolder.settings import Settings
from gspfolder.text import stoplist
from gspfolder.text.banners import Banners
from gspfolder.text.factoids import vocabulary
from gspfolder.text.hashes import content_hash, hash64
from gspfolder.text.header_names import Names
from gspfolder.text.lexicon import is_ordinary
from gspfolder.text.subjects import Generalizer, Subject, Term, without_terms
from gspfolder.text.tokens import Stems, words

_DATE_WORDS = vocabulary.MONTHS | vocabulary.SHORT_MONTHS | vocabulary.WEEKDAYS


@dataclass(frozen=True)
class Document:
    message: Message
    content_hash: int
    author: Author
    subject: Subject
    subject_stems: list[str]  # without months and weekdays, which say nothing of a topic
    body: Message  # the message without its banners
    text: list[str]  # the body's stems, in order
    quoted: list[str]

    @property
    def day(self) -> int | None:
        """Since 1970."""
        return None if self.message.date is None else self.message.date // DAY

    @cached_property
    def sentence(self) -> Sentence:
        """The generalized sentence: the subject's words and its factoids."""
        items = list(dict.fromkeys(item(term.key) for term in content(self.subject)))
        return frozenset(items[: parameters.SENTENCE_ITEMS])


@lru_cache(maxsize=1 << 18)
def item(key: str) -> int:
    """The 32-bit hash that stands for a word, a factoid or an address."""
    return hash64(key) >> 32


def content(subject: Subject) -> Iterator[Term]:
    """The terms that make up a generalized sentence. A factoid comes with the words it covers."""
    for term in subject.terms:
        if not term.stop:
            yield term
        yield from (word for word in term.words if not word.stop and word.text.isalpha())


@dataclass
class Preprocessor:
    names: Names
    banners: Banners
    stops: frozenset[int]
    authors: Authors
    settings: Settings

    @cached_property
    def stems(self) -> Stems:
        return Stems(self.stops)

    @cached_property
    def _generalize(self) -> Generalizer:
        return Generalizer(self.names, self.settings.spacy_model)

    @classmethod
    def learn(
        cls, messages: Sequence[Message], settings: Settings, progress: Progress, lists: Set[int]
    ) -> tuple[Self, list[Document]]:
        """The preprocessor for this mailbox, and the documents of the messages that it learned from."""
        progress("Learning names and banners", 0, 0)
        banners = Banners.learn(messages)
        stops = stoplist.learn(banners.cut(messages[: stoplist.SAMPLE_MESSAGES]))
        learned = cls(Names.learn(messages), banners, stops, Authors(), settings)
        progress("Reading", 0, 0)
        subjects = learned._generalize(message.subject for message in messages)
        learned.authors = Authors.learn(messages, subjects, lists)
        return learned, learned._documents(messages, subjects, learned._authors(messages, subjects))

    def read(self, messages: Sequence[Message], generalize_all: bool = False) -> list[Document]:
        """Filing a person's message takes no generalized subject, so by default theirs has no terms."""
        subjects = [without_terms(message.subject) for message in messages]
        authors = self._authors(messages, subjects)
        if rows := [row for row, by in enumerate(authors) if generalize_all or by is not Author.PERSON]:
            generalized = self._generalize(messages[row].subject for row in rows)
            for row, subject in zip(rows, generalized, strict=True):
                subjects[row] = subject
        return self._documents(messages, subjects, authors)

    def _authors(self, messages: Sequence[Message], subjects: Sequence[Subject]) -> list[Author]:
        return list(map(self.authors.of, messages, subjects, repeat(self.settings.model_dir)))

    def _documents(
        self, messages: Sequence[Message], subjects: Sequence[Subject], authors: Iterable[Author]
    ) -> list[Document]:
        bodies, documents = self.banners.cut(messages), []
        for message, subject, author, body in zip(messages, subjects, authors, bodies, strict=True):
            topic = self.stems(" ".join(word for word in words(subject.text) if word not in _DATE_WORDS))
            text, quoted = self.stems("\n".join((body.text, *body.attachments))), self.stems(body.quoted)
            hash_ = content_hash(message)
            documents.append(Document(message, hash_, author, subject, topic, body, text, quoted))
        return documents

    def is_name(self, word: str) -> bool:
        """Whether someone in the mailbox is called so."""
        folded = word.casefold()
        return not is_ordinary(folded) and any(self.names.has(role, folded) for role in ("given", "family"))

    def to_arrays(self) -> dict[str, Any]:
        sets = {"names": self.names.hashes, "stops": self.stops} | vars(self.authors)
        return {name: to_array(hashes) for name, hashes in sets.items()} | {"banners": self.banners.shingles}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any], settings: Settings) -> Self:
        sets = (frozenset(arrays[name].tolist()) for name in ("names", "stops", "robots", "lists"))
        names, stops, *authors = sets
        return cls(Names(names), Banners(arrays["banners"]), stops, Authors(*authors), settings)
