"""gspfolder evaluate: the methods scored against folders that exist."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gspfolder.cli.cluster import load
from gspfolder.cli.context import AccountOption, JsonOption, engine_settings
from gspfolder.cli.live import own_folder_mail
from gspfolder.cli.output import count, emit_json, progress, say, table
from gspfolder.errors import UsageError
from gspfolder.learning.settings import MAX_K, Settings

if TYPE_CHECKING:
    from gspfolder.mail.message import Message


def evaluate(
    ctx: typer.Context,
    path: Annotated[
        Path | None,
        typer.Argument(
            metavar="[PATH]", help="Local mail in folders. Without it, your accounts' own folders."
        ),
    ] = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score the methods against existing folders. Changes nothing."""
    if path and account:
        raise UsageError("Give a PATH or --account, not both.")
    settings = engine_settings(ctx)
    if path:
        result = _local(path, settings)
        results = {str(path): result}
    else:
        result = results = {
            name: _own(mail, paths, settings) for name, mail, paths in own_folder_mail(ctx, account)
        }
    if as_json:
        emit_json(result)
        return
    for name, scores in results.items():
        _show(name, scores)


def _local(path: Path, settings: Settings) -> dict[str, Any]:
    with progress() as report:
        _, folders, messages = load([path], report)
        if not 2 <= len(set(folders)) <= MAX_K:
            found = count(len(set(folders)), "folder")
            raise UsageError(
                f"{path} has mail in {found}; scoring needs from 2 to {MAX_K:,} to compare with."
            )
        from gspfolder.learning.comparison import compare

        comparison = asdict(compare(messages, folders, settings, report))
    return _own(messages, [tuple(folder.split("/")) for folder in folders], settings) | comparison


def _own(messages: Sequence[Message], paths: Sequence[tuple[str, ...]], settings: Settings) -> dict[str, Any]:
    from gspfolder.learning.own import trial

    with progress() as report:
        trials = {"flat": trial(messages, paths, settings, report)}
        if len({path[:-1] for path in paths}) > 1:
            trials["hierarchy"] = trial(messages, paths, settings, report, by_node=True)
    scores = {
        n: {"accuracy": t.accuracy, "precision": t.precision, "coverage": t.coverage}
        for n, t in trials.items()
    }
    return {"messages": len(messages), "folders": len(set(paths)), "own_folders": scores}


def _show(name: str, scores: dict[str, Any]) -> None:
    say(f"{name}: {count(scores['messages'], 'message')} in {count(scores['folders'], 'folder')}")
    for key, title in (
        ("with_k", f"With k = {scores['folders']}, over pairs of messages"),
        ("as_shipped", "As shipped: doubtful mail stays unfiled"),
        ("own_folders", "Into these very folders, learning from the mail that came before"),
    ):
        if methods := scores["messages"] and scores.get(key):
            say()
            say(title)
            columns = [
                {"f1": "F1", "ari": "ARI"}.get(column, column) for column in next(iter(methods.values()))
            ]
            table(["method", *columns], ([method, *values.values()] for method, values in methods.items()))
