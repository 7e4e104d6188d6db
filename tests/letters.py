"""Made-up mail of a few clear kinds. The same kind and number always give the same message."""

import random
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from functools import cache

from tests.servers.owner import Letter

START = datetime(2024, 1, 8, 9, 0, tzinfo=UTC)
SEEN = (r"\Seen",)

_GARDEN = "tomato compost roses pruning aphids mulch seedlings frost beans hedge orchard trellis"
_CRIES = (
    *("Flash sale", "Huge discounts", "Clearance bargains", "Exclusive deals", "Coupon inside", "Save 30%"),
    *("Half price offer", "Shop bestsellers", "Promo savings", "Black Friday prices"),
)
_WEDDING = "bride groom venue bouquet caterer toast veil choir"
_FRIENDS = ("Maria Costa", "Peter Novak", "Susan Okafor", "David Lindgren")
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
        "The candidate visited the office. The resume and the notes of the panel were saved.",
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
    "adverts": (
        "Larkspur <hello@news.larkspur.example>",
        "{percent}% off every {thing}, this weekend only",
        "Shop the sale and save on our new collection. Free shipping with your discount code. Unsubscribe.",
    ),
    "essays": (
        "Borrowed Weekly <editor@borrowedweekly.example>",
        "Borrowed Weekly, issue {number}: the {thing}",
        "In this week's newsletter: an essay, an interview with the author, and five stories worth reading.",
    ),
}
_GENERATED = {"Auto-Submitted": "auto-generated"}
_HEADERS = {
    "orders": _GENERATED,
    "statements": _GENERATED,
    "builds": _GENERATED,
    "outages": _GENERATED,
    "invoices": _GENERATED,
    "adverts": {"List-Unsubscribe": "<https://larkspur.example/leave>", "Precedence": "bulk"},
    "essays": {
        "List-Unsubscribe": "<https://borrowedweekly.example/leave>",
        "List-Id": "Borrowed Weekly <issues.borrowedweekly.example>",
    },
}
USUAL = ("orders", "interviews", "statements", "garden")


def message_id(kind, number):
    return f"<{kind}.{number}@letters.example>"


def raw(kind, number, headers=None, text=None):
    """`garden` is a discussion list, `wedding` a topic among friends, and `chatter` people's one-off mail.

    The KINDS are machine mail: orders, statements and invoices are Transactions; interviews, builds and
    outages are Notifications; adverts are Offers; essays are Newsletters. A header set to None is left out.
    """
    dice, date = random.Random(f"{kind}{number}"), START + timedelta(days=number)
    fields = {"To": "sam@example.org", "Date": format_datetime(date), "Message-ID": message_id(kind, number)}
    if kind == "garden":
        words = dice.sample(_GARDEN.split(), 6)
        sender, subject = f"grower{number % 7}@plot{number % 7}.example", f"[garden] {' '.join(words[:3])}"
        body = f"On my allotment the {' and '.join(words)} are doing well this season."
        fields |= {"List-Id": "<garden.lists.example>", "List-Post": "<mailto:garden@lists.example>"}
        fields["To"] = "garden@lists.example"
    elif kind == "wedding":
        name, words = _FRIENDS[number % len(_FRIENDS)], dice.sample(_WEDDING.split(), 4)
        sender = f"{name} <{name.lower().replace(' ', '.')}@home{number % len(_FRIENDS)}.example>"
        subject = f"Re: Lisbon wedding {words[0]}"
        body = f"Hi Sam, I talked to my sister about the {' and the '.join(words)}. What do you think?"
        fields["User-Agent"] = "Mozilla Thunderbird"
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
        things = _CHATTER.split()
        subject = subject.format(
            id=dice.randrange(100_000, 999_999),
            day=f"{date.day} {date:%B %Y}",
            number=number + 1,
            percent=10 + number % 9 * 5,
            thing=things[number % len(things)],
        )
        fields |= _HEADERS.get(kind, {})
        # Six digits would read as a sign-in code.
        body += f" Branch {dice.choice(_CHATTER.split())} {dice.randrange(10**5)}."
    fields |= {"From": sender, "Subject": subject} | (headers or {})
    return _composed(tuple(fields.items()), text or body)


@cache
def _composed(fields, text):
    message = EmailMessage(policy=SMTP)
    for name, value in fields:
        if value is not None:
            message[name] = value
    message.set_content(text)
    return message.as_bytes()


def lately(number=0):
    """An arrival time some hours ago, which is past the wait of a test's account.

    Mail that is dated days back, and turns up after a cycle, would count as put there by the owner.
    """
    return datetime.fromtimestamp(int(time.time()) - 8 * 3600 + number, UTC)


def aged(mail, days):
    """The same letters, arrived so many days ago."""
    arrived = datetime.fromtimestamp(int(time.time() - days * 86400), UTC)
    return [replace(letter, arrived=arrived) for letter in mail]


def letters(kind, count, first=0, flags=SEEN, headers=None):
    """Read, and old enough to be filed."""
    numbers = range(first, first + count)
    return [Letter(raw(kind, n, headers), flags, lately(n)) for n in numbers]


def adverts(shop, count=1, first=0):
    """From a shop with goods and words of its own, so that it is no lookalike of another."""
    dice = random.Random(shop)
    goods, cries = dice.sample(_CHATTER.split(), 8), dice.sample(_CRIES, 2)
    found = []
    for number in range(first, first + count):
        headers = {
            "From": f"{shop} <promo@{shop.lower()}.example>",
            "Subject": f"{cries[0]}: {goods[number % 8]} at {shop}",
            "Message-ID": f"<adverts.{shop}{number}@letters.example>",
        }
        text = f"Shop now and save. {cries[1]} at {shop}. {' '.join(goods)}."
        found.append(Letter(raw("adverts", number, headers, text), SEEN, lately(number)))
    return found


def inbox(each=14):
    return [letter for kind in (*USUAL, "chatter") for letter in letters(kind, each)]


def kind_of(held):
    return held.raw.partition(b"Message-ID: <")[2].partition(b".")[0].decode()
