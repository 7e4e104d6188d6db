"""The messages' text and predictions.

A message goes through the stages unfetched, new and decided. A training sends unfiled mail back to
undecided, and mail that leaves the server is gone.
"""

import json
import time
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import partial
from typing import NamedTuple

from gspfolder.filing.rules import DIGEST_SENDER, NOTICE_HOLD, SEEN
from gspfolder.learning.types import Example, LabelSource, Prediction
from gspfolder.mail.message import Message, Sign
from gspfolder.store.database import Database, update_row
from gspfolder.store.sent import add_real_senders, hashed
from gspfolder.store.state import AccountState

# Spelled as in the partial index, or SQLite would not use it.
_IN_WORK = "stage IN ('unfetched', 'new', 'undecided')"
MOVABLE = "folder IS NULL AND NOT pinned AND NOT undone"
_PREDICTED = f"({MOVABLE} OR sieved)"  # mail that the Sieve script filed may have to come back
_WAITING_FROM = f"""headers INDEXED BY headers_by_sender CROSS JOIN messages ON id = message
                    WHERE sender = ? AND stage = 'decided' AND {MOVABLE} AND NOT backlog"""
_LATEST = 20
update = partial(update_row, "messages")


@dataclass(frozen=True, slots=True)
class Stored:
    example: Example
    flags: frozenset[str]


class Unfetched(NamedTuple):
    mailbox: str
    uid: int
    size: int
    key: int


def packed(message: Message) -> bytes:
    values = {f.name: value for f in fields(Message) if (value := getattr(message, f.name)) != f.default}
    return zlib.compress(json.dumps(values, ensure_ascii=False, separators=(",", ":")).encode())


def unpacked(db: Database, data: bytes, arrived: float | None) -> Message | None:
    """The message with what only the store knows of it, or None if the data is damaged."""
    try:
        values = json.loads(zlib.decompress(data))
        values.update((name, tuple(value)) for name, value in values.items() if isinstance(value, list))
        message = Message(**values)
    except (zlib.error, TypeError, ValueError):
        return None
    if message.date is None and arrived:
        message = replace(message, date=int(arrived))
    if db.execute("SELECT 1 FROM correspondents WHERE address = ?", (message.sender,)).fetchone():
        message = replace(message, signs=(*message.signs, Sign.ANSWERED.value))
    return message


def text(db: Database, key: int) -> Message | None:
    """Also of mail that has gone to the Archive lately. None if it is not fetched yet, or damaged."""
    query = """SELECT data, (SELECT max(arrived) FROM copies WHERE message = ?1) FROM texts WHERE message = ?1
               UNION ALL SELECT data, arrived FROM messages m JOIN archive USING (identity)
               WHERE m.id = ?1 AND data IS NOT NULL"""
    row = db.execute(query, (key,)).fetchone()
    return unpacked(db, *row) if row else None


def unfetched(db: Database, only_in_folders: bool = False) -> list[Unfetched]:
    """One copy of each message whose text is missing, newest first."""
    query = f"""SELECT name, max(uid), size, m.id FROM messages m
                CROSS JOIN copies p INDEXED BY copies_by_message ON p.message = m.id
                CROSS JOIN mailboxes b ON b.id = mailbox
                WHERE {_IN_WORK} AND stage = 'unfetched' AND present AND uid IS NOT NULL
                  AND (watched AND NOT ? OR +mailbox IN (SELECT mailbox FROM folders))
                GROUP BY +m.id ORDER BY mailbox, 2 DESC"""
    return [Unfetched(*row) for row in db.execute(query, (only_in_folders,))]


