"""Finds what the folders of the owner's making are for, and marks the mail that they ask for."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from sqlite3 import Row

from gspfolder.account.context import CycleContext
from gspfolder.filing.folders import Folder, Origin, Purpose, State
from gspfolder.filing.requests import purpose
from gspfolder.matters.cases import Letter, Mail
from gspfolder.matters.matter import Matter
from gspfolder.matters.names import Name
from gspfolder.sections import Kind, Section
from gspfolder.store import filing_states, folders, messages, requests

NEWEST, RECENT = 20_000, 1_500  # messages that are searched for a matter at first, and when new mail comes
DUMPED = 8  # messages that were tidied into a folder, from which its name is not asked


def follow_requests(context: CycleContext) -> None:
    """Comes after the new mail has its verdict."""
    db, state, every = context.db, context.state, folders.load(context.db)
    asking = [f for f in every.values() if f.state is State.ACTIVE and (f.asks or (f.purpose and f.asked_as))]
    new = requests.waiting(db, state.requests_followed)
    with db:
        requests.withdraw(db)
        searching = (f for f in asking if f.purpose is Purpose.MATTER or f.asks or f.asked_as != f.name)
        own = [row for folder in searching for row in requests.of_folder(db, folder.id)[-NEWEST:]]
        newest = cache(lambda most: _Search(context, own + requests.newest(db, most)))
        for folder in asking:
            inside = requests.of_folder(db, folder.id)
            gathered = any(row["folder"] == folder.id and row["untouched"] for row in inside)
            name = Name.of(folder.asked_as or "")
            if folder.asks or (folder.asked_as != folder.name and not gathered):
                context.progress("Gathering", 0, 0)
                _understand(context, folder, inside, gathered, newest)
            elif folder.purpose is Purpose.KIND:
                _take(context, folder.id, _of_kind(context, folder, name, new), gathers=False)
            elif folder.purpose is Purpose.MATTER and any(row["section"] != Section.LISTS for row in new):
                search = newest(min(RECENT + len(new), NEWEST))
                gathers = not (inside or state.was_sorted_before)  # the name has found nothing so far
                _take(context, folder.id, search.wanted(search.matter(name, folder), inside), gathers)
        state.requests_followed = max((row["id"] for row in new), default=state.requests_followed)


class _Search:
    """The newest mail and that in the folders for matters, read once for all of those folders."""

    def __init__(self, context: CycleContext, rows: list[Row]) -> None:
        self.rows = {row["id"]: row for row in rows}
        self.mail = Mail(_letters(context, self.rows.values()))

    def among(self, rows: Iterable[Row]) -> list[Letter]:
        keys = {row["id"] for row in rows}
        return [one for one in self.mail.letters if one.key in keys]

    def matter(self, name: Name, folder: Folder) -> Matter:
        refused = self.among(row for row in self.rows.values() if row["not_folder"] == folder.id)
        return Matter(name, self.mail, refused)

    def wanted(self, matter: Matter, inside: list[Row]) -> list[Row]:
        placed = self.among(row for row in inside if row["label_source"])
        gathered = self.among(row for row in inside if not row["label_source"])
        return [self.rows[one.key] for one in matter.letters(placed, gathered)]


def _understand(
    context: CycleContext, folder: Folder, inside: list[Row], gathered: bool, newest: Callable[[int], _Search]
) -> None:
    db, state = context.db, context.state
    written = folder.asked_as if gathered and folder.asked_as else folder.name
    name = Name.of(written)
    search = newest(NEWEST if name.words else 0)
    matter, placed = search.matter(name, folder), [row for row in inside if row["label_source"]]
    found = purpose(search.among(placed), matter, gathered and folder.purpose is Purpose.MATTER)
    tidied = sum(row["pinned"] and not row["label_source"] for row in inside)
    if found is Purpose.MATTER and tidied >= DUMPED and state.first_sort_done:
        found = Purpose.NOTHING
    folders.update(db, folder.id, purpose=found, asked_as=written, asks=False)
    requests.withdraw(db, folder.id)
    state.needs_training |= found is None
    # After a lost store the folder only seems new, and old mail may be where the owner put it.
    gathers = state.first_sort_done or not state.was_sorted_before
    if found is Purpose.MATTER:
        _take(context, folder.id, search.wanted(matter, inside if gathered else placed), gathers)
    elif found is Purpose.KIND:
        _take(context, folder.id, _of_kind(context, folder, name, requests.newest(db, -1)), gathers)


def _of_kind(context: CycleContext, folder: Folder, name: Name, rows: list[Row]) -> Iterator[Row]:
    """Moving a message in adds its sender's like, and moving one out leaves out its sender."""

    def like(row: Row) -> tuple[str, str]:
        """What is the same in a sender's messages that differ only in their numbers."""
        return row["sender"], re.sub(r"\S*\d\S*", "", row["subject"])

    inside = requests.of_folder(context.db, folder.id)
    added = {like(row) for row in inside if row["pinned"] and row["machine"]}
    refused = requests.senders_taken_out(context.db, folder.id)
    for row in rows:
        fits = like(row) in added or (row["kind"] == name.kind and row["sender"] not in refused)
        if fits and (not name.year or any(one.sent.year == name.year for one in _letters(context, [row]))):
            yield row


def _take(context: CycleContext, key: int, rows: Iterable[Row], gathers: bool) -> None:
    """Mail goes to the folder that asks for it most narrowly. Only gathering takes old or filed mail."""
    every = folders.load(context.db)
    for row in rows:
        requested = filing_states.load(context.db, row["id"])[1]["requested"]  # perhaps only just now
        holder = every.get(requested or row["folder"] or row["prediction"])
        waits = row["folder"] is None and not row["backlog"]
        if (gathers or waits) and row["untouched"] and _rank(every[key]) > _rank(holder):
            messages.update(context.db, row["id"], requested=key)


def _rank(folder: Folder | None) -> int:
    if folder is None or folder.state is not State.ACTIVE:
        return 0
    if folder.purpose is Purpose.KIND:
        return 2 if Name.of(folder.asked_as or "").year else 1
    return 3 if folder.purpose or folder.origin is Origin.OWN or folder.outside else 0


def _letters(context: CycleContext, rows: Iterable[Row]) -> Iterator[Letter]:
    """Without forged mail."""
    for row in rows:
        mail = messages.text(context.db, row["id"])
        if mail and not mail.dmarc_failed:
            section, kind = row["section"] and Section(row["section"]), row["kind"] and Kind(row["kind"])
            yield Letter(row["id"], mail, section, kind)
