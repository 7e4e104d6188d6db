"""Streams: each sender's mail by subject pattern, kept up to date between trainings.

A template is a sender's mail of one GSP group. A stream is the templates that share one text; all of a
sender's advertising or editorial mail is one stream, and so is a list. A stream has one section and one
folder, and one move by the owner redirects it. People's mail is in no stream.

The table remembers recent messages as hashes and scores, also after they are deleted. A sender's templates
and streams are worked out from those when they are needed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from math import sqrt
from operator import attrgetter, or_
from typing import Self

import numpy as np

from gspfolder import parameters
from gspfolder.arrays import Floats, pack, unpack
from gspfolder.features.documents import Document, item
from gspfolder.learning.types import KEEP_IN_INBOX, UNLABELLED, Gesture, Lessons
from gspfolder.mail.domains import domain
from gspfolder.mail.message import Message, Sign
from gspfolder.patterns.groups import Index, group, positions
from gspfolder.patterns.mining import Pattern, Sentence, mine
from gspfolder.sections import Kind, Section, logits, wording
from gspfolder.sections.authors import Author, list_hash, list_key, sender_key
from gspfolder.settings import Settings
from gspfolder.text.hashes import hash64
from gspfolder.text.subjects import KINDS
from gspfolder.text.tokens import Stems, words

FACTOID_ITEMS = frozenset(item(f"({kind})") for kind in KINDS)
_STEMS = Stems()  # without the learned stop list, which changes from one training to the next
_ITEMS = 16  # of a sentence or an opening, padded with zeros; fixed by the stored format
_LINES = 48  # of a text: the first half and the last half of so many
_ROW = np.dtype(
    [
        *(("source", "u8"), ("content_hash", "u8"), ("day", "i4"), ("wording", "u4"), ("signature", "u4")),
        *(("sentence", "u4", _ITEMS), ("opening", "u4", _ITEMS), ("scores", "f2", wording.COLUMNS)),
        *(("bulk", "?"), ("reply", "?"), ("author", "u1"), ("whole", "?"), ("troubles", "u2")),
        *(("label", "i4"), ("moved_to", "i4"), ("moved_at", "f8")),
        *(("date", "i8"), ("reason", "u4"), ("legible", "?"), ("encoded", "?"), ("answered", "?")),
        ("lines", "u2", _LINES),
    ]
)
_FIELDS = attrgetter(*_ROW.names or ())


@dataclass(slots=True, eq=False)
class StreamEntry:
    """What is remembered of one message."""

    source: int  # its list or sender
    content_hash: int
    day: int
    wording: int  # a hash of the whole generalized subject, with small words such as "not"
    signature: int  # the sender's domain and display name
    sentence: Sentence  # without the sender's name and the words inside factoids
    opening: frozenset[int]  # the text's first stems
    scores: Floats
    bulk: bool
    reply: bool
    author: int
    whole: bool  # its source is a list or a project, which is one stream
    troubles: int  # a bit for each of wording.TROUBLES in the opening
    label: int = UNLABELLED  # its stream's, at the last training
    moved_to: int = UNLABELLED  # by the owner
    moved_at: float = 0.0
    date: int = 0
    reason: int = 0  # a hash of a forge's reason and the thread
    legible: bool = False  # by the built-in words or the language model
    encoded: bool = False  # the language model has a part in its scores
    answered: bool = False  # the owner has written to its sender
    lines: frozenset[int] = frozenset()  # hashes of its text's; none for a list or a project

    @property
    def asks_for_action(self) -> bool:
        return bool(self.scores[wording.ACTION] > 0)

    @classmethod
    def of(cls, document: Document) -> "StreamEntry":
        message, terms = document.message, document.subject.terms
        posted = document.author is Author.LIST
        whole = posted or logits.is_from_a_project(message)
        thread = (*message.references, message.message_id)[0]
        own_name, opening = words(message.sender_name), wording.opening(message).text
        # In "UP" and "DOWN", a stop word is the news.
        telling = (term for term in terms if not term.stop or term.text.isupper())
        keys = [term.key for term in telling if term.text.casefold() not in own_name]
        return cls(
            list_hash(list_key(message, document.subject)) if whole else hash64(sender_key(message)),
            document.content_hash,
            document.day or 0,
            item(" ".join(term.key for term in terms)),
            item(f"{domain(message.sender)} {message.sender_name or message.sender}"),
            frozenset(map(item, list(dict.fromkeys(keys))[:_ITEMS])),
            frozenset(map(item, list(dict.fromkeys(_STEMS(opening[:1000])))[:_ITEMS])),
            logits.scores(message),
            message.bulk,
            document.subject.reply,
            document.author,
            whole,
            wording.troubles(opening),
            date=message.date or 0,
            reason=item(f"{message.reason} {thread}") if message.reason else 0,
            legible=wording.is_legible(message),
            answered=Sign.ANSWERED in message.signs,
            lines=frozenset(() if whole else _remembered_lines(message)),
        )


@dataclass(eq=False)
class Template:
    entries: list[StreamEntry]
    pattern: Pattern = frozenset()  # empty if only equal wordings hold it together

    @cached_property
    def scores(self) -> Floats:
        legible = [entry for entry in self.entries if entry.legible]
        return np.asarray(np.mean([entry.scores for entry in legible or self.entries], axis=0))

    @cached_property
    def centroid(self) -> dict[int, float]:
        """Of the openings. Its product with another is their mean cosine."""
        found: defaultdict[int, float] = defaultdict(float)
        for entry in self.entries:
            for stem in entry.opening:
                found[stem] += 1 / sqrt(len(entry.opening)) / len(self.entries)
        return dict(found)

    @property
    def troubles(self) -> int:
        """The bits that most of its entries have, as from a line that is always there."""
        bits = (1 << at for at in range(len(wording.TROUBLES)))
        return sum(b for b in bits if 2 * sum(bool(e.troubles & b) for e in self.entries) > len(self.entries))

    @cached_property
    def usual_lines(self) -> set[int]:
        texts = [entry.lines for entry in self.entries if entry.lines]
        holders = Counter(line for lines in texts for line in lines)
        return {line for line in holders if 2 * holders[line] > len(texts)}

    @property
    def regularity(self) -> float:
        """About the share of its mail that has nothing but the usual lines."""
        plain = sum(bool(entry.lines) and entry.lines <= self.usual_lines for entry in self.entries)
        return plain / (len(self.entries) + 1)

    def new_lines(self, message: Message) -> dict[int, str]:
        return {key: line for key, line in _remembered_lines(message).items() if key not in self.usual_lines}

    def cosine(self, other: "Template") -> float:
        return sum(weight * self.centroid.get(stem, 0) for stem, weight in other.centroid.items())

    def kept_in_inbox_at(self, entry: StreamEntry) -> list[float]:
        """When the owner moved mail like this entry back, if they did so often enough.

        Alarms that were moved back say nothing about the routine mail beside them.
        """
        moved = [one for one in self.entries if one.moved_to == KEEP_IN_INBOX]
        if self.pattern and not entry.asks_for_action:
            moved = [one for one in moved if not one.asks_for_action or one.wording == entry.wording]
        return [one.moved_at for one in moved if len(moved) >= parameters.ALIKE]


@dataclass(eq=False)
class Stream:
    templates: list[Template]
    logits: Floats  # of the sections of machine mail

    @cached_property
    def entries(self) -> list[StreamEntry]:
        return [entry for template in self.templates for entry in template.entries]

    @property
    def probabilities(self) -> Floats:
        odds = np.exp(self.logits - self.logits.max())
        return np.asarray(odds / odds.sum())

    @property
    def confidence(self) -> float:
        """The mean of its section's probability, and that of its being a notice or a broadcast.

        To take a receipt for a notification does less harm than to take it for an advert.
        """
        best, probabilities = self.logits.argmax(), self.probabilities
        return float(probabilities[best] + probabilities.reshape(2, 2)[best // 2].sum()) / 2

    @property
    def section(self) -> Section:
        posted = self.entries[0].author == Author.LIST
        return Section.LISTS if posted else list(Section)[self.logits.argmax()]

    @property
    def label(self) -> int:
        labels = Counter(entry.label for entry in self.entries if entry.label != UNLABELLED)
        return labels.most_common(1)[0][0] if labels else UNLABELLED

    @property
    def needs_a_folder(self) -> bool:
        """Whether it has no folder, and has become large enough for one since the last training."""
        trained = [entry for entry in self.entries if entry.label != UNLABELLED]
        return self.label < 0 and _are_enough(self.entries) and not _are_enough(trained)


@dataclass(frozen=True)
class Match:
    """Where a message stands among its sender's mail."""

    entry: StreamEntry
    stream: Stream  # the message's own, if it fits no other
    template: Template | None
    source: "Source"

    @property
    def redirect(self) -> int:
        """Where the owner's last move sends this message, or UNLABELLED."""
        stream = self.stream
        moves = [(one.moved_at, one.day, one.moved_to) for one in stream.entries if one.moved_to >= 0]
        alike = Template(stream.entries) if stream.section.is_broadcast else self.template
        if alike and stream.section is not Section.LISTS:
            moves += [(time, 0, KEEP_IN_INBOX) for time in alike.kept_in_inbox_at(self.entry)]
        return max(moves)[2] if moves else UNLABELLED

    @property
    def kind(self) -> Kind | None:
        """By its template, if that fills in slots or has its wording."""
        template = self.template or Template([self.entry])
        same = [one for one in template.entries if one.wording == self.entry.wording]
        slots = self.source.has_slots(template, template.entries)
        alike = template if slots else Template(same or [self.entry])
        scores = (alike.scores + self.entry.scores)[wording.KINDS] / 2 - parameters.KIND_SCORES
        is_notice = not (self.stream.section.is_broadcast or self.entry.whole)
        return list(Kind)[scores.argmax()] if is_notice and scores.max() > 0 else None

    @property
    def is_muted(self) -> bool:
        last = self.source.gestures(self.stream.entries, Gesture.MUTE, Gesture.UNMUTE)[-1:]
        return any(gesture is Gesture.MUTE for gesture, _ in last)

    def earlier_alike(self) -> Template:
        """The sender's mail with this wording or, if that has slots, this subject pattern.

        It is of earlier days, or the owner has dealt with it already.
        """
        entry, template, taught = self.entry, self.template or Template([]), self.source.lessons
        others = (other for other in template.entries if other.content_hash != entry.content_hash)
        earlier = [other for other in others if other.day < entry.day or other.content_hash in taught]
        same = [other for other in earlier if other.wording == entry.wording]
        return Template(same if same or not self.source.has_slots(template, earlier) else earlier)


