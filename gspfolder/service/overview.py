"""An account as the store knows it, without asking the server: what status, plan and report show."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass

from gspfolder.filing.folders import Folder, Mode, State, keyword_for
from gspfolder.filing.plan import Plan, make_plan
from gspfolder.filing.rules import Candidate, Rules
from gspfolder.service.job import Job
from gspfolder.store import folders, journal, messages, reports, standings
from gspfolder.store.database import Database, Fact, fact
from gspfolder.store.journal import Phase

NO_FOLDER = "no folder fits it well enough"
NOT_READ = "it has not been read yet"
_CAUSES = {"pinned": "you moved it", "undone": "you undid its filing", "decided": NO_FOLDER}


@dataclass(frozen=True)
class Shelf:
    folder: Folder
    title: str
    size: int
    due: tuple[Candidate, ...]
    later: tuple[Candidate, ...]  # held only until their wait is over


@dataclass(frozen=True)
class Overview:
    name: str
    mode: Mode
    paused: bool
    last_good: float | None
    last_error: tuple[float, str] | None
    shelves: list[Shelf]
    staying: Counter[str]  # unfiled mail by the reason, leaving out what is due
    doubled: int

    @property
    def outside(self) -> list[Shelf]:
        return [shelf for shelf in self.shelves if shelf.folder.out_of_reach(self.mode)]

    @property
    def filed(self) -> int:
        return sum(shelf.size for shelf in self.shelves)

    @property
    def due(self) -> int:
        return sum(len(shelf.due) for shelf in self.shelves)


def stored_mode(db: Database) -> Mode:
    return Mode(fact(db, Fact.MODE) or Mode.FOLDERS)


def current_plan(db: Database, job: Job, mode: Mode) -> Plan:
    in_doubt = journal.messages_in_doubt(db, Phase.OPEN, Phase.DELETING)
    candidates = (one for one in messages.candidates(db) if one.message not in in_doubt)
    return make_plan(
        candidates, folders.load(db), Rules(mode, job.account.wait, job.account.keep), time.time()
    )


def titles(db: Database, job: Job) -> dict[int | None, str]:
    """What each folder is called in a mail client, or will be."""
    parent, mode = job.account.parent, stored_mode(db)
    _, path = folders.renamed_parent(db, parent) or (parent, parent)
    return {
        folder.id: (folder.keyword or keyword_for(folder, parent, ()))
        if folder.mode(mode) is Mode.KEYWORDS
        else folder.title(path)
        for folder in folders.load(db).values()
    }


def overview(db: Database, job: Job) -> Overview:
    mode = stored_mode(db)
    plan, sizes, names = current_plan(db, job, mode), reports.folder_sizes(db), titles(db, job)
    due = {filing.folder.id: filing.mail for filing in plan.filings}
    later = defaultdict(list)
    staying = Counter(hold.reason for _, hold in plan.held)
    for candidate, hold in plan.held:
        if hold.passes:
            later[candidate.folder].append(candidate)
    for cause, size in reports.without_folder(db).items():
        staying[_CAUSES.get(cause, NOT_READ)] += size
    shelves = [
        Shelf(folder, names[key], sizes[key], due.get(key, ()), tuple(later[key]))
        for key, folder in folders.load(db).items()
        if folder.state is State.ACTIVE or sizes[key] or key in due or later[key]
    ]
    shelves.sort(key=lambda shelf: (-shelf.size - len(shelf.due) - len(shelf.later), shelf.title))
    error = fact(db, Fact.LAST_ERROR)
    health = bool(fact(db, Fact.PAUSED)), fact(db, Fact.LAST_GOOD), error and tuple(error)
    return Overview(job.name, mode, *health, shelves, staying, standings.doubled(db))


def sample_subjects(db: Database, shelf: Shelf, most: int = 40) -> list[str]:
    """Of the mail that is on its way there, the newest first."""
    newest = sorted((*shelf.due, *shelf.later), key=lambda one: -one.arrived)[:most]
    return [line.subject for line in reports.lines(db, (one.message for one in newest))]
