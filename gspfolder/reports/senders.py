"""Who sends the most mail that is never opened, from the store alone."""

from dataclasses import dataclass

from gspfolder.account.job import Job
from gspfolder.account.plan import titles
from gspfolder.filing.rules import DIGEST_SENDER
from gspfolder.mail.message import Message
from gspfolder.store import folders, messages
from gspfolder.store.database import Database

NEVER_READ_AT_LEAST, NEVER_READ_SHARE = 5, 0.9

# SQLite takes the columns outside the aggregates from the row that has the max().
_QUERY = rf"""SELECT m.id, m.folder, max(arrived), count(*), sum(NOT instr(flags, '\seen')) AS unread
              FROM messages m JOIN headers h ON h.message = m.id
              JOIN copies p ON p.id = (SELECT max(id) FROM copies WHERE message = m.id AND +present)
              WHERE sender != '{DIGEST_SENDER}' GROUP BY iif(discussion AND NOT machine, list, sender)
              HAVING unread ORDER BY unread DESC, count(*), sender"""


@dataclass(frozen=True, slots=True)
class Sender:
    sender: str  # or the list
    name: str
    messages: int
    unread: int
    last: float
    folder: str | None  # of the last message
    muted: bool
    unsubscribe: str


def senders(db: Database, job: Job) -> list[Sender]:
    """All who have unread mail in the inbox or a folder, by how much."""
    names, muted, found = titles(db, job), folders.muted(db), []
    for key, folder, last, size, unread in db.execute(_QUERY).fetchall():
        mail = messages.text(db, key) or Message()
        posted = mail.discussion and not mail.reason
        who = (mail.list_address, mail.list_name) if posted else (mail.sender, mail.sender_name)
        is_muted = muted is not None and folder == muted.id
        found.append(Sender(*who, size, unread, last, names.get(folder), is_muted, mail.unsubscribe))
    return found


def never_read(db: Database, job: Job) -> list[Sender]:
    every = senders(db, job)
    return [one for one in every if one.unread >= max(NEVER_READ_AT_LEAST, NEVER_READ_SHARE * one.messages)]
