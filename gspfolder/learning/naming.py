"""Names that are true of most of a folder: its list, its best GSP, its sender, or equation 3's words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import log

from gspfolder.learning.arrays import Ints
from gspfolder.learning.corpus import Corpus
from gspfolder.learning.keywords import Keywords
from gspfolder.learning.names import bare, safe
from gspfolder.learning.origins import ONE_ORIGIN, domain
from gspfolder.learning.reading import Reading, content, item
from gspfolder.learning.rendering import render
from gspfolder.patterns.groups import Index
from gspfolder.patterns.mining import Pattern, mine
from gspfolder.text.languages import zipf
from gspfolder.text.tokens import words

MAX_READ = 200
MIN_EXCLUSIVE = 0.25  # the share of the mail that a name is true of which is in its folder
_ROLE = re.compile(r"(?:users?|dev|devel|announce|discuss(?:ion)?|general|lists?|talk|help|news|commits|all)")
_ROBOT = re.compile(r".*(?:reply|notif|info|mail|news|alert|support|service|admin|hello|team|\d{3}).*")


class Namer:
    def __init__(self, corpus: Corpus) -> None:
        self._readings = corpus.readings
        self._index = Index(reading.sentence for reading in corpus.readings)
        self._senders = Counter(reading.message.sender for reading in corpus.readings)
        self._domains = Counter(domain(reading.message.sender) for reading in corpus.readings)
        self._corpus = corpus

    @cached_property
    def keywords(self) -> Keywords:
        return Keywords(self._corpus)

    def names(self, rows: Ints) -> Iterator[str]:
        """The names that would do for these rows, best first."""
        return filter(None, map(safe, self._candidates(rows)))

    def _candidates(self, rows: Ints) -> Iterator[str]:
        readings = [self._readings[row] for row in rows.tolist()]
        list_id, listed = Counter(reading.message.list_id for reading in readings).most_common(1)[0]
        if list_id and listed >= ONE_ORIGIN * len(rows):
            yield from _list_names(list_id)
        yield from (name for _, name in self.patterns(rows, 0.5))
        yield from self._sender_names(readings)
        yield from self.keywords.phrases(rows)

    def patterns(self, rows: Ints, share: float) -> Iterator[tuple[Pattern, str]]:
        """The telling patterns of more than this share of the rows, best first, and how each reads."""
        readings = [self._readings[row] for row in rows[:MAX_READ].tolist()]
        inside = sum(1 << row for row in rows.tolist())
        spelling = {item(t.key): t for reading in readings for t in content(reading.subject)}
        ranked = []
        for pattern in mine((r.sentence for r in readings), int(len(readings) * share) + 1, min_length=1):
            matching = self._index.containing(pattern)
            hits = (matching & inside).bit_count()
            plain = [spelling[key] for key in pattern if not spelling[key].kind]
            exclusive = hits / matching.bit_count()
            if hits > share * len(rows) and exclusive >= MIN_EXCLUSIVE and plain:
                length = min(len(plain) + 0.5 * (len(plain) < len(pattern)), 3.5)
                ranked.append((log(hits) + 0.5 * log(exclusive) + 0.5 * log(length), sorted(pattern)))
        for _, items in sorted(ranked, reverse=True)[:8]:
            pattern = frozenset(items)
            name = render(pattern, [r.subject for r in readings if pattern <= r.sentence])
            if self._says_something(name, inside):
                yield pattern, name

    def _says_something(self, name: str, inside: int) -> bool:
        """False for filler, codes, and words that the rest of the mailbox uses as much."""
        reader = self._corpus.reader
        telling = frozenset(item(stem) for word, stem in reader.stems.pairs(bare(name)) if word.isalpha())
        if not telling:
            return False
        matching = self._index.containing(telling)
        return (matching & inside).bit_count() >= MIN_EXCLUSIVE * matching.bit_count()

    def _sender_names(self, readings: Sequence[Reading]) -> Iterator[str]:
        messages = [reading.message for reading in readings]
        sender, sent = Counter(message.sender for message in messages).most_common(1)[0]
        if sender and 2 * sent > len(messages) and sent >= MIN_EXCLUSIVE * self._senders[sender]:
            shown, times = Counter(m.sender_name for m in messages if m.sender == sender).most_common(1)[0]
            yield shown if shown and "@" not in shown and 2 * times > sent else _address_name(sender)
        home, sent = Counter(domain(message.sender) for message in messages).most_common(1)[0]
        if home and 2 * sent > len(messages) and 2 * sent > self._domains[home]:
            yield home.partition(".")[0].title()


def _list_names(list_id: str) -> Iterator[str]:
    """ceph-devel for ceph-devel.vger.kernel.org, and "httpd users" for users.httpd.apache.org."""
    first, *rest = re.split(r"[.@]", list_id)
    if sum(map(str.isdigit, first)) > 4 or len(first) > 40:
        return  # a mailing service's serial number
    home = next((label for label in rest[:-1] if not re.fullmatch(r"lists?|mail(?:man)?|www", label)), "")
    if not _ROLE.fullmatch(first):
        yield first
    yield f"{home} {first}"


def _address_name(address: str) -> str:
    local, firm = address.rpartition("@")[0], domain(address).partition(".")[0]
    parts = [part for part in words(re.sub(r"\d", " ", local)) if len(part) > 1]
    if len(parts) > 1 and not _ROBOT.fullmatch(local):
        return " ".join(parts).title()
    return " ".join(
        dict.fromkeys([firm, *(part for part in parts if zipf(part) and "reply" not in local)])
    ).title()
