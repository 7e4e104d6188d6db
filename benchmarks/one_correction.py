"""Whether one move redirects a stream of machine mail, and only that stream, through whole cycles on Dovecot.

    python -m benchmarks.one_correction MAILBOX [--contrary] [--misses]

MAILBOX is laid out as for benchmarks.in_sight, and its labels also have the columns also, stream and brand.
The first third is sorted at once, and the rest comes in batches, all read. After each cycle a simulated owner
moves one message of each stream that was filed in a wrong section into the right one. With --contrary they
also disagree with the labels: one stream of each brand that has several goes into a folder of their own.
A second run without the owner shows where the brand's other streams would have gone.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.in_sight import Labelled, labelled, print_share
from benchmarks.replay import Places, cycles, household, places, seed_sent
from tests.household import Household
from tests.servers.dovecot import Dovecot

BATCHES = 8
MOVES = 6  # between two cycles; many more at once would be tidying, which teaches nothing
Lessons = dict[str, tuple[str, int]]  # by stream: where the owner put it, and the first message after that


def contrary_streams(mail: list[Labelled]) -> set[str]:
    """The second largest stream of each brand."""
    brands = defaultdict(Counter)
    for one in filter(is_machine_mail, mail):
        brands[one.labels["brand"]][one.labels["stream"]] += 1
    return {streams.most_common(2)[1][0] for streams in brands.values() if len(streams) > 1}


def is_machine_mail(one: Labelled) -> bool:
    return one.labels["section"] not in ("Conversations", "Lists")


def wanted_folder(one: Labelled, folder: str, contrary: set[str]) -> str | None:
    """None if the owner leaves the message where it is."""
    if folder == "INBOX" or not is_machine_mail(one):
        return None
    if one.labels["stream"] in contrary:
        return f"Sorted/Mine {one.labels['stream']}"
    is_right = folder.split("/")[1] in (one.labels["section"], one.labels["also"])
    return None if is_right else f"Sorted/{one.labels['section']}"


def replay(house: Household, mail: list[Labelled], contrary: set[str] | None) -> tuple[Places, Lessons]:
    """With None for the contrary streams, the owner does nothing."""
    first, lessons = len(mail) // 3, {}
    ends = [first + (len(mail) - first) * done // BATCHES for done in range(BATCHES + 1)]
    for batch, where in cycles(house, [one.letter for one in mail], ends):
        most = len(lessons) + MOVES
        for number in reversed(batch if contrary is not None else ()):
            (folder, uid), stream = where[number], mail[number].labels["stream"]
            is_due = stream not in lessons and len(lessons) < most
            if is_due and (target := wanted_folder(mail[number], folder, contrary)):
                if target not in house.tree():
                    house.owner.create(target)
                house.owner.client.select_folder(folder)
                house.owner.client.move([uid], target)
                lessons[stream] = target, batch.stop
    return places(house), lessons


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mailbox", type=Path)
    parser.add_argument("--contrary", action="store_true")
    parser.add_argument("--misses", action="store_true", help="list the mail that went elsewhere")
    options = parser.parse_args()
    mail, runs = labelled(options.mailbox), []
    with Dovecot() as server:
        for contrary in (None, contrary_streams(mail) if options.contrary else set()):
            with household(server) as house:
                seed_sent(house, options.mailbox)
                runs.append(replay(house, mail, contrary))
    (control, _), (where, lessons) = runs
    of_brand = defaultdict(set)
    for one in mail:
        if lesson := lessons.get(one.labels["stream"]):
            of_brand[one.labels["brand"]].add(lesson)
    followed, moved = {}, {}
    for number, one in enumerate(mail):
        folder, lesson = where[number][0], lessons.get(one.labels["stream"])
        targets = {target for target, start in of_brand[one.labels["brand"]] if number >= start}
        if lesson and number >= lesson[1]:
            followed[number] = folder == lesson[0]
        elif not lesson and targets and is_machine_mail(one):
            moved[number] = folder in targets and folder != control[number][0]
    print(f"Streams corrected: {len(lessons)}")
    print_share("Their later mail that followed", sum(followed.values()), len(followed))
    print_share("The brands' other later mail that was drawn along", sum(moved.values()), len(moved))
    for number in sorted(followed | moved) if options.misses else ():
        if moved.get(number) or not followed.get(number, True):
            one, how = mail[number], "drawn along" if number in moved else "not followed"
            print(one.labels["file"], how, one.labels["stream"], where[number][0], one.subject, sep="\t")


if __name__ == "__main__":
    main()
