"""Read-only questions for the commands that show things: what was moved, and what lies where."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace

from gspfolder.filing.feedback import TURNED_UP
from gspfolder.filing.rules import DIGEST_SENDER
from gspfolder.learning.reasons import CLOSED, TAKEN_BACK
from gspfolder.mail.message import Message
from gspfolder.store import messages
from gspfolder.store.database import Database
from gspfolder.store.journal import Action, Outcome

GONE = Message("(deleted or archived since)")
NO_FIT = "no folder fits it well enough"
LEFT_ALONE = "it is old mail, left alone until `gspfolder run --once --backlog`"


@dataclass(frozen=True, slots=True)
class Span:
    """What came after a time. Writes go by a journal entry if there is one, which no clock can upset."""

    time: float = 0.0
    entry: int | None = None


@dataclass(frozen=True, slots=True)
class Move:
    time: float
    out_of: int | None
    into: int | None
    source: str  # the paths of the mailboxes
    target: str
    undone: bool
    message: int
    folder_now: int | None
    moved_by_owner: bool
    machine: bool
    asked: bool  # for action
    unread: bool
    now_in: str | None = None  # another folder that it has gone to since
    mail: Message = GONE

    @property
    def route(self) -> str:
        since = ", undone" if self.undone else f", now in {self.now_in}" if self.now_in else ""
        return f"{self.source} → {self.target}{since}"


_NOW = r"""m.id, m.folder, m.label_source IS NOT NULL, machine, attention IS 'action',
           EXISTS (SELECT 1 FROM copies INDEXED BY copies_by_message WHERE message = m.id AND present
                   AND NOT instr(flags, '\seen') AND NOT instr(flags, '\deleted'))"""
_IN_SPAN = "iif(:entry IS NULL, written >= :time, j.id > :entry)"
_LAST_MAILBOX = """(SELECT path FROM copies p INDEXED BY copies_by_message JOIN mailboxes b ON b.id = mailbox
                    WHERE message = m.id ORDER BY present {}, p.id DESC LIMIT 1)"""


def filed(db: Database, span: Span, most: int = -1) -> list[Move]:
    """The newest first."""
    query = f"""SELECT written, NULL, j.folder, b.path, coalesce(t.path, j.name),
                       outcome = '{Outcome.UNDONE}', {_NOW}
                FROM journal j CROSS JOIN journal_items i ON i.entry = j.id
                JOIN messages m ON m.id = i.message JOIN mailboxes b ON b.id = j.source
                LEFT JOIN mailboxes t ON t.id = j.target
                WHERE {_IN_SPAN} AND NOT undoing AND outcome IN ('{Outcome.DONE}', '{Outcome.UNDONE}')
                ORDER BY j.id DESC, copy_id DESC LIMIT {most}"""
    return [Move(*row) for row in db.execute(query, asdict(span))]


def corrections(db: Database, span: Span, most: int = -1) -> list[Move]:
    """The newest first."""
    query = f"""SELECT corrected, not_folder, folder, {_LAST_MAILBOX.format("ASC")},
                       {_LAST_MAILBOX.format("DESC")}, 0, {_NOW}
                FROM messages m JOIN headers h ON h.message = m.id
                WHERE corrected > ? AND sender != ? ORDER BY corrected DESC, m.id DESC LIMIT ?"""
    return [Move(*row) for row in db.execute(query, (span.time, DIGEST_SENDER, most))]


def described(db: Database, moves: Iterable[Move], titles: Mapping[int | None, str]) -> Iterator[Move]:
    """With the folders' present titles, and with the mail unless its words have left the store."""
    for move in moves:
        source, target = titles.get(move.out_of, move.source), titles.get(move.into, move.target)
        now_in = titles.get(move.folder_now) if move.folder_now != move.into else None
        mail = messages.text(db, move.message) or GONE
        yield replace(move, source=source, target=target, now_in=now_in, mail=mail)


def new_folders(db: Database, span: Span) -> list[int]:
    """Those of gspfolder's making whose first write lies in the span."""
    query = f"""SELECT folder FROM journal j JOIN folders f ON f.id = folder
                WHERE origin = 'made' AND f.state = 'active' AND purpose IS NULL
                  AND action != '{Action.REMOVE}'
                GROUP BY folder HAVING min({_IN_SPAN}) ORDER BY min(j.id)"""
    return [key for (key,) in db.execute(query, asdict(span))]


