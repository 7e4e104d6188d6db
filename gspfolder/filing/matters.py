"""Finds the mail of one matter, such as a trip: by a rare word, and from there by references and threads."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from gspfolder.mail.domains import domain
from gspfolder.mail.message import DAY, Message
from gspfolder.sections import Kind, Section
from gspfolder.sections.wording import URL
from gspfolder.text import lexicon
from gspfolder.text.tokens import is_unspaced, unaccented

COMMON_ZIPF = 5.2  # from which a word names no matter: "money", "school"
MOST_NAMING, MOST_SHARE = 40, 0.015  # a word is rare in up to so many messages, or this share of all
MOST_SHARING = 15  # messages that have one reference
REGULAR = 5  # messages, from which a sender's lines and numbers can be told to be always there
RARE_SENDER, FEW_ADDRESSES = 15, 3  # a small firm's messages and addresses
SLACK, AFTERWARDS = 45 * DAY, 7 * DAY


_CODE = re.compile(r"(?<![\w+@/.=-])(?:\d{4}(?: \d{2,4}){3,5}|[A-Z\d][A-Z\d./-]{2,32}[A-Z\d])(?![\w@])", re.A)
# Dates, amounts, flights and trains, account numbers, and words in capitals.
_NO_REFERENCE = re.compile(
    r"(?:\d{1,4}[./-])?\d\d?[./-]\d{1,4}|\d+\.\d\d|[A-Z]{1,3}\d{1,4}|[A-Z]{2}\d\d.{12,}|\D*"
)
_BOOKING = re.compile(
    r"(?i:book|buchung|bokning|r[eé][sz]erv|prenota|boeking|refer|pnr)\w*\W+(?:\w+\W+){0,2}?([A-Z]{6})\b"
)
_OF_A_PERSON = re.compile(
    r"\b(?:custom|client|kund|klant|klien|member|mitglied|medlem|account|konto|compte|cuenta|card|karte|iban|vat"
    r"|tel|phone|fax|mobil|клиент|会員|会员|客户|고객)\w*\W*(?:(?:n[or°]|num\w*|id)\W*)?$",
    re.I,
)
_POSTCODE = re.compile(r"\d\d[ -]?\d{2,3} [A-Z]")


def template(sender: str, subject: str) -> tuple[str, str]:
    """What is the same in a sender's messages that differ only in their numbers."""
    return sender, re.sub(r"\S*\d\S*", "", subject)


@dataclass(frozen=True, eq=False)
class Letter:
    """A message with its verdict."""

    key: int
    mail: Message
    section: Section | None  # None for a person's
    kind: Kind | None

    @property
    def is_broadcast(self) -> bool:
        mailing = self.mail.bulk and not (self.kind is Kind.TRAVEL or self.mail.references or self.references)
        return mailing or self.section in (Section.OFFERS, Section.NEWSLETTERS, Section.LISTS)

    @property
    def date(self) -> int:
        return min(max(self.mail.date or 0, 0), 2**33)  # a stranger may write any year

    @property
    def year(self) -> int:
        return datetime.fromtimestamp(self.date, UTC).year

    @property
    def template(self) -> tuple[str, str]:
        return template(self.mail.sender, self.mail.subject)

    @cached_property
    def lines(self) -> list[str]:
        """The subject first."""
        return unaccented(URL.sub("", f"{self.mail.subject}\n{self.mail.text}")).split("\n")

    @cached_property
    def references(self) -> list[str]:
        """Booking, order and tracking codes, in order. A short number means something only to its sender."""
        text = "\n".join(self.lines)
        found = [(code.start(1), code[1]) for code in _BOOKING.finditer(text)]
        for code in _CODE.finditer(text):
            before = text[max(code.start() - 30, 0) : code.start()]
            short = code[0].isdigit() and len(code[0]) < 7
            numbered = short and (before.endswith("#") or (len(code[0]) > 4 and code[0] in self.lines[0]))
            if numbered or not (
                _NO_REFERENCE.fullmatch(code[0]) or len(code[0]) < 6 or _OF_A_PERSON.search(before)
            ):
                whose = f" at {domain(self.mail.sender)}" * short
                found.append((code.start(), code[0].replace(" ", "") + whose))
        return list(dict.fromkeys(code for _, code in sorted(found)))

    @property
    def links(self) -> set[str]:
        """What it shares with other mail of its matter."""
        thread = {f"<{one}>" for one in (self.mail.message_id, *self.mail.references) if one}
        return set() if self.is_broadcast else thread.union(self.references)


