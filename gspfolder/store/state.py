"""An account's small named values, one row of JSON each."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, is_dataclass, replace
from enum import StrEnum
from typing import Any, Generic, NamedTuple, TypeVar

from gspfolder.filing.folders import Mode
from gspfolder.store.database import Database

T = TypeVar("T")


class Failure(NamedTuple):
    time: float
    text: str


class Tidied(NamedTuple):
    """Where the owner's last tidying put mail. No folder means the inbox."""

    folder: int | None
    time: float


@dataclass(frozen=True, slots=True)
class Growth:
    """The last training, and what has arrived since."""

    trained_at: float
    trained_on: int
    arrived: int = 0
    unfiled: int = 0
    ripe: bool = False  # a stream needs a folder; the field is stored under this name


class DigestState(NamedTuple):
    """What is remembered from one digest to the next. It holds no words of any message."""

    considered: float  # when a digest was last sent, or found to have nothing to tell
    # The end of the last digest that may have arrived, as a time and a journal entry. News begins there.
    told_time: float
    told_entry: int | None = None
    # Where that digest began, and its Message-ID, until it is known to have arrived.
    unconfirmed: tuple[float, int | None, str] | None = None
    held: tuple[int, ...] = ()
    problems: tuple[int, ...] = ()  # checksums of their texts, and of the notes on what the owner chose
    refusals: int = 0  # in a row, of the digest that is due


class Doubt(StrEnum):
    """Whether filing has stopped because this seems to be another mailbox, and what the owner has answered.

    The values are stored, and so differ from the names.
    """

    OPEN = "seen"
    RESUMED = "accepted"
    OWNERS_DOING = "mine"


class _Value(Generic[T]):
    """An attribute that is kept in one row, by default of the same name. A stored key never changes."""

    def __init__(self, default: T, decode: Callable[[Any], T], key: str = "") -> None:
        self.default, self.decode, self.key = default, decode, key

    def __set_name__(self, owner: type, name: str) -> None:
        self.key = self.key or name

    def __get__(self, state: "AccountState", owner: type) -> T:
        row = state.db.execute("SELECT value FROM facts WHERE key = ?", (self.key,)).fetchone()
        value = json.loads(row[0]) if row else None
        return self.default if value is None else self.decode(value)

    def __set__(self, state: "AccountState", value: T) -> None:
        plain = asdict(value) if is_dataclass(value) and not isinstance(value, type) else value
        state.db.execute("REPLACE INTO facts VALUES (?, ?)", (self.key, json.dumps(plain)))


class AccountState:
    """Nothing is cached, and an assignment writes only its own row, since `pause` runs beside a cycle."""

    __slots__ = ("db",)

    def __init__(self, db: Database) -> None:
        self.db = db

    paused = _Value(False, bool)
    resumed = _Value(False, bool)  # since the last cycle began
    doubt = _Value[Doubt | None](None, Doubt, key="wiped")
    last_good = _Value[float | None](None, float)
    last_look = _Value[float | None](None, float)  # all mail that was in the inbox by then has been reviewed
    tidied = _Value(Tidied(None, 0.0), Tidied._make)
    last_error = _Value[Failure | None](None, Failure._make)
    next_due = _Value(0.0, float)  # until then an unchanged server needs no cycle

    # What the last cycle ran with.
    mode = _Value(Mode.FOLDERS, Mode)
    use_folders = _Value[tuple[str, ...] | None](None, tuple)
    setup = _Value("", str)
    login = _Value("", str)
    max_folders = _Value[int | None](None, int)
    learning_setup = _Value[tuple[str, ...]]((), tuple)

    parent = _Value[tuple[str, ...]]((), tuple)  # if it was renamed: as configured, its name and its path
    needs_training = _Value(False, bool, key="stale")  # the owner has taught something since the last one
    growth = _Value[Growth | None](None, lambda fields: Growth(**fields))
    was_sorted_before = _Value[bool | None](None, bool, key="found_sorted")  # before this store was begun
    digest = _Value[DigestState | None](None, DigestState._make)
    first_sort_done = _Value(False, bool, key="backlog_sorted")
    requests_followed = _Value(0, int)  # the last message that the owner's folders have been offered
    keywords_written = _Value[tuple[int, ...]]((), tuple)  # mailboxes whose stored modseq is from before that
    downloaded = _Value[tuple[float, ...]]((0, 0), tuple)  # since when, and how many bytes
    archives = _Value[dict[str, list[int]]]({}, dict)  # by mailbox, its archive_status when last listed

    def note_good_cycle(self, now: float) -> None:
        """Health is read from the order of the two times, so that order must survive a step of the clock."""
        self.last_good = now
        if (error := self.last_error) and error.time >= now:
            self.last_error = Failure(now - 1, error.text)

    def note_failure(self, now: float, text: str) -> None:
        self.last_error = Failure(now, text)
        if (self.last_good or 0) >= now:
            self.last_good = now - 1

    def clamp_times(self, now: float) -> None:
        """After the clock was set back, nothing may wait for a time that was stored before."""
        if (growth := self.growth) and growth.trained_at > now:
            self.growth = replace(growth, trained_at=now)
        if (self.last_look or 0) > now:
            self.last_look = now
        if self.downloaded[0] > now:
            self.downloaded = now, self.downloaded[1]
        times = {"mailboxes": "scanned", "folders": "used", "messages": "corrected", "copies": "read_at"}
        for table, column in times.items():
            self.db.execute(f"UPDATE {table} SET {column} = ?1 WHERE {column} > ?1", (now,))
