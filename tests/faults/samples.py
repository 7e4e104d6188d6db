"""A small model-written mailbox: two discussion lists, adverts, personal mail, and the awkward cases."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

from tests.letters import lately
from tests.servers.owner import Letter

_START = datetime(2024, 1, 8, tzinfo=UTC)
_PEOPLE = ("ada", "ben", "cleo", "dev", "eva")
_WORDS = {
    "garden": "compost tomatoes pruning roses mulch seedlings aphids trellis greenhouse tulips weeds hedge",
    "chess": "gambit endgame bishop castling zugzwang rooks openings blitz pawns stalemate knights tactics",
}
_PERSONAL = ("Lunch?", "Keys are under the mat", "Photos from Lisbon", "Dentist moved", "Borrowing a ladder")
_GOODS = "boots teapots lamps jackets rugs bicycles candles towels sofas watches tents"
_SHOPS = "Larkspur Bramble Thistle Juniper Marigold Sorrel Tansy Yarrow Campion Teasel Vetch Burdock Clover"
_OFFERS = (
    "{percent}% off all {goods} this weekend",
    "Last chance: sale on {goods} ends tonight",
    "New {goods}, now with free shipping",
    "Save {percent}% on {goods} with this coupon",
)


def _message(headers, body, number, flags):
    sent = _START + timedelta(days=number)
    headers = {"To": "owner@example.org", "Date": format_datetime(sent)} | headers
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
    return Letter(f"{head}\r\n{body}\r\n".encode(), flags, lately(number))


def posting(topic, number, flags=(), ending="", message_id=True):
    words, person = _WORDS[topic].split(), _PEOPLE[number % len(_PEOPLE)]
    chosen = [words[(number * 5 + step) % len(words)] for step in range(7)]
    headers = {
        "From": f"{person.title()} <{person}@{topic}-{person}.example>",
        "Subject": f"[{topic}] {chosen[0].title()} and {chosen[1 + number // len(words) % 6]}",
        "Message-ID": message_id and f"<{number}@{topic}.example>",
        "List-Id": f"<{topic}.lists.example>",
        "List-Post": f"<mailto:{topic}@lists.example>",
    }
    return _message(headers, f"Some {topic} thoughts on {', '.join(chosen)}.{ending}", number, flags)


def advert(number, flags=()):
    """From a shop that writes too rarely to get a folder, so it goes into the section itself."""
    shop, goods = (words[number % len(words)] for words in (_SHOPS.split(), _GOODS.split()))
    subject = _OFFERS[number % len(_OFFERS)].format(percent=10 + 5 * (number % 7), goods=goods)
    body = f"Shop now and save on {goods}. Use the discount code at checkout. Offer ends Sunday."
    return _advert(shop, subject, body, number, flags)


def regular_advert(number, flags=()):
    """From the one shop that writes often enough to get a folder in the section."""
    body = "Our best deals on herbs and spices: buy two jars, get one free. Hurry, clearance prices!"
    return _advert("Fennel", f"Fennel deals: up to {10 + number}% discount on spices", body, number, flags)


def _advert(shop, subject, body, number, flags):
    headers = {
        "From": f"{shop} <offers@{shop.lower()}.example>",
        "Subject": subject,
        "Message-ID": f"<advert{number}@{shop.lower()}.example>",
        "List-Unsubscribe": f"<https://{shop.lower()}.example/unsubscribe>",
    }
    return _message(headers, f"{body} Unsubscribe", number, flags)


def personal(number, flags=()):
    subject = _PERSONAL[number]
    headers = {
        "From": f"friend{number}@home{number}.example",
        "Subject": subject,
        "Message-ID": f"<p{number}@x>",
    }
    return _message(headers, subject, number, flags)


def topic_of(raw):
    """What a message is sorted by. Each topic has a folder of its own, and personal mail has no topic."""
    marks = {b"[garden]": "garden", b"[chess]": "chess", b"Fennel": "fennel", b"<advert": "adverts"}
    return next((topic for mark, topic in marks.items() if mark in raw), None)


# Two distinct messages of one size with one Message-ID, two with none, and one that came twice.
TWINS = [
    *(posting("garden", 20, ending=ending) for ending in (" One.", " Two.")),
    *(posting("chess", 20, ending=ending, message_id=False) for ending in (" One.", " Two.")),
    *[posting("chess", 21)] * 2,
]
FLAGGED = posting("garden", 22, (r"\Flagged",))
BYSTANDER = posting("chess", 22, (r"\Deleted",))  # marked by another client, which has not expunged it
PERSONAL = [personal(number, (r"\Seen",) * (number % 2)) for number in range(len(_PERSONAL))]
_FLAGS = ((), (r"\Seen",), (r"\Seen", r"\Answered"), ("$Forwarded",))
POSTINGS = [posting(topic, number, _FLAGS[number % 4]) for number in range(10) for topic in _WORDS]
ADVERTS = [advert(number, _FLAGS[number]) for number in range(3)]
REGULAR_ADVERTS = [regular_advert(number, _FLAGS[number % 2]) for number in range(10)]
SORTABLE = [*POSTINGS, *TWINS, *ADVERTS]
AWKWARD = {letter.raw for letter in (*TWINS, FLAGGED, BYSTANDER)}
EVERYTHING = [*PERSONAL[:2], *SORTABLE, FLAGGED, BYSTANDER, *PERSONAL[2:]]
