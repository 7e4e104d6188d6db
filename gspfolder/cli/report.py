"""gspfolder report: one self-contained HTML page."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from gspfolder.account.job import Job
from gspfolder.cli.cluster import sort_files
from gspfolder.cli.context import AccountOption, each_account, engine_settings, flag, option
from gspfolder.cli.output import say
from gspfolder.cli.plan import dry_cycle
from gspfolder.errors import UsageError
from gspfolder.reports.html import Card, Chapter, Sample, account_chapter, render
from gspfolder.store.database import read_store
from gspfolder.store.queries import NO_FIT

_PATHS = "Local mail, or the saved output of `cluster --json`."


def report(
    ctx: typer.Context,
    output: Annotated[Path, option("FILE", "The page to write.", "--output", "-o")],
    paths: Annotated[list[Path] | None, typer.Argument(metavar="PATH", help=_PATHS)] = None,
    plan: Annotated[bool, flag("--plan", "Look at the server first, as `plan` does.")] = False,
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
        settings = engine_settings(ctx)
        chapters = [_local(", ".join(path.resolve().name for path in paths), sort_files(paths, settings))]
    if chapters:
        _write_private(output, render("report.html", chapters=chapters))
        say(f"Wrote {output}.")


def _write_private(path: Path, text: str) -> None:
    """It holds subjects, so also a file that was there before becomes the owner's alone."""
    with path.open("w", encoding="utf-8") as file:
        if path.is_file():
            os.fchmod(file.fileno(), 0o600)
        file.write(text)


def _saved(path: Path) -> Chapter:
    try:
        return _local(path.stem, json.loads(path.read_bytes()))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UsageError(f"{path} is not the output of `gspfolder cluster --json`; write it again.") from None


def _local(name: str, result: dict[str, Any]) -> Chapter:
    cards = []
    for folder in result["folders"]:
        mail = [Sample(str(one["subject"]), float(one.get("date") or 0)) for one in folder["messages"]]
        cards.append(Card(str(folder["name"]), mail, section=str(folder.get("section") or "") or None))
    return Chapter(name, cards, +Counter({NO_FIT: len(result["unfiled"])}))
