"""The mail of one training, read once and in the forms that its steps need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from gspfolder.learning.arrays import Flags, Floats, Ints, Rows, unit
from gspfolder.learning.features import Block, Space, count, headed
from gspfolder.learning.lessons import MIN_DAYS, MIN_MESSAGES
from gspfolder.learning.reading import Reader, Reading
from gspfolder.learning.settings import Settings
from gspfolder.learning.threads import DAY
from gspfolder.mail.message import Message
from gspfolder.progress import Progress, unwatched

MAX_REPLIES = 0.1  # the share of replies in mail that a machine sends


@dataclass(frozen=True)
class Corpus:
    reader: Reader
    readings: Sequence[Reading]
    space: Space
    vectors: Rows
    days: Floats  # since 1970; NaN without a date

    @classmethod
    def read(
        cls,
        messages: Sequence[Message],
        settings: Settings,
        progress: Progress = unwatched,
        required: Sequence[int] = (),
        filed: Sequence[int] = (),
    ) -> Self:
        """The space has the features that recur, the `required` ones, and all in the headers of the rows
        that the owner `filed`: one message from someone says where the next belongs."""
        progress("Learning names and banners", 0, 0)
        reader = Reader.learn(messages, settings)
        readings = reader.read(messages, progress)
        counts = count(readings)
        space = Space.learn(counts, np.union1d(headed(counts[list(filed)]), required))
        return cls(reader, readings, space, space.vectors(counts), days_of(messages))

    @cached_property
    def words(self) -> Rows:
        """Each message's words, with length 1."""
        return unit(self.space.only(self.vectors, Block.WORD))

    @cached_property
    def subjects(self) -> Rows:
        return unit(self.space.only(self.vectors, Block.SUBJECT))

    @cached_property
    def talk(self) -> Flags:
        """Which messages are replies, or posts to a discussion list."""
        return np.array([r.subject.reply or r.message.discussion for r in self.readings], bool)

    def messages(self, rows: Ints) -> list[Message]:
        return [self.readings[row].message for row in rows.tolist()]


def days_of(messages: Sequence[Message]) -> Floats:
    return np.array([np.nan if m.date is None else m.date // DAY for m in messages], np.float32)


def proved(days: Floats, messages: int = MIN_MESSAGES) -> bool:
    """Whether mail dated on these days is enough for a folder."""
    return len(days) >= messages and len(np.unique(days[~np.isnan(days)])) >= MIN_DAYS
