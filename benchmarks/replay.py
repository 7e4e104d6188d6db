"""Replays mail in date order, in 50 cycles on Dovecot with a clock that follows the mail's dates.

    python -m benchmarks.replay CORPORA [MAILBOX...] [--no-rationing]

A MAILBOX is "modern" or another folder that benchmarks.in_sight can read, or an Enron owner.
The default is modern and all the owners.
"""

import contextlib
import json
import tempfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import time_machine

from benchmarks.mailboxes import corpus
from benchmarks.owners import header, parser, row
from benchmarks.sections import read_labels
from gspfolder import parameters
from gspfolder.evaluation.scores import purity, share
from tests.household import Household
from tests.servers.dovecot import Dovecot
from tests.servers.owner import Letter

CYCLES = 50
PAST_THE_WAIT = timedelta(days=1, hours=1)
Places = dict[int, tuple[str, int]]  # by message number: its folder and UID


@contextlib.contextmanager
def household(server: Dovecot, model: Path | None = None, **settings: str) -> Iterator[Household]:
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(server.owner()) as owner:
        house = Household(owner, Path(folder), wait=None, **settings)  # the default wait
        chosen = json.dumps(str((model or house.folder).absolute()))
        house.config.write_text(f"model_dir = {chosen}\n{house.config.read_text()}")
        house.job = replace(house.job, model_dir=model)
        yield house


def seed_sent(house: Household, mailbox: Path) -> None:
    house.owner.seed([path.read_bytes() for path in sorted((mailbox / "sent").iterdir())], "Sent")


def numbered(mail: Iterable[Letter]) -> list[Letter]:
    """Each letter with its index in a header, by which `places` finds it."""
    return [replace(letter, raw=b"X-Number: %d\n" % n + letter.raw) for n, letter in enumerate(mail)]


def places(house: Household) -> Places:
    client, found = house.owner.client, {}
    for folder in set(house.owner.folders()) - {"Sent"}:
        client.select_folder(folder, readonly=True)
        for uid, data in client.fetch(client.search("ALL"), ["BODY.PEEK[HEADER.FIELDS (X-NUMBER)]"]).items():
            for number in data[b"BODY[HEADER.FIELDS (X-NUMBER)]"].split()[1:]:  # a digest has none
                found[int(number)] = (folder, uid)
    return found


def cycles(house: Household, mail: list[Letter], ends: Iterable[int]) -> Iterator[tuple[range, Places]]:
    """Each batch of the mail, which is numbered and in date order, and where all mail is after its cycle.

    A cycle runs when the default wait of the batch's newest message is over. All mail up to that time has
    been delivered, since mail that turned up later with an old date would count as put there by the owner.
    """
    start = delivered = 0
    for end in ends:
        now = mail[end - 1].arrived + PAST_THE_WAIT
        due = bisect_right(mail, now, key=lambda letter: letter.arrived)
        house.owner.seed(mail[delivered:due])
        with time_machine.travel(now):
            house.cycle()
        yield range(start, end), places(house)
        start, delivered = end, due


def replay(house: Household, mail: list[Letter]) -> tuple[Places, list[str], Counter]:
    """Where the mail is in the end, where each message was just after its own cycle, and what changed."""
    before, tree, at_first, changes = {}, set(), [], Counter()
    ends = (len(mail) * (step + 1) // CYCLES for step in range(CYCLES))
    for arrived, where in cycles(house, numbered(mail), ends):
        at_first += [where[number][0] for number in arrived]
        changes["moved"] += sum(was[0] != "INBOX" and where[n] != was for n, was in before.items())
        changes["renamed"] += len(tree - house.tree())
        before, tree = where, house.tree()
    return before, at_first, changes


def machine_mail(house: Household, path: Path) -> None:
    labels = read_labels(path)
    seed_sent(house, path)
    _, at_first, changes = replay(house, [letter for letter, _ in corpus(path / "inbox")])
    later = list(zip(at_first, labels, strict=True))[len(labels) // 2 :]
    later = [(folder, label) for folder, label in later if label["section"] != "Conversations"]
    right = [f.split("/")[1] in (label["section"], label["also"]) for f, label in later if f != "INBOX"]
    header("Second half", "Machine mail filed", "Right", "Folders", "Moved twice", "Renamed")
    scores = share(len(right), len(later)), share(sum(right), len(right))
    row(path.name, [*scores, len(house.folders()), changes["moved"], changes["renamed"]])


def owner(house: Household, path: Path) -> list[float]:
    mail, truth = zip(*corpus(path), strict=True)
    where, _, changes = replay(house, list(mail))
    folders = house.folders()
    scores = purity(truth, [where[n][0] if where[n][0] in folders else None for n in range(len(mail))])
    return [scores.coverage, scores.purity, scores.folders, changes["moved"], changes["renamed"]]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("mailboxes", nargs="*")
    arguments.add_argument(
        "--no-rationing", action="store_true", help="found folders as long as there is room"
    )
    options = arguments.parse_args()
    if options.no_rationing:
        parameters.LAST_FOLDER_PRICE = 0
    enron, rows = options.corpora / "enron", {}
    with Dovecot() as server:
        for name in options.mailboxes or ["modern", *sorted(path.name for path in enron.iterdir())]:
            with household(server) as house:
                if (enron / name).is_dir():
                    rows[name] = owner(house, enron / name)
                else:
                    machine_mail(house, options.corpora / name)
    if rows:
        header("Owner", "Coverage", "Purity", "Folders", "Moved twice", "Renamed")
        for name, values in (rows | {"mean": np.mean(list(rows.values()), axis=0)}).items():
            row(name, values)


if __name__ == "__main__":
    main()
