"""Read-only questions about the store, for the commands that show things."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from gspfolder.filing.feedback import TURNED_UP
from gspfolder.filing.rules import DIGEST_SENDER
from gspfolder.store.database import Database
from gspfolder.store.journal import Outcome


@dataclass(frozen=True, slots=True)
class Line:
    """One message as a list shows it."""

    key: int
    subject: str
    sender: str
    message_id: str
    arrived: float
    unread: bool


@dataclass(frozen=True, slots=True)
class Write:
    time: float
    folder: int | None
    undoing: bool


@dataclass(frozen=True, slots=True)
class StoredPrediction:
    undone: bool
    backlog: bool
    confidence: float | None
    nearest: int | None
    reason: str | None


_LINES = r"""SELECT m.id, subject, sender, message_id, arrived, instr(flags, '\seen') = 0
             FROM messages m JOIN headers h ON h.message = m.id
             JOIN copies p ON p.id = (SELECT max(id) FROM copies WHERE message = m.id AND +present)"""


def lines(db: Database, keys: Iterable[int]) -> Iterator[Line]:
    for key in keys:
        yield from (Line(*row) for row in db.execute(f"{_LINES} WHERE m.id = ?", (key,)))


def lines_in(db: Database, folder: int) -> list[Line]:
    return [Line(*row) for row in db.execute(f"{_LINES} WHERE m.folder = ?", (folder,))]


def find(db: Database, query: str) -> list[Line]:
    """By Message-ID, else by all the words in the subject. Newest first."""
    rows = db.execute("SELECT message, message_id, subject FROM headers").fetchall()
    wanted, words = query.strip().strip("<>"), query.casefold().split()
    keys = [key for key, message_id, _ in rows if wanted and message_id.strip("<>") == wanted]
    keys = keys or [key for key, _, subject in rows if all(word in subject.casefold() for word in words)]
    return sorted(lines(db, keys), key=lambda line: (line.arrived, line.key), reverse=True)


def stored_prediction(db: Database, key: int) -> StoredPrediction:
    query = "SELECT undone, backlog, confidence, nearest, reason FROM messages WHERE id = ?"
    return StoredPrediction(*db.execute(query, (key,)).fetchone())


def folder_sizes(db: Database) -> Counter[int]:
    query = "SELECT folder, count(*) FROM messages WHERE folder IS NOT NULL GROUP BY folder"
    return Counter(dict(db.execute(query)))


def without_folder(db: Database) -> Counter[str]:
    """Unfiled mail that is not waiting for a folder either, by its stage or by what the owner did to it."""
    query = """SELECT CASE WHEN pinned THEN iif(reason IS ?, 'turned up', 'pinned') WHEN undone THEN 'undone'
                           WHEN backlog THEN 'backlog' ELSE stage END, count(*)
               FROM messages INDEXED BY messages_unfiled
               WHERE folder IS NULL AND stage != 'gone' AND (prediction IS NULL OR backlog)
                 AND id NOT IN (SELECT message FROM headers WHERE sender = ?)
               GROUP BY 1"""
    return Counter(dict(db.execute(query, (TURNED_UP, DIGEST_SENDER))))


def writes_to(db: Database, key: int) -> list[Write]:
    query = """SELECT written, folder, undoing FROM journal_items i JOIN journal j ON j.id = i.entry
               WHERE message = ? AND outcome IN (?, ?) ORDER BY j.id"""
    return [Write(*row) for row in db.execute(query, (key, Outcome.DONE, Outcome.UNDONE))]
