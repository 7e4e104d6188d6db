"""gspfolder pause and resume."""

from typing import Annotated

import typer

from gspfolder.cli.context import AccountOption, each_account, flag
from gspfolder.cli.output import say
from gspfolder.service import control


def pause(ctx: typer.Context, account: AccountOption = None) -> None:
    """Stop filing until `resume`."""

    for name in each_account(ctx, account, control.pause):
        say(f"{name}: paused until `gspfolder resume`.")


def resume(
    ctx: typer.Context,
    refile: Annotated[bool, flag("--refile", "Also file the mail that undo put back.")] = False,
    my_changes: Annotated[
        bool, flag("--my-changes", "It is the same mailbox, and you deleted its mail.")
    ] = False,
    account: AccountOption = None,
) -> None:
    """Go on filing after `pause`, `undo --all` or a change of mailbox."""

    for name in each_account(ctx, account, lambda job: control.resume(job, refile, my_changes)):
        say(f"{name}: resumed. The next cycle files {'undone and ' if refile else ''}waiting mail.")
