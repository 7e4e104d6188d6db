"""A generated mailbox whose kinds the engine is never told, and a stand-in for the daemon around it."""

import random
from copy import copy
from dataclasses import replace
from email.utils import formatdate

from gspfolder.learning import local
from gspfolder.learning.predict import Predictor
from gspfolder.learning.train import train
from gspfolder.learning.types import Example, KnownFolder, LabelSource, Role
from gspfolder.mail.message import Message, Sign
from gspfolder.settings import Settings

DAY = 86_400
START = 1_700_000_000
MONTHS = ["January", "March", "April", "June", "July", "October"]
PEOPLE = ["Ann Kowalski", "Robert Brill", "Maria Santos", "Peter Jansen", "Laura Meyer", "David Okafor"]
WORDS = """garden piano harbour pencil window tiger butter candle bridge forest jacket ladder mirror orange
pepper rabbit saddle ticket valley wallet anchor basket carpet dragon engine feather guitar hammer island
jungle kettle lemon marble needle oyster pillow quartz ribbon silver tunnel umbrella velvet whistle yogurt
zebra almond blanket cactus dolphin eagle fountain glacier helmet insect jewel kitten lantern meadow noodle
otter parrot quilt rocket spider tomato unicorn violin walnut barrel chimney desert elbow falcon ginger"""
CARRIERS = {
    "parcelo": "Follow the van on our live map. Drivers cannot leave goods with neighbours.",
    "swiftpost": "Download the app to choose a safe place or a pickup locker nearby.",
    "boxly": "A signature may be required. Photo identification helps at the depot counter.",
}
COLLEAGUES = ["susan.okafor", "thomas.becker", "nadia.haddad"]
PEOPLES_KINDS = ("interview", "welcome", "chat", "list")
# sender, subjects, text
KINDS = {
    "interview": (
        "{colleague}@hiring.example",
        ["Interview on {date}"],
        "Hi, could you meet the candidate {person}? I think the resume is good. Bring a scorecard. {noise}",
    ),
    "welcome": (
        "olivia.marsh@firm.example",
        ["Welcome {person}"],
        "Hi all, do greet my new colleague {person}, who joins us after a degree abroad. {noise}",
    ),
    "receipt": (
        "shop@acme.example",
        ["Your receipt for order #{number}"],
        "Thanks for your purchase. Subtotal, tax and total were charged to your card. Items: {noise}",
    ),
    "advert": (
        "shop@acme.example",
        ["Big sale: save on {word}", "Summer sale on every {word}", "Last chance in our {word} sale"],
        "Huge discounts and bargains this weekend. Use the coupon and save on bestsellers like {noise}",
    ),
    "backup": (
        "cron@server.example",
        ["Nightly backup finished on {date}"],
        "The snapshot of every volume was compressed, encrypted and verified. Checksums match. {word}",
    ),
    "statement": (
        "notice@bank.example",
        ["Your statement is ready"],
        "Your monthly balance and interest can be viewed in online banking. Savings account {number}.",
    ),
    "parcel": (
        "track@{carrier}.example",
        ["Your parcel {number} is out for delivery", "Out for delivery: parcel {number}"],
        "Tracking shows your parcel arrives today. {template}",
    ),
    "chat": ("{word}@{other}.example", ["{word} {other}"], "{noise} {noise2}"),
    "list": ("{word}@{other}.example", ["[PATCH v2] {word}: fix {other}"], "{noise} {noise2}"),
}


