"""A labelled mailbox as each alias service would rewrite it, beside the mailbox as it is.

    python -m benchmarks.forwarders MAILBOX [SERVICE...] [--in-sight] [--tree]

MAILBOX holds inbox/, sent/ and labels.tsv. The scores are those of benchmarks.sections, or with --in-sight
those of benchmarks.in_sight, which needs Dovecot. The services are simulated, in tests/mail/services.py.
"""

import argparse
import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import in_sight, sections
from benchmarks.owners import SETTINGS, header, row
from benchmarks.replay import household, seed_sent
from gspfolder.learning.local import sort
from gspfolder.mail.parse import parse
from tests.mail.services import SERVICES, as_sent, forwarded
from tests.servers.dovecot import Dovecot

DIRECT = "direct"


def rewrite(mailbox: Path, service: Callable, target: Path) -> Path:
    senders = Counter(parse(path.read_bytes()).sender for path in (mailbox / "sent").iterdir())
    [(owner, _)] = senders.most_common(1)
    shutil.copy(mailbox / "labels.tsv", target)
    for folder, rewritten in (("inbox", forwarded), ("sent", as_sent)):
        (target / folder).mkdir()
        for path in (mailbox / folder).iterdir():
            (target / folder / path.name).write_bytes(rewritten(service, path.read_bytes(), owner))
    return target


def first_sort(mailbox: Path, tree: bool) -> list[float]:
    messages, labels = sections.labelled(mailbox)
    folders = sort(messages, SETTINGS)
    if tree:
        sections.print_tree(folders, (label["stream"] for label in labels))
    return sections.scores(folders, labels)


def through_cycles(mailbox: Path) -> list[str]:
    mail = in_sight.labelled(mailbox)
    with Dovecot() as server, household(server) as house:
        seed_sent(house, mailbox)
        folders = in_sight.final_folders(house, mail)
    needed = {number for number in folders if mail[number].labels["attention"] == "1"}
    filed = {number for number, folder in folders.items() if folder != "INBOX"}
    return [
        f"{len(needed - filed)} of {len(needed)}",
        f"{len(filed - needed)} of {len(folders.keys() - needed)}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mailbox", type=Path)
    parser.add_argument(
        "services", nargs="*", default=[DIRECT, *SERVICES], help="; ".join([DIRECT, *SERVICES])
    )
    parser.add_argument("--in-sight", action="store_true")
    parser.add_argument("--tree", action="store_true", help="print every folder")
    options = parser.parse_args()
    header(
        "Service", *(("Needed mail in sight", "Other mail filed") if options.in_sight else sections.TITLES)
    )
    for name in options.services:
        with TemporaryDirectory() as scratch:
            mailbox = options.mailbox
            if name != DIRECT:
                mailbox = rewrite(mailbox, SERVICES[name], Path(scratch))
            row(name, through_cycles(mailbox) if options.in_sight else first_sort(mailbox, options.tree))


if __name__ == "__main__":
    main()
