"""gspfolder cluster: the daemon's engine on local files."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from gspfolder.cli.context import JsonOption, engine_settings, option
from gspfolder.cli.local_mail import load
from gspfolder.cli.output import count, emit_json, progress, say, show_branch
from gspfolder.errors import UsageError
from gspfolder.sections import Section
from gspfolder.settings import MAX_K, MAX_SEED, Method, Settings


def cluster(
    ctx: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Maildirs, mboxes or message files.")],
    k: Annotated[int | None, option("N", "Put all mail into N clusters.", "--k", min=1, max=MAX_K)] = None,
    method: Annotated[Method, typer.Option(help="The published methods need --k.")] = Method.DEFAULT,
    seed: Annotated[
        int | None, option("N", "Each gives a slightly other result.", min=0, max=MAX_SEED)
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the folders that local mail would be sorted into. Changes nothing."""
    if k is None and method is not Method.DEFAULT:
        raise UsageError(f"--method {method} makes a given number of clusters; add --k N.")
    settings = engine_settings(ctx)
    result = sort_files(paths, settings if seed is None else replace(settings, seed=seed), k, method)
    if as_json:
        emit_json(result)
        return
    folders, staying = result["folders"], len(result["unfiled"])
    for f in sorted(folders, key=lambda f: ([None, *Section].index(f["section"]), f["section"] != f["name"])):
        path = "/".join(dict.fromkeys(filter(None, (f["section"], f["name"]))))
        show_branch(path, len(f["messages"]), (message["subject"] for message in f["messages"]), inset=0)
    filed = sum(len(folder["messages"]) for folder in folders)
    share = f"{filed:,} of {count(filed + staying, 'message')}"
    say(f"{share} in {count(len(folders), 'folder')}; {staying:,} would stay in the inbox.")


def sort_files(
    paths: Sequence[Path], settings: Settings, k: int | None = None, method: Method = Method.DEFAULT
) -> dict[str, Any]:
    """The mail of each folder, the largest first, and the mail that would stay in the inbox."""
    with progress() as report:
        keys, _, messages = load(paths, report)
        placed: Sequence[tuple[str | None, str] | None]  # a folder's section and name
        if k is None or not messages:
            from gspfolder.learning.local import sort

            placed = [(f.section, f.name) if f else None for f in sort(messages, settings, report)]
        else:
            from gspfolder.evaluation.fixed_k import FixedK

            names = FixedK(messages, k, settings, report).names(method, settings.seed)
            placed = [(None, name) for name in names]
    mail = defaultdict(list)
    for key, message, folder in zip(keys, messages, placed, strict=True):
        mail[folder].append({"key": key, "subject": message.subject, "date": message.date})
    order = sorted(filter(None, mail), key=lambda folder: (-len(mail[folder]), folder[1]))
    folders = [{"name": name, "section": section, "messages": mail[section, name]} for section, name in order]
    return {"folders": folders, "unfiled": mail[None]}
