"""gspfolder evaluate: the methods scored against folders that exist."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from gspfolder.account.job import Job
from gspfolder.cli.context import AccountOption, JsonOption, each_account, engine_settings
from gspfolder.cli.local_mail import load
from gspfolder.cli.output import count, emit_json, progress, say, table
from gspfolder.errors import UsageError
from gspfolder.mail.message import Message
from gspfolder.settings import MAX_K, Settings

_TABLES = {
    "with_k": "Every message put into one of {folders} groups, and scored by the pairs of messages that "
    "belong together. F1 and ARI sum that up; 1 is best.",
    "as_shipped": "Into new folders, with doubtful mail left out. Coverage is the share filed, and purity "
    "the share of that which lies with its own kind.",
    "own_folders": "Into the existing folders, learning from earlier mail. Accuracy is the share guessed "
    "right, coverage the share filed, and precision the share of that filed right.",
}
_METHODS = {
    "default": "what gspfolder uses",
    "sender": "a folder for each busy sender or list",
    "kmeans": "groups by words, from random starts",
    "gsp-means": "the same, started from subject patterns",
    "gsp-pcl": "a classifier taught by subject patterns",
    "flat": "chooses among all folders at once",
    "hierarchy": "chooses level by level",
}


def evaluate(
    ctx: typer.Context,
    path: Annotated[Path | None, typer.Argument(metavar="PATH", help="Local mail in folders.")] = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure how well mail is sorted, against existing folders.

    Without a PATH, those are your accounts' own folders. Changes nothing.
    """
    if path and account:
        raise UsageError("Give a PATH or --account, not both.")
    results = {str(path): _local(path, engine_settings(ctx))} if path else each_account(ctx, account, _live)
    if as_json:
        emit_json(results[str(path)] if path else results)
        return
    for name, scores in results.items():
        _show(name, scores)


def _local(path: Path, settings: Settings) -> dict[str, Any]:
    with progress() as report:
        _, folders, messages = load([path], report)
        if not 2 <= len(set(folders)) <= MAX_K:
            found = count(len(set(folders)), "folder")
            raise UsageError(f"{path} has mail in {found}; scoring needs from 2 to {MAX_K:,}.")
        from gspfolder.evaluation.comparison import compare

        comparison = asdict(compare(messages, folders, settings, report))
    return _own(messages, [tuple(folder.split("/")) for folder in folders], settings) | comparison


def _live(job: Job) -> dict[str, Any]:
    from gspfolder.service.own_folders import own_mail

    with progress() as report:
        messages, paths = own_mail(job, report)
    return _own(messages, paths, job.engine)


def _own(messages: Sequence[Message], paths: Sequence[tuple[str, ...]], settings: Settings) -> dict[str, Any]:
    from gspfolder.evaluation.backtest import Trial, outcomes

    with progress() as report:
        trials = {"flat": Trial.of(*outcomes(messages, paths, settings, report))}
        if len({path[:-1] for path in paths}) > 1:
            trials["hierarchy"] = Trial.of(*outcomes(messages, paths, settings, report, by_node=True))
    scores = {name: trial._asdict() for name, trial in trials.items()}
    return {"messages": len(messages), "folders": len(set(paths)), "own_folders": scores}


def _show(name: str, scores: dict[str, Any]) -> None:
    say(f"{name}: {count(scores['messages'], 'message')} in {count(scores['folders'], 'folder')}")
    for key, title in _TABLES.items():
        if methods := scores["messages"] and scores.get(key):
            say()
            say(title.format(folders=scores["folders"]))
            columns = [{"f1": "F1", "ari": "ARI"}.get(key, key) for key in next(iter(methods.values()))]
            rows = ([method, *values.values(), _METHODS[method]] for method, values in methods.items())
            table(["method", *columns, ""], rows)
