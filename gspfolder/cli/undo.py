"""gspfolder undo: put filed mail back."""

from typing import Annotated

import typer

from gspfolder.account.job import Job
from gspfolder.cli.context import AccountOption, SinceOption, YesOption, confirm, each_job, flag, jobs, option
from gspfolder.cli.output import count, moment, progress, say
from gspfolder.cli.plan import report_problems
from gspfolder.errors import UsageError
from gspfolder.service import undo as service


def undo(
    ctx: typer.Context,
    last: Annotated[bool, flag("--last", "What the last cycle filed.")] = False,
    since: SinceOption = None,
    folder: Annotated[str | None, option("NAME", "What was filed into this folder or section.")] = None,
    everything: Annotated[bool, flag("--all", "Everything. Also pauses filing.")] = False,
    yes: YesOption = False,
    account: AccountOption = None,
) -> None:
    """Put filed mail back where it was.

    Mail that you have moved since stays where you put it. Undone mail is filed again only after
    `gspfolder resume --refile`.
    """

    if sum((last, since is not None, bool(folder), everything)) != 1:
        raise UsageError("Say what to undo with one of --last, --since TIME, --folder NAME and --all.")
    scope = service.Scope(last, since, folder)
    what = f"into {folder}" if folder else "by the last cycle" if last else "so far"
    what = what if since is None else f"since {moment(since)}"
    chosen = jobs(ctx, account)
    confirm(f"Put back the mail filed {what}?", yes)

    def one(job: Job) -> None:
        with progress() as report:
            undone = service.undo(job, scope, report)
        removed = f", removed {count(undone.folders, 'empty folder')}" if undone.folders else ""
        paused = " Filing is paused." if everything else ""
        nothing = not (undone.messages or undone.left or undone.problems)
        done = "nothing to put back" if nothing else f"put back {count(undone.messages, 'message')}"
        say(f"{job.name}: {done}{removed}.{paused}")
        if undone.left and not undone.problems:
            why = "marked as deleted, hidden from IMAP, or from a folder that is gone"
            say(f"{job.name}: left {count(undone.left, 'message')} ({why}).")
        report_problems(ctx, job, undone.problems)

    each_job(ctx, chosen, one)
