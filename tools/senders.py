"""Made-up senders, assembled from the examples: each has a history and one new message with a label.

No real mail with labels may be shipped, so what headers and history are worth is fitted on these. Every rate
in this file is therefore an assumption about mail, not a measurement: how often adverts have an unsubscribe
header, how often a sender's first message needs the owner, and so on.
"""

import random
from collections import defaultdict
from dataclasses import dataclass, replace

from gspfolder.learning.types import Gesture
from gspfolder.mail.message import DAY, Message, Sign
from gspfolder.sections import Section
from tools.examples import Row, boilerplate

# The share of senders with: an unsubscribe header, a list id, Auto-Submitted, a PDF, a tracking number, a
# long text, and a line on how to unsubscribe.
HEADER_RATES = {
    Section.TRANSACTIONS: (0.15, 0.02, 0.25, 0.2, 0.2, 0.25, 0.06),
    Section.NOTIFICATIONS: (0.35, 0.12, 0.3, 0.04, 0.02, 0.1, 0.25),
    Section.OFFERS: (0.85, 0.2, 0.03, 0.01, 0.02, 0.55, 0.55),
    Section.NEWSLETTERS: (0.85, 0.3, 0.03, 0.02, 0.02, 0.8, 0.55),
}
OWNER = "reader@home.example"
POSTERS = ("Ann Lee", "Omar Haddad", "Maria Costa", "Peter Novak", "Susan Okafor", "David Lindgren")
SLOTS = ("Corner Bakery", "Leeds", "Oak table", "Hanna", "Fuel Stop", "Porto", "Blue mug", "Greenmart")


@dataclass
class Sender:
    mail: list[Message]  # the last is the new one
    needs: bool = False
    section: str = ""  # of the new one, if it is a machine's
    repeats: bool = False  # the new one says nothing that the earlier ones did not
    owner: str = ""  # a Gesture: what the owner did with the earlier ones
    gap: int = 1  # days between its messages
    weight: float = 1  # below 1 for rare cases, of which more are made than life has


