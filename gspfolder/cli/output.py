"""Results to stdout, progress and problems to stderr. Text from mail is printed as text, never as markup."""

import json
import logging
import os
import re
import shutil
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, TextIO, TypeVar

from gspfolder.logs import LoggedProgress, printable
from gspfolder.progress import Progress

SAMPLES = 2
# The JSON fields that hold a moment.
_TIMES = ("time", "arrived", "until", "since", "last", "last_good_cycle")
T = TypeVar("T")


def say(text: str = "", lead: str = "") -> None:
    """One line. If it has to be wrapped, the text stays clear of the column that `lead` fills."""
    _print(_wrapped(printable(text), lead, sys.stdout).rstrip())


def tell(text: str) -> None:
    """A line for the user that is no part of the result."""
    print(_wrapped(printable(text), "", sys.stderr), file=sys.stderr, flush=True)


def complain(text: str) -> None:
    tell(f"gspfolder: {text}")


def emit_json(value: object) -> None:
    def with_iso_times(fields: dict[str, Any]) -> dict[str, Any]:
        for key in (key for key in _TIMES if isinstance(fields.get(key), float)):
            fields[key] = datetime.fromtimestamp(int(fields[key])).astimezone().isoformat()
        return fields

    _print(json.dumps(json.loads(json.dumps(value), object_hook=with_iso_times), indent=2))


def spaced(results: Iterable[T]) -> Iterator[T]:
    """Prints an empty line between two."""
    for number, result in enumerate(results):
        if number:
            say()
        yield result


def show_rows(rows: Mapping[str, Iterable[str | None]]) -> None:
    for label, values in rows.items():
        for number, value in enumerate(filter(None, values)):
            say(value, f"  {'' if number else label:<12} ")


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:  # the reader has seen enough, as `head` does, but the work must be finished
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _wrapped(text: str, lead: str, stream: TextIO) -> str:
    """A terminal would break a long line in the middle of a word. A pipe gets it whole."""
    if not stream.isatty():
        return lead + text
    width = max(shutil.get_terminal_size().columns - len(lead), 20)
    # A `command` stays on one line, so that it can be copied.
    text = re.sub(r"`[^`]{1,60}`", lambda command: command[0].replace(" ", "\0"), text)
    lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return lead + ("\n" + " " * len(lead)).join(lines).replace("\0", " ")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def moment(seconds: float | None) -> str:
    return "never" if seconds is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def table(header: Sequence[str], rows: Iterable[Sequence[str | int | float]]) -> None:
    """Aligned columns, numbers to the right. Only the last column is wrapped."""
    from rich.cells import cell_len

    body = [list(row) for row in rows]
    numeric = [bool(body) and not isinstance(body[0][column], str) for column in range(len(header))]
    lines = [list(header), *([_cell(value) for value in row] for row in body)]
    widths = [max(cell_len(line[column]) for line in lines) for column in range(len(header))]
    for line in lines:
        pads = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        *cells, last = (p + c if right else c + p for c, p, right in zip(line, pads, numeric, strict=True))
        say(last.rstrip(), "".join(f"{cell}  " for cell in cells))


def _cell(value: str | int | float) -> str:
    if isinstance(value, str):
        return printable(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:.2f}"


def show_branch(label: str, size: int | None = None, subjects: Iterable[str] = (), inset: int = 2) -> None:
    """One line of the folder tree, with its count if it has one, and below it a few subjects."""
    indent = " " * (len(label) - len(label.lstrip()))
    say(label.lstrip(), (" " * 9 if size is None else f"{size:7,}  ") + indent)
    distinct = dict.fromkeys(" ".join(printable(subject).split()) for subject in subjects)
    for subject in [subject for subject in distinct if subject][:SAMPLES]:
        excerpt(subject, f"{' ' * (9 + inset)}{indent}· ")


def excerpt(text: str, lead: str) -> None:
    """As much of the text as fits on one line."""
    from rich.cells import cell_len, set_cell_size

    width = max(shutil.get_terminal_size().columns - len(lead), 20)
    say(text if cell_len(text) <= width else set_cell_size(text, width - 1) + "…", lead)


@contextmanager
def progress() -> Iterator[Progress]:
    """A bar with an estimate on a terminal. Elsewhere, and under NO_COLOR, a log line now and then."""
    if not sys.stderr.isatty() or os.environ.get("NO_COLOR"):
        yield LoggedProgress(logging.getLogger("gspfolder").info)
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn()
    bar = bars.Progress(*columns, bars.TimeRemainingColumn(), console=Console(stderr=True), transient=True)
    with bar:

        def report(stage: str, done: int, total: int) -> None:
            if not bar.tasks or bar.tasks[0].description != printable(stage):
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(printable(stage), total=total or None)
            bar.update(bar.task_ids[0], completed=done, total=total or None)

        yield report