class Word(NamedTuple):
    pattern: re.Pattern[str]
    is_place: bool = False
    is_everyday: bool = False


class Matter:
    def __init__(self, words: Sequence[str], year: int | None, letters: Sequence[Letter]) -> None:
        self.year, self.letters = year, letters
        self.by_sender, self._by_domain = defaultdict(list), defaultdict[str, list[Letter]](list)
        for one in sorted(letters, key=lambda one: one.date):
            self.by_sender[one.mail.sender].append(one)
            self._by_domain[domain(one.mail.sender)] += [one] * (not one.is_broadcast)
        named = {word: {one for one in letters if self._has(one, word)} for word in _words(words)}
        self.most = max(MOST_NAMING, MOST_SHARE * len(letters))
        self.words = [word for word in named if len(named[word]) <= self.most]
        self.naming = {one for word in self.words for one in named[word] if self._is_in_the_year(one)}

    def names_its_stream(self, one: Letter) -> bool:
        """Whether the word is in most of what a machine sends, as its own name is."""
        mail = self.by_sender[one.mail.sender]
        return (
            bool(one.section)
            and len(mail) >= REGULAR
            and 3 * len(self.naming.intersection(mail)) > 2 * len(mail)
        )

    def may_begin_with(self, one: Letter) -> bool:
        """Whether it is a person's, a booking, or has a reference that other mail has too."""
        shared = any(len(self._sharing.get(code, ())) > 1 for code in one.references)
        return one.section is None or one.kind is Kind.TRAVEL or shared

    def mail(self, placed: Collection[Letter]) -> set[Letter]:
        """What a friend writes counts only while the matter lasts. A shop's order does not count for naming
        the thing if the owner has shown which order they mean, or if several shops name it."""
        remarks = {one for one in self.naming if not (one.section or self._is_a_firms(one))}
        sure = self.naming - remarks
        shops = {domain(one.mail.sender) for one in sure if one.section and not self._is_a_firms(one)}
        if (placed or len(shops) > 1) and not any(word.is_place for word in self.words):
            sure = {one for one in sure if not one.section or self._is_a_firms(one)}
        headed = {one for one in remarks if any(word.pattern.search(one.lines[0]) for word in self.words)}
        found, new = set[Letter](), {*placed, *sure} or headed
        new = new or {one for one in remarks if not any(word.is_everyday for word in self.words)}
        while new:
            found |= new
            first, last = min(one.date for one in found) - SLACK, max(one.date for one in found) + AFTERWARDS
            linked = {other for one in new for link in one.links for other in self._sharing.get(link, ())}
            timely = (one for one in remarks if first < one.date < last + SLACK * (one in headed))
            new = linked - found or {*self._from_its_own_firms(found), *timely} - found
        return found

    def _has(self, one: Letter, word: Word) -> bool:
        """No word counts in advertising or a footer. A machine names a place only for a journey."""
        if one.is_broadcast:
            return one.section is not Section.LISTS and bool(word.pattern.fullmatch(one.mail.sender_name))
        if word.pattern.search(one.lines[0]):
            return True
        mail, having = self.by_sender[one.mail.sender][-20:], list(filter(word.pattern.search, one.lines[1:]))
        if word.is_place and one.kind is not Kind.TRAVEL:
            having = [line for line in having if not (one.section or _POSTCODE.search(line))]
        elif word.is_everyday and one.section and len(mail) >= REGULAR:
            return False
        usual = one.lines if len(mail) >= REGULAR else one.lines[-3:] * (len(mail) > 1)
        return any(
            line not in usual or 2 * sum(line in other.lines for other in mail) <= len(mail)
            for line in having
        )

    def _is_in_the_year(self, one: Letter) -> bool:
        return self.year in (None, one.year) or any(str(self.year) in line for line in one.lines)

    def _is_a_firms(self, one: Letter) -> bool:
        """Whether it is among the first mail of a small firm, which signs with the name of its domain."""
        mail = self._by_domain[home := domain(one.mail.sender)]
        small = len(mail) <= RARE_SENDER and len({other.mail.sender for other in mail}) <= FEW_ADDRESSES
        signature = re.sub(r"\S+@\S+|\W", "", " ".join((one.mail.sender_name, *one.lines[-4:]))).casefold()
        parts = home.partition(".")[0].split("-")
        return small and one in mail[:2] and max(parts, key=len) in signature

    @cached_property
    def _sharing(self) -> dict[str, list[Letter]]:
        """The mail that has each link, but for numbers that are always there, such as a customer's."""
        found = defaultdict(list)
        for one in self.letters:
            for link in one.links:
                found[link].append(one)
        return {
            link: mail
            for link, mail in found.items()
            if link[0] == "<" or not (self._is_constant(mail) or _joins_orders(link, mail))
        }

    def _is_constant(self, mail: Sequence[Letter]) -> bool:
        sender, size = Counter(one.mail.sender for one in mail).most_common(1)[0]
        dates, always = [one.date for one in mail], 4 * size > 3 * len(self.by_sender[sender])
        return len(mail) > MOST_SHARING or (
            always and size > FEW_ADDRESSES and max(dates) - min(dates) > 4 * SLACK
        )

    def _from_its_own_firms(self, found: Collection[Letter]) -> Iterator[Letter]:
        """What people write from a firm that first wrote about this matter, such as a builder or a hotel."""
        for first in filter(self._is_a_firms, found):
            mail = self._by_domain[domain(first.mail.sender)]
            for earlier, later in pairwise(mail[mail.index(first) :]):
                templates = {one.template for one in mail[: mail.index(later)]}
                another_booking = later.references and (later.section or later.template in templates)
                if another_booking or later.date - earlier.date > 2 * SLACK:
                    break
                yield later