class Maker:
    def __init__(self, rows: list[Row]) -> None:
        self.footers, self.pools = boilerplate()[:240], defaultdict(list)
        for row in rows:
            section = Section(row["section"])
            sort = "broadcast" if section.is_broadcast else "alarm" if row["action"] == "1" else "notice"
            for key in ("person" if section is Section.CONVERSATIONS else sort, section + row["action"]):
                self.pools[key] += [row] * (3 if "kind" in row else 1)

    def sender(self, number: int) -> Sender:
        self.dice, self.host = random.Random(number), f"firm{number}.example"
        makers = {self.notices: 50, self.reports: 8, self.adverts: 18, self.project: 8, self.list: 11}
        makers[self.person] = 5
        made = self.dice.choices(list(makers), list(makers.values()))[0]()
        if self.chance(0.06):  # what always needs the owner
            rare = self.dice.choice(
                [
                    {"signs": (Sign.INVITATION,)},
                    {"signs": (Sign.BOUNCE,), "automatic": True},
                    {"attachments": ("message.wav",)},
                    {"handle": "reader", "subject": f"@reader {made.mail[-1].subject}"},
                ]
            )
            made = Sender([*made.mail[:-1], replace(made.mail[-1], **rare)], needs=True, weight=0.3)
        made.mail = [replace(one, date=(20_000 + day * made.gap) * DAY) for day, one in enumerate(made.mail)]
        return made

    def chance(self, rate: float) -> bool:
        return self.dice.random() < rate

    def row(self, pool: str, alarms: float = 0) -> Row:
        return self.dice.choice(self.pools["alarm" if self.chance(alarms) else pool])

    def blank(self, section: str) -> Message:
        bulk, listed, generated, pdf, number, long, line = map(self.chance, HEADER_RATES[Section(section)])
        return Message(
            sender=f"noreply@{self.host}",
            recipients=(OWNER,),
            bulk=bulk,
            list_id=self.host * listed,
            signs=(Sign.GENERATED,) * generated,
            attachments=("document.pdf",) * pdf,
            text="\n00340434161094" * number,
            ending="and so on " * 100 * long + "Unsubscribe" * line,
        )

    def written(self, blank: Message, row: Row) -> Message:
        return replace(blank, subject=row["subject"], text=row["text"] + blank.text)

    def notices(self) -> Sender:
        """A shop, a bank or an application. A fifth of its templates need the owner each time they come."""
        templates = [self.row("notice", 0.2) for _ in range(self.dice.choice((1, 1, 2, 3)))]
        row, blank = templates[0], self.blank(templates[0]["section"])
        if self.chance(0.1):
            blank = replace(blank, text=f"{blank.text}\n{self.dice.choice(self.footers)}")
        frequent = self.chance(0.15 if row["action"] == "1" else 0.5)
        lasting = frequent or self.chance(0.2 if row["action"] == "1" else 0.7)
        times = self.dice.randint(4, 8) if lasting else self.dice.randint(1, 3)
        history = [self.written(blank, one) for one in templates] * times
        new, case = self.written(blank, row), self.dice.random()
        made = Sender(history, repeats=case < 0.6, gap=1 if frequent else 30)
        if case < 0.2:  # a name or a product is filled in, always or just this once
            always = case < 0.17
            made.mail = [self.with_slot(one) if always else one for one in history]
            new, made.repeats = self.with_slot(new), always
        elif 0.6 <= case < 0.75:  # other news under the usual subject, instead of the usual text or after it
            usual, row = row, self.row("notice", 0.7)
            new = replace(new, text=f"{usual['text']}\n" * self.chance(0.6) + row["text"] + blank.text)
            row = usual if usual["action"] == "1" and usual["text"] in new.text else row
        elif case >= 0.75:  # something else, or the sender's first message
            row, made.mail = self.row("notice", 0.45), history * self.chance(0.55)
            new = self.written(blank if made.mail else self.blank(row["section"]), row)
        made.needs, made.section = row["action"] == "1", row["section"]
        made.weight = 0.25 if 0.6 <= case < 0.75 else 1
        if made.mail and self.chance(0.3 if templates[0]["action"] == "1" else 0.04):
            made.owner = Gesture.RELEASE if templates[0]["action"] == "1" else Gesture.HOLD
            made.needs = made.owner is Gesture.HOLD if made.repeats else made.needs
        made.weight *= 0.4 if frequent and made.needs else 1  # what comes every day seldom matters
        made.mail.append(new)
        return made

    def with_slot(self, message: Message) -> Message:
        return replace(message, text=f"{message.text}\n{self.dice.choice(SLOTS)}")

    def reports(self) -> Sender:
        """A help desk or a log: the usual subject and wrapper around other words each time."""
        wrapper, row = self.row("Notifications0"), self.row("notice", 0.4)
        blank = self.blank(wrapper["section"])
        texts = [one["text"] for one in (*(self.row("notice") for _ in range(4)), row)]
        mail = [self.written(blank, wrapper | {"text": f"{wrapper['text']}\n{text}"}) for text in texts]
        if self.chance(0.25):  # a person asks something
            asked = self.dice.choice([one for one in self.pools["person"] if "?" in one["text"]])["text"]
            question = asked.partition("?")[0].rpartition(". ")[2]
            mail[-1] = self.written(blank, wrapper | {"text": f"{wrapper['text']}\n{question}?"})
            return Sender(mail, needs=self.chance(0.85))
        return Sender(mail, row["action"] == "1")

    def adverts(self) -> Sender:
        """Now and then a notice comes from the same address, often with the same headers."""
        row, size = self.row("broadcast"), self.dice.choice((0, 2, 8, 24))
        if size > 8 and random.Random(self.host).random() < 0.25:  # a network's feed is as varied
            row = self.row("Notifications0")
        blank = self.blank(row["section"])
        mail = [self.written(blank, self.row(row["section"] + "0")) for _ in range(size)]
        if stray := self.chance(0.2):
            row = self.row("notice", 0.6)
            blank = blank if self.chance(0.6) else self.blank(row["section"])
        return Sender(
            [*mail, self.written(blank, row)],
            row["action"] == "1",
            row["section"],
            weight=0.15 if stray else 1,
        )

    def project(self) -> Sender:
        """A forge. People's comments there are seldom meant for the owner, whatever they ask."""
        why = self.dice.choice(("subscribed", "subscribed", "subscribed", "mention", "pull", "pull", ""))
        blank = replace(self.blank(Section.NOTIFICATIONS), list_id=self.host, reason=why, references=("a",))
        row = self.row(self.dice.choice(("Notifications0", "Notifications0", "person", "Notifications1")))
        needs = why == "mention" or (row["action"] == "1" and (why != "subscribed" or self.chance(0.05)))
        return Sender([self.written(blank, row)], needs, Section.NOTIFICATIONS)

    def list(self) -> Sender:
        """A discussion, a list on which nobody replies, or a team's address to which outsiders write."""
        sort = self.dice.choice(("discussion", "discussion", "quiet", "team"))
        address = f"{'support' if self.chance({'team': 0.6}.get(sort, 0.02)) else 'kiln'}@{self.host}"
        replies = {"discussion": 0.6, "quiet": 0, "team": 0.4 * (self.chance(0.3) and "support" in address)}[
            sort
        ]
        answered = self.dice.choice((0, 0.5, 0.8) if sort == "team" else (0, 0, 0.15))
        row = self.row(self.dice.choice(("person", "person", "notice")), 0.35)
        mail, list_id = [], address.replace("@", ".")
        for one in (*(self.row("person") for _ in range(7)), row):
            poster, signs = self.dice.choice(POSTERS), (Sign.ANSWERED,) * self.chance(answered)
            subject = "Re: " * self.chance(replies) + one["subject"].removeprefix("Re: ")
            post = Message(subject, f"{poster.replace(' ', '.').lower()}@home.example", poster, (address,))
            mail.append(replace(post, text=one["text"], list_id=list_id, list_address=address, signs=signs))
        alarm = row["action"] == "1"
        wanted = alarm or row["section"] == Section.CONVERSATIONS
        needs = {"team": wanted, "quiet": alarm and self.chance(0.3)}.get(sort, False)
        return Sender(mail, needs, weight={"team": 0.3, "discussion": 3}.get(sort, 1))

    def person(self) -> Sender:
        """Their mail is held by what the owner has sent, which is certain and so no part of this model."""
        blank = Message(sender="ann.lee@home.example", sender_name="Ann Lee", recipients=(OWNER,))
        return Sender([self.written(blank, self.row("person"))], repeats=True)
