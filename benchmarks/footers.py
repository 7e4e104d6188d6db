"""How many list footers are cut, and how much of the authors' text goes with them.

    python -m benchmarks.footers CORPORA [--show]

The five lists are read as one mailbox. Two of them add a footer. Each line cut from a sample of messages
is model-labelled in footer_labels.tsv, by the CRC-32 of the line; --show prints the lines that lack a label.
"""

import argparse
from collections import Counter
from pathlib import Path
from zlib import crc32

from gspfolder.mail.local import read
from gspfolder.mail.parallel import parse_all
from gspfolder.text.banners import Banners
from gspfolder.text.tokens import words

FOOTERS = ("blinux-list+unsubscribe@", "usrp-users-leave@")
EVERY = 5


def has_footer(text: str) -> bool:
    return any(footer in text for footer in FOOTERS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--show", action="store_true")
    args = parser.parse_args()

    messages = [message for _, message in parse_all((m.key, m.raw) for m in read(args.corpora / "lists"))]
    banners = Banners.learn(messages)
    cleaned = banners.cut(messages)
    for part in ("text", "quoted"):
        before, after = (sum(has_footer(getattr(m, part)) for m in mails) for mails in (messages, cleaned))
        print(
            f"Footers in {part}: {before} after parsing, {after} after cutting ({1 - after / before:.1%} cut)"
        )

    rows = Path(__file__).with_name("footer_labels.tsv").read_text().splitlines()[1:]
    labels = dict(row.split("\t") for row in rows)
    sample = messages[::EVERY]
    lost: Counter[str] = Counter()
    unlabelled = {}
    for cut in banners.found(sample):
        for line in filter(words, cut.splitlines()):
            key = f"{crc32(line.encode()):08x}"
            lost[labels.get(key, "unlabelled")] += len(words(line))
            if key not in labels:
                unlabelled[key] = line
    kept = sum(len(words(message.text)) for message in cleaned[::EVERY])
    print(f"{len(sample)} messages keep {kept:,} words. Words cut: {dict(lost)}")
    doubtful = lost["author"] + lost["unlabelled"]
    print(f"Authors' text lost: {doubtful / (kept + doubtful):.2%}")
    for key, line in unlabelled.items() if args.show else ():
        print(key, line, sep="\t")


if __name__ == "__main__":
    main()
