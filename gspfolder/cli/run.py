"""gspfolder run: the daemon, or one cycle."""

import os
from dataclasses import asdict
from typing import Annotated

import typer

from gspfolder.account.errors import as_error, record_failure
from gspfolder.account.job import Job
from gspfolder.cli.context import AccountOption, JsonOption, each_account, flag, invocation, jobs
from gspfolder.cli.output import emit_json, progress, say, tell
from gspfolder.cli.plan import report_problems
from gspfolder.errors import UsageError
from gspfolder.progress import Stopped, stoppable
from gspfolder.service.cycle import cycle, summary


def run(
    ctx: typer.Context,
    once: Annotated[bool, flag("--once", "Run one cycle and exit.")] = False,
    backlog: Annotated[bool, flag("--backlog", "With --once, sort the old inbox mail too.")] = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Sort mail as it arrives, until stopped.

    Each cycle reads what has changed, learns from it, and files what is due. --json needs --once.
    """
    if once:
        _once(ctx, account, as_json, backlog)
        return
    if backlog:
        raise UsageError("--backlog sorts the old mail in one cycle; add --once.")
    if as_json:
        raise UsageError("--json prints the result of one cycle; add --once.")
    from gspfolder.daemon.scheduler import serve

    serve(jobs(ctx, account))
    os._exit(invocation(ctx).exit_code)  # a thread that waits on a silent server must not hold up the stop


def _once(ctx: typer.Context, account: str | None, as_json: bool, backlog: bool) -> None:

    def one_cycle(job: Job) -> dict[str, object]:
        try:
            with progress() as bar, stoppable(bar) as report:
                result = cycle(job, report, sort_backlog=backlog)
        except Exception as error:
            problem = as_error(error)
            record_failure(job, str(problem))
            raise problem from None
        if not as_json:
            paused = "; filing is paused until `gspfolder resume`" if result.paused else ""
            say(f"{job.name}: {summary(result) or 'nothing to do'}{paused}")
        report_problems(ctx, job, result.stats.problems)
        return {"name": job.name, "paused": result.paused, **asdict(result.stats)}

    try:
        results = each_account(ctx, account, one_cycle)
    except Stopped:
        tell("Stopped. The next run goes on from here.")
        return
    if as_json:
        emit_json({"accounts": list(results.values())})
