"""One cycle: recover, sync, learn, plan, apply. Only the `apply` package writes to the server."""

import logging
import math
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from gspfolder.account.context import CycleContext, CycleStats, open_context
from gspfolder.account.job import Job
from gspfolder.account.plan import current_plan, unknown_waits
from gspfolder.apply.execute import apply, bring_back
from gspfolder.apply.folders import recover_folders
from gspfolder.apply.recover import await_the_server, recover_writes
from gspfolder.errors import AwaitsOwner
from gspfolder.filing.plan import Plan
from gspfolder.progress import Progress, no_progress
from gspfolder.service.backlog import leave_old_mail_alone
from gspfolder.service.control import repair_store
from gspfolder.service.digest import send_digest_if_due
from gspfolder.service.learn import learn
from gspfolder.store import backlog, messages, requests
from gspfolder.store.database import empty_scratch_store
from gspfolder.store.salvage import is_damage
from gspfolder.sync.archive import follow_departures, list_archive, read_archive
from gspfolder.sync.corrections import conclusions_must_wait, review
from gspfolder.sync.download import download
from gspfolder.sync.folders import follow_deletions, sync_folders
from gspfolder.sync.messages import note_own_keywords, sync_mailboxes
from gspfolder.sync.restores import check_for_restore, close_restore, follow_login
from gspfolder.sync.sent import read_sent

FLAG_CHECK_INTERVAL = 3600.0  # without CONDSTORE, the longest that a change of flags goes unnoticed
_TOLD = {
    "fetched": "read {:,}",
    "unreadable": "{:,} unreadable",
    "corrections": "{:,} corrected by you",
    "folder_changes": "{:,} folder change{s} followed",
    "trained": "trained",
    "created": "{:,} new folder{s}",
    "filed": "filed {:,}",
    "brought_back": "brought back {:,} that Sieve filed",
    "doubled": "{:,} now in two folders (both copies kept)",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    stats: CycleStats
    paused: bool
    training_due: bool


def cycle(
    job: Job,
    progress: Progress = no_progress,
    *,
    write: bool = True,
    defer_training: bool = False,
    sort_backlog: bool = False,
) -> Result:
    """Without `write` the connection cannot change anything, and the cycle ends with its plan."""
    run = partial(_cycle, job, progress, write, defer_training, sort_backlog)
    try:
        return run()
    except sqlite3.DatabaseError as error:
        if not (is_damage(error) and repair_store(job)):
            raise
    return run()


def _cycle(job: Job, progress: Progress, write: bool, defer_training: bool, sort_backlog: bool) -> Result:
    with open_context(job, progress, writable=write) as context:
        try:
            recover_and_sync(context)
        except AwaitsOwner as question:
            if write:
                send_digest_if_due(context, str(question))
            raise
        download_resumes, training_due = _read_and_learn(context, defer_training, sort_backlog)
        plan = current_plan(context.db, job, context.layout.mode)
        if write:
            bring_back(context, plan.coming_back)
            apply(context, plan)
            recover_writes(context)
            note_own_keywords(context)
            review(context)
        _record(context, plan, download_resumes, finished=write and not training_due)
        if write and not training_due:
            send_digest_if_due(context)
        return Result(context.stats, context.state.paused, training_due)


@contextmanager
def backlog_preview(job: Job, progress: Progress) -> Iterator[CycleContext]:
    """What sorting the backlog would lead to, in a copy of the store, so that no daemon acts on it."""
    with open_context(job, progress, writable=False) as context:
        recover_and_sync(context)
        with context.db:
            context.state.mode = context.layout.mode
        download(context)
        read_archive(context)
        with empty_scratch_store() as copy:
            context.db.backup(copy)
            preview = replace(context, db=copy)
            _read_and_learn(preview, defer_training=False, sort_backlog=True)
            with context.db:
                context.state.downloaded = preview.state.downloaded
            yield preview


def recover_and_sync(context: CycleContext) -> None:
    """Finish interrupted writes and bring the store up to date. The order of the steps matters."""
    with context.db:
        context.state.next_due, context.state.resumed = 0, False
        context.state.clamp_times(time.time())
    follow_login(context)
    # Before the folders are synced, or a removal in progress would pass for the owner's rename.
    if context.server.writable:
        await_the_server(context)
        recover_folders(context)
    list_archive(context)
    sync_mailboxes(context, sync_folders(context))
    follow_departures(context)
    # A refusal here ends the cycle: without the recipients, correspondents' mail would be moved.
    for name in context.layout.sent():
        read_sent(context, name)
    check_for_restore(context)
    # After the sync, which finds renumbered copies again; before the review, which would credit the owner.
    if context.server.writable:
        recover_writes(context)
    if not conclusions_must_wait(context):
        follow_deletions(context)
        download(context, only_in_folders=True)  # the review reads it, to tell tidying from teaching
        review(context)
        close_restore(context)


def _read_and_learn(
    context: CycleContext, defer_training: bool, sort_backlog: bool
) -> tuple[float | None, bool]:
    """Returns when the download can go on, if it is unfinished, and whether a training was put off."""
    db = context.db
    download_resumes = download(context)
    leave_old_mail_alone(context)
    if sort_backlog:
        with db:
            backlog.reopen(db)
    read_archive(context)
    unfetched = messages.at_stage(db, "unfetched")
    with db:
        requests.ask_for_verdicts(db)
    training_due = learn(context, defer_training)
    if messages.at_stage(db, "unfetched") != unfetched:  # learning came upon damaged text
        download_resumes = download(context)
        training_due = learn(context, defer_training)
    if requests.any_open(db):
        from gspfolder.service.requests import follow_requests  # slow to import

        follow_requests(context)
        training_due = learn(context, defer_training)  # for a folder that takes mail like its own
    if context.state.was_sorted_before and context.mirror_is_whole:
        with db:
            backlog.end_first_sort(db)
    return download_resumes, training_due


def _record(context: CycleContext, plan: Plan, download_resumes: float | None, finished: bool) -> None:
    now, state, problems = time.time(), context.state, context.stats.problems
    flags_due = math.inf if "CONDSTORE" in context.server.capabilities else now + FLAG_CHECK_INTERVAL
    again = not finished or problems or (context.stats.corrections and state.needs_training)
    if state.setup != context.job.setup or context.stats.folder_changes or context.stats.trained:
        for line in unknown_waits(context.db, context.job):
            log.warning("%s: %s", context.job.name, line)
    with context.db as db:
        state.mode, state.setup = context.layout.mode, context.job.setup
        state.next_due = 0 if again else min(plan.next_due, download_resumes or math.inf, flags_due)
        if not context.server.writable:
            return
        if not state.was_sorted_before:
            backlog.end_first_sort(db)
        if problems:
            state.note_failure(now, problems[0])
        else:
            state.note_good_cycle(now)
    if context.job.resident and state.paused and (plan.filings or plan.archiving):
        log.warning("%s: Mail is waiting, but filing is paused until `gspfolder resume`.", context.job.name)


def summary(result: Result) -> str:
    """One line on what a cycle did; empty if it did nothing. It holds no words of any message."""
    counts = {name: number for name in _TOLD if (number := getattr(result.stats, name))}
    return ", ".join(_TOLD[name].format(number, s="s" * (number > 1)) for name, number in counts.items())
