"""CPU time for mail past the limits, under a memory cap, and for each step of reading ordinary mail.

python -m benchmarks.reading CORPORA
"""

import argparse
import resource
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from mailparser import parse_from_bytes

from gspfolder.mail.local import read
from gspfolder.mail.message import Message
from gspfolder.mail.parse import parse
from gspfolder.text import stoplist

T = TypeVar("T")
MEMORY_CAP = 1024**3


def timed(label: str, work: Callable[[], T]) -> T:
    start = time.process_time()
    result = work()
    print(f"{time.process_time() - start:7.2f} s  {label}")
    return result


def limits() -> None:
    from gspfolder.text.banners import Banners
    from gspfolder.text.subjects import Generalizer
    from gspfolder.text.tokens import Stems

    head = b"From: ann@example.org\nSubject: Hello\n"
    html = head + b"Content-Type: text/html\n\n"
    nested = b"".join(b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n" % (n, n) for n in range(1000))
    cases = {
        "a 50 MB message": head + b"\n" + b"Many words in a line.\n" * 2_400_000,
        "1,000 nested parts": head + nested,
        "a 100 KB subject": b"From: ann@example.org\nSubject: " + b"Re: May 1 " * 10_000 + b"\n\nText\n",
        "5,000 sibling parts": head
        + b"Content-Type: multipart/mixed; boundary=b\n\n"
        + b"--b\n\nText\n" * 5000,
        "5,000 recipients": head + b"To: " + b"A <a@b.org>,\n " * 5000 + b"c@d.org\n\nText\n",
        "50,000 nested HTML elements": html + b"<div>" * 50_000,
        "7,000 HTML quotations": html + b"<blockquote type=cite>a</blockquote>" * 7000,
        "30,000 quotes in a header": head
        + b"Authentication-Results: dmarc fail"
        + b'\\"' * 30_000
        + b"\n\nText\n",
        "one 256 KB word": head + b"\n" + b"a" * 256_000,
    }
    generalize, stems = Generalizer(), Stems()

    def process(raw: bytes) -> None:
        [message] = Banners().cut([parse(raw)])
        generalize([message.subject])
        stems(message.text)

    previous = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, previous[1]))
    for label, raw in cases.items():
        timed(label, lambda raw=raw: process(raw))
    resource.setrlimit(resource.RLIMIT_DATA, previous)


def parsing(path: Path) -> list[Message]:
    raws = [mail.raw for mail in read(path)]

    def mail_parser_alone() -> None:
        for raw in raws:
            parse_from_bytes(raw)

    timed(f"{path.name}, {len(raws):,} messages: mail-parser alone", mail_parser_alone)
    return timed(f"{path.name}: parse", lambda: [parse(raw) for raw in raws])


def text_steps(messages: list[Message]) -> None:
    from gspfolder.text.banners import Banners
    from gspfolder.text.collocations import Collocations
    from gspfolder.text.hashes import sample
    from gspfolder.text.header_names import Names
    from gspfolder.text.subjects import Generalizer
    from gspfolder.text.tokens import Stems, words
    from gspfolder.text.word_statistics import most_similar

    names = timed("learn names", lambda: Names.learn(messages))
    timed("generalize subjects", lambda: Generalizer(names)(message.subject for message in messages))
    banners = timed("learn banners", lambda: Banners.learn(messages))
    cleaned = timed("cut banners", lambda: banners.cut(messages))
    stems = Stems(timed("learn the stop list", lambda: stoplist.learn(cleaned)))
    timed("stem the bodies", lambda: sum(len(stems(m.text)) + len(stems(m.quoted)) for m in cleaned))

    table = Collocations(words(text) for m in sample(cleaned, len(cleaned)) for text in (m.text, m.quoted))
    for other in ("energy", "contracts"):
        print(f"S(power, {other}) = {dict(most_similar(table, 'power')).get(other, 0):.2f}")
    print("Most like power:", *(word for word, _ in most_similar(table, "power")[:5]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    corpora = parser.parse_args().corpora
    timed("import spaCy", lambda: import_module("spacy"))
    timed(
        "start the pipeline", lambda: import_module("gspfolder.text.subjects").Generalizer()(["Bob in Paris"])
    )
    limits()
    parsing(corpora / "modern")
    parsing(corpora / "shipping")
    text_steps(parsing(corpora / "enron"))


if __name__ == "__main__":
    main()
