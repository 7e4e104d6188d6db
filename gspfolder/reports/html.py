"""The report: one HTML page that needs nothing from the network."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files

from gspfolder.account.job import Job
from gspfolder.logs import printable
from gspfolder.reports.digest import Held, held_mail
from gspfolder.reports.log import Move, filing_moves, owners_moves, sender_of
from gspfolder.reports.status import FolderStatus, Health, overview
from gspfolder.sections import Section
from gspfolder.store import history, queries
from gspfolder.store.database import Database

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

    @property
    def unread(self) -> list[Sample]:
        return [sample for sample in self.mail if sample.unread]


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
    held: Sequence[Held] = ()

    @property
    def sections(self) -> list[tuple[str | None, list[Card]]]:
        """The cards by section, in the order of the tree. Folders in no section come last."""
        order = dict.fromkeys([*Section, *(card.section for card in self.cards if card.section), None])
        grouped = ((name, [card for card in self.cards if card.section == name]) for name in order)
        return [(name, cards) for name, cards in grouped if cards]

    @property
    def filed(self) -> int:
        return sum(len(card.mail) for card in self.cards)

    @property
    def planned(self) -> int:
        return sum(card.planned for card in self.cards)

    @property
    def total(self) -> int:
        return self.filed + self.staying.total()

    @cached_property
    def unread(self) -> list[tuple[float, str, str]]:
        found = ((one.date or 0, card.title, one.subject) for card in self.cards for one in card.unread)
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
        bars = Counter(
            min(max(int((one.date - first) / (last - first) * BARS), 0), BARS - 1)
            for one in card.mail
            if one.date
        )
        return [bars[bar] for bar in range(BARS)]


def account_chapter(db: Database, job: Job) -> Chapter:
    view = overview(db, job)
    notes = ["Filing is paused."] * view.paused
    if view.last_error and view.health is Health.STUCK:
        notes.append(f"The last cycle failed: {view.last_error.text}")
    if view.health is Health.STALE:
        notes.append("No cycle has run lately.")
    notes += [f"{off.title} takes no new mail, because {off.reason}." for off in view.switched_off]
    if not view.last_good and not view.folders and not view.staying:
        notes.append("No mail has been read yet. Add --plan to see what would be filed.")
    moves = list(filing_moves(db, job, history.filed(db, history.Span(), RECENT)))
    corrections = list(owners_moves(db, job, history.corrections(db, history.Span(), RECENT)))
    cards = [_card(db, row) for row in view.folders if row.size or row.due or not row.folder.is_section]
    return Chapter(job.name, cards, view.staying, notes, True, moves, corrections, held_mail(db, view))


def _card(db: Database, row: FolderStatus) -> Card:
    mail = [Sample(line.subject, line.arrived, line.unread) for line in queries.lines_in(db, row.folder.id)]
    mail += [
        Sample(line.subject, line.arrived) for line in queries.lines(db, (one.message for one in row.due))
    ]
    return Card(row.title, mail, row.folder.patterns, len(row.due), row.folder.section_name)


def render(chapters: Iterable[Chapter]) -> str:
    import jinja2  # slow to import, and every command imports this module

    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["sender"] = sender_of
    environment.filters["number"] = "{:,}".format
    environment.filters["date"] = lambda seconds, form: time.strftime(form, time.localtime(seconds))
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(chapters=list(chapters), now=time.time(), recent=RECENT)
