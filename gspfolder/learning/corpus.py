"""The mail of one training, read once and in the forms that its steps need."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gspfolder.learning.arrays import Floats, Ints, Rows
from gspfolder.learning.features import Space, count
from gspfolder.learning.lessons import MIN_DAYS, MIN_MESSAGES
from gspfolder.learning.reading import Reader, Reading
from gspfolder.learning.settings import Settings
from gspfolder.learning.threads import DAY
from gspfolder.mail.message import Message
from gspfolder.progress import Progress, unwatched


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
        required: Ints | None = None,
    ) -> Self:
        progress("Learning names and banners", 0, 0)
        reader = Reader.learn(messages, settings)
        readings = reader.read(messages, progress)
        counts = count(readings)
        space = Space.learn(counts, required)
        return cls(reader, readings, space, space.vectors(counts), days_of(messages))

    def messages(self, rows: Ints) -> list[Message]:
        return [self.readings[row].message for row in rows.tolist()]


def days_of(messages: Sequence[Message]) -> Floats:
    return np.array([np.nan if m.date is None else m.date // DAY for m in messages], np.float32)


def proved(days: Floats, messages: int = MIN_MESSAGES) -> bool:
    """Whether mail dated on these days is enough for a folder."""
    return len(days) >= messages and len(np.unique(days[~np.isnan(days)])) >= MIN_DAYS