@dataclass
class Source:
    """One sender's or list's remembered mail."""

    entries: list[StreamEntry]
    settings: Settings
    lessons: Lessons

    @property
    def days(self) -> int:
        return len({entry.day for entry in self.entries})

    def gestures(self, entries: Iterable[StreamEntry], *sorts: Gesture) -> list[tuple[Gesture, StreamEntry]]:
        """What the owner did with these messages, the latest last."""
        taught = [one for one in entries if one.content_hash in self.lessons]
        taught.sort(key=lambda one: self.lessons[one.content_hash])
        return [(did, one) for one in taught if (did := self.lessons[one.content_hash][1]) in sorts]

    @cached_property
    def line_counts(self) -> Counter[int]:
        return Counter(line for entry in self.entries for line in entry.lines)

    def match(self, entry: StreamEntry) -> Match:
        if known := self._by_wording.get(entry.wording):
            return Match(entry, *known, self)
        fitting = [(s, t) for s in self.streams for t in s.templates if t.pattern <= entry.sentence]
        if fitting := [(s, t) for s, t in fitting if self.has_slots(t, t.entries)]:
            return Match(entry, *max(fitting, key=lambda found: len(found[1].pattern)), self)
        alone = Template([entry])
        own = Stream([alone], self._logits(alone))
        return Match(entry, self._home(own, self.streams) or own, None, self)

    def has_slots(self, template: Template, entries: Iterable[StreamEntry]) -> bool:
        """Whether words of any sort are filled into the pattern, as products are into an order's."""
        return bool(template.pattern) and len({e.sentence for e in entries}) >= self.settings.min_sup

    @cached_property
    def streams(self) -> list[Stream]:
        found: list[Stream] = []
        for template in sorted(self._templates, key=lambda template: -len(template.entries)):
            own = Stream([template], self._logits(template))
            if home := self._home(own, found):
                home.templates.append(template)
                home.logits = home.logits + (own.logits - home.logits) / len(home.templates)
            else:
                found.append(own)
        for stream in found:  # several messages that agree are surer than one
            distinct = len({(entry.wording, entry.opening) for t in stream.templates for entry in t.entries})
            stream.logits = stream.logits * min(distinct, parameters.MIN_MESSAGES) ** parameters.AGREEMENT
        return found

    @cached_property
    def _by_wording(self) -> dict[int, tuple[Stream, Template]]:
        return {e.wording: (s, t) for s in self.streams for t in s.templates for e in t.entries}

    def _home(self, new: Stream, streams: Sequence[Stream]) -> Stream | None:
        """The stream that a template joins, if any."""
        [template] = new.templates
        broadcast = list(Section)[new.logits.argmax()].is_broadcast
        for stream in streams:
            alike = broadcast or stream.templates[0].cosine(template) >= parameters.SAME_TEXT
            same_sort = broadcast == list(Section)[stream.logits.argmax()].is_broadcast
            if template.entries[0].whole or (alike and same_sort):
                return stream
        return None

    def _logits(self, template: Template) -> Floats:
        own = template.scores[wording.SECTIONS]
        usual = self._usual_logits.get(template.entries[0].bulk, own)
        # A sender's notices vary in section, but an address for advertising seldom sends a notice.
        gap = usual - own
        between = np.repeat(gap.reshape(2, 2).mean(axis=1), 2)
        advertises = usual[wording.BROADCASTS].max() > usual[wording.NOTICES].max()
        share = parameters.ADVERTISER_PRIOR if advertises else parameters.SENDER_PRIOR
        varied = np.multiply(logits.fitted()["sections"]["varied subjects"], self.is_varied)
        return np.asarray(own + parameters.SENDER_PRIOR * (gap - between) + share * between + varied)

    @cached_property
    def is_varied(self) -> bool:
        """Notices repeat a few templates. A feed or an advertiser has new words each time."""
        many = len(self._templates) >= parameters.VARIED_TEMPLATES
        return many and 2 * len(self._templates) >= len(self.entries) and not self.entries[0].whole

    @cached_property
    def _usual_logits(self) -> dict[bool, Floats]:
        """Of the sender's mail with and without an unsubscribe header."""
        peers = {bulk: [entry for entry in self.entries if entry.bulk == bulk] for bulk in (False, True)}
        return {bulk: Template(some).scores[wording.SECTIONS] for bulk, some in peers.items() if some}

    @cached_property
    def _templates(self) -> list[Template]:
        """The most frequent GSP groups first, except those that are only the sum of their subgroups."""
        posted = any(entry.author == Author.LIST for entry in self.entries)
        sentences = [] if posted else [entry.sentence for entry in self.entries]
        index = Index(sentences)
        supports = {p: n for p, n in mine(sentences, 2, min_length=1).items() if p - FACTOID_ITEMS}
        groups = [(one.patterns[0], index.mask(one)) for one in group(supports, self.settings.min_conf)]
        found, free = [], (1 << len(self.entries)) - 1
        for pattern, mask in groups:
            rows = mask & free
            if rows.bit_count() > 1 and not _is_sum_of_parts(rows, (other & rows for _, other in groups)):
                free &= ~rows
                found.append(Template([self.entries[row] for row in positions(rows)], pattern))
        rest = defaultdict(list)
        for row in positions(free):
            rest[self.entries[row].wording].append(self.entries[row])
        return [*found, *map(Template, rest.values())]


