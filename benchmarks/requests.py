"""How well the folders that the owner makes fill, through whole cycles on Dovecot.

    python -m benchmarks.requests MAILBOX [--model FOLDER]

MAILBOX is as for benchmarks.in_sight. Its labels may have the columns kind and matter, and matters.tsv gives
each matter's folder name and first message. Half of the mail is sorted, the folders are made, and the rest
comes in batches. All of it is read. A matter's folder is made when its first message is there: once empty,
and once with that message in it.
"""

import csv
from datetime import timedelta
from pathlib import Path

import time_machine

from benchmarks.in_sight import Labelled, labelled
from benchmarks.owners import header, model_parser, row
from benchmarks.replay import household, places, seed_sent
from gspfolder.evaluation.scores import share
from tests.household import Household
from tests.servers.dovecot import Dovecot

BATCHES = 6
NAMES = {"invoice": "Invoices", "delivery": "Lieferungen", "travel": "旅行"}


def kinds(mail: list[Labelled]) -> list[list[str]]:
    """Each message's kind, followed by those that are not wrong either."""
    lines = (Path(__file__).parent / "modern_kinds.txt").read_text("utf-8").splitlines()[1:]
    by_stream = {stream: line.partition(":")[0] for line in lines for stream in line.split()[1:]}
    return [one.labels.get("kind", by_stream.get(one.labels["stream"], "")).split("|") for one in mail]


def live(
    house: Household, mail: list[Labelled], folders: dict[str, int], seeded: bool
) -> dict[str, set[int]]:
    """What ends up in each folder, which is made after the batch that holds the given message."""
    ends = [len(mail) * (BATCHES + step) // (2 * BATCHES) for step in range(BATCHES + 1)]
    for start, end in zip([0, *ends], ends, strict=False):
        house.owner.seed([one.letter for one in mail[start:end]])
        with time_machine.travel(mail[end - 1].letter.arrived):
            house.cycle()
            for name in (name for name, first in folders.items() if start <= first < end):
                house.owner.create(f"Sorted/{name}")
                if seeded:
                    folder, uid = places(house)[folders[name]]
                    house.owner.client.select_folder(folder)
                    house.owner.client.move([uid], f"Sorted/{name}")
            house.cycle()
    with time_machine.travel(mail[-1].letter.arrived + timedelta(days=8)):
        house.cycle()
    where = places(house)
    return {name: {n for n in where if where[n][0] == f"Sorted/{name}"} for name in folders}


def report(
    title: str, got: dict[str, set[int]], wanted: dict[str, set[int]], right: dict[str, set[int]]
) -> None:
    header(title, "Messages", "Recall", "Precision")
    counts = {n: (len(wanted[n]), len(got[n] & wanted[n]), len(got[n]), len(got[n] & right[n])) for n in got}
    counts["all"] = tuple(map(sum, zip(*counts.values(), strict=True)))
    for name, (size, found, taken, belonging) in counts.items():
        row(name, [size, share(found, size), share(belonging, taken)])


def main() -> None:
    options = model_parser(__doc__, "mailbox").parse_args()
    mail = labelled(options.mailbox)
    labels, listed = kinds(mail), options.mailbox / "matters.tsv"
    matters = (
        list(csv.DictReader(listed.read_text("utf-8").splitlines(), delimiter="\t"))
        if listed.exists()
        else []
    )

    def run(folders: dict[str, int], seeded: bool = False) -> dict[str, set[int]]:
        with household(server, options.model) as house:
            seed_sent(house, options.mailbox)
            return live(house, mail, folders, seeded)

    with Dovecot() as server:
        of_kind = (
            {
                name: {
                    n for n, its in enumerate(labels) if any(one.startswith(kind[:5]) for one in its[:most])
                }
                for kind, name in NAMES.items()
            }
            for most in (1, None)
        )
        report("Kind", run(dict.fromkeys(NAMES.values(), 0)), *of_kind)
        wanted = {
            m["name"]: {n for n, one in enumerate(mail) if one.labels["matter"] == m["matter"]}
            for m in matters
        }
        for seeded in (False, True) if matters else ():
            got = run({name: min(its) for name, its in wanted.items()}, seeded)
            report("With one message" if seeded else "By its name", got, wanted, wanted)


if __name__ == "__main__":
    main()
