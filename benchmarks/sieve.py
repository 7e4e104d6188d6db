"""What the Sieve script files when a labelled mailbox is delivered through Pigeonhole.

python -m benchmarks.sieve MAILBOX

MAILBOX holds inbox/, sent/ and labels.tsv. A message's right folder is the one that the daemon gives it
when it sorts the same mail, read: first the mail that the script is made from, then the rest.
"""

import argparse
import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from benchmarks.mailboxes import corpus
from benchmarks.sections import read_labels
from gspfolder.mail.parse import parse
from tests.household import Household
from tests.servers.owner import Letter, Owner
from tests.servers.pigeonhole import Pigeonhole

BULK = ("Lists", "Offers", "Newsletters")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mailbox", type=Path)
    parser.add_argument("--script-from", type=float, default=1.0, help="the earliest share of the mail")
    arguments = parser.parse_args()
    rows = read_labels(arguments.mailbox)
    labels = {_id((arguments.mailbox / "inbox" / row["file"]).read_bytes()): row for row in rows}
    mail, sent = ([letter for letter, _ in corpus(arguments.mailbox / name)] for name in ("inbox", "sent"))
    cut = round(arguments.script_from * len(mail))
    early, late = mail[:cut], mail[cut:]

    with Pigeonhole() as server, tempfile.TemporaryDirectory() as state, closing(server.owner()) as owner:
        house = Household(owner, Path(state), wait=None)
        sent_early = [letter for letter in sent if letter.arrived <= early[-1].arrived]
        owner.seed(sent_early, "Sent")
        ran = house.sorted(early).command("sieve")
        print(ran.err.splitlines()[-1])
        own_folders = house.folders()
        sieved = _delivered(server, ran.out, house.tree(), late or mail)
        owner.seed(sent[len(sent_early) :], "Sent")
        right = _folders(house.sorted(late).owner)

    filed = {key for key, folder in sieved.items() if folder != "INBOX"}
    bulk = {key for key in sieved if labels[key]["section"] in BULK and right[key] in own_folders}
    needed = {key for key in sieved if labels[key]["attention"] == "1"}
    elsewhere = {key for key in filed if sieved[key] != right[key]}
    other_section = {
        key for key in filed if sieved[key].split("/")[1] not in (labels[key]["section"], labels[key]["also"])
    }
    for name, some, among in (
        ("Filed, of all delivered", filed, sieved.keys()),
        ("Filed, of lists, offers and newsletters with their own folder", filed, bulk),
        ("Filed elsewhere than by the daemon", elsewhere, filed),
        ("Filed in another section than labelled", other_section, filed),
        ("Hidden, of mail that needs the owner", filed, needed),
    ):
        print(f"{name}: {len(some & among)} of {len(among)} ({len(some & among) / max(len(among), 1):.3f})")


def _delivered(server: Pigeonhole, script: str, tree: Iterable[str], mail: list[Letter]) -> dict[str, str]:
    """Where the script puts the mail, in a second account with the same folders."""
    with closing(server.owner()) as owner:
        for folder in sorted(tree):
            owner.create(folder)
        server.install(owner, script)
        for letter in mail:
            server.deliver(owner, letter.raw)
        return _folders(owner)


def _folders(owner: Owner) -> dict[str, str]:
    boxes = (folder for folder in owner.folders() if folder != "Sent")
    return {_id(held.raw): folder for folder in boxes for held in owner.messages(folder)}


def _id(raw: bytes) -> str:
    return parse(raw).message_id


if __name__ == "__main__":
    main()
