"""Made-up mail of a few clear kinds. The same kind and number always give the same message."""

import random
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime

from tests.servers.owner import Letter

START = datetime(2024, 1, 8, 9, 0, tzinfo=UTC)
SEEN = (r"\Seen",)

_GARDEN = "tomato compost roses pruning aphids mulch seedlings frost beans hedge orchard trellis"
_CHATTER = """
    kayak violin passport lantern biscuit harbour algebra tunnel walnut costume glacier ladder museum
    pepper rocket saddle tractor umbrella volcano whistle zebra anchor balloon cactus dolphin engine
    feather guitar hammer island jacket kettle lemon magnet needle oyster pillow quartz ribbon spider
    temple velvet wagon yogurt amber bridge canyon desert eagle forest garlic helmet ivory jungle kitten
    lobster marble nickel onion parrot
"""

# sender, subject, body
KINDS = {
    "orders": (
        "Paper Lantern <orders@shop.example>",
        "Your order #{id} has shipped",
        "Your parcel has left our warehouse. Track the shipment and its delivery with the courier.",
    ),
    "interviews": (
        "Recruiting <talent@jobs.example>",
        "Interview on {day}",
        "The candidate visits the office. Please read the resume and bring your questions to the panel.",
    ),
    "statements": (
        "River Bank <statements@bank.example>",
        "Monthly statement for {day}",
        "Your balance, interest and transactions are ready. Sign in to online banking to download them.",
    ),
    "builds": (
        "Build robot <ci@builds.example>",
        "Nightly build {id} failed",
        "The pipeline stopped: compiler errors in the linker stage. Inspect the artifacts and rerun.",
    ),
    "outages": (
        "Build robot <ci@builds.example>",
        "Disk quota warning on {day}",
        "Storage volume nearly full. Free space by removing snapshots, or raise the quota of the filesystem.",
    ),
    "invoices": (
        "Water Works <billing@water.example>",
        "Water invoice {id} is due",
        "Meter reading and consumption are attached. Payment is collected by direct debit.",
    ),
}
USUAL = ("orders", "interviews", "statements", "garden")


def message_id(kind, number):
    return f"<{kind}.{number}@letters.example>"


def raw(kind, number, headers=None):
    """`garden` is a discussion list and `chatter` is one-off mail. A header set to None is left out."""
    dice, date = random.Random(f"{kind}{number}"), START + timedelta(days=number)
    fields = {"To": "sam@example.org", "Date": format_datetime(date), "Message-ID": message_id(kind, number)}
    if kind == "garden":
        words = dice.sample(_GARDEN.split(), 6)
        sender, subject = f"grower{number % 7}@plot{number % 7}.example", f"[garden] {' '.join(words[:3])}"
        body = f"On my allotment the {' and '.join(words)} are doing well this season."
        fields |= {"List-Id": "<garden.lists.example>", "List-Post": "<mailto:garden@lists.example>"}
    elif kind == "chatter":
        words = dice.sample(_CHATTER.split(), 10)
        sender, subject, body = (
            f"{words[0]}{number}@{words[1]}{number}.example",
            " ".join(words[2:4]),
            " ".join(words),
        )
        fields["To"] = f"friend{number}@circle{number}.example"
    else:
        sender, subject, body = KINDS[kind]
        subject = subject.format(id=dice.randrange(100_000, 999_999), day=f"{date.day} {date:%B %Y}")
        body += f" Reference {dice.choice(_CHATTER.split())} {dice.randrange(10**6)}."
    message = EmailMessage(policy=SMTP)
    for name, value in (fields | {"From": sender, "Subject": subject} | (headers or {})).items():
        if value is not None:
            message[name] = value
    message.set_content(body)
    return message.as_bytes()


def letters(kind, count, first=0, flags=SEEN, headers=None):
    """Read, and old enough to be filed."""
    numbers = range(first, first + count)
    return [Letter(raw(kind, n, headers), flags, START + timedelta(days=n)) for n in numbers]


def inbox(each=14):
    return [letter for kind in (*USUAL, "chatter") for letter in letters(kind, each)]


def kind_of(held):
    return held.raw.partition(b"Message-ID: <")[2].partition(b".")[0].decode()
