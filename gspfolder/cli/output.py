"""Results to stdout, progress and problems to stderr. Text from mail is printed as text, never as markup."""

import json
import logging
import shutil
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TextIO

from gspfolder.progress import Progress
from gspfolder.service.logs import LoggedProgress, printable


def say(line: str = "") -> None:
    print(_wrapped(printable(line), sys.stdout))


def complain(line: str) -> None:
    print(_wrapped(f"gspfolder: {printable(line)}", sys.stderr), file=sys.stderr)


def _wrapped(line: str, stream: TextIO) -> str:
    """A terminal would break a long line in the middle of a word. A pipe gets it whole."""
    width = shutil.get_terminal_size().columns
    if len(line) <= width or not stream.isatty():
        return line
    indent = line[: len(line) - len(line.lstrip())] * 2
    return textwrap.fill(
        line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def emit_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def moment(seconds: float | None) -> str:
    return "never" if seconds is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def iso(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(int(seconds)).astimezone().isoformat()


def table(header: Sequence[str], rows: Iterable[Sequence[str | int | float]]) -> None:
    """Aligned columns, numbers to the right."""
    from rich.cells import cell_len

    body = [list(row) for row in rows]
    numeric = [bool(body) and not isinstance(body[0][column], str) for column in range(len(header))]
    lines = [list(header), *([_cell(value) for value in row] for row in body)]
    widths = [max(cell_len(line[column]) for line in lines) for column in range(len(header))]
    for line in lines:
        pads = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        cells = (p + c if right else c + p for c, p, right in zip(line, pads, numeric, strict=True))
        print("  ".join(cells).rstrip())


def _cell(value: str | int | float) -> str:
    if isinstance(value, str):
        return printable(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:.2f}"


def folder_list(folders: Iterable[tuple[str, int, Iterable[str]]], samples: int = 2) -> None:
    """Each folder's count and name, and below them a few of its subjects."""
    from rich.cells import cell_len, set_cell_size

    width = max(shutil.get_terminal_size().columns - 10, 20)
    for name, size, subjects in folders:
        say(f"{size:7,}  {name}")
        distinct = dict.fromkeys(" ".join(printable(subject).split()) for subject in subjects)
        for subject in [subject for subject in distinct if subject][:samples]:
            say(
                " " * 9
                + "· "
                + (subject if cell_len(subject) < width else set_cell_size(subject, width - 2) + "…")
            )


@contextmanager
def progress() -> Iterator[Progress]:
    """A bar with an estimate on a terminal; elsewhere a log line now and then."""
    if not sys.stderr.isatty():
        yield LoggedProgress(logging.getLogger("gspfolder").info)
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn()
    with bars.Progress(
        *columns, bars.TimeRemainingColumn(), console=Console(stderr=True), transient=True
    ) as bar:

        def report(stage: str, done: int, total: int) -> None:
            if not bar.tasks or bar.tasks[0].description != printable(stage):
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(printable(stage), total=total or None)
            bar.update(bar.task_ids[0], completed=done, total=total or None)

        yield report