def writes_to(db: Database, key: int) -> list[tuple[float, int | None, str, bool]]:
    """The time, the folder and the mailbox of each write to this message, and whether it took it back."""
    query = """SELECT written, folder, coalesce(b.path, j.name), undoing FROM journal_items i
               JOIN journal j ON j.id = i.entry LEFT JOIN mailboxes b ON b.id = iif(undoing, source, target)
               WHERE message = ? AND outcome IN (?, ?) ORDER BY j.id"""
    return db.execute(query, (key, Outcome.DONE, Outcome.UNDONE)).fetchall()


def digests(db: Database) -> dict[int, str]:
    """The digests that lie in the mirrored mailboxes, with their Message-IDs without brackets."""
    query = "SELECT message, trim(message_id, '<>') FROM headers WHERE sender = ?"
    return dict(db.execute(query, (DIGEST_SENDER,)))


def unopened_digests(db: Database) -> int:
    """How many have come since the last one that the owner opened."""
    every = "FROM copies JOIN headers USING (message) WHERE present AND sender = ?1"
    opened = rf"SELECT coalesce(max(arrived), 0) {every} AND instr(flags, '\seen')"
    query = f"SELECT count(DISTINCT message) {every} AND arrived > ({opened})"
    return int(db.execute(query, (DIGEST_SENDER,)).fetchone()[0])


@dataclass(frozen=True, slots=True)
class Line:
    """One message as a list shows it."""

    key: int
    subject: str
    sender: str
    message_id: str
    arrived: float
    unread: bool


_LINES = r"""SELECT m.id, subject, sender, message_id, arrived, instr(flags, '\seen') = 0
             FROM messages m JOIN headers h ON h.message = m.id
             JOIN copies p ON p.id = (SELECT max(id) FROM copies WHERE message = m.id AND +present)"""


def lines_in(db: Database, folder: int) -> list[Line]:
    return [Line(*row) for row in db.execute(f"{_LINES} WHERE m.folder = ?", (folder,))]


def find(db: Database, query: str) -> list[Line]:
    """By Message-ID, else by all the words in the subject and the sender. Newest first."""
    every = [Line(*row) for row in db.execute(_LINES)]
    archived = """SELECT m.id, arrived FROM archive a CROSS JOIN messages m USING (identity)
                  WHERE m.stage = 'gone' AND data IS NOT NULL AND m.id IN (
                      SELECT message FROM journal JOIN journal_items ON entry = id WHERE folder IS NULL)"""
    for key, arrived in db.execute(archived).fetchall():
        mail = messages.text(db, key) or GONE
        every.append(Line(key, mail.subject, mail.sender, mail.message_id, arrived, False))
    every.sort(key=lambda line: (-line.arrived, -line.key))
    wanted, words = query.strip().strip("<>"), query.casefold().split()

    def having(text: Callable[[Line], str]) -> list[Line]:
        return [line for line in every if all(map(text(line).casefold().__contains__, words))]

    return (
        [line for line in every if wanted and line.message_id.strip("<>") == wanted]
        or having(lambda line: f"{line.subject} {line.sender}")
        or having(lambda line: f"{line.subject} {(messages.text(db, line.key) or GONE).sender_name}")
    )


def without_folder(db: Database, planned: Iterable[int]) -> Counter[str]:
    """Unfiled mail that the plan does not speak of, by the reason."""
    query = f"""SELECT CASE WHEN reason = '{TURNED_UP}' THEN reason WHEN pinned THEN 'you moved it'
                            WHEN undone THEN 'you undid its filing' WHEN backlog THEN '{LEFT_ALONE}'
                            WHEN stage != 'decided' THEN 'gspfolder has not looked at it yet'
                            WHEN reason IN ('{TAKEN_BACK}', '{CLOSED}') THEN reason
                            ELSE '{NO_FIT}' END, count(*)
                FROM messages INDEXED BY messages_unfiled
                WHERE folder IS NULL AND stage != 'gone' AND (prediction IS NULL OR backlog)
                  AND id NOT IN (SELECT value FROM json_each(?))
                  AND EXISTS (SELECT 1 FROM copies INDEXED BY copies_by_message
                              JOIN mailboxes b ON b.id = mailbox WHERE message = messages.id AND watched)
                  AND id NOT IN (SELECT message FROM headers WHERE sender = '{DIGEST_SENDER}')
                GROUP BY 1"""
    return Counter(dict(db.execute(query, (json.dumps(list(planned)),))))
