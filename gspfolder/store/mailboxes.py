"""The mailboxes the server has listed, and how far each is mirrored."""

from dataclasses import dataclass
from enum import IntEnum
from functools import partial

from gspfolder.store.database import Database, update_row


class Reset(IntEnum):
    """The server's evidence that a mailbox was restored or replaced, until that is dealt with."""

    NONE = 0
    RENUMBERED = 1  # it has a new UIDVALIDITY, or its UIDs went back
    OTHER_LOGIN = 2


@dataclass(frozen=True, slots=True)
class Mailbox:
    id: int
    name: str
    path: str
    listed: bool
    watched: bool
    validity: int | None
    next_uid: int
    modseq: int | None
    status: str | None
    scanned: float  # when all its UIDs were last compared; 0 if that is due
    reviewed_below: int  # its next UID at the last review; 0 if it has had none while watched
    reset: int  # a Reset


update = partial(update_row, "mailboxes")


def by_name(db: Database) -> dict[str, Mailbox]:
    return {row["name"]: Mailbox(*row) for row in db.execute("SELECT * FROM mailboxes")}


def get(db: Database, mailbox: int) -> Mailbox:
    return Mailbox(*db.execute("SELECT * FROM mailboxes WHERE id = ?", (mailbox,)).fetchone())


def note_listed(db: Database, name: str, path: str, watched: bool = False) -> int:
    query = """INSERT INTO mailboxes (name, path, watched, reviewed_below) VALUES (?1, ?2, ?3, 0)
               ON CONFLICT (name) DO UPDATE SET listed = 1, path = ?2, watched = ?3"""
    db.execute(query, (name, path, watched))
    return int(db.execute("SELECT id FROM mailboxes WHERE name = ?", (name,)).fetchone()[0])


def rename(db: Database, mailbox: int, name: str) -> None:
    # A vanished mailbox of that name keeps its row, under a name that no server can list.
    db.execute("UPDATE mailboxes SET name = name || char(10) || id WHERE name = ?", (name,))
    db.execute("UPDATE mailboxes SET name = ?, status = NULL WHERE id = ?", (name, mailbox))


def start_over(db: Database, mailbox: int, validity: int) -> None:
    """The server's UIDs no longer match the stored ones."""
    before = get(db, mailbox)
    query = """SELECT 1 FROM folders JOIN copies USING (mailbox)
               WHERE mailbox = ? AND present = 1 AND was_present"""
    holds_filed_mail = db.execute(query, (mailbox,)).fetchone()
    # A folder's new UIDVALIDITY is no evidence, since the owner can delete it and create it again.
    if before.validity is not None and (before.watched or (holds_filed_mail and validity == before.validity)):
        note_reset(db, mailbox, Reset.RENUMBERED)
    forget_uids(db, mailbox, validity)


def forget_uids(db: Database, mailbox: int, validity: int | None) -> None:
    query = """UPDATE mailboxes SET validity = ?, next_uid = 1, modseq = NULL, status = NULL,
                                    reviewed_below = min(reviewed_below, 1) WHERE id = ?"""
    db.execute(query, (validity, mailbox))
    db.execute("UPDATE copies SET uid = NULL WHERE mailbox = ?", (mailbox,))


def note_reset(db: Database, mailbox: int, reset: Reset) -> None:
    db.execute("UPDATE mailboxes SET reset = max(reset, ?) WHERE id = ?", (reset, mailbox))


def strongest_reset(db: Database) -> Reset:
    return Reset(db.execute("SELECT max(reset) FROM mailboxes").fetchone()[0] or 0)


def clear_resets(db: Database) -> None:
    db.execute("UPDATE mailboxes SET reset = 0 WHERE reset")


def note_reviewed(db: Database) -> None:
    """A mailbox without a status may hold new mail that the server has yet to show."""
    reviewed = "iif(status IS NULL, max(reviewed_below, 1), next_uid)"
    db.execute(f"UPDATE mailboxes SET reviewed_below = iif(watched, {reviewed}, 0)")
