"""The mail of one training, read once and in the forms that its stages need."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from gspfolder import parameters
from gspfolder.arrays import Floats, Ints, Mask, Rows, normalize
from gspfolder.features.documents import Document, Preprocessor
from gspfolder.features.vectorizer import Block, Vectorizer, block_of, count, header_features
from gspfolder.mail.message import Message
from gspfolder.progress import Progress, no_progress
from gspfolder.sections.authors import Author
from gspfolder.settings import Settings


@dataclass(frozen=True)
class Corpus:
    preprocessor: Preprocessor
    documents: Sequence[Document]
    vectorizer: Vectorizer
    vectors: Rows

    @classmethod
    def read(
        cls,
        messages: Sequence[Message],
        settings: Settings,
        progress: Progress = no_progress,
        required: Sequence[int] = (),
        filed: Sequence[int] = (),
        known_lists: Set[int] = frozenset(),
    ) -> Self:
        """The vocabulary has the features that recur, the `required` ones, and all in the headers of the
        rows that the owner `filed`: one message from someone says where the next belongs."""
        preprocessor, documents = Preprocessor.learn(messages, settings, progress, known_lists)
        counts = count(documents)
        vectorizer = Vectorizer.learn(counts, np.union1d(header_features(counts[list(filed)]), required))
        return cls(preprocessor, documents, vectorizer, vectorizer.vectors(counts))

    @cached_property
    def days(self) -> Floats:
        """Since 1970; NaN without a date."""
        return np.array([document.day for document in self.documents], np.float32)

    @cached_property
    def words(self) -> Rows:
        """Each message's words, with length 1."""
        return normalize(self.vectors[:, np.flatnonzero(block_of(self.vectorizer.features) == Block.WORD)])

    def vectors_of(self, messages: Sequence[Message]) -> Rows:
        """Of other mail than the corpus's own."""
        return self.vectorizer.vectors(count(self.preprocessor.read(messages)))

    def written_by(self, author: Author) -> Mask:
        return np.array([document.author is author for document in self.documents], bool)

    def at(self, rows: Ints) -> list[Document]:
        return [self.documents[row] for row in rows.tolist()]

    def messages(self, rows: Ints) -> list[Message]:
        return [document.message for document in self.at(rows)]

    def enough_for_a_folder(self, rows: Ints) -> bool:
        days = self.days[rows]
        dated = len(np.unique(days[~np.isnan(days)]))
        return len(rows) >= parameters.MIN_MESSAGES and dated >= parameters.MIN_DAYS
