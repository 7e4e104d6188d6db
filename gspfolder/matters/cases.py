"""Cases: the mail that a thread or a reference joins, such as one booking's or one order's."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import TypeVar

from gspfolder.arrays import by_label, components
from gspfolder.mail.domains import domain
from gspfolder.mail.message import DAY, Message
from gspfolder.matters.days import days
from gspfolder.sections import Kind, Section
from gspfolder.sections.wording import URL
from gspfolder.text.tokens import is_unspaced, unaccented, words

MOST_SHARING = 15  # messages that have one reference
FEW = 3
LASTING = 180  # days, from which a number that a sender nearly always gives is the customer's
GIST, SHORTEST_GIST = 500, 60  # characters of a machine's text
LONG_LINE = 50  # characters
LONGEST_STAY = 45  # days
STEM = 6  # letters, which is crude but the same in every language

T = TypeVar("T")

_CAPITALISED = re.compile(r"(?<=\w )[A-ZΑ-ΩА-ЯŁØ]\w+|[ァ-ヺー]{3,}")  # or in katakana
_AMOUNT = re.compile(r"(?<![\d./])(?!20\d\d\b|\d\d?[./] ?\d\d?[./ ])(?:\d[\d., ]{2,}\d|[A-Z]+-?\d+)")
_CODE = re.compile(
    r"(?a)(?<![\w+@/.=-])(?:\d{4}(?: \d{2,4}){2,5}|(?:[А-ЯΑ-Ω]{1,4}-?)?[A-Z\d][A-Z\d./-]{2,32}[A-Z\d])"
    r"(?![\w@]|[,:]\d)"
)
# Dates, years, amounts, flights and trains, account numbers, and words in capitals.
_NO_REFERENCE = re.compile(
    r"(?:\d{1,4}[./-])?\d\d?[./-]\d\d?(?:[./-]\d{4})?\.?|20\d\d(?:[/-]\d\d(?:\d\d)?)?|\d+\.\d{2,3}"
    r"|[A-Z]{1,2}\d{1,4}|[A-Z]{2}\d\d.{12,}|\D*"
)
_LABELLED = re.compile(r"[^\d:]{3,30}[:#] ?[A-ZА-ЯΑ-Ω\d-]{6,20}\.?")
_BOOKING = re.compile(
    r"(?i:book|buchung|bokning|r[eé][sz]erv|prenota|boeking|refer|pnr|confirm)\w*\W+(?:\w+\W+){0,2}?([A-Z]{6})\b"
)
_OF_A_PERSON = re.compile(
    r"\b(?:custom|client|kund|klant|klien|member|mitglied|medlem|account|konto|compte|cuenta|card|karte|iban|vat"
    r"|tel|phone|fax|mobil|клиент|会員|会员|客户|고객)\w*\W*(?:(?:n[or°]|num\w*|id|ending(?: in)?)\W*)?$",
    re.I,
)


@dataclass(frozen=True, eq=False)
class Letter:
    """A message with its verdict."""

    key: int
    mail: Message
    section: Section | None  # None for a person's
    kind: Kind | None

    @property
    def is_broadcast(self) -> bool:
        return self.section in (Section.OFFERS, Section.NEWSLETTERS, Section.LISTS)

    @cached_property
    def sent(self) -> date:
        """A stranger may write any year."""
        return date(1970, 1, 1) + timedelta(min(max(self.mail.date or 0, 0), 2**33) // DAY)

    @cached_property
    def lines(self) -> list[str]:
        """The subject first."""
        return unaccented(URL.sub("", f"{self.mail.subject}\n{self.mail.text}")).split("\n")

    @cached_property
    def keys(self) -> list[tuple[int, int]]:
        """A hash of each line, with and without its numbers. A short line repeats only for one sender."""
        whose = (line if len(line) > LONG_LINE else f"{self.mail.sender} {line}" for line in self.lines)
        return [(hash(line), hash(re.sub(r"\d+", "", line))) for line in whose]


class Case:
    def __init__(self, letters: list[Letter], repeats: Counter[int], advertisers: Set[str]) -> None:
        """The letters are in date order. `repeats` has the number of cases for each hash of a line."""
        self.letters, self.sender, lone = letters, letters[0].mail.sender, len(letters) == 1
        self.first, self.last = letters[0].sent.toordinal(), letters[-1].sent.toordinal()
        self.is_personal = all(one.section is None for one in letters)
        self.is_travel = FEW * sum(one.kind is Kind.TRAVEL for one in letters) >= len(letters)
        self.is_order = any(one.kind is Kind.DELIVERY for one in letters)
        self.subjects = "\n".join(one.lines[0] for one in letters)
        signed = dict.fromkeys(f"From {one.mail.sender_name} {one.mail.sender}" for one in letters)
        self.text = unaccented("\n".join(signed))  # who wrote it, and what is theirs alone
        self.days: set[int] = set()  # that it speaks of
        self.stay = range(0)  # from the first day that it speaks of to the second, as in a return ticket
        ends = Counter(
            line for one in letters if one.section for line in set(one.lines[1:][-FEW:])
        )  # footers
        for one in letters:
            gist = {n: one.lines[n] for n in _gist(one, repeats) if self.is_travel or ends[one.lines[n]] < 2}
            self.text += "".join(f"\n{gist[at]}" for at in gist if not at or repeats[one.keys[at][1]] < FEW)
            self.days.update(named := list(dict.fromkeys(days("\n".join(gist.values()), one.sent)))[:FEW])
            if len(self.stay) < min(len(named), 2):
                length = named[:2][-1] - named[0]
                self.stay = range(named[0], named[0] + 1 + length * (0 < length < LONGEST_STAY))
        self.dates = list(map(date.fromordinal, (*self.days, self.first, self.last)))
        self.marks = {("words", stem) for stem in _stems(self.text)}  # that other cases may share
        self.marks |= {("numbers", re.sub(r"[.,]00$|\W", "", one)) for one in _AMOUNT.findall(self.text)}
        self.marks |= {("firms", domain(one.mail.sender)) for one in letters}
        feed = letters[0].section is Section.NOTIFICATIONS or self.sender in advertisers
        self.is_mailing = lone and letters[0].mail.bulk and feed and not (self.stay and self.has_code)

    @property
    def has_code(self) -> bool:
        return bool(_references(self.text, self.sender))


class Mail:
    """Letters as cases, with the indexes by which one case leads to another. Broadcasts are in no case."""

    def __init__(self, letters: Iterable[Letter]) -> None:
        self.letters = sorted(letters, key=lambda one: (one.mail.date or 0, one.key))
        self.broadcasts = [one for one in self.letters if one.section and one.section.is_broadcast]
        advertisers, groups = {one.mail.sender for one in self.broadcasts}, _joined(self.letters)
        repeats = Counter(k for some in groups for k in set().union(*(both for x in some for both in x.keys)))
        self.cases = [Case(some, repeats, advertisers) for some in groups if not some[0].is_broadcast]
        self.case_of = {one: case for case in self.cases for one in case.letters}
        self.cases_from = Counter(s for case in self.cases for s in {x.mail.sender for x in case.letters})
        self.by_day = self._index(lambda case: case.days.union(case.stay))
        self.by_mark = self._index(lambda case: case.marks)
        names = Counter(s for case in self.cases for s in _stems(" ".join(_CAPITALISED.findall(case.text))))
        self.names = {stem for stem, n in names.items() if n >= 0.6 * len(self.by_mark["words", stem])}

    def _index(self, keys: Callable[[Case], Iterable[T]]) -> dict[T, list[Case]]:
        found = defaultdict(list)
        for case in self.cases:
            for key in keys(case):
                found[key].append(case)
        return found

    def cases_of(self, letters: Iterable[Letter]) -> list[Case]:
        return list(dict.fromkeys(self.case_of[one] for one in letters if one in self.case_of))


def _joined(letters: Sequence[Letter]) -> list[list[Letter]]:
    sent = Counter(one.mail.sender for one in letters)
    repeats = Counter((one.mail.sender, line) for one in letters for line in set(one.lines))
    codes, threads, sharing = dict[Letter, list[str]](), defaultdict(list), defaultdict(list)
    for one in (one for one in letters if not one.is_broadcast):
        mail, lines, topic = one.mail, list(one.lines), one.lines[0].rpartition(": ")[2]
        while lines[1:] and repeats[mail.sender, lines[-1]] > 1 and not _LABELLED.fullmatch(lines[-1]):
            lines.pop()  # a footer has postcodes and phone numbers
        codes[one] = _references("\n".join(lines), mail.sender)
        for code in codes[one]:
            sharing[code].append(one)
        again = f"{mail.sender} {topic}" * (not one.section and len(topic) > 2 * STEM)
        for key in {mail.message_id, *mail.references, again} - {""}:  # not every client names a whole thread
            threads[key].append(one)
    shared = ((code, some) for code, some in sharing.items() if some[1:] and not _is_constant(some, sent))
    ties = (*threads.values(), *(some for code, some in shared if not _joins_orders(code, some, codes)))
    row = {one: at for at, one in enumerate(letters)}
    groups = components(len(letters), [(row[some[0]], row[one]) for some in ties for one in some[1:]])
    return [[letters[at] for at in rows] for rows in by_label(groups).values()]


def _gist(letter: Letter, repeats: Counter[int]) -> Iterator[int]:
    """The numbers of the lines that are its own. A machine's news comes first, and then advertising."""
    yield 0
    size = run = 0
    for at, line in enumerate(letter.lines):
        if at and line.strip():
            run = run + 1 if repeats[letter.keys[at][0]] > 1 or line.rstrip().endswith(":") else 0
            if letter.section and size > (GIST if run < 2 else SHORTEST_GIST):
                return
            if not run:
                size += len(line)
                yield at


