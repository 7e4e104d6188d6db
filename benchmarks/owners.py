"""What the quality benchmarks share: foldered mailboxes, scores and Markdown rows."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from gspfolder.cli.local_mail import load
from gspfolder.evaluation.comparison import discovered
from gspfolder.evaluation.scores import purity
from gspfolder.learning.local import sort
from gspfolder.mail.message import Message
from gspfolder.progress import no_progress
from gspfolder.settings import Settings

SETTINGS = Settings()


class Mailbox(NamedTuple):
    messages: list[Message]
    folders: list[str]

    @property
    def k(self) -> int:
        return len(set(self.folders))


def mailbox(path: Path) -> Mailbox:
    _, folders, messages = load([path], no_progress)
    return Mailbox(messages, folders)


def owners(corpora: Path) -> dict[str, Mailbox]:
    return {path.name: mailbox(path) for path in sorted((corpora / "enron").iterdir())}


def parser(description: str) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    found.add_argument("corpora", type=Path, help="the folder of corpora that docs/quality.md lists")
    return found


def model_parser(description: str, mail: str) -> argparse.ArgumentParser:
    """For a benchmark that takes one folder of mail, under this name, and may use the language model."""
    found = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    found.add_argument(mail, type=Path)
    found.add_argument("--model", type=Path, help="the language model's folder; without it, none is used")
    return found


def as_shipped(mail: Mailbox) -> tuple[float, float, int]:
    scores = purity(mail.folders, discovered(sort(mail.messages, SETTINGS)))
    return scores.coverage, scores.purity, scores.folders


def header(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}")


def row(label: str, values: Iterable[float | int | str]) -> None:
    cells = (f"{value:.3f}" if isinstance(value, float) else str(value) for value in values)
    print(f"| {label} | {' | '.join(cells)} |", flush=True)
