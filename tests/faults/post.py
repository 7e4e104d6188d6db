"""A small mailbox with two discussion lists, some personal mail, and the awkward cases."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

from tests.servers.owner import Letter

_TODAY = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
_PEOPLE = ("ada", "ben", "cleo", "dev", "eva")
_WORDS = {
    "garden": "compost tomatoes pruning roses mulch seedlings aphids trellis greenhouse tulips weeds hedge",
    "chess": "gambit endgame bishop castling zugzwang rooks openings blitz pawns stalemate knights tactics",
}
_PERSONAL = ("Lunch?", "Keys are under the mat", "Photos from Lisbon", "Dentist moved", "Borrowing a ladder")


def _letter(headers, body, number, flags):
    sent = _TODAY - timedelta(days=20 - number % 15, minutes=-number)
    headers = {"To": "owner@example.org", "Date": format_datetime(sent)} | headers
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
    return Letter(f"{head}\r\n{body}\r\n".encode(), flags, sent)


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
    return _letter(headers, f"A {topic} question on {', '.join(chosen)}.{ending}", number, flags)


def personal(number, flags=()):
    subject = _PERSONAL[number]
    headers = {
        "From": f"friend{number}@home{number}.example",
        "Subject": subject,
        "Message-ID": f"<p{number}@x>",
    }
    return _letter(headers, subject, number, flags)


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
EVERYTHING = [*PERSONAL[:2], *POSTINGS, *TWINS, FLAGGED, BYSTANDER, *PERSONAL[2:]]
