"""Holds and sections for real applications' notices in 28 languages, through whole cycles on Dovecot.

    python -m benchmarks.notices CORPORA/notices [--model FOLDER] [--misses]

Each application and language is one sender. Every notice comes twice as read mail, with other digits, and
then once unread. So nothing is new for its sender, and only the wording can hold it.
"""

import json
import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.policy import SMTP
from pathlib import Path

import time_machine

from benchmarks.in_sight import PAST_EVERY_WAIT
from benchmarks.owners import header, model_parser, row
from benchmarks.replay import household, numbered, places
from gspfolder.evaluation.scores import share
from gspfolder.text.lexicon import LANGUAGES
from tests.servers.dovecot import Dovecot
from tests.servers.owner import Letter

DAYS_AGO = (60, 40, PAST_EVERY_WAIT.days)


def read(folder: Path) -> list[dict]:
    return [json.loads(line) for line in (folder / "messages.jsonl").read_text("utf-8").splitlines()]


def letter(notice: dict, copy: int, now: datetime) -> Letter:
    def other_digits(text: str) -> str:
        return re.sub("[0-9]", lambda digit: str((int(digit[0]) + 2 - copy) % 10), text)

    message, sent = EmailMessage(SMTP), now - timedelta(days=DAYS_AGO[copy])
    message["From"] = f"no-reply@{notice['app']}-{notice['lang']}.example"
    message["To"], message["Date"] = "reader@home.example", sent
    message["Subject"] = " ".join(other_digits(notice["subject"]).split())
    message.set_content(other_digits(notice["body"]))
    return Letter(message.as_bytes(), (r"\Seen",) * (copy < 2), sent)


def report(notices: list[dict], earliest: list[str], unread: list[str], misses: bool) -> None:
    """From the folders in which the earliest and the unread copies lie."""
    header("Languages", "In sight", "Routine filed", "In its section")
    for label, built_in in (("The seven built-in", True), ("The others", False)):
        rows = [n for n, notice in enumerate(notices) if (notice["lang"] in LANGUAGES) == built_in]
        needed = [unread[n] == "INBOX" for n in rows if notices[n]["needs"]]
        routine = [unread[n] != "INBOX" for n in rows if not notices[n]["needs"]]
        right = [notices[n]["section"] in earliest[n].split("/") for n in rows]
        row(label, [share(sum(some), len(some)) for some in (needed, routine, right)])
    wrong = Counter(
        ("hidden" if notice["needs"] else "held", notice["app"], notice["kind"])
        for notice, folder in zip(notices, unread, strict=True)
        if notice["needs"] != (folder == "INBOX")
    )
    for what, size in sorted(wrong.items()) if misses else ():
        print(*what, size, sep="\t")


def main() -> None:
    parser = model_parser(__doc__, "notices")
    parser.add_argument("--misses", action="store_true", help="count the mistakes by kind of notice")
    options = parser.parse_args()
    notices, now = read(options.notices), datetime.now(UTC)
    size = len(notices)
    letters = numbered(letter(notice, copy, now) for copy in range(3) for notice in notices)
    with Dovecot() as server, household(server, options.model) as house:
        with time_machine.travel(now - PAST_EVERY_WAIT - timedelta(hours=1)):
            house.sorted(letters[: 2 * size])
        house.sorted(letters[2 * size :]).cycle()
        folders = [found[0] for _, found in sorted(places(house).items())]
    report(notices, folders[:size], folders[2 * size :], options.misses)


if __name__ == "__main__":
    main()