def _are_enough(entries: Sequence[StreamEntry]) -> bool:
    return len(entries) >= parameters.MIN_MESSAGES and len({e.day for e in entries}) >= parameters.MIN_DAYS


def _is_sum_of_parts(rows: int, others: Iterable[int]) -> bool:
    least = max(parameters.TEMPLATE_PART * rows.bit_count(), 2)
    parts = (other for other in others if least <= other.bit_count() <= rows.bit_count() - least)
    return reduce(or_, parts, 0).bit_count() >= parameters.TEMPLATE_EXPLAINED * rows.bit_count()


@dataclass
class StreamTable:
    settings: Settings
    lessons: Lessons = field(default_factory=dict)
    _stored: np.ndarray = field(default_factory=lambda: np.empty(0, _ROW))
    _sources: dict[int, Source] = field(default_factory=dict)  # those unpacked so far

    @classmethod
    def from_bytes(cls, packed: bytes | None, settings: Settings, lessons: Lessons | None = None) -> Self:
        """Fields and columns that were added since it was stored are zero."""
        stored = unpack(packed)["entries"] if packed else np.empty(0, _ROW)
        rows = np.zeros(len(stored), _ROW)
        for name in stored.dtype.names or ():
            rows[name][tuple(map(slice, stored[name].shape))] = stored[name]
        return cls(settings, lessons or {}, rows)

    def to_bytes(self) -> bytes:
        """Past the limit, the oldest entries that teach nothing are forgotten."""
        untouched = self._stored[~np.isin(self._stored["source"], np.array(list(self._sources), np.uint64))]
        changed = np.array([_packed(e) for source in self._sources.values() for e in source.entries], _ROW)
        rows = self._stored = np.concatenate([untouched, changed])
        self._sources = {}  # unpacked they are ten times as large, and each call would pack them all again
        taught = np.isin(rows["content_hash"], np.array(list(self.lessons), np.uint64))
        order = np.lexsort((rows["content_hash"], rows["day"], taught | (rows["moved_to"] != UNLABELLED)))
        return pack({"entries": rows[order[-parameters.STREAM_ENTRIES :]]})

    def source(self, key: int) -> Source:
        if key not in self._sources:
            rows = self._stored[self._stored["source"] == key].tolist()
            self._sources[key] = Source(sorted(map(_unpacked, rows), key=_age), self.settings, self.lessons)
        return self._sources[key]

    def sources(self) -> list[Source]:
        return [self.source(key) for key in sorted({*self._stored["source"].tolist(), *self._sources})]

    def match(self, entry: StreamEntry) -> Match:
        return self.source(entry.source).match(entry)

    def entries_of(self, documents: Sequence[Document], urgent: Sequence[bool]) -> list[StreamEntry | None]:
        """None for a person's mail. The language model is slow, so it reads only urgent mail and, where the
        words leave the section in doubt, one message of a wording. The others take over its scores."""
        entries = [None if d.author is Author.PERSON else StreamEntry.of(d) for d in documents]
        if not (model := self.settings.model_dir):
            return entries
        machines = [(e, d.message, u) for e, d, u in zip(entries, documents, urgent, strict=True) if e]
        sources = {entry.source for entry, _, _ in machines}
        read = {key: {e.wording: e for e in self.source(key).entries if e.encoded} for key in sources}
        before = {e.content_hash: e for key in sources for e in self.source(key).entries if e.encoded}
        for entry, message, is_urgent in sorted(machines, key=lambda one: _age(one[0]), reverse=True):
            known = read[entry.source]
            second, best = np.sort(entry.scores[wording.SECTIONS])[-2:]
            in_doubt = not entry.legible or best - second < parameters.SURE_LEAD
            in_doubt |= abs(max(entry.scores[wording.KINDS] - parameters.KIND_SCORES)) < parameters.SURE_KIND
            in_doubt &= not entry.whole
            unread = entry.wording not in known and len(known) < parameters.ENCODED_WORDINGS
            if entry.content_hash in before:
                entry.scores = before[entry.content_hash].scores
            elif is_urgent or (in_doubt and unread):
                entry.scores = logits.scores(message, model)
                known.setdefault(entry.wording, entry)
            elif in_doubt and entry.wording in known:
                entry.scores = known[entry.wording].scores
            else:
                continue
            entry.legible = entry.encoded = True
        return entries

    def with_entries(self, entries: Iterable[StreamEntry]) -> "StreamTable":
        """A message that is there already keeps its label and, unless it has a later one, its move."""
        table, by_source = replace(self, _sources=dict(self._sources)), defaultdict(list)
        for entry in entries:
            by_source[entry.source].append(entry)
        for key, new in by_source.items():
            known = {entry.content_hash: entry for entry in self.source(key).entries}
            for entry in new:
                if old := known.get(entry.content_hash):
                    entry.label = old.label
                    if entry.moved_to == UNLABELLED:
                        entry.moved_to, entry.moved_at = old.moved_to, old.moved_at
                known[entry.content_hash] = entry
            table._sources[key] = Source(_thinned(known.values(), self.lessons), self.settings, self.lessons)
        return table

    def keep_only(self, labels: Set[int], moves: Set[int]) -> None:
        """Forget the labels and moves that point to other folders than these."""
        for entry in (entry for source in self.sources() for entry in source.entries):
            if entry.label not in labels:
                entry.label = UNLABELLED
            if entry.moved_to >= 0 and entry.moved_to not in moves:
                entry.moved_to = UNLABELLED

    def lists(self) -> set[int]:
        """The lists that have a folder. They stay lists when their mail has been deleted."""
        rows = self._stored
        return set(rows["source"][(rows["author"] == Author.LIST) & (rows["label"] >= 0)].tolist())

    def signatures(self) -> dict[int, set[int]]:
        """By folder, the senders whose streams go there."""
        found: defaultdict[int, set[int]] = defaultdict(set)
        for entry in (entry for source in self.sources() for entry in source.entries if entry.label >= 0):
            found[entry.label] |= {entry.source, entry.signature}
        return found


