"""Loads the local mail that a command was given, and says what could not be read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from gspfolder.cli.output import count, tell
from gspfolder.mail.message import Message
from gspfolder.progress import Progress


def load(paths: Sequence[Path], report: Progress) -> tuple[list[str], list[str], list[Message]]:
    rows = list(stream(paths, report))
    return [row[0] for row in rows], [row[1] for row in rows], [row[2] for row in rows]


def stream(paths: Sequence[Path], report: Progress) -> Iterator[tuple[str, str, Message]]:
    """The key, folder and content of every message under these paths, once even if the paths overlap."""
    from gspfolder.mail.local import read
    from gspfolder.mail.parallel import parse_all

    seen: set[str] = set()
    problems: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    # A list, so that a wrong path is reported before any work is done.
    sources = [read(path, lambda key, why: problems["Passed over", why].append(key)) for path in paths]

    def raws() -> Iterator[tuple[tuple[str, str], bytes]]:
        for mail in chain(*sources):
            if mail.key not in seen:
                report("Reading files", len(seen), 0)
                seen.add(mail.key)
                yield (mail.key, mail.folder), mail.raw

    for (key, folder), message in parse_all(raws()):
        if not message.readable:
            problems["Read no text from", "empty, damaged or nested too deeply"].append(key)
        elif message.date is None:
            problems["Found no date in", "the Date header is missing, unreadable or ambiguous"].append(key)
        yield key, folder, message
    for (outcome, why), (first, *rest) in problems.items():
        others = f" and {count(len(rest), 'other')}" if rest else ""
        tell(f"{outcome} {first}{others}: {why}.")
