"""What the digest tells, from the store alone. digest_mail.py words it."""

import re
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

from gspfolder.account.job import Job
from gspfolder.account.plan import needing_the_owner, titles
from gspfolder.filing.folders import MUTED, Mode, Purpose, keyword_prefix
from gspfolder.filing.rules import NOTICE_HOLD, Candidate, Hold
from gspfolder.learning.types import Gesture, Lessons
from gspfolder.mail.message import Message
from gspfolder.reports.senders import Sender, never_read
from gspfolder.reports.status import Overview
from gspfolder.sections import Section
from gspfolder.store import folders, lessons, messages, queries
from gspfolder.store.database import Database
from gspfolder.store.queries import Span
from gspfolder.store.state import AccountState
from gspfolder.text.hashes import content_hash

# What is likeliest to matter comes first. None is for folders outside the sections.
_ORDER = ("Transactions", "Conversations", None, "Notifications", "Lists", "Newsletters", "Offers")
_RECENT = 2 * NOTICE_HOLD


@dataclass(frozen=True, slots=True)
class UnreadFolder:
    title: str
    section: Section | None
    mail: list[Message]  # the newest first


@dataclass(frozen=True, slots=True)
class Lesson:
    """Moves by the owner of one sender's or list's mail to one folder."""

    sender: str
    subject: str | None  # an example; None for a whole list
    target: str
    redirects: bool  # one such move is enough for later mail to follow
    gesture: Gesture | None = None


@dataclass(frozen=True)
class Digest:
    account: str
    since: float
    held: list[tuple[Candidate, Hold]]
    problems: list[str]
    filed: int
    unread: list[UnreadFolder]
    new_folders: list[str]
    lessons: list[Lesson]
    held_before: Set[int] = frozenset()  # the held messages that the last digest told of
    choices: Sequence[str] = ()  # what follows from the owner's decisions, unless a digest has told it
    standing: Sequence[int] = ()  # checksums of all such notes, also of those that were told
    never_read: Sequence[Sender] = ()  # once a week
    opened: Sequence[tuple[Message, str]] = ()  # read notices that asked for action, and where they went
    unopened: int = 0  # digests since the last one that was opened
    gestures_for: str = ""  # in the first digest, the name of Muted

    @property
    def unread_count(self) -> int:
        return sum(len(folder.mail) for folder in self.unread)


def checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def gather(db: Database, job: Job, span: Span) -> Digest:
    view, names, current = Overview(db, job), titles(db, job), folders.load(db)
    digests, by_folder = queries.digests(db).keys(), defaultdict(list)
    filed = {m.message: m for m in queries.filed(db, span) if not (m.undone or m.message in digests)}
    needed = needing_the_owner(db, job)
    listed = {one.message for one, _ in needed}
    for key, one in filed.items():
        folder = current.get(one.folder_now or 0)
        unseen = one.unread and not (one.moved_by_owner or key in listed)
        if unseen and folder and folder.purpose is not Purpose.MUTED and (mail := messages.text(db, key)):
            by_folder[folder.id].append(mail)
    unread = [
        UnreadFolder(names[key], current[key].section, sorted(mail, key=lambda one: -(one.date or 0)))
        for key, mail in by_folder.items()
    ]
    unread.sort(key=lambda folder: (_ORDER.index(folder.section), len(folder.mail), folder.title))
    done = (one for one in filed.values() if one.asked and not (one.unread or one.moved_by_owner))
    opened = (m for m in queries.described(db, done, names) if (m.mail.date or 0) > span.time - _RECENT)
    choices, muted = {checksum(text): text for text in view.choices()}, folders.muted(db)
    state = AccountState(db).digest
    first = job.account.digest != "off" and not (state and state.told_entry)
    new_week = first or len({time.strftime("%G%V", time.localtime(at)) for at in (span.time, None)}) > 1
    ignored = [one for one in never_read(db, job) if one.unsubscribe and not one.muted] if new_week else []
    return Digest(
        job.name,
        span.time,
        held=needed,
        problems=list(view.problems(span.time)),
        filed=len(filed),
        unread=unread,
        new_folders=[names[key] for key in queries.new_folders(db, span)],
        lessons=_lessons(queries.described(db, queries.corrections(db, span), names), lessons.load(db)),
        choices=[text for key, text in choices.items() if not state or key not in state.problems],
        standing=list(choices),
        opened=[(one.mail, one.now_in or one.target) for one in opened],
        never_read=ignored[:3],
        gestures_for=(names[muted.id] if muted else _muted_title(job, view.mode)) * first,
    )


def _muted_title(job: Job, mode: Mode) -> str:
    parent = job.account.parent
    return keyword_prefix(parent) + MUTED.lower() if mode is Mode.KEYWORDS else f"{parent}/{MUTED}"


def _lessons(moves: Iterable[queries.Move], gestures: Lessons) -> list[Lesson]:
    """The newest first. Of moves that contradict each other, the last one counts."""
    by_stream: dict[tuple[str, str], Lesson] = {}
    for move in moves:
        mail, posted = move.mail, move.mail.discussion and not move.machine
        source = (mail.list_address or mail.list_id) if posted else mail.shown_sender
        redirects = move.into is not None and bool(move.machine or posted)
        _, gesture = gestures.get(content_hash(mail), (0, None))
        lesson = Lesson(source, None if posted else mail.subject, move.target, redirects, gesture)
        by_stream.setdefault((source, re.sub(r"\d+", "", lesson.subject or "")), lesson)
    return list({(one.sender, one.target): one for one in reversed(by_stream.values())}.values())[::-1]