def save_text(db: Database, key: int, message: Message) -> None:
    headers = {
        "message": key,
        "message_id": message.message_id,
        "subject": message.subject,
        "sender": message.sender,
        "discussion": message.discussion,
        "bulk": message.bulk,
        "dmarc_failed": message.dmarc_failed,
        "parent": hashed(message.references[-1]) if message.references else None,
        "list": hashed(message.list_id),
        "recipients": "" if message.reason else " ".join(message.recipients),  # a forge names every reader
        "delivered_to": "" if message.delivered_to == message.list_address else message.delivered_to,
    }
    query = f"REPLACE INTO headers ({', '.join(headers)}) VALUES ({', '.join('?' * len(headers))})"
    db.execute(query, tuple(headers.values()))
    db.execute("REPLACE INTO texts VALUES (?, ?)", (key, packed(message)))
    db.execute("UPDATE messages SET stage = 'new' WHERE id = ?", (key,))
    predict_again(db, add_real_senders(db, [message]))


def purge(db: Database, key: int) -> None:
    db.execute("DELETE FROM headers WHERE message = ?", (key,))
    db.execute("DELETE FROM texts WHERE message = ?", (key,))
    update(db, key, stage="gone", prediction=None, reason=None, founder_of=None, kind=None, requested=None)


def at_stage(db: Database, stage: str) -> list[int]:
    return [key for (key,) in db.execute(f"SELECT id FROM messages WHERE {_IN_WORK} AND stage = ?", (stage,))]


def with_text(db: Database) -> list[int]:
    return [key for (key,) in db.execute("SELECT message FROM headers")]


def dirty(db: Database) -> list[int]:
    return [key for (key,) in db.execute("SELECT id FROM messages WHERE dirty")]


def load(db: Database, keys: Iterable[int]) -> Iterator[Stored]:
    """A message whose text is damaged is left out, and marked to be fetched again."""
    query = """SELECT folder, founder_of, label_source, not_folder, fresh, corrected, data, flags, arrived,
                       need, folder IS NULL OR sieved AS unfiled
                FROM messages m JOIN texts t ON t.message = m.id
                LEFT JOIN copies p ON p.id = (SELECT max(id) FROM copies WHERE message = m.id AND +present)
                WHERE m.id = ?"""
    recent, first_sort_done = time.time() - NOTICE_HOLD, AccountState(db).first_sort_done
    for key in keys:
        row = db.execute(query, (key,)).fetchone()
        if row is None:
            continue  # it is not fetched yet
        if (message := unpacked(db, row["data"], row["arrived"])) is None:
            with db:
                db.execute("UPDATE messages SET stage = 'unfetched', prediction = NULL WHERE id = ?", (key,))
            continue
        folder = row["founder_of"] if row["folder"] is None else row["folder"]
        ours = LabelSource.FOUNDER if folder == row["founder_of"] else LabelSource.GUESS
        label_source = None if folder is None else LabelSource(row["label_source"] or ours)
        flags = frozenset((row["flags"] or "").split())
        undecided = row["unfiled"] and row["need"] is None and (row["arrived"] or 0) > recent
        taught = row["not_folder"], bool(row["fresh"]), row["corrected"] or 0
        urgent = bool(undecided) and (first_sort_done or SEEN not in flags)
        example = Example(key, message, folder, label_source, *taught, urgent, SEEN in flags)
        yield Stored(example, flags)


def note_trained(db: Database, founders: Mapping[int, int], with_backlog: bool) -> None:
    """Unfiled mail is to be predicted again, but old mail that is left alone only `with_backlog`."""
    query = "UPDATE messages SET founder_of = ?2 WHERE id = ?1 AND not_folder IS NOT ?2"
    db.executemany(query, founders.items())
    wanted = f"{_PREDICTED} OR need IS NULL AND (folder IS NULL OR stage = 'undecided')"
    query = f"""UPDATE messages SET stage = iif({wanted}, 'undecided', 'decided'), prediction = NULL
                WHERE stage IN ('new', 'undecided')
                   OR (stage = 'decided' AND {_PREDICTED} AND (? OR NOT backlog))"""
    db.execute(query, (with_backlog,))


