"""Odd and hostile text, up to the sizes that the parser lets through."""

from random import Random

from gspfolder.mail.message import MAX_TEXT, Message, Sign
from gspfolder.mail.parse import MAX_SUBJECT

WRITTEN = """a A 1 . , - _ ' ’ & @ / \\ ( ) [ ] # $ € : + * ? | ß İ ﷺ ½ ² ٣ 注文 カ の ก 🙂
Re: (fwd) [Fwd: [x] [PATCH (date) 0linebreak0 www. http:// a.b 1. 1, 1- v1. May Mon, 3rd no Inc
Ann Lee Dr. van O' Team -team support via from for the Your is Acme acme Invoice zorblat INBOX"""
PIECES = [*WRITTEN.split(), *" \n\t\x00\xa0\u0301\u0903\u200d\u202e", " - ", " 000"]


def text(random, longest):
    """A few pieces, mixed or repeated, of any length from none to the longest."""
    pieces = [
        piece + random.choice(["", " "]) for piece in random.sample(PIECES, random.choice([1, 2, 3, 12]))
    ]
    length = random.choice([0, 1, random.randint(2, 60), random.randint(2, 60), longest])
    chosen = pieces * length if random.random() < 0.5 else random.choices(pieces, k=length)
    return "".join(chosen)[:length]


def mailbox(seed, size=10):
    """Messages that are alike enough to be given a folder."""
    random = Random(seed)
    local, host, list_id = (text(random, 1000).lower() for _ in range(3))
    name, subject, body = text(random, 3000), text(random, MAX_SUBJECT), text(random, MAX_TEXT)
    sender = random.choice([f"{local}@{host}.example", f"{local}@{host}", local])
    return [
        Message(
            subject=(subject + text(random, 20) * (seed % 2))[:MAX_SUBJECT],
            sender=sender,
            sender_name=name,
            names=(name,),
            date=1_700_000_000 + number * 86_400,
            text=f"{text(random, 200)}\n{body}"[:MAX_TEXT],
            list_id=list_id * (seed % 3 == 0),
            list_name=name * (seed % 3 == 0),
            discussion=seed % 6 == 0,
            signs=(Sign.GENERATED,) * (seed % 4 == 1),
        )
        for number in range(size)
    ]
