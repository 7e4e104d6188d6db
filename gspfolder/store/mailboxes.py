"""The mailboxes the server has listed, and how far each is mirrored."""

from dataclasses import dataclass
from enum import IntEnum

from gspfolder.store.database import Database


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
    scanned: float
    reviewed_below: int  # its next UID at the last review; 0 if it has had none while watched
    reset: int  # a Reset


def by_name(db: Database) -> dict[str, Mailbox]:
    return {row["name"]: Mailbox(*row) for row in db.execute("SELECT * FROM mailboxes")}


def get(db: Database, mailbox: int) -> Mailbox:
    return Mailbox(*db.execute("SELECT * FROM mailboxes WHERE id = ?", (mailbox,)).fetchone())


def note_listed(db: Database, name: str, path: str, watched: bool = False) -> int:
    db.execute(
        """INSERT INTO mailboxes (name, path, watched, reviewed_below) VALUES (?1, ?2, ?3, 0)
           ON CONFLICT (name) DO UPDATE SET listed = 1, path = ?2, watched = ?3""",
        (name, path, watched),
    )
    return int(db.execute("SELECT id FROM mailboxes WHERE name = ?", (name,)).fetchone()[0])


def note_unlisted(db: Database, mailbox: int) -> None:
    db.execute("UPDATE mailboxes SET listed = 0, watched = 0, status = NULL WHERE id = ?", (mailbox,))


def rename(db: Database, mailbox: int, name: str) -> None:
    # A vanished mailbox of that name keeps its row, under a name that no server can list.
    db.execute("UPDATE mailboxes SET name = name || char(10) || id WHERE name = ?", (name,))
    db.execute("UPDATE mailboxes SET name = ?, status = NULL WHERE id = ?", (name, mailbox))


def start_over(db: Database, mailbox: int, validity: int) -> None:
    """The server's UIDs no longer match the stored ones."""
    before = get(db, mailbox)
    holds_filed_mail = db.execute(
        """SELECT 1 FROM folders f JOIN copies p ON p.mailbox = f.mailbox
           WHERE f.mailbox = ? AND present = 1 AND was_present""",
        (mailbox,),
    ).fetchone()
    # A folder's new UIDVALIDITY is no evidence, since the owner can delete it and create it again.
    if before.validity is not None and (before.watched or (holds_filed_mail and validity == before.validity)):
        note_reset(db, mailbox, Reset.RENUMBERED)
    forget_uids(db, mailbox, validity)


def forget_uids(db: Database, mailbox: int, validity: int | None) -> None:
    db.execute(
        """UPDATE mailboxes SET validity = ?, next_uid = 1, modseq = NULL, status = NULL,
                                reviewed_below = min(reviewed_below, 1) WHERE id = ?""",
        (validity, mailbox),
    )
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


def advance(db: Database, mailbox: int, next_uid: int) -> None:
    db.execute("UPDATE mailboxes SET next_uid = ? WHERE id = ?", (next_uid, mailbox))


def note_mirrored(db: Database, mailbox: int, status: str | None, modseq: int | None, scanned: float) -> None:
    db.execute(
        "UPDATE mailboxes SET status = ?, modseq = ?, scanned = ? WHERE id = ?",
        (status, modseq, scanned, mailbox),
    )


def forget_status(db: Database, mailbox: int | None) -> None:
    db.execute("UPDATE mailboxes SET status = NULL WHERE id = ?", (mailbox,))
