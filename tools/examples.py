"""The labelled mail that the weights are fitted on.

All of it is model-written and model-labelled, and names only made-up organisations. tools/sections has single
messages. tools/mailboxes has whole mailboxes, which were written without sight of the code.
"""

import csv
import re
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gspfolder.mail.message import Message
from gspfolder.mail.parse import parse
from gspfolder.sections import Kind, Section, wording

Row = dict[str, str]
EXAMPLES, MAILBOXES = Path(__file__).parent / "sections", Path(__file__).parent / "mailboxes"
SUBJECTS = 4  # of one stream, with and without the need to act


def examples() -> list[Row]:
    """Only the short, flat ones have a kind. They are more like real notices, and count twice."""
    rows = []
    for path in sorted(EXAMPLES.glob("*.tsv")):
        rows += csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    return rows + [row for archive in sorted(MAILBOXES.iterdir()) for row in distinct(archive)]


def boilerplate() -> list[str]:
    return (EXAMPLES / "boilerplate.txt").read_text("utf-8").splitlines()


def mailbox(archive: Path) -> tuple[list[Message], list[Row], list[Row]]:
    """Its messages, their labels, and its matters."""
    with tarfile.open(archive) as tar:
        files = {one.name.partition("/")[2]: tar.extractfile(one).read() for one in tar if one.isfile()}
    labels, matters = (
        list(csv.DictReader(files[name].decode().splitlines(), delimiter="\t"))
        for name in ("labels.tsv", "matters.tsv")
    )
    return [parse(files[f"inbox/{row['file']}"]) for row in labels], labels, matters


def distinct(archive: Path) -> Iterator[Row]:
    seen = defaultdict(set)
    for mail, label in zip(*mailbox(archive)[:2], strict=True):
        subjects, subject = seen[label["stream"], label["attention"]], re.sub(r"\d+", "", mail.subject)
        if label["section"] != Section.LISTS and subject not in subjects and len(subjects) < SUBJECTS:
            subjects.add(subject)
            yield {
                "section": label["section"],
                "action": "0" if label["section"] == Section.CONVERSATIONS else label["attention"],
                "kind": label["kind"].partition("|")[0],
                "from": f"{mail.sender_name} <{mail.sender}>",
                "subject": mail.subject,
                "text": wording.URL.sub("", mail.text)[:400],
            }


def message(row: Row) -> Message:
    name, _, address = row["from"].rpartition("<")
    return Message(row["subject"], address.strip("> ").lower(), name.strip('" '), text=row["text"])


def tasks(rows: list[Row]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each row's weight, and the truth, for the section, the person, the action and each kind."""
    sections = np.array([list(Section).index(Section(row["section"])) for row in rows])
    counts, machine = np.array([1 + ("kind" in row) for row in rows]), sections < 4
    has_kind = np.array(["kind" in row or row["section"] != Section.TRANSACTIONS for row in rows])
    return [
        (counts * machine, sections),
        (counts, ~machine),
        (counts * machine, np.array([row["action"] == "1" for row in rows])),
        *(
            (counts * machine * has_kind, np.array([row.get("kind") == kind for row in rows]))
            for kind in Kind
        ),
    ]
