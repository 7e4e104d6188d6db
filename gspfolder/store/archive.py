"""The newest mail in the Archive. It is learned from, but never mirrored, predicted or moved.

A row is `listed` until its text is read, then `new` until the engine has seen it, then `learned`. A `skipped`
one is never read. As examples the rows have negative keys, to keep them apart from the messages.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from gspfolder.filing.rules import SEEN
from gspfolder.learning.types import Example, LabelSource
from gspfolder.mail.message import Message, Summary
from gspfolder.store import messages, sent
from gspfolder.store.database import Database, update_row
from gspfolder.store.messages import Stored, Unfetched, packed, unpacked

WINDOW = 2_000

_IN_WINDOW = """SELECT id FROM archive a WHERE uid IS NOT NULL AND stage != 'skipped' AND NOT EXISTS (
                    SELECT 1 FROM messages m WHERE m.identity = a.identity AND m.stage != 'gone')
                ORDER BY arrived DESC, id LIMIT ?"""


def uids(db: Database, mailbox: str) -> set[int]:
    return {uid for (uid,) in db.execute("SELECT uid FROM archive WHERE mailbox = ? AND uid", (mailbox,))}


def add(db: Database, mailbox: str, copies: Iterable[Summary]) -> None:
    query = "INSERT INTO archive (mailbox, uid, identity, size, arrived, flags) VALUES (?, ?, ?, ?, ?, ?)"
    rows = ((mailbox, c.uid, c.identity, c.size, c.arrived, " ".join(c.flags)) for c in copies)
    db.executemany(query, rows)


def note_absent(db: Database, mailbox: str, absent: Iterable[int]) -> None:
    """The rows stay until `forget_absent`, since their mail may turn up in the inbox."""
    query = "UPDATE archive SET uid = NULL WHERE mailbox = ? AND uid = ?"
    db.executemany(query, ((mailbox, uid) for uid in absent))


def pin_returned(db: Database) -> None:
    """Archived mail that has just turned up in the inbox was moved there by the owner."""
    db.execute(
        """UPDATE messages SET pinned = 1 WHERE dirty AND NOT pinned
           AND EXISTS (SELECT 1 FROM archive a
                       WHERE a.identity = messages.identity AND a.stage IN ('new', 'learned'))
           AND EXISTS (SELECT 1 FROM copies p INDEXED BY copies_by_message JOIN mailboxes b ON b.id = mailbox
                       WHERE message = messages.id AND name = 'INBOX' AND present AND was_present IS NULL)"""
    )


def forget_absent(db: Database) -> bool:
    return db.execute("DELETE FROM archive WHERE uid IS NULL").rowcount > 0


def move_window(db: Database) -> bool:
    """Drop the text of mail that is no longer among the newest, or is mirrored. Returns whether any was."""
    query = f"""UPDATE archive SET stage = 'listed', data = NULL, founder_of = NULL
                WHERE stage IN ('new', 'learned') AND uid IS NOT NULL AND id NOT IN ({_IN_WINDOW})"""
    return db.execute(query, (WINDOW,)).rowcount > 0


def unfetched(db: Database) -> list[Unfetched]:
    query = f"""SELECT mailbox, uid, size, id FROM archive WHERE stage = 'listed' AND id IN ({_IN_WINDOW})
                ORDER BY mailbox, uid DESC"""
    return [Unfetched(*row) for row in db.execute(query, (WINDOW,))]


def save_text(db: Database, row: int, message: Message) -> None:
    """Mail that came through a watched folder was seen by the engine there."""
    query = """UPDATE archive SET data = ?, stage = iif(
                   EXISTS (SELECT 1 FROM messages m WHERE m.identity = archive.identity), 'learned', 'new')
               WHERE id = ?"""
    db.execute(query, (packed(message), row))


def skip(db: Database, rows: Iterable[int]) -> None:
    db.executemany("UPDATE archive SET stage = 'skipped' WHERE id = ?", zip(rows))


def keys(db: Database, only_new: bool = False) -> list[int]:
    """Of all mail with text. The Archive comes first, so that new mail is compared with it."""
    query = "SELECT -id FROM archive WHERE stage IN ('new', iif(?, 'new', 'learned')) AND uid IS NOT NULL"
    mirrored = messages.at_stage(db, "new") if only_new else messages.with_text(db)
    return [key for (key,) in db.execute(query, (only_new,))] + mirrored


def load(db: Database, wanted: Sequence[int], username: str) -> Iterator[Stored]:
    """Archived and mirrored mail alike. Leaves out the owner's own archived mail, and damaged text."""
    own_addresses = sent.own_addresses(db, username)
    for key in (key for key in wanted if key < 0):
        row = db.execute("SELECT * FROM archive WHERE id = ?", (-key,)).fetchone()
        if (message := unpacked(db, row["data"], row["arrived"])) is None:
            with db:
                update_row("archive", db, -key, stage="listed", data=None)
        elif message.sender not in own_addresses:
            label_source = None if row["founder_of"] is None else LabelSource.FOUNDER
            example = Example(key, message, row["founder_of"], label_source, opened=SEEN in row["flags"])
            yield Stored(example, frozenset(row["flags"].split()))
    yield from messages.load(db, (key for key in wanted if key > 0))


def note_learned(db: Database, founders: Mapping[int, int]) -> None:
    db.executemany("UPDATE archive SET founder_of = ?2 WHERE id = -?1", founders.items())
    db.execute("UPDATE archive SET stage = 'learned' WHERE stage = 'new'")