def _stems(text: str) -> set[str]:
    return {word[:STEM] for word in words(text) if len(word) > (1 if is_unspaced(word) else FEW)}


def _references(text: str, sender: str) -> list[str]:
    """Booking, order and tracking codes, in order. A short one means something only to its sender."""
    found = [(code.start(1), code[1]) for code in _BOOKING.finditer(text)]
    for code in _CODE.finditer(text):
        before, short = text[max(code.start() - 30, 0) : code.start()], len(code[0]) < 6 + code[0].isdigit()
        numbered = before.endswith("#") and code[0].isdigit()
        if not ((_NO_REFERENCE.fullmatch(code[0]) and not numbered) or _OF_A_PERSON.search(before)):
            found.append((code.start(), code[0].replace(" ", "") + f" at {domain(sender)}" * short))
    return list(dict.fromkeys(code for _, code in sorted(found)))


def _is_constant(sharing: Sequence[Letter], sent: Counter[str]) -> bool:
    """Whether the number is always there, as a customer's is."""
    sender, size = Counter(one.mail.sender for one in sharing).most_common(1)[0]
    always, span = 4 * size > 3 * sent[sender], sharing[-1].sent - sharing[0].sent
    return len(sharing) > MOST_SHARING or (always and size > 2 * FEW and span.days > LASTING)


def _joins_orders(code: str, sharing: Sequence[Letter], codes: Mapping[Letter, list[str]]) -> bool:
    """Whether a firm puts it under different references, as it does a tax or loyalty number."""
    first, leading = codes[sharing[0]], defaultdict[str, set[str]](set)
    if any(code.partition(" ")[0] in one.lines[0] for one in sharing) or (first[0] == code and first[1:]):
        return False
    for one in sharing:
        leading[domain(one.mail.sender)] |= {codes[one][0]} - {code}
    return any(len(some) > 1 for some in leading.values())
