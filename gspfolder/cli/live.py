"""The mail in the live accounts' own folders, for `evaluate`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import typer

from gspfolder.cli.context import each_account
from gspfolder.cli.output import progress

if TYPE_CHECKING:
    from gspfolder.mail.message import Message


def own_folder_mail(
    ctx: typer.Context, account: str | None
) -> Iterator[tuple[str, list[Message], list[tuple[str, ...]]]]:
    from gspfolder.service.own_mail import own_mail

    with progress() as report:
        found = each_account(ctx, account, lambda job: own_mail(job, report))
    return ((name, mail.messages, mail.paths) for name, mail in found.items())