def save_predictions(db: Database, keys: Iterable[int], predictions: Mapping[int, Prediction]) -> None:
    """The first verdict stands, whatever the sender's later mail is like. Only the folder may change.

    Muted mail is bound for Muted, unless it is a machine's and needs the owner.
    """
    db.executemany("UPDATE messages SET stage = 'decided' WHERE id = ? AND stage != 'unfetched'", zip(keys))
    rows = [asdict(prediction) | {"key": key} for key, prediction in predictions.items()]
    query = """UPDATE messages SET need = coalesce(need, :need), kind = :kind, machine = :machine,
                   section = :section, attention = coalesce(attention, iif(need IS NULL, :attention, NULL))
               WHERE id = :key"""
    db.executemany(query, rows)
    muted = """(SELECT id FROM folders WHERE purpose = 'muted' AND state = 'active'
                AND :muted AND NOT (machine AND attention IS NOT NULL))"""
    query = f"""UPDATE messages SET prediction = coalesce({muted}, :folder), confidence = :confidence,
                    nearest = :nearest, reason = :reason, own_list = :own_list
                WHERE id = :key AND {_PREDICTED}"""
    db.executemany(query, rows)


def reopen_verdicts(db: Database) -> None:
    """Have unfiled mail read anew. What has needed the owner goes on doing so."""
    db.execute(f"UPDATE messages SET need = NULL WHERE {MOVABLE} AND NOT backlog")


def predict_again(db: Database, senders: Iterable[str], with_verdict: bool = False) -> None:
    """Have the unfiled mail of these senders predicted anew."""
    verdict = ", need = NULL, attention = NULL" * with_verdict
    query = f"UPDATE messages SET stage = 'undecided'{verdict} WHERE id IN (SELECT id FROM {_WAITING_FROM})"
    db.executemany(query, zip(senders))


def waiting_machine_mail(db: Database, senders: Iterable[str]) -> list[int]:
    """The latest of each of these senders. Earlier mail waits for the next training."""
    query = f"SELECT id FROM {_WAITING_FROM} AND machine ORDER BY message DESC LIMIT {_LATEST}"
    return [key for sender in sorted(senders) for (key,) in db.execute(query, (sender,))]


def note_undone(db: Database, key: int, mailbox: int | None) -> None:
    """It is back in that mailbox. What the Sieve script had filed is filed again once it is read."""
    query = """UPDATE messages SET folder = (SELECT id FROM folders WHERE mailbox = ?), label_source = NULL,
                   undone = NOT sieved, sieved = 0, requested = NULL,
                   prediction = iif(sieved, coalesce(prediction, folder), prediction) WHERE id = ?"""
    db.execute(query, (mailbox, key))


def request_old_digests(db: Database, before: float) -> bool:
    """Send the digests that were written before that time to Notifications. False if there are none."""
    query = f"""SELECT id FROM headers INDEXED BY headers_by_sender CROSS JOIN messages ON id = message
                WHERE sender = ? AND requested IS NULL AND {MOVABLE}"""
    found = {key: text(db, key) for (key,) in db.execute(query, (DIGEST_SENDER,)).fetchall()}
    old = [(key,) for key, mail in found.items() if mail and (mail.date or 0) < int(before)]
    section = "SELECT id FROM folders WHERE is_section AND section = 'Notifications'"
    db.executemany(f"UPDATE messages SET requested = ({section}) WHERE id = ?", old)
    return bool(old)


def accept_sieved(db: Database, coming_back: Collection[int]) -> None:
    """All other mail that the Sieve script filed, and that has been read and judged, stays in its folder."""
    judged = db.execute("SELECT id FROM messages WHERE sieved AND stage = 'decided' AND NOT dirty").fetchall()
    query = "UPDATE messages SET sieved = 0, prediction = NULL WHERE id = ?"
    db.executemany(query, ((key,) for (key,) in judged if key not in coming_back))
