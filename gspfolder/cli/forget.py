"""gspfolder forget: remove an account's state and secret from this machine."""

from pathlib import Path

import typer

from gspfolder.account.job import DAEMON_STAMP, LOGIN_STAMP, STORE, Job
from gspfolder.account.locks import LOCK, store_lock
from gspfolder.cli.context import AccountOption, YesOption, confirm, each_job, invocation, jobs
from gspfolder.cli.output import progress, say
from gspfolder.config import load
from gspfolder.imap.auth import secrets


def forget(ctx: typer.Context, account: AccountOption = None, yes: YesOption = False) -> None:
    """Remove an account's state and secret from this machine.

    Mail and folders on the server stay as they are, and can no longer be undone.
    """
    config, _ = load(invocation(ctx).config_path())
    strays = {store.parent.name for store in config.state_dir.glob(f"*/{STORE}")} - config.accounts.keys()
    chosen = [] if account in strays else jobs(ctx, account)
    confirm(f"Forget {account or 'every account'}, so that undo is no longer possible?", yes)
    if account in strays:
        _remove_state(config.state_dir / account)
        say(f"{account}: removed its state. A secret in the keyring has to be removed there.")
        return

    def one(job: Job) -> None:
        state = "removed its state" if _remove_state(job.state_dir) else "it had no state"
        secret = ", and removed its secret" if secrets.forget(job.name, job.account) else ""
        say(f"{job.name}: {state}{secret}. Its entry in the config file is still there.")

    each_job(ctx, chosen, one)
    # Not unasked: another config file may share the state folder.
    for name in sorted(strays) if account is None else ():
        say(f'{name}: is not in the config; to remove its state: `gspfolder forget --account "{name}"`.')


def _remove_state(folder: Path) -> bool:
    if not folder.exists():
        return False
    with progress() as report, store_lock(folder, report):
        # Only our own files: state_dir may be a folder that holds other things.
        # The stamp goes first, or a running daemon would rebuild the store.
        stores = list(folder.glob(f"{STORE}*"))
        for path in (folder / DAEMON_STAMP, *stores, folder / LOCK, folder / LOGIN_STAMP):
            path.unlink(missing_ok=True)
    if not any(folder.iterdir()):
        folder.rmdir()
    return bool(stores)