def mail(kind, count, first_day=0, days=90, **fields):
    made = []
    for number in range(count):
        rng = random.Random(f"{kind} {first_day} {number} {sorted(fields.items())}")
        words, carrier = WORDS.split(), rng.choice(list(CARRIERS))
        values = {
            "date": f"{rng.randint(1, 28)} {rng.choice(MONTHS)}",
            "person": rng.choice(PEOPLE),
            "number": rng.randint(10_000, 999_999),
            "word": rng.choice(words),
            "other": rng.choice(words),
            "noise": " ".join(rng.sample(words, 3)),
            "noise2": " ".join("".join(rng.sample("bcdfgklmnprstaeiou", 7)) for _ in range(9)),
            "colleague": COLLEAGUES[number % len(COLLEAGUES)],
            "carrier": carrier,
            "template": CARRIERS[carrier],
        }
        sender, subjects, text = KINDS[kind]
        message = Message(
            subject=rng.choice(subjects).format(**values),
            sender=sender.format(**values),
            recipients=("me@home.example",),
            date=START + (first_day + number * days // count) * DAY + number,
            message_id=f"<{rng.getrandbits(64)}@example>",
            text=text.format(**values),
            list_id="kernel-hackers.lists.example.org" if kind == "list" else "",
            discussion=kind == "list",
            bulk=kind == "advert",
            signs=(Sign.MAIL_CLIENT if kind in PEOPLES_KINDS else Sign.GENERATED,) * (kind != "advert"),
        )
        made.append(replace(message, **fields))
    return made


def save(messages, folder):
    folder.mkdir(parents=True)
    for number, m in enumerate(messages):
        head = f"From: {m.sender}\nTo: {m.recipients[0]}\nSubject: {m.subject}\nDate: {formatdate(m.date)}\n"
        head += "List-Unsubscribe: <https://acme.example/leave>\n" * m.bulk
        head += "Auto-Submitted: auto-generated\n" * (Sign.GENERATED in m.signs)
        (folder / f"{number}.eml").write_text(f"{head}\n{m.text}\n")


def later(kind, count=6, **fields):
    return mail(kind, count, first_day=100, **fields)


def paths(messages):
    """Where a first sort puts each message: "Section/Folder", "Section" or None."""
    return [folder and path(folder) for folder in local.sort(messages, Settings())]


def path(folder):
    return folder.name if folder.is_section or not folder.section else f"{folder.section}/{folder.name}"


class Account:
    """Feeds one training's results into the next, as the daemon does."""

    def __init__(self, *kinds, room=30):
        self.examples, self.known, self.room, self.streams, self.moves = {}, {}, room, None, 0
        for messages in kinds:
            self.deliver(messages)

    def copy(self):
        other = copy(self)
        other.examples, other.known = dict(self.examples), dict(self.known)
        other.predictor = Predictor.from_bytes(self.trained.model, self.streams, Settings())
        return other

    def deliver(self, messages, folder=None, label_source=None):
        for message in messages:
            self.examples[message] = Example(hash(message), message, folder, label_source)
        return messages

    def train(self):
        known = list(self.known.values())
        self.trained = train(self.examples.values(), known, self.room, Settings(), streams=self.streams)
        self.streams = self.trained.streams
        self.predictor = Predictor.from_bytes(self.trained.model, self.streams, Settings())
        for folder in self.trained.folders:
            self.room -= folder.id not in self.known and not folder.is_section
            new = KnownFolder(folder.id, folder.name, Role.SORTED, (), folder.section, folder.is_section)
            old = self.known.get(folder.id, new)
            self.known[folder.id] = replace(old, memories=(folder.memories[0], *old.memories[1:]))
        waiting = [e for e in self.examples.values() if e.folder is None and e.not_folder is None]
        for example, folder in zip(waiting, self.predict([e.message for e in waiting]), strict=True):
            if folder is not None:
                founder = self.trained.founders.get(example.key) == folder
                label_source = LabelSource.FOUNDER if founder else LabelSource.GUESS
                self.examples[example.message] = replace(example, folder=folder, label_source=label_source)
        return self

    def predict(self, messages):
        return [prediction.sure_folder for prediction in self.predictor.predict(messages)]

    def folder(self, messages):
        """The one folder that the model gives all of these."""
        [folder] = set(self.predict(messages))
        return folder

    def path(self, messages):
        folder = self.folder(messages)
        return folder and path(self.known[folder])

    def section(self, section):
        return next(f.id for f in self.known.values() if f.is_section and f.section == section)

    def move(self, messages, to):
        for message in messages:
            old, self.moves = self.examples[message], self.moves + 1
            label_source = None if to is None else LabelSource.CORRECTED
            self.examples[message] = replace(
                old, folder=to, label_source=label_source, not_folder=old.folder, corrected_at=self.moves
            )

    def delete(self, messages):
        for message in messages:
            del self.examples[message]

    def names(self):
        """Of the folders other than sections."""
        return sorted(folder.name for folder in self.known.values() if not folder.is_section)
