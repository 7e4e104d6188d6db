"""gspfolder forget: remove an account's state and secret from this machine."""

from __future__ import annotations

from typing import TYPE_CHECKING

import typer

from gspfolder.cli.context import AccountOption, YesOption, confirm, each_account
from gspfolder.cli.output import progress, say

if TYPE_CHECKING:
    from gspfolder.service.job import Job


def forget(ctx: typer.Context, account: AccountOption = None, yes: YesOption = False) -> None:
    """Remove an account's state and secret from this machine.

    Mail and folders on the server stay as they are, and can no longer be undone.
    """
    from gspfolder.imap import secrets
    from gspfolder.service.work import writer_lock

    confirm(
        f"Forget {account or 'every account'}, with its journal, so that undo is no longer possible?", yes
    )

    def one(job: Job) -> None:
        with progress() as report, writer_lock(job, report):
            # Only our own files: state_dir may be a folder that holds other things.
            for path in (*job.folder.glob(f"{job.database.name}*"), job.folder / "lock"):
                path.unlink(missing_ok=True)
        if not any(job.folder.iterdir()):
            job.folder.rmdir()
        secret = " and its secret" if secrets.forget(job.name, job.account) else ""
        say(f"{job.name}: removed its state{secret}. Its entry in the config file is still there.")

    each_account(ctx, account, one)
