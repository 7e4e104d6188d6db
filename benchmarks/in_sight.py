"""How much of the mail that needs the owner stays in the inbox, through whole cycles on Dovecot.

    python -m benchmarks.in_sight MAILBOX [--model FOLDER] [--misses]

MAILBOX holds inbox/, sent/ and labels.tsv, whose rows are in date order and have the columns file, section
and attention. The first three quarters are sorted as read mail. The last quarter then comes unread, and gets
two cycles 8 days later, which is past every wait. Only its machine mail is scored.
"""

from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import time_machine

from benchmarks.owners import model_parser
from benchmarks.replay import household, numbered, places, seed_sent
from benchmarks.sections import read_labels
from gspfolder.mail.parse import parse
from tests.household import Household
from tests.servers.dovecot import Dovecot
from tests.servers.owner import Letter

PAST_EVERY_WAIT = timedelta(days=8)


class Labelled(NamedTuple):
    letter: Letter  # read, and arrived when it was sent
    subject: str
    labels: dict[str, str]


def labelled(mailbox: Path) -> list[Labelled]:
    labels = read_labels(mailbox)
    raws = [(mailbox / "inbox" / label["file"]).read_bytes() for label in labels]
    messages = list(map(parse, raws))
    letters = numbered(
        Letter(raw, (r"\Seen",), datetime.fromtimestamp(message.date or 0, UTC))
        for raw, message in zip(raws, messages, strict=True)
    )
    return list(map(Labelled, letters, (message.subject for message in messages), labels))


def final_folders(house: Household, mail: list[Labelled]) -> dict[int, str]:
    """Where each machine's message of the last quarter ends up."""
    cut, arrived = len(mail) * 3 // 4, datetime.now(UTC) - PAST_EVERY_WAIT
    with time_machine.travel(arrived - timedelta(hours=1)):
        house.sorted([one.letter for one in mail[:cut]])
    house.sorted([Letter(one.letter.raw, (), arrived) for one in mail[cut:]]).cycle()
    where = places(house)
    return {n: where[n][0] for n in range(cut, len(mail)) if mail[n].labels["section"] != "Conversations"}


def print_share(label: str, part: int, whole: int) -> None:
    print(f"{label}: {part / whole:.3f} ({part} of {whole})" if whole else f"{label}: there is none")


def main() -> None:
    parser = model_parser(__doc__, "mailbox")
    parser.add_argument("--misses", action="store_true", help="list the needed mail that was filed")
    options = parser.parse_args()
    mail = labelled(options.mailbox)
    with Dovecot() as server, household(server, options.model) as house:
        seed_sent(house, options.mailbox)
        folders = final_folders(house, mail)
        staying = Counter(house.command("status", "--json").json["accounts"][0]["staying"])
    needed = {number for number in folders if mail[number].labels["attention"] == "1"}
    filed = {number for number, folder in folders.items() if folder != "INBOX"}
    print_share("Needed mail in sight", len(needed - filed), len(needed))
    print_share("Other mail filed", len(filed - needed), len(folders) - len(needed))
    if options.misses:
        print("\nNeeded, but filed:")
        for number in sorted(needed & filed):
            print(mail[number].labels["file"], folders[number], mail[number].subject, sep="\t")
        print("\nAll mail in the inbox, by the reason:")
        for reason, size in staying.most_common():
            print(size, reason, sep="\t")


if __name__ == "__main__":
    main()
