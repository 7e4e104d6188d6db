"""Pausing, resuming and repairing the store. None needs the server, and only a repair waits for a cycle."""

import logging
import os

from gspfolder.account.job import Job
from gspfolder.account.locks import store_lock
from gspfolder.progress import no_progress
from gspfolder.store import folders
from gspfolder.store.database import open_store
from gspfolder.store.salvage import is_damaged, salvage
from gspfolder.store.state import AccountState, Doubt

log = logging.getLogger(__name__)


def pause(job: Job) -> None:
    with open_store(job.database) as db, db:
        AccountState(db).paused = True


def repair_store(job: Job) -> bool:
    """False if the journal or something that the owner taught would be lost."""
    with store_lock(job.state_dir, no_progress):
        repaired = salvage(job.database)
    if repaired:
        log.warning("%s: The store was damaged and has been repaired; check the disk.", job.name)
    return repaired


def resume(job: Job, refile: bool, owners_doing: bool = False) -> None:
    """Also answers the question that a cycle has stopped at, if there is one."""
    if job.database.exists() and is_damaged(job.database) and not repair_store(job):
        with store_lock(job.state_dir, no_progress):
            os.truncate(job.database, 0)
        log.warning("%s: The store was beyond repair, so a new one was started.", job.name)
    with open_store(job.database) as db, db:
        state = AccountState(db)
        state.paused, state.resumed = False, True
        if state.doubt:
            state.doubt = Doubt.OWNERS_DOING if owners_doing else Doubt.RESUMED
        if refile:
            folders.reopen_undone(db)
