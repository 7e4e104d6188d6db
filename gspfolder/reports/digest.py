"""What the digest tells, from the store alone. digest_mail.py words it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from gspfolder.account.job import Job
from gspfolder.account.plan import titles
from gspfolder.filing.rules import Candidate, Hold
from gspfolder.mail.message import Message
from gspfolder.reports.status import Overview
from gspfolder.sections import Section
from gspfolder.store import folders, messages, queries
from gspfolder.store.database import Database
from gspfolder.store.queries import Span

# What is likeliest to matter comes first. None is for folders outside the sections.
_ORDER = ("Transactions", "Conversations", None, "Notifications", "Lists", "Newsletters", "Offers")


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
    held_before: int = 0  # how much of the held mail the last digest told of

    @property
    def unread_count(self) -> int:
        return sum(len(folder.mail) for folder in self.unread)


def gather(db: Database, job: Job, span: Span) -> Digest:
    view, names, current = Overview(db, job), titles(db, job), folders.load(db)
    filed = {one.message: one for one in queries.filed(db, span) if not one.undone}
    by_folder = defaultdict(list)
    for key, one in filed.items():
        unseen = one.unread and not one.moved_by_owner
        if unseen and one.folder_now in current and (mail := messages.text(db, key)):
            by_folder[one.folder_now].append(mail)
    unread = [
        UnreadFolder(names[key], current[key].section, sorted(mail, key=lambda one: -(one.date or 0)))
        for key, mail in by_folder.items()
    ]
    unread.sort(key=lambda folder: (_ORDER.index(folder.section), len(folder.mail), folder.title))
    new_folders = [names[key] for key in queries.new_folders(db, span)]
    problems, moves = (
        list(view.problems(span.time)),
        queries.described(db, queries.corrections(db, span), names),
    )
    return Digest(
        job.name, span.time, view.needed, problems, len(filed), unread, new_folders, _lessons(moves)
    )


def _lessons(moves: Iterable[queries.Move]) -> list[Lesson]:
    """The newest first. Of moves that contradict each other, the last one counts."""
    by_stream: dict[tuple[str, str], Lesson] = {}
    for move in moves:
        mail, posted = move.mail, move.mail.discussion and not move.machine
        source = (mail.list_address or mail.list_id) if posted else mail.shown_sender
        redirects = move.into is not None and bool(move.machine or posted)
        lesson = Lesson(source, None if posted else mail.subject, move.target, redirects)
        by_stream.setdefault((source, re.sub(r"\d+", "", lesson.subject or "")), lesson)
    return list({(one.sender, one.target): one for one in reversed(by_stream.values())}.values())[::-1]
