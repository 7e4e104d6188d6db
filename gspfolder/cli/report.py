"""gspfolder report: one self-contained HTML page."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from gspfolder.account.job import Job
from gspfolder.cli.cluster import sort_files
from gspfolder.cli.context import AccountOption, each_account, engine_settings
from gspfolder.cli.output import say
from gspfolder.cli.plan import dry_cycle
from gspfolder.errors import UsageError
from gspfolder.reports.html import Card, Chapter, Sample, account_chapter, render
from gspfolder.reports.status import NO_FOLDER
from gspfolder.store.database import read_store


def report(
    ctx: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The page to write.")],
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Local mail, or the saved output of `cluster --json`."),
    ] = None,
    plan: Annotated[bool, typer.Option("--plan", help="Look at the server first, as `plan` does.")] = False,
    account: AccountOption = None,
) -> None:
    """Write an HTML page on the folders and recent moves."""

    def one(job: Job) -> Chapter:
        if plan:
            dry_cycle(ctx, job)
        with read_store(job.database) as db:
            return account_chapter(db, job)

    if paths and (plan or account):
        raise UsageError("--plan and --account are for your accounts; leave them out, or the PATH.")
    if not paths:
        chapters = list(each_account(ctx, account, one).values())
    elif all(path.suffix.lower() == ".json" for path in paths):
        chapters = [_saved(path) for path in paths]
    else:
        chapters = [_local(ctx, paths)]
    if chapters:
        _write_private(output, render(chapters))
        say(f"Wrote {output}.")


def _write_private(path: Path, text: str) -> None:
    """It holds subjects, so also a file that was there before becomes the owner's alone."""
    with path.open("w", encoding="utf-8") as file:
        if path.is_file():
            os.fchmod(file.fileno(), 0o600)
        file.write(text)


def _saved(path: Path) -> Chapter:
    try:
        result = json.loads(path.read_bytes())
        cards = [
            Card(
                str(folder["name"]),
                [Sample(str(message["subject"])) for message in folder["messages"]],
                section=str(folder["section"]) if folder.get("section") else None,
            )
            for folder in result["folders"]
        ]
        return Chapter(path.stem, cards, +Counter({NO_FOLDER: len(result["unfiled"])}))
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{path} is not the output of `gspfolder cluster --json`; write it again.") from None


def _local(ctx: typer.Context, paths: list[Path]) -> Chapter:
    folders, unfiled = sort_files(paths, engine_settings(ctx))
    cards = [
        Card(name, [Sample(message.subject, message.date) for message in mail.values()], section=section)
        for (section, name), mail in folders.items()
    ]
    return Chapter(
        ", ".join(path.resolve().name for path in paths), cards, +Counter({NO_FOLDER: len(unfiled)})
    )
