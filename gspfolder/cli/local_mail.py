"""Loads the local mail that a command was given, and says what could not be read."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gspfolder.cli.output import count, tell
from gspfolder.mail.message import Message
from gspfolder.progress import Progress


class Loaded(NamedTuple):
    keys: list[str]
    folders: list[str]
    messages: list[Message]


def load(paths: Sequence[Path], report: Progress) -> Loaded:
    rows = list(stream(paths, report))
    return Loaded([row[0] for row in rows], [row[1] for row in rows], [row[2] for row in rows])


def stream(paths: Sequence[Path], report: Progress) -> Iterator[tuple[str, str, Message]]:
    """The key, folder and content of every message under these paths, once even if the paths overlap."""
    from gspfolder.mail.local import read
    from gspfolder.mail.parallel import parse_all

    seen: set[str] = set()
    parsing: deque[tuple[str, str]] = deque()
    problems: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    # A list, so that a wrong path is reported before any work is done.
    sources = [read(path, lambda key, why: problems["Passed over", why].append(key)) for path in paths]

    def raws() -> Iterator[bytes]:
        for source in sources:
            for mail in source:
                if mail.key not in seen:
                    report("Reading files", len(seen), 0)
                    seen.add(mail.key)
                    parsing.append((mail.key, mail.folder))
                    yield mail.raw

    for message in parse_all(raws()):
        key, folder = parsing.popleft()
        if not message.readable:
            problems["Read no text from", "empty, damaged or nested too deeply"].append(key)
        elif message.date is None:
            problems["Found no date in", "the Date header is missing, unreadable or ambiguous"].append(key)
        yield key, folder, message
    for (outcome, why), (first, *rest) in problems.items():
        others = f" and {count(len(rest), 'other')}" if rest else ""
        tell(f"{outcome} {first}{others}: {why}.")
