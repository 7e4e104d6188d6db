"""An account as the store knows it, without asking the server: what status, plan and report show."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from gspfolder.account.job import Job
from gspfolder.account.plan import current_plan, titles
from gspfolder.filing.folders import GENERAL, MAX_KEYWORDS, SECTIONS_WITH_MAIL, Folder, Mode, State, room
from gspfolder.filing.requests import meaning
from gspfolder.filing.rules import Candidate
from gspfolder.sections import Section
from gspfolder.store import filing_states, folders, queries
from gspfolder.store.database import Database
from gspfolder.store.state import AccountState

STALE_INTERVALS = 3
STALE_AT_LEAST = 3600.0  # a training on a large mailbox can outlast a few intervals


class Health(StrEnum):
    HEALTHY = "healthy"
    NOT_RUN = "not run yet"
    STALE = "stale"  # no cycle has ended lately
    PAUSED = "paused"
    STUCK = "stuck"  # the last cycle failed, in whole or in part


@dataclass(frozen=True)
class SwitchedOff:
    """A folder that takes no new mail."""

    name: str
    reason: str
    advice: str


@dataclass(frozen=True, eq=False)
class FolderStatus:
    folder: Folder
    title: str
    size: int
    due: tuple[Candidate, ...]
    later: tuple[Candidate, ...]  # held only until their wait is over

    @property
    def waiting(self) -> int:
        return len(self.due) + len(self.later)

    @property
    def subjects(self) -> list[str]:
        """Of the mail that is on its way there, the newest first."""
        return [one.mail.subject for one in sorted((*self.due, *self.later), key=lambda one: -one.arrived)]


class Overview:
    def __init__(self, db: Database, job: Job) -> None:
        state, every, names = AccountState(db), folders.load(db), titles(db, job)
        self.name, self.mode, self.paused = job.name, state.mode, state.paused
        self.last_good, self.last_error, self._account = state.last_good, state.last_error, job.account
        self.doubled, self.plan = filing_states.doubled(db), current_plan(db, job, self.mode)
        moving = [*self.plan.archiving, *(one for filing in self.plan.filings for one in filing.mail)]
        # Unfiled mail by the reason, leaving out what is due.
        self.staying = Counter(hold.reason for one, hold in self.plan.held if not one.filed)
        self.staying += queries.without_folder(db, (c.message for c in (*moving, *dict(self.plan.held))))
        sizes, later = folders.sizes(db), defaultdict(list)
        due = {key: tuple(one for one in moving if one.folder == key) for key in {c.folder for c in moving}}
        for candidate, hold in self.plan.held:
            if hold.is_temporary and not hold.needs_owner:
                later[candidate.folder].append(candidate)
        rows = (FolderStatus(every[k], names[k], sizes[k], due.get(k, ()), tuple(later[k])) for k in every)
        self.rows = sorted(rows, key=_tree_order)
        self.folders = [r for r in self.rows if r.folder.state is State.ACTIVE or r.size or r.waiting]
        self._sections = {row.folder.section: row for row in self.rows if row.folder.is_section}

    @property
    def health(self) -> Health:
        if self.last_error and self.last_error.time > (self.last_good or 0):
            return Health.STUCK
        if self.paused or self.last_good is None:
            return Health.PAUSED if self.paused else Health.NOT_RUN
        # A time in the future was stored before the clock was set back, and proves nothing either.
        patience = max(STALE_INTERVALS * self._account.interval, STALE_AT_LEAST)
        return Health.HEALTHY if abs(time.time() - self.last_good) <= patience else Health.STALE

    @property
    def limit(self) -> str | None:
        """What keeps it from making another folder."""
        every, most = [row.folder for row in self.rows], self._account.max_folders
        if not most or room(every, most, self.mode, time.time()):
            return None
        if room(every, most, Mode.FOLDERS, time.time()):
            return f"all {MAX_KEYWORDS} keywords are taken"
        return f"max_folders = {most} is reached; raise it in the config file to get more"

    @property
    def switched_off(self) -> list[SwitchedOff]:
        return [
            SwitchedOff(_heading(row) if row.folder.is_section else row.title, *why)
            for row in self.rows
            if (why := _why_off(row.folder, self._sections.get(row.folder.section), self.mode))
        ]

    def problems(self, since: float = math.inf) -> Iterator[str]:
        """What has gone wrong, now or after that time."""
        if self.last_error and self.health is Health.STUCK:
            yield f"The last cycle failed: {self.last_error.text}"
        elif self.last_error and self.last_error.time > since:
            yield f"A cycle failed, and filing has gone on since: {self.last_error.text}"
        if self.health is Health.STALE:
            yield "No cycle has run lately. Start the service, or `gspfolder run`."

    def choices(self) -> Iterator[str]:
        """What follows from the owner's own decisions."""
        if self.paused:
            yield "Filing is paused until you run `gspfolder resume`."
        yield from (f"{off.name} takes no new mail, because {off.reason}." for off in self.switched_off)
        for row in self.rows:
            if row.folder.asked_as and row.folder.state is State.ACTIVE:
                yield f"{row.title} {meaning(row.folder)}."

    def tree(self, rows: Iterable[FolderStatus]) -> Iterator[tuple[str, FolderStatus | None]]:
        """The rows with their labels, each folder indented below its section.

        A section that is not among the rows comes with None.
        """
        current = None
        for row in sorted(rows, key=_tree_order):
            section = row.folder.section
            if section is None or section not in self._sections or row.folder.out_of_reach(self.mode):
                yield row.title, row
                continue
            heading = _heading(self._sections[section])
            if row.folder.is_section or section is not current:
                yield heading, row if row.folder.is_section else None
            if not row.folder.is_section:
                yield "  " + row.title.removeprefix(f"{heading}/"), row
            current = section


