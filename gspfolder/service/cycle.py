"""One cycle: sync, learn, plan, apply."""

import math
import time
from dataclasses import dataclass

from gspfolder.filing.plan import Plan
from gspfolder.progress import Progress, unwatched
from gspfolder.service.apply import apply
from gspfolder.service.download import download
from gspfolder.service.job import Job
from gspfolder.service.learn import learn
from gspfolder.service.overview import current_plan
from gspfolder.service.review import review
from gspfolder.service.settle import settle_journal
from gspfolder.service.sync import sync
from gspfolder.service.work import Tally, Work, open_work
from gspfolder.store import messages
from gspfolder.store.database import Fact, fact, set_fact

BLIND_INTERVAL = 3600.0  # without CONDSTORE, the longest that a change of flags goes unnoticed


@dataclass(frozen=True)
class Result:
    tally: Tally
    paused: bool
    training_due: bool


def cycle(job: Job, progress: Progress = unwatched, *, write: bool = True, hurry: bool = False) -> Result:
    """Without `write` the connection cannot change anything, and the cycle ends with its plan."""
    with open_work(job, progress, writable=write) as work:
        with work.db as db:
            set_fact(db, Fact.NEXT_DUE, 0)
            set_fact(db, Fact.RESUMED, False)
        sync(work)
        download_resumes = download(work)
        training_due = learn(work, hurry)
        plan = current_plan(work.db, job, work.layout.mode)
        if write:
            apply(work, plan)
            settle_journal(work)
            review(work)
        _remember(work, plan, download_resumes, whole=write and not training_due)
        return Result(work.tally, bool(fact(work.db, Fact.PAUSED)), training_due)


def _remember(work: Work, plan: Plan, download_resumes: float | None, whole: bool) -> None:
    now, problems = time.time(), work.tally.problems
    blind = math.inf if "CONDSTORE" in work.server.capabilities else now + BLIND_INTERVAL
    unfinished = not whole or problems or (work.tally.corrections and fact(work.db, Fact.STALE))
    with work.db as db:
        set_fact(db, Fact.MODE, work.layout.mode)
        set_fact(db, Fact.SETUP, work.job.setup)
        set_fact(
            db, Fact.NEXT_DUE, 0 if unfinished else min(plan.next_due, download_resumes or math.inf, blind)
        )
        if not work.server.writable:
            return
        if download_resumes is None:
            messages.end_backlog(db)
        set_fact(db, Fact.LAST_ERROR if problems else Fact.LAST_GOOD, (now, problems[0]) if problems else now)


def summary(result: Result) -> str:
    """One line on what a cycle did; empty if it did nothing. It holds no words of any message."""
    tally = result.tally
    parts = (
        (tally.fetched, "read {:,}"),
        (tally.unreadable, "{:,} unreadable"),
        (tally.corrections, "{:,} corrected by you"),
        (
            tally.folder_changes,
            "{:,} folder changes followed" if tally.folder_changes > 1 else "1 folder change followed",
        ),
        (tally.trained, "trained"),
        (tally.created, "{:,} new folders" if tally.created > 1 else "1 new folder"),
        (tally.filed, "filed {:,}"),
        (tally.doubled, "{:,} now in two folders (both copies kept)"),
    )
    return ", ".join(text.format(number) for number, text in parts if number)
