"""gspfolder cluster: the daemon's engine on local files."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from gspfolder.cli.context import JsonOption, engine_settings
from gspfolder.cli.local_mail import load
from gspfolder.cli.output import count, emit_json, progress, say, show_branch
from gspfolder.errors import UsageError
from gspfolder.mail.message import Message
from gspfolder.sections import Section
from gspfolder.settings import MAX_K, MAX_SEED, Method, Settings

Place = tuple[str | None, str]  # a folder's section and name
Mail = dict[str, Message]  # by where each was read


def cluster(
    ctx: typer.Context,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH", help="Maildirs, mboxes or trees of message files.")
    ],
    k: Annotated[
        int | None,
        typer.Option("--k", metavar="N", min=1, max=MAX_K, help="Put every message in one of N clusters."),
    ] = None,
    method: Annotated[
        Method, typer.Option(help="For comparison with published methods; those need --k.")
    ] = Method.DEFAULT,
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=MAX_SEED, help="Each gives a slightly different result."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the folders that local mail would be sorted into. Changes nothing."""
    if k is None and method is not Method.DEFAULT:
        raise UsageError(f"--method {method} makes a given number of clusters; add --k N.")
    settings = engine_settings(ctx)
    settings = settings if seed is None else replace(settings, seed=seed)
    folders, unfiled = sort_files(paths, settings, k, method)
    if as_json:
        listed = [
            {"name": name, "section": section, "messages": _as_json(mail)}
            for (section, name), mail in folders.items()
        ]
        emit_json({"folders": listed, "unfiled": _as_json(unfiled)})
        return
    for folder in sorted(folders, key=lambda f: ([None, *Section].index(f[0]), f[0] != f[1])):
        path, mail = "/".join(dict.fromkeys(filter(None, folder))), folders[folder].values()
        show_branch(path, len(mail), (message.subject for message in mail), inset=0)
    filed = sum(map(len, folders.values()))
    share = f"{filed:,} of {count(filed + len(unfiled), 'message')}"
    say(f"{share} in {count(len(folders), 'folder')}; {len(unfiled):,} would stay in the inbox.")


def sort_files(
    paths: Sequence[Path], settings: Settings, k: int | None = None, method: Method = Method.DEFAULT
) -> tuple[dict[Place, Mail], Mail]:
    """The mail of each folder, the largest first, and the mail that would stay in the inbox."""
    with progress() as report:
        keys, _, messages = load(paths, report)
        placed: Sequence[Place | None]
        if k is None or not messages:
            from gspfolder.learning.local import sort

            placed = [(f.section, f.name) if f else None for f in sort(messages, settings, report)]
        else:
            from gspfolder.evaluation.fixed_k import FixedK

            names = FixedK(messages, k, settings, report).names(method, settings.seed)
            placed = [(None, name) for name in names]
    folders: defaultdict[Place, Mail] = defaultdict(dict)
    unfiled: Mail = {}
    for key, message, folder in zip(keys, messages, placed, strict=True):
        (folders[folder] if folder else unfiled)[key] = message
    return dict(sorted(folders.items(), key=lambda entry: (-len(entry[1]), entry[0][1]))), unfiled


def _as_json(mail: Mail) -> list[dict[str, str]]:
    return [{"key": key, "subject": message.subject} for key, message in mail.items()]
