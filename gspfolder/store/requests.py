"""The mail that the folders of the owner's making may ask for."""

from sqlite3 import Row

from gspfolder.filing.rules import DIGEST_SENDER
from gspfolder.learning.reasons import TAKEN_BACK
from gspfolder.store.database import Database
from gspfolder.store.messages import MOVABLE

_MAIL = f"""SELECT m.*, sender, subject, NOT pinned AND NOT undone AND label_source IS NULL
                AND reason IS NOT '{TAKEN_BACK}' AS untouched
            FROM messages m JOIN headers ON message = id WHERE sender != '{DIGEST_SENDER}'"""


def any_open(db: Database) -> bool:
    return db.execute("SELECT 1 FROM folders WHERE asks OR purpose != 'muted'").fetchone() is not None


def ask_for_verdicts(db: Database) -> None:
    """A new request needs one for all mail, also for what was filed before verdicts were kept."""
    if db.execute("SELECT 1 FROM folders WHERE asks AND state = 'active'").fetchone():
        query = """UPDATE messages SET stage = 'undecided'
                   WHERE need IS NULL AND (stage = 'decided' OR stage = 'new' AND folder IS NOT NULL)"""
        db.execute(query)


def newest(db: Database, most: int) -> list[Row]:
    arrived = "(SELECT max(arrived) FROM copies WHERE copies.message = m.id)"
    return db.execute(f"{_MAIL} ORDER BY {arrived} DESC LIMIT ?", (most,)).fetchall()


def waiting(db: Database, after: int) -> list[Row]:
    return db.execute(f"{_MAIL} AND id > ? AND {MOVABLE} AND NOT backlog", (after,)).fetchall()


def of_folder(db: Database, folder: int) -> list[Row]:
    return db.execute(f"{_MAIL} AND (folder = ?1 OR requested = ?1)", (folder,)).fetchall()


def senders_taken_out(db: Database, folder: int) -> set[str]:
    return {row["sender"] for row in db.execute(f"{_MAIL} AND corrected AND not_folder = ?", (folder,))}


def withdraw(db: Database, folder: int | None = None) -> None:
    """The mail that this folder asked for, or a closed one, goes its usual way."""
    closed = "SELECT id FROM folders WHERE id = ? OR purpose IS NOT NULL AND (state != 'active' OR outside)"
    db.execute(f"UPDATE messages SET requested = NULL WHERE requested IN ({closed})", (folder,))