def _tree_order(row: FolderStatus) -> tuple[int, bool, int, str]:
    """By section, each followed by its folders from the largest down. Folders in no section come last."""
    section = [*Section, None].index(None if row.folder.outside else row.folder.section)
    return section, not row.folder.is_section, -row.size - row.waiting, row.title


def _heading(row: FolderStatus) -> str:
    """What a section is called, without the child that holds its mail on some servers."""
    if row.folder.section not in SECTIONS_WITH_MAIL and "/" not in row.title:
        return row.folder.name  # it gets no keyword
    return row.title if row.folder.name.endswith(GENERAL) else row.title.removesuffix(f"/{GENERAL}")


def _why_off(folder: Folder, section: FolderStatus | None, mode: Mode) -> tuple[str, str] | None:
    alike = section and section.folder.state is folder.state and section.folder.outside == folder.outside
    if alike and not folder.is_section and not folder.mailbox:
        return None  # the section's line covers it
    if folder.state is State.DELETED:
        needs_general = folder.is_section and (folder.path or "").endswith(f"/{GENERAL}")
        reopen = f"Create {folder.path if needs_general else 'it'}"
        if mode is Mode.KEYWORDS and not folder.path:
            reopen = "Give a message that keyword"
        why = f"you {'deleted' if folder.was_created else 'rejected'} it"
        # One that was merged into another, or never had mail, is not missed.
        return None if folder.used is None else (why, f"{reopen} to have it take mail again.")
    if folder.state is State.DISSOLVED and folder.was_created and folder.used and section:
        why = f"you deleted it; such mail now goes to {_heading(section)}"
        return None if section.folder.state.is_gone else (why, "Create it to have it take mail again.")
    if folder.state is State.UNDONE:
        return "it was undone, or deleted before a restore", "`gspfolder resume --refile` reopens it."
    if folder.out_of_reach(mode):
        return "it is outside the parent folder", "Move it back, or add it to use_folders in the config file."
    return None
