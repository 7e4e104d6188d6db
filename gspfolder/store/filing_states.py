"""What is believed about each message, as feedback reads and writes it."""

from collections.abc import Iterable
from sqlite3 import Row

from gspfolder.filing.feedback import TURNED_UP, FilingState
from gspfolder.learning.types import LabelSource
from gspfolder.store.database import Database


def load(db: Database, key: int) -> tuple[FilingState, Row]:
    """The state, and the message's whole row."""
    row = db.execute("SELECT * FROM messages WHERE id = ?", (key,)).fetchone()
    label_source = row["label_source"] and LabelSource(row["label_source"])
    return FilingState(row["folder"], label_source, row["not_folder"], bool(row["pinned"])), row


def save(db: Database, key: int, state: FilingState, corrected: float | None) -> None:
    """The owner has touched the message, so earlier guesses about it no longer count."""
    query = """UPDATE messages SET folder = ?, label_source = ?, not_folder = ?, pinned = ?,
               corrected = coalesce(?, corrected), prediction = NULL, reason = NULL, sieved = 0,
               requested = NULL, founder_of = iif(folder IS ?1, founder_of, NULL)
               WHERE id = ?"""
    db.execute(query, (state.folder, state.label_source, state.not_folder, state.pinned, corrected, key))


def save_restored(db: Database, key: int, state: FilingState) -> None:
    """A restore has moved it. If that took it out of its folder, it is bound for that folder again."""
    query = """UPDATE messages SET prediction = iif(?1 IS NULL AND NOT ?4, folder, NULL),
               confidence = coalesce(confidence, 1), folder = ?1, label_source = ?2, not_folder = ?3,
               pinned = ?4 WHERE id = ?5"""
    db.execute(query, (state.folder, state.label_source, state.not_folder, state.pinned, key))


def note_turned_up(db: Database, keys: Iterable[int]) -> None:
    """They stay like mail that was moved back, but count against no folder."""
    query = "UPDATE messages SET pinned = 1, prediction = NULL, reason = ? WHERE id = ?"
    db.executemany(query, ((TURNED_UP, key) for key in keys))


def note_reviewed(db: Database, key: int, doubled: bool) -> None:
    db.execute("UPDATE messages SET dirty = 0, doubled = ? WHERE id = ?", (doubled, key))
    db.execute("UPDATE copies SET was_present = present WHERE message = ?", (key,))


def doubled(db: Database) -> int:
    return int(db.execute("SELECT count(*) FROM messages WHERE doubled").fetchone()[0])


def taken_out_of(db: Database, folder: int, since: float) -> list[int | None]:
    """Where each message went that the owner has lately taken out of the folder."""
    query = "SELECT folder FROM messages WHERE corrected >= ? AND not_folder = ?"
    return [destination for (destination,) in db.execute(query, (since, folder))]
