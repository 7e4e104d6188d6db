"""gspfolder plan: the cycle without its last step."""

from contextlib import ExitStack
from typing import Annotated

import typer

from gspfolder.account.job import Job
from gspfolder.cli.context import AccountOption, JsonOption, each_account, flag, invocation
from gspfolder.cli.log import mail_json
from gspfolder.cli.output import count, emit_json, progress, say, show_branch
from gspfolder.cli.status import show_staying
from gspfolder.reports.status import Overview
from gspfolder.service.cycle import backlog_preview, cycle
from gspfolder.store.database import open_store


def plan(
    ctx: typer.Context,
    backlog: Annotated[bool, flag("--backlog", "Show sorting the old inbox mail too.")] = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what `run` would do, without changing anything."""

    def one(job: Job) -> dict[str, object] | None:
        with ExitStack() as stack:
            if backlog:
                with progress() as report:
                    preview = stack.enter_context(backlog_preview(job, report))
                db = preview.db
                report_problems(ctx, job, preview.stats.problems)
            else:
                dry_cycle(ctx, job)
                db = stack.enter_context(open_store(job.database))
            return (_as_json if as_json else _show)(Overview(db, job))

    results = each_account(ctx, account, one)
    if as_json:
        emit_json({"accounts": list(results.values())})


def dry_cycle(ctx: typer.Context, job: Job) -> None:

    with progress() as report:
        result = cycle(job, report, write=False)
    report_problems(ctx, job, result.stats.problems)


def report_problems(ctx: typer.Context, job: Job, problems: list[str]) -> None:
    for text in problems:
        invocation(ctx).fail(f"{job.name}: {text}", 1)


def _show(view: Overview) -> None:
    listed = [row for row in view.folders if row.due or row.later]
    verb = {"folders": "move", "labels": "label", "keywords": "tag"}[view.mode]
    when = " after `gspfolder resume`" if view.paused else ""
    if due := sum(len(row.due) for row in listed):
        targets = count(sum(bool(row.due) for row in listed), view.mode.removesuffix("s"))
        say(f"{view.name}: would {verb} {count(due, 'message')}{when}, using {targets}.")
    else:
        say(f"{view.name}: nothing to file now.")
    if listed:
        say()
    for label, row in view.tree(listed):
        if row is None:
            show_branch(label)
            continue
        notes = [] if row.folder.mailbox or row.folder.keyword else ["new"]
        notes += [f"{len(row.later):,} more later"] if row.later else []
        label += f"  [{', '.join(notes)}]" if notes else ""
        show_branch(label, len(row.due), row.subjects)
    show_staying(view)


def _as_json(view: Overview) -> dict[str, object]:
    folders = [
        {
            "name": row.title,
            "section": row.folder.section,
            "new": not (row.folder.mailbox or row.folder.keyword),
            "patterns": row.folder.patterns,
            "later": len(row.later),
            "messages": [mail_json(one.mail) | {"confidence": round(one.confidence, 3)} for one in row.due],
        }
        for row in view.folders
        if row.waiting
    ]
    held = []
    for one, why in view.plan.held:
        until = why.until if why.is_temporary else None
        hold = {"reason": why.reason, "needs_owner": why.needs_owner, "until": until}
        held.append(mail_json(one.mail) | hold)
    archiving = [mail_json(one.mail) for one in view.plan.archiving]
    account = {"name": view.name, "mode": view.mode, "paused": view.paused}
    return account | {"folders": folders, "held": held, "archiving": archiving, "staying": view.staying}
