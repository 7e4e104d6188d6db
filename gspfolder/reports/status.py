"""An account as the store knows it, without asking the server: what status, plan and report show."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from gspfolder.account.job import Job
from gspfolder.account.plan import current_plan, stored_mode, titles
from gspfolder.filing.feedback import TURNED_UP
from gspfolder.filing.folders import GENERAL, MAX_KEYWORDS, SECTIONS_WITH_MAIL, Folder, Mode, State, room
from gspfolder.filing.rules import Candidate, Hold
from gspfolder.sections import Section
from gspfolder.store import filing_states, folders, queries
from gspfolder.store.database import Database
from gspfolder.store.state import AccountState, Failure

NO_FOLDER = "no folder fits it well enough"
NOT_READ = "gspfolder has not looked at it yet"
LEFT_ALONE = "it is old mail, left alone until `gspfolder run --once --backlog`"
_CAUSES = {
    "pinned": "you moved it",
    "turned up": TURNED_UP,
    "undone": "you undid its filing",
    "backlog": LEFT_ALONE,
    "decided": NO_FOLDER,
}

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

    title: str
    reason: str
    advice: str


@dataclass(frozen=True)
class FolderStatus:
    folder: Folder
    title: str
    size: int
    due: tuple[Candidate, ...]
    later: tuple[Candidate, ...]  # held only until their wait is over

    @property
    def waiting(self) -> int:
        return len(self.due) + len(self.later)


@dataclass(frozen=True)
class Overview:
    name: str
    mode: Mode
    health: Health
    paused: bool
    last_good: float | None
    last_error: Failure | None
    folders: list[FolderStatus]  # those on the server or with mail on its way, in the order of the tree
    staying: Counter[str]  # unfiled mail by the reason, leaving out what is due
    doubled: int
    switched_off: list[SwitchedOff]
    proposed: list[FolderStatus]  # to be made when they first get mail
    held: tuple[tuple[Candidate, Hold], ...]
    section_titles: dict[Section, str]
    coming_back: int  # messages that the Sieve script filed, and that need the owner
    limit: str | None  # what keeps it from making another folder

    def tree(self, rows: Iterable[FolderStatus]) -> Iterator[tuple[str, FolderStatus | None]]:
        """The rows with their labels, each folder indented below its section.

        A section that is not among the rows comes with None.
        """
        current = None
        for row in sorted(rows, key=_tree_order):
            section = row.folder.section
            if section is None or section not in self.section_titles or row.folder.out_of_reach(self.mode):
                yield row.title, row
                continue
            heading = self.section_titles[section]
            if row.folder.is_section or section is not current:
                yield heading, row if row.folder.is_section else None
            if not row.folder.is_section:
                yield "  " + row.title.removeprefix(f"{heading}/"), row
            current = section

    @property
    def outside(self) -> list[FolderStatus]:
        return [row for row in self.folders if row.folder.out_of_reach(self.mode)]

    @property
    def filed(self) -> int:
        return sum(row.size for row in self.folders)

    @property
    def due(self) -> int:
        return sum(len(row.due) for row in self.folders)


def overview(db: Database, job: Job) -> Overview:
    mode = stored_mode(db)
    plan, sizes, names = current_plan(db, job, mode), queries.folder_sizes(db), titles(db, job)
    due = {filing.folder.id: filing.mail for filing in plan.filings}
    later = defaultdict(list)
    staying = Counter(hold.reason for _, hold in plan.held)
    for candidate, hold in plan.held:
        if hold.is_temporary and not hold.needs_owner:
            later[candidate.folder].append(candidate)
    for cause, size in queries.without_folder(db).items():
        staying[_CAUSES.get(cause, NOT_READ)] += size
    taught = filing_states.kept_by_owner(db)
    staying = staying + taught - Counter({NO_FOLDER: taught.total()})
    current, listed, proposed = folders.load(db), [], []
    for key, folder in current.items():
        row = FolderStatus(folder, names[key], sizes[key], due.get(key, ()), tuple(later[key]))
        if folder.state is State.ACTIVE or row.size or row.waiting:
            listed.append(row)
        elif folder.state is State.PROPOSED:
            proposed.append(row)
    sections = {f.section: f for f in current.values() if f.is_section and f.section}
    state = AccountState(db)
    return Overview(
        job.name,
        mode,
        _health(state, job.account.interval),
        state.paused,
        state.last_good,
        state.last_error,
        sorted(listed, key=_tree_order),
        staying,
        filing_states.doubled(db),
        [
            SwitchedOff(_section_title(f, names[key]) if f.is_section else names[key], *why)
            for key, f in current.items()
            if (why := _why_off(f, sections.get(f.section) if f.section else None, mode))
        ],
        proposed,
        plan.held,
        {section: _section_title(folder, names[folder.id]) for section, folder in sections.items()},
        len(plan.coming_back),
        _limit(list(current.values()), job.account.max_folders, mode),
    )


def _limit(every: list[Folder], max_folders: int, mode: Mode) -> str | None:
    if not max_folders or room(every, max_folders, mode, time.time()):
        return None
    if room(every, max_folders, Mode.FOLDERS, time.time()):
        return f"all {MAX_KEYWORDS} keywords are taken"
    return f"max_folders = {max_folders} is reached; raise it in the config file to get more"


def _tree_order(row: FolderStatus) -> tuple[int, bool, int, str]:
    """By section, each followed by its folders from the largest down. Folders in no section come last."""
    section = [*Section, None].index(None if row.folder.outside else row.folder.section)
    return section, not row.folder.is_section, -row.size - row.waiting, row.title


def _section_title(section: Folder, title: str) -> str:
    if section.section not in SECTIONS_WITH_MAIL and "/" not in title:
        return section.name  # it gets no keyword
    return title if section.name.endswith(GENERAL) else title.removesuffix(f"/{GENERAL}")


def _health(state: AccountState, interval: float) -> Health:
    last_good, error = state.last_good, state.last_error
    if error and error.time > (last_good or 0):
        return Health.STUCK
    if state.paused:
        return Health.PAUSED
    if last_good is None:
        return Health.NOT_RUN
    # A time in the future was stored before the clock was set back, and proves nothing either.
    lately = abs(time.time() - last_good) <= max(STALE_INTERVALS * interval, STALE_AT_LEAST)
    return Health.HEALTHY if lately else Health.STALE


def _why_off(folder: Folder, section: Folder | None, mode: Mode) -> tuple[str, str] | None:
    closed_alike = section and (section.state, section.outside) == (folder.state, folder.outside)
    if closed_alike and not folder.is_section and not folder.mailbox:
        return None  # the section's line covers it
    if folder.state is State.DELETED and folder.used is None:
        return None  # it was merged into another, or never had mail
    if folder.state is State.DELETED:
        needs_general = folder.is_section and (folder.path or "").endswith(f"/{GENERAL}")
        reopen = f"Create {folder.path if needs_general else 'it'}"
        if mode is Mode.KEYWORDS and not folder.path:
            reopen = "Give a message that keyword"
        return (
            f"you {'deleted' if folder.was_created else 'rejected'} it",
            f"{reopen} to have it take mail again.",
        )
    if folder.state is State.UNDONE:
        return "it was undone, or deleted before a restore", "`gspfolder resume --refile` reopens it."
    if folder.out_of_reach(mode):
        return "it is outside the parent folder", "Move it back, or add it to use_folders in the config file."
    return None


def sample_subjects(db: Database, row: FolderStatus, most: int = 40) -> list[str]:
    """Of the mail that is on its way there, the newest first."""
    newest = sorted((*row.due, *row.later), key=lambda one: -one.arrived)[:most]
    return [line.subject for line in queries.lines(db, (one.message for one in newest))]
