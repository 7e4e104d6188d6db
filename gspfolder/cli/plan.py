"""gspfolder plan: the cycle without its last step."""

from __future__ import annotations

from typing import TYPE_CHECKING

import typer

from gspfolder.cli.context import AccountOption, JsonOption, each_account, invocation
from gspfolder.cli.output import count, emit_json, folder_list, progress, say

if TYPE_CHECKING:
    from gspfolder.service.job import Job
    from gspfolder.service.overview import Overview
    from gspfolder.store.database import Database


def plan(ctx: typer.Context, account: AccountOption = None, as_json: JsonOption = False) -> None:
    """Show what `run` would do, without changing anything."""
    from gspfolder.service.overview import overview
    from gspfolder.store.database import open_store

    def one(job: Job) -> dict[str, object] | None:
        dry_cycle(ctx, job)
        with open_store(job.database) as db:
            if as_json:
                return _as_json(db, overview(db, job))
            show(db, overview(db, job))
            return None

    results = each_account(ctx, account, one)
    if as_json:
        emit_json({"accounts": list(results.values())})


def dry_cycle(ctx: typer.Context, job: Job) -> None:
    from gspfolder.service.cycle import cycle

    with progress() as report:
        result = cycle(job, report, write=False)
    for text in result.tally.problems:
        invocation(ctx).fail(f"{job.name}: {text}", 1)


def show(db: Database, view: Overview) -> None:
    from gspfolder.cli.status import show_staying
    from gspfolder.service.overview import sample_subjects

    shelves = [shelf for shelf in view.shelves if shelf.due or shelf.later]
    verb = {"folders": "move", "labels": "label", "keywords": "tag"}[view.mode]
    when = " after `gspfolder resume`" if view.paused else ""
    if view.due:
        targets = count(sum(bool(shelf.due) for shelf in shelves), view.mode.removesuffix("s"))
        say(f"{view.name}: would {verb} {count(view.due, 'message')}{when}, using {targets}.")
    else:
        say(f"{view.name}: nothing to file now.")
    if shelves:
        say()
    for shelf in shelves:
        notes = [] if shelf.folder.mailbox or shelf.folder.keyword else ["new"]
        notes += [f"{len(shelf.later):,} more later"] if shelf.later else []
        title = shelf.title + (f"  [{', '.join(notes)}]" if notes else "")
        folder_list([(title, len(shelf.due), sample_subjects(db, shelf))])
    show_staying(view)


def _as_json(db: Database, view: Overview) -> dict[str, object]:
    from gspfolder.store import reports

    folders = [
        {
            "name": shelf.title,
            "new": not (shelf.folder.mailbox or shelf.folder.keyword),
            "patterns": shelf.folder.patterns,
            "later": len(shelf.later),
            "messages": [
                {
                    "message_id": line.message_id,
                    "subject": line.subject,
                    "confidence": round(one.confidence, 3),
                }
                for one in shelf.due
                for line in reports.lines(db, [one.message])
            ],
        }
        for shelf in view.shelves
        if shelf.due or shelf.later
    ]
    return {
        "name": view.name,
        "mode": view.mode,
        "paused": view.paused,
        "folders": folders,
        "staying": view.staying,
    }