def _age(entry: StreamEntry) -> tuple[int, int]:
    return entry.day, entry.content_hash


def _thinned(entries: Iterable[StreamEntry], lessons: Lessons) -> list[StreamEntry]:
    """The owner's latest moves, and of each wording its first message and its latest. Frequent wordings
    give way first, so that a yearly notice is not crowded out by daily ones."""
    by_wording = defaultdict(list)
    for entry in sorted(entries, key=_age):
        by_wording[entry.wording].append(entry)
    ranked = []
    for first, *later in by_wording.values():
        for rank, entry in enumerate([first, *reversed(later)]):
            moved = entry.moved_to != UNLABELLED or entry.content_hash in lessons
            if moved or rank < parameters.WORDING_ENTRIES:
                age = -(later or [first])[-1].day
                ranked.append(((not moved, -entry.moved_at, rank > 1, age, rank, entry.content_hash), entry))
    ranked.sort(key=lambda pair: pair[0])
    return sorted((entry for _, entry in ranked[: parameters.SENDER_ENTRIES]), key=_age)


def _remembered_lines(message: Message) -> dict[int, str]:
    found = list(wording.lines(message).items())
    return dict(found[: _LINES // 2] + found[-_LINES // 2 :])


def _packed(entry: StreamEntry) -> tuple[object, ...]:
    return tuple(
        [*sorted(value), *[0] * (_ROW[at].shape[0] - len(value))] if isinstance(value, frozenset) else value
        for at, value in enumerate(_FIELDS(entry))
    )


def _unpacked(row: tuple) -> StreamEntry:  # type: ignore[type-arg]
    entry = StreamEntry(*row)
    entry.sentence, entry.opening, entry.lines = (frozenset(row[at].tolist()) - {0} for at in (5, 6, -1))
    entry.scores = entry.scores.astype(float)
    return entry
