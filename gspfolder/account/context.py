"""An account that is being worked on: its lock held, its store open, its server connected."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from gspfolder.account.job import Job
from gspfolder.account.locks import account_lock, store_lock
from gspfolder.account.plan import current_rules
from gspfolder.filing.rules import Rules
from gspfolder.imap.layout import Layout
from gspfolder.imap.server import Refused, Server, open_server
from gspfolder.progress import Progress
from gspfolder.store import folders
from gspfolder.store.database import Database, open_store
from gspfolder.store.state import AccountState


@dataclass
class CycleStats:
    """What one cycle did."""

    fetched: int = 0
    unreadable: int = 0
    corrections: int = 0
    folder_changes: int = 0
    trained: bool = False
    created: int = 0
    filed: int = 0
    brought_back: int = 0
    doubled: int = 0
    problems: list[str] = field(default_factory=list)


@dataclass
class CycleContext:
    job: Job
    db: Database
    server: Server
    layout: Layout
    progress: Progress
    began: float = field(default_factory=lambda: time.time())
    stats: CycleStats = field(default_factory=CycleStats)
    mirror_is_whole: bool = True  # False if a mailbox could not be listed in this cycle
    restored: bool = False  # the changes that this cycle found are those of a restore or a migration

    @property
    def state(self) -> AccountState:
        return AccountState(self.db)

    @property
    def rules(self) -> Rules:
        return current_rules(self.db, self.job, self.layout.mode)

    def report(self, problem: object) -> None:
        if str(problem) not in self.stats.problems:
            self.stats.problems.append(str(problem))

    def list_again(self) -> None:
        self.layout = _layout(self.job, self.db, self.server)

    @contextmanager
    def continue_on_refusal(self) -> Iterator[None]:
        """What the server refuses for one folder is reported, and does not stop the others."""
        try:
            yield
        except Refused as refusal:
            self.report(refusal)


def _layout(job: Job, db: Database, server: Server) -> Layout:
    layout = Layout(server, job.account)
    if renamed := folders.renamed_parent(db, job.account.parent):
        name, path = renamed
        # After a move to another prefix or delimiter, only the path still holds.
        layout.parent = name if layout.exists(name) else layout.prefix + path.replace("/", layout.delimiter)
    return layout


@contextmanager
def open_context(job: Job, progress: Progress, writable: bool) -> Iterator[CycleContext]:
    with store_lock(job.state_dir, progress):
        job.require_store()
        with (
            open_store(job.database) as db,
            open_server(job.name, job.account, writable) as server,
            account_lock(job.account, server, progress) if writable else nullcontext(),
        ):
            yield CycleContext(job, db, server, _layout(job, db, server), progress)
