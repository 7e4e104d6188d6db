"""Loads the local mail that a command was given, and says what could not be read."""

from collections import Counter, deque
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
    loaded = Loaded([], [], [])
    for key, folder, message in stream(paths, report):
        loaded.keys.append(key)
        loaded.folders.append(folder)
        loaded.messages.append(message)
    return loaded


def stream(paths: Sequence[Path], report: Progress) -> Iterator[tuple[str, str, Message]]:
    """The key, folder and content of every message under these paths, once even if the paths overlap."""
    from gspfolder.mail.local import read
    from gspfolder.mail.parallel import parse_all

    seen: set[str] = set()
    parsing: deque[tuple[str, str]] = deque()
    problems: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], str] = {}

    def note(key: str, outcome: str, why: str) -> None:
        problems[outcome, why] += 1
        examples.setdefault((outcome, why), key)

    # A list, so that a wrong path is reported before any work is done.
    sources = [read(path, lambda key, why: note(key, "Passed over", why)) for path in paths]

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
            note(key, "Read no text from", "empty, damaged or nested too deeply")
        elif message.date is None:
            note(key, "Found no date in", "the Date header is missing, unreadable or ambiguous")
        yield key, folder, message
    for (outcome, why), number in problems.items():
        others = f" and {count(number - 1, 'other')}" if number > 1 else ""
        tell(f"{outcome} {examples[outcome, why]}{others}: {why}.")