def _joins_orders(code: str, mail: Sequence[Letter]) -> bool:
    """Whether a firm puts it under different references, as it does a tax or loyalty number."""
    first, leading = min(mail, key=lambda one: one.date).references, defaultdict[str, set[str]](set)
    if any(code in one.lines[0] for one in mail) or (first[0] == code and len(first) > 1):
        return False
    for one in mail:
        leading[domain(one.mail.sender)] |= {one.references[0]} - {code}
    return any(len(codes) > 1 for codes in leading.values())


def _words(words: Sequence[str]) -> Iterator[Word]:
    """The telling ones of a name: a place in any language, and the rarest of the others."""
    places = list(filter(None, (lexicon.place_names(unaccented(one)) for one in (" ".join(words), *words))))
    for names in places[:1]:  # "to Split", but not "Split the bill"
        spelled = (
            rf"(?<=\w )(?-i:{n.title()})\b" if lexicon.is_ordinary(n) else _inflected(n) for n in names
        )
        yield Word(re.compile("|".join(spelled), re.I), is_place=True)
    rest = [word for word in words if not any(unaccented(word) in " ".join(names) for names in places)]
    things = [word for word in rest if word not in lexicon.everyday_given_names()] or rest * (not places)
    if things and (zipf := lexicon.zipf(word := min(things, key=lexicon.zipf))) < (
        1 if places else COMMON_ZIPF
    ):
        yield Word(
            re.compile(_inflected(unaccented(word)), re.I),
            is_everyday=lexicon.is_ordinary(word) and zipf > 4.3,
        )


def _inflected(word: str) -> str:
    if is_unspaced(word):
        return re.escape(word)
    if len(word) < 6:
        return rf"\b{re.escape(word)}(?:[aeiu]|[ei]?[nst]|ie|[^\W\da-z]{{1,3}})?\b"
    return rf"\b{re.escape(word[: -1 - (len(word) > 7)])}\w{{0,4}}\b"
