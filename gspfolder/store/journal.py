"""The journal: every write to the server, recorded before it is made, and what came of it."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from enum import StrEnum
from sqlite3 import Row

from gspfolder.store.database import Database


class Action(StrEnum):
    MOVE = "move"
    LABEL = "label"
    KEYWORD = "keyword"
    CREATE = "create"
    REMOVE = "remove"
    DIGEST = "digest"


class Phase(StrEnum):
    OPEN = "open"  # the outcome is unknown
    DELETING = "deleting"  # open, with the copies verified: the originals may carry a \Deleted of ours
    UNCONFIRMED = "unconfirmed"  # it seems not to have happened, but a slow server may still get to it
    SETTLED = "settled"


class Outcome(StrEnum):
    OPEN = "open"
    DONE = "done"
    FAILED = "failed"  # the message is where it was
    MISSED = "missed"  # another client took the message first
    UNDONE = "undone"


@dataclass(frozen=True, slots=True)
class Entry:
    id: int  # gives the order of writes; the clock may have been set in between
    run: float  # when the cycle or undo began
    written: float
    action: Action
    undoing: bool = False
    folder: int | None = None
    source: int | None = None
    target: int | None = None
    name: str = ""
    phase: Phase = Phase.OPEN


@dataclass(frozen=True, slots=True)
class Item:
    copy_id: int
    message: int
    confidence: float | None = None


@dataclass(frozen=True, slots=True)
class Filed:
    """A write that still stands, and that undo can take back."""

    entry: Entry
    message: int
    copy_id: int
    destination: int


def _entry(row: Row) -> Entry:
    entry = Entry(*row)
    return replace(entry, action=Action(entry.action), phase=Phase(entry.phase))


def write(db: Database, entry: Entry, items: Iterable[Item] = ()) -> Entry:
    """Commits, so the entry is on disk when this returns."""
    with db:
        query = "INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        entry = replace(entry, id=db.execute(query, astuple(entry)[1:]).lastrowid or 0)
        query = """INSERT INTO journal_items (entry, confidence, copy_id, message, validity, uid)
                   SELECT ?, ?, p.id, message, validity, uid FROM copies p JOIN mailboxes b ON b.id = mailbox
                   WHERE p.id = ?"""
        db.executemany(query, ((entry.id, item.confidence, item.copy_id) for item in items))
        db.execute("UPDATE mailboxes SET status = NULL WHERE id IN (?, ?)", (entry.source, entry.target))
    return entry


def last_id(db: Database) -> int:
    return int(db.execute("SELECT max(id) FROM journal").fetchone()[0] or 0)


def unsettled(db: Database) -> list[Entry]:
    """Newest first, so that a retry claims its copies before the attempt that it replaced."""
    query = "SELECT * FROM journal WHERE state != 'settled' ORDER BY id DESC"
    return list(map(_entry, db.execute(query)))


def undecided_items(db: Database, entry: Entry) -> list[Item]:
    query = "SELECT copy_id, message, confidence FROM journal_items WHERE entry = ? AND outcome IN (?, ?)"
    return [Item(*row) for row in db.execute(query, (entry.id, Outcome.OPEN, Outcome.FAILED))]


def retried(db: Database, entry: Entry) -> set[int]:
    """The copies that a later write has dealt with, or may have."""
    query = "SELECT copy_id FROM journal_items WHERE entry > ? AND outcome != ?"
    return {copy_id for (copy_id,) in db.execute(query, (entry.id, Outcome.FAILED))}


def messages_in_doubt(db: Database, *phases: Phase) -> set[int]:
    entries = (entry for entry in unsettled(db) if entry.phase in phases)
    return {item.message for entry in entries for item in undecided_items(db, entry)}


def mailboxes_in_doubt(db: Database) -> set[int | None]:
    return {mailbox for entry in unsettled(db) for mailbox in (entry.source, entry.target)}


def set_phase(db: Database, entry: Entry, phase: Phase) -> None:
    db.execute("UPDATE journal SET state = ? WHERE id = ?", (phase, entry.id))


def settle(db: Database, entry: Entry) -> None:
    """Close an entry. What it failed to do changed nothing and is dropped, so that retries do not pile up."""
    set_phase(db, entry, Phase.SETTLED)
    db.execute("DELETE FROM journal_items WHERE entry = ? AND outcome = ?", (entry.id, Outcome.FAILED))
    left = db.execute("SELECT 1 FROM journal_items WHERE entry = ?", (entry.id,)).fetchone()
    if entry.source is not None and not left:
        db.execute("DELETE FROM journal WHERE id = ?", (entry.id,))


def abandon(db: Database, entry: Entry) -> None:
    """For an entry without items, whose write is known not to have happened. Commits."""
    with db:
        db.execute("DELETE FROM journal WHERE id = ?", (entry.id,))


def drop_superseded(db: Database, entry: Entry) -> None:
    """Drop failed items that two later entries, still watched for, have failed at too."""
    query = """DELETE FROM journal_items AS old WHERE entry = ?1 AND outcome = ?2 AND 2 <= (
                   SELECT count(*) FROM journal_items later JOIN journal j ON j.id = later.entry
                   WHERE later.message = old.message AND later.copy_id = old.copy_id AND later.entry > ?1
                     AND later.outcome = ?2 AND j.name = ?3 AND j.state = ?4)"""
    db.execute(query, (entry.id, Outcome.FAILED, entry.name, Phase.UNCONFIRMED))


def set_outcome(
    db: Database, entry: Entry, item: Item, outcome: Outcome, destination: int | None = None
) -> None:
    query = "UPDATE journal_items SET outcome = ?, destination = ? WHERE entry = ? AND copy_id = ?"
    db.execute(query, (outcome, destination, entry.id, item.copy_id))


def note_undone(db: Database, undo: Entry) -> None:
    """Mark the writes that this entry has taken back. Gathered mail is then where its first write put it."""
    back = "SELECT message, copy_id FROM journal_items WHERE entry = :entry AND outcome = 'done'"
    query = f"""WITH back AS ({back})
                UPDATE journal_items INDEXED BY journal_items_by_message SET outcome = '{Outcome.UNDONE}'
                WHERE message IN (SELECT message FROM back) AND +outcome = 'done' AND +entry < :entry
                  AND (+copy_id IN (SELECT copy_id FROM back) OR destination IN (SELECT copy_id FROM back))
                  AND (SELECT NOT undoing AND folder IS :folder FROM journal WHERE id = entry)"""
    db.execute(query, {"entry": undo.id, "folder": undo.folder})
    query = """SELECT back.destination, back.message, gathering.copy_id FROM journal_items back
               JOIN journal_items gathering ON gathering.message = back.message
               WHERE back.entry = ? AND back.outcome = 'done' AND gathering.destination = back.copy_id"""
    relink = """UPDATE journal_items SET destination = ?
                WHERE message = ? AND destination = ? AND outcome = 'done'"""
    if undo.action is Action.MOVE:
        db.executemany(relink, db.execute(query, (undo.id,)).fetchall())


# A copy that is still where it was put has not been moved. A keyword may have been taken off by the owner,
# or taken off and put on again, which makes it theirs.
_DONE = f"""journal_items i JOIN journal j ON j.id = i.entry JOIN messages m ON m.id = i.message
    JOIN copies p ON p.id = destination WHERE outcome = '{Outcome.DONE}' AND NOT undoing"""
_OUR_KEYWORD = "action = 'keyword' AND NOT (pinned AND label_source NOT NULL AND m.folder IS j.folder)"
_UNDOABLE = f"""{_DONE} AND present AND (action != '{Action.KEYWORD}'
    OR {_OUR_KEYWORD} AND (NOT pinned OR instr(' ' || p.flags || ' ', ' ' || j.name || ' ')))"""
_MOVED_WITH_MARK = f"""{_DONE} AND NOT (SELECT present FROM copies WHERE id = i.copy_id)
    AND (action = '{Action.LABEL}' AND p.present OR {_OUR_KEYWORD})"""


def undoable_writes(db: Database) -> list[Filed]:
    """All filings that neither undo nor the owner has touched since, the oldest first."""
    return _filed(db, _UNDOABLE)


def moved_with_marks(db: Database) -> list[Filed]:
    """Labels and keywords, not known to be off, whose message has left the mailbox where it got them."""
    return _filed(db, _MOVED_WITH_MARK)


def _filed(db: Database, chosen: str) -> list[Filed]:
    entries = {row["id"]: _entry(row) for row in db.execute("SELECT * FROM journal WHERE NOT undoing")}
    query = f"SELECT entry, i.message, copy_id, destination FROM {chosen} ORDER BY entry, destination"
    return [Filed(entries[row[0]], *row[1:]) for row in db.execute(query)]


def relocate(db: Database, filed: Filed, mailbox: int, uid: int) -> None:
    """The message that got this label or keyword has been found in another mailbox."""
    (found,) = db.execute("SELECT id FROM copies WHERE mailbox = ? AND uid = ?", (mailbox, uid)).fetchone()
    query = """UPDATE OR IGNORE journal_items SET destination = iif(destination = copy_id, ?1, destination),
                   copy_id = ?1 WHERE entry = ?2 AND copy_id = ?3"""
    db.execute(query, (found, filed.entry.id, filed.copy_id))


def still_filed_in(db: Database, message: int) -> int | None:
    row = db.execute(f"SELECT j.folder FROM {_UNDOABLE} AND i.message = ?", (message,)).fetchone()
    return row[0] if row else None


def filed_into(db: Database) -> set[int]:
    """The mailboxes that mail has ever been put into."""
    query = "SELECT DISTINCT target FROM journal WHERE target IS NOT NULL AND NOT undoing"
    return {mailbox for (mailbox,) in db.execute(query)}


def created(db: Database) -> set[str]:
    """The names of the mailboxes that gspfolder has made."""
    return {name for (name,) in db.execute("SELECT name FROM journal WHERE action = ?", (Action.CREATE,))}
