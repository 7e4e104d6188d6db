"""Lives through a mailbox's last eight weeks on Dovecot, with a cycle and a digest each morning.

    python -m benchmarks.weeks MAILBOX [--model FOLDER]

MAILBOX is as for benchmarks.in_sight. The HISTORY messages before those weeks are sorted first, all read but
the advertising. The owner opens needed mail 1 to 10 days after it came, and other letters the next day.
They open nothing else. Twice a week they move needless holds into their section, and after a week they mute
the three busiest advertisers. archive_after is 14 days. The last four weeks are scored.
"""

import email
import email.policy
import json
import random
import re
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta

import time_machine

from benchmarks.in_sight import Labelled, labelled, print_share
from benchmarks.owners import model_parser
from benchmarks.replay import Places, household, places, seed_sent
from tests.household import Household
from tests.servers.dovecot import Dovecot

DAYS, SCORED, HISTORY = 56, 28, 800
SETTINGS = {"digest": "daily", "archive_after": "14d"}


def letters_of(text: str) -> str:
    return re.sub(r"\W", "", text)


class Life:
    def __init__(self, house: Household, mail: list[Labelled]) -> None:
        self.house, self.mail, self.unread = house, dict(enumerate(mail)), set[int]()
        self.needed = {n for n, one in self.mail.items() if one.labels["attention"] == "1"}
        self.in_sight: dict[int, bool] = {}
        self.lying, self.refiled = Counter(), 0

    def deliver(self, numbers: list[int], unread: list[int]) -> None:
        self.unread.update(unread)
        letters = {n: self.mail[n].letter for n in numbers}
        self.house.owner.seed(
            [replace(one, flags=()) if n in self.unread else one for n, one in letters.items()]
        )

    def score(self, where: Places, now: datetime) -> None:
        digests = self.house.owner.messages("INBOX", "Mail digest")
        latest = email.message_from_bytes(digests[-1].raw, policy=email.policy.default).get_body(["plain"])
        listed = letters_of(latest.get_content().partition("FILED AND UNREAD")[0])
        for number in self.unread:
            one, in_inbox = self.mail[number], where[number][0] == "INBOX"
            if number in self.needed:
                told = letters_of(one.subject)[:40] in listed
                self.in_sight[number] = self.in_sight.get(number, True) and in_inbox and told
            wait = timedelta(1 if b"\nlist-unsubscribe:" in one.letter.raw.lower() else 7)
            self.lying[number in self.needed] += in_inbox and now - one.letter.arrived > wait

    def read(self, where: Places, now: datetime) -> None:
        for number in sorted(self.unread):
            one = self.mail[number]
            delay = random.Random(number).randint(1, 10) if number in self.needed else 1
            wanted = number in self.needed or one.labels["section"] == "Conversations"
            if wanted and (now - one.letter.arrived).days >= delay:
                self.house.owner.client.select_folder(where[number][0])
                self.house.owner.client.add_flags([where[number][1]], [r"\Seen"])
                self.unread.remove(number)

    def file_needless_holds(self, where: Places) -> None:
        held = self.house.command("digest", "--json").json["accounts"][0]["held"]
        subjects = {one["subject"] for one in held}
        for number in self.unread - self.needed:
            one = self.mail[number]
            if (
                where[number][0] == "INBOX"
                and one.subject in subjects
                and one.labels["section"] != "Conversations"
            ):
                self.move(where[number], f"Sorted/{one.labels['section']}")
                self.refiled += 1

    def mute(self, where: Places) -> None:
        streams = {n: self.mail[n].labels["stream"] for n in self.unread if "/Offers" in where[n][0]}
        for stream, _ in Counter(streams.values()).most_common(3):
            self.move(where[max(n for n in streams if streams[n] == stream)], "Sorted/Muted")

    def move(self, place: tuple[str, int], to: str) -> None:
        if to not in self.house.owner.folders():
            self.house.owner.create(to)
        self.house.owner.client.select_folder(place[0])
        self.house.owner.client.move([place[1]], to)


def live(house: Household, mail: list[Labelled]) -> Life:
    life, arrivals = Life(house, mail), [one.letter.arrived for one in mail]
    start = (arrivals[-1] - timedelta(DAYS)).astimezone().replace(hour=8, minute=0)
    history = [n for n in life.mail if arrivals[n] <= start][-HISTORY:]
    life.deliver(history, [n for n in history if mail[n].labels["section"] == "Offers"])
    for day in range(DAYS + 1):
        now = start + timedelta(day)
        new = [n for n in life.mail if day and now - timedelta(1) < arrivals[n] <= now]
        life.deliver(new, new)
        with time_machine.travel(now):
            house.cycle()
            where = places(house)
            if day > DAYS - SCORED:
                life.score(where, now)
            life.read(where, now)
            if day == 7:
                life.mute(where)
            elif day % 7 in (2, 5):
                life.file_needless_holds(where)
    return life


def main() -> None:
    options = model_parser(__doc__, "mailbox").parse_args()
    with Dovecot() as server, household(server, options.model, **SETTINGS) as house:
        seed_sent(house, options.mailbox)
        life = live(house, labelled(options.mailbox))
        inbox = len(house.owner.messages())
    print_share(
        "Needed mail in the inbox and the digest until read", sum(life.in_sight.values()), len(life.in_sight)
    )
    print_share(
        "Unread inbox mail past its wait that is needed, summed over the days",
        life.lying[True],
        life.lying.total(),
    )
    print(f"Needless holds that the owner filed: {life.refiled}. Messages in the inbox at the end: {inbox}.")
    print(
        "Missed:",
        json.dumps(
            [life.mail[n].subject for n, seen in life.in_sight.items() if not seen], ensure_ascii=False
        ),
    )


if __name__ == "__main__":
    main()
