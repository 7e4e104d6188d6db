"""Finds out cheaply whether an account needs a cycle."""

import logging
import sqlite3
import time

from gspfolder.account.job import Job
from gspfolder.imap.layout import Layout
from gspfolder.imap.server import Refused, open_server
from gspfolder.store import folders, journal, mailboxes
from gspfolder.store.database import Database, open_store
from gspfolder.store.salvage import is_damage
from gspfolder.store.state import AccountState
from gspfolder.sync.archive import archive_status

log = logging.getLogger(__name__)


def nothing_to_do(job: Job) -> bool:
    """Costs one LIST and one STATUS for each mailbox that matters, however much mail there is.

    The server is asked even if a cycle is due anyway, so that one which hangs does not hold up a worker.
    """
    job.require_store()
    try:
        with open_store(job.database) as db:
            return _server_unchanged(job, db) and _nothing_is_due(job, db)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        return False  # a cycle repairs the store


def _nothing_is_due(job: Job, db: Database) -> bool:
    state, now = AccountState(db), time.time()
    in_time = (state.last_good or 0) <= now < state.next_due  # the clock may have gone back
    if not in_time or state.resumed or journal.unsettled(db) or state.setup != job.setup:
        return False
    with db:
        state.note_good_cycle(now)
        state.last_look = now
    log.debug("%s: nothing new", job.name)
    return True


def _server_unchanged(job: Job, db: Database) -> bool:
    listed = {name: mailbox for name, mailbox in mailboxes.by_name(db).items() if mailbox.listed}
    of_folders = {folder.mailbox for folder in folders.load(db).values()}
    with open_server(job.name, job.account) as server:
        layout = Layout(server, job.account)
        if layout.selectable | {"INBOX"} != listed.keys() | {"INBOX"}:
            return False
        names = {name for name, mailbox in listed.items() if mailbox.watched or mailbox.id in of_folders}
        try:
            mirrored = (listed[name].status == repr(server.status(name)) for name in {*names, *layout.sent()})
            archives = AccountState(db).archives.items()
            return all(mirrored) and all(was == archive_status(server, name) for name, was in archives)
        except Refused:
            return False
