"""The mirror of the server: one row for each copy of a message."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from sqlite3 import Row

from gspfolder.filing.rules import SEEN
from gspfolder.mail.message import Summary
from gspfolder.store.database import Database


@dataclass(frozen=True, slots=True)
class Copy:
    id: int
    mailbox: int
    uid: int | None
    message: int
    size: int
    arrived: float
    flags: frozenset[str]
    present: bool
    was_present: bool | None  # at the last review; None if the copy is new since then


# Spelled as in the partial index, or SQLite would not use it.
_WITHOUT_UID = "copies INDEXED BY copies_without_uid WHERE uid IS NULL AND (present OR was_present)"
_NOTE_READ = f"UPDATE copies SET read_at = ? WHERE NOT instr(flags, '{SEEN}')"


def _copy(row: Row) -> Copy:
    id_, mailbox, uid, message, size, arrived, flags, present, was_present, _ = row
    return Copy(id_, mailbox, uid, message, size, arrived, frozenset(flags.split()), present, was_present)


def get(db: Database, copy_id: int) -> Copy | None:
    row = db.execute("SELECT * FROM copies WHERE id = ?", (copy_id,)).fetchone()
    return _copy(row) if row else None


def of_message(db: Database, message: int) -> list[Copy]:
    return [_copy(row) for row in db.execute("SELECT * FROM copies WHERE message = ?", (message,))]


def count(db: Database, mailbox: int) -> int:
    """The copies that are present under a known UID."""
    query = "SELECT count(*) FROM copies WHERE mailbox = ? AND present = 1"
    return int(db.execute(query, (mailbox,)).fetchone()[0]) - count_without_uid(db, mailbox)


def count_without_uid(db: Database, mailbox: int) -> int:
    """The copies that have been neither found again nor given up since the mailbox was renumbered."""
    query = f"SELECT count(*) FROM {_WITHOUT_UID} AND mailbox = ? AND present"
    return int(db.execute(query, (mailbox,)).fetchone()[0])


def uids(db: Database, mailbox: int, start: int = 1) -> set[int]:
    query = "SELECT uid FROM copies INDEXED BY copies_by_uid WHERE mailbox = ? AND uid >= ? AND present"
    return {uid for (uid,) in db.execute(query, (mailbox, start))}


def last_below(db: Database, mailbox: int, uid: int) -> tuple[int, bytes] | None:
    """The UID and the identity of the last copy before that UID."""
    query = """SELECT uid, identity FROM copies p INDEXED BY copies_by_uid JOIN messages m ON m.id = p.message
               WHERE mailbox = ? AND uid < ? AND present ORDER BY uid DESC LIMIT 1"""
    row = db.execute(query, (mailbox, uid)).fetchone()
    return row and (row["uid"], row["identity"])


def uids_that_matter(db: Database, mailbox: int) -> list[int]:
    """The copies whose flags decide something: those that wait, are new, or have one of our keywords."""
    query = """
        SELECT uid FROM (
            SELECT id FROM messages WHERE prediction IS NOT NULL UNION ALL
            SELECT id FROM messages WHERE requested IS NOT NULL UNION ALL
            SELECT id FROM messages WHERE attention IS NOT NULL AND folder IS NULL UNION ALL
            SELECT * FROM (SELECT id FROM messages ORDER BY id DESC LIMIT 200) UNION ALL
            SELECT m.id FROM folders f JOIN messages m ON m.folder = f.id WHERE keyword IS NOT NULL) m
        CROSS JOIN copies p INDEXED BY copies_by_message ON p.message = m.id
        WHERE mailbox = ? AND present AND uid IS NOT NULL"""
    return [uid for (uid,) in db.execute(query, (mailbox,))]


def keywords_of_folders(db: Database, mailbox: int) -> dict[int, str]:
    """By UID, the keyword of its folder that each copy carries."""
    query = """SELECT uid, keyword FROM folders f CROSS JOIN messages m ON m.folder = f.id
               CROSS JOIN copies p INDEXED BY copies_by_message ON p.message = m.id
               WHERE keyword IS NOT NULL AND p.mailbox = ? AND present AND uid IS NOT NULL
                 AND instr(' ' || flags || ' ', ' ' || keyword || ' ')"""
    return dict(db.execute(query, (mailbox,)))


def identities(db: Database, mailbox: int) -> set[tuple[int | None, bytes]]:
    """The UID and the identity of each copy."""
    query = """SELECT uid, identity FROM copies p JOIN messages m ON m.id = p.message
               WHERE mailbox = ? AND (present OR was_present)"""
    return {(uid, identity) for uid, identity in db.execute(query, (mailbox,))}


def back_under_old_uids(db: Database) -> set[int]:
    """The messages that have turned up under the very UID that gspfolder moved them from.

    Only a restore does that, since a mail client's move gives a new UID.
    """
    query = """SELECT m.id FROM messages m INDEXED BY messages_dirty
               CROSS JOIN journal_items i INDEXED BY journal_items_by_message ON i.message = m.id
               CROSS JOIN copies p INDEXED BY copies_by_message ON p.message = m.id
               JOIN journal j ON j.id = entry JOIN mailboxes b ON b.id = p.mailbox
               WHERE dirty AND present AND was_present IS NULL AND action = 'move' AND NOT undoing
                 AND source = b.id AND i.validity = b.validity AND i.uid = p.uid"""
    return {message for (message,) in db.execute(query)}


def newest_filed(db: Database) -> float:
    """The latest time of arrival among the mail in folders."""
    query = "SELECT max(arrived) FROM copies p JOIN messages m ON m.id = p.message WHERE folder IS NOT NULL"
    return float(db.execute(query).fetchone()[0] or 0)


def add_all(db: Database, mailbox: int, copies: Sequence[Summary]) -> None:
    """A copy that was here before, under its UID or an earlier UIDVALIDITY, keeps its row."""
    if not copies:
        return
    query = """INSERT INTO messages (identity) VALUES (?) ON CONFLICT (identity)
               DO UPDATE SET dirty = 1, stage = iif(stage = 'gone', 'unfetched', stage)"""
    db.executemany(query, ((copy.identity,) for copy in copies))
    query = f"""SELECT 1 FROM copies WHERE mailbox = ?1 AND uid >= ?2
                UNION ALL SELECT 1 FROM {_WITHOUT_UID} AND mailbox = ?1"""
    if db.execute(query, (mailbox, min(copy.uid for copy in copies))).fetchone():
        copies = [copy for copy in copies if not _reuse_row(db, mailbox, copy)]
    query = """INSERT INTO copies (mailbox, uid, size, arrived, flags, message)
               SELECT ?, ?, ?, ?, ?, id FROM messages WHERE identity = ?"""
    rows = ((mailbox, c.uid, c.size, c.arrived, " ".join(sorted(c.flags)), c.identity) for c in copies)
    db.executemany(query, rows)


def _reuse_row(db: Database, mailbox: int, copy: Summary) -> bool:
    (message,) = db.execute("SELECT id FROM messages WHERE identity = ?", (copy.identity,)).fetchone()
    flags = " ".join(sorted(copy.flags))
    query = "SELECT id, message FROM copies WHERE mailbox = ? AND uid = ?"
    row = db.execute(query, (mailbox, copy.uid)).fetchone()
    if row and row["message"] != message:  # the server has reused the UID
        db.execute("UPDATE copies SET uid = NULL WHERE id = ?", (row["id"],))
        row = None
    # Among copies of one message, the one that is most alike.
    for alike in ("AND size = :size AND flags = :flags", "AND size = :size", ""):
        query = f"SELECT id FROM {_WITHOUT_UID} AND mailbox = {mailbox} AND message = {message} {alike}"
        row = row or db.execute(query, {"size": copy.size, "flags": flags}).fetchone()
    if row:
        if SEEN in copy.flags:
            db.execute(f"{_NOTE_READ} AND id = ?", (time.time(), row["id"]))
        query = "UPDATE copies SET uid = ?, size = ?, arrived = ?, flags = ?, present = 1 WHERE id = ?"
        db.execute(query, (copy.uid, copy.size, copy.arrived, flags, row["id"]))
    return row is not None


def _change(db: Database, assignment: str, condition: str, rows: Sequence[tuple[object, ...]]) -> None:
    """Change copies, and have feedback look at their messages."""
    changed = f"SELECT message FROM copies WHERE {condition}"
    db.executemany(f"UPDATE messages SET dirty = 1 WHERE id IN ({changed})", rows)
    db.executemany(f"UPDATE copies SET {assignment} WHERE {condition}", rows)


def set_flags(db: Database, mailbox: int, flags: Mapping[int, frozenset[str]]) -> None:
    read = [(time.time(), mailbox, uid) for uid, its in flags.items() if SEEN in its]
    db.executemany(f"{_NOTE_READ} AND mailbox = ? AND uid = ?", read)
    rows = [(mailbox, uid, " ".join(sorted(its))) for uid, its in flags.items()]
    _change(db, "flags = ?3", "mailbox = ?1 AND uid = ?2 AND flags != ?3", rows)


def note_absent(db: Database, mailbox: int, absent: Iterable[int | None]) -> None:
    """None stands for the copies that have no UID."""
    _change(db, "present = 0", "mailbox = ? AND uid IS ? AND +present", [(mailbox, uid) for uid in absent])


def note_all_absent(db: Database, mailbox: int) -> None:
    _change(db, "present = 0", "mailbox = ? AND present = 1", [(mailbox,)])


def remove(db: Database, copy_id: int) -> None:
    """The copy is gone by our own doing."""
    db.execute("DELETE FROM copies WHERE id = ?", (copy_id,))


def count_known(db: Database) -> tuple[int, int]:
    """How many messages the last review knew, and how many of them are still there or in the Archive."""
    query = """SELECT count(*), total(there) FROM (
                   SELECT max(present) OR identity IN (SELECT identity FROM archive) AS there
                   FROM copies p JOIN messages m ON m.id = p.message GROUP BY m.id HAVING max(was_present))"""
    known, remaining = db.execute(query).fetchone()
    return known, int(remaining)


def identity(db: Database, message: int) -> bytes:
    return bytes(db.execute("SELECT identity FROM messages WHERE id = ?", (message,)).fetchone()[0])
