"""The report: one HTML page that needs nothing from the network."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from gspfolder.account.job import Job
from gspfolder.account.plan import needing_the_owner, titles
from gspfolder.filing.rules import Candidate, Hold
from gspfolder.logs import printable
from gspfolder.reports.senders import Sender, never_read
from gspfolder.reports.status import FolderStatus, Overview
from gspfolder.sections import Section
from gspfolder.store import queries
from gspfolder.store.database import Database
from gspfolder.store.queries import Move

BARS = 24
SAMPLES = 4
RECENT = 15


@dataclass(frozen=True)
class Sample:
    subject: str
    date: float | None = None
    unread: bool = False


@dataclass(frozen=True)
class Card:
    """One folder."""

    title: str
    mail: Sequence[Sample]  # filed, or about to be
    patterns: Sequence[str] = ()
    planned: int = 0
    section: str | None = None

    @property
    def samples(self) -> list[str]:
        newest_first = sorted(self.mail, key=lambda sample: -(sample.date or 0))
        return list(dict.fromkeys(sample.subject for sample in newest_first if sample.subject))[:SAMPLES]


@dataclass(frozen=True)
class Chapter:
    """One account, or one set of local mail."""

    name: str
    cards: Sequence[Card]
    staying: Counter[str]
    notes: Sequence[str] = ()
    live: bool = False  # an account, which has a journal
    moves: Sequence[Move] = ()
    corrections: Sequence[Move] = ()
    held: Sequence[tuple[Candidate, Hold]] = ()
    never_read: Sequence[Sender] = ()

    @property
    def sections(self) -> list[tuple[str | None, list[Card]]]:
        """The cards by section, in the order of the tree. Folders in no section come last."""
        order = dict.fromkeys([*Section, *(card.section for card in self.cards if card.section), None])
        grouped = ((name, [card for card in self.cards if card.section == name]) for name in order)
        return [(name, cards) for name, cards in grouped if cards]

    @property
    def filed(self) -> int:
        return sum(len(card.mail) for card in self.cards)

    @cached_property
    def unread(self) -> list[tuple[float, str, str]]:
        found = ((m.date or 0, card.title, m.subject) for card in self.cards for m in card.mail if m.unread)
        return sorted(found, reverse=True)

    @cached_property
    def span(self) -> tuple[float, float] | None:
        """The time that all trends share. A few wild dates must not squeeze the rest into one bar."""
        dates = sorted(one.date for card in self.cards for one in card.mail if one.date)
        wild = len(dates) // 100
        first, last = (dates[wild], dates[-1 - wild]) if dates else (0, 0)
        return (first, last) if last > first else None

    def trend(self, card: Card) -> list[int]:
        first, last = self.span or (0, 1)
        shares = ((one.date - first) / (last - first) for one in card.mail if one.date)
        bars = Counter(min(max(int(share * BARS), 0), BARS - 1) for share in shares)
        return [bars[bar] for bar in range(BARS)]


def account_chapter(db: Database, job: Job) -> Chapter:
    view, names = Overview(db, job), titles(db, job)
    notes = [*view.problems(), *view.choices()]
    if not view.last_good and not view.folders and not view.staying:
        notes.append("No mail has been read yet. Add --plan to see what would be filed.")
    moves = list(queries.described(db, queries.filed(db, queries.Span(), RECENT), names))
    corrections = list(queries.described(db, queries.corrections(db, queries.Span(), RECENT), names))
    cards = [_card(db, row) for row in view.folders if row.size or row.due or not row.folder.is_section]
    needed, ignored = needing_the_owner(db, job), never_read(db, job)
    return Chapter(job.name, cards, view.staying, notes, True, moves, corrections, needed, ignored)


def _card(db: Database, row: FolderStatus) -> Card:
    mail = [Sample(line.subject, line.arrived, line.unread) for line in queries.lines_in(db, row.folder.id)]
    mail += [Sample(one.mail.subject, one.arrived) for one in row.due]
    return Card(row.title, mail, row.folder.patterns, len(row.due), row.folder.section_name)


def render(template: str, **values: object) -> str:
    import jinja2  # slow to import, and every command imports this module

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["number"] = "{:,}".format
    environment.filters["date"] = lambda seconds, form: time.strftime(form, time.localtime(seconds))
    return environment.get_template(template).render(**values, now=time.time(), recent=RECENT)
