"""gspfolder sieve: a script that files on the server, at delivery."""

import io
import sys
from typing import Annotated

import typer

from gspfolder.account.job import Job
from gspfolder.cli.context import AccountOption, each_job, jobs
from gspfolder.cli.output import progress, tell
from gspfolder.errors import UsageError
from gspfolder.filing.sieve import Paste
from gspfolder.store.database import read_store


def sieve(
    ctx: typer.Context,
    account: AccountOption = None,
    paste: Annotated[Paste | None, typer.Option(help="Print rules to paste into their editor.")] = None,
) -> None:
    """Print a Sieve script for lists, offers and newsletters.

    Each rule is checked against the stored mail. Nothing is installed or changed.
    """
    chosen = jobs(ctx, account)
    if len(chosen) > 1:
        names = ", ".join(job.name for job in chosen)
        raise UsageError(f"A script is for one account; choose one of {names} with --account.")
    each_job(ctx, chosen, lambda job: _print_script(job, paste))


def _print_script(job: Job, paste: Paste | None) -> None:
    from gspfolder.reports import sieve

    with read_store(job.database) as db, progress() as report:
        script, summary = sieve.sieve(db, job, report, paste)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Sieve is UTF-8 in every locale
    typer.echo(script, nl=False)
    tell(summary)
