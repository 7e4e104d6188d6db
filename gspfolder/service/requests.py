"""Finds what the folders of the owner's making are for, and marks the mail that they ask for."""

from collections.abc import Iterator
from sqlite3 import Row

from gspfolder.account.context import CycleContext
from gspfolder.filing.folders import Folder, Origin, Purpose, State
from gspfolder.filing.matters import Letter, Matter, template
from gspfolder.filing.requests import Name, purpose
from gspfolder.sections import Kind, Section
from gspfolder.store import filing_states, folders, messages, requests

NEWEST = 20_000  # messages that are searched for a matter
DUMPED = 8  # messages that were tidied into a folder, from which its name is not asked


def follow_requests(context: CycleContext) -> None:
    """Comes after the new mail has its verdict."""
    db, state, every = context.db, context.state, folders.load(context.db)
    asking = [f for f in every.values() if f.state is State.ACTIVE and (f.asks or (f.purpose and f.asked_as))]
    new = requests.waiting(db, state.requests_followed)
    with db:
        requests.withdraw(db)
        for folder in asking:
            inside = requests.of_folder(db, folder.id)
            gathered = any(row["folder"] == folder.id and row["untouched"] for row in inside)
            if folder.asks or (folder.asked_as != folder.name and not gathered):
                context.progress("Gathering", 0, 0)
                _understand(context, folder, inside, gathered)
            elif new and folder.purpose is not Purpose.NOTHING:
                _offer(context, folder, inside, new)
        state.requests_followed = max((row["id"] for row in new), default=state.requests_followed)


def _understand(context: CycleContext, folder: Folder, inside: list[Row], gathered: bool) -> None:
    db, state = context.db, context.state
    written = folder.asked_as if gathered and folder.asked_as else folder.name
    name, rows = Name.of(written), requests.newest(db, NEWEST)
    letters = list(_letters(context, rows, folder))
    matter = Matter(name.words, name.year, letters)
    keys = {row["id"] for row in inside if row["label_source"]}
    placed = [one for one in letters if one.key in keys]
    found = purpose(name, placed, matter, gathered and folder.purpose is Purpose.MATTER)
    tidied = sum(row["pinned"] and not row["label_source"] for row in inside)
    if found is Purpose.MATTER and tidied >= DUMPED and state.first_sort_done:
        found = Purpose.NOTHING
    folders.update(db, folder.id, purpose=found, asked_as=written, asks=False)
    requests.withdraw(db, folder.id)
    state.needs_training |= found is None
    # After a lost store the folder only seems new, and old mail may be where the owner put it.
    gathers = state.first_sort_done or not state.was_sorted_before
    if found is Purpose.MATTER:
        wanted = {one.key for one in matter.mail(placed)}
        _take(context, folder.id, [row for row in rows if row["id"] in wanted], gathers)
    elif found is Purpose.KIND:
        _take(context, folder.id, list(_of_kind(context, folder, name, requests.newest(db, -1))), gathers)


def _offer(context: CycleContext, folder: Folder, inside: list[Row], new: list[Row]) -> None:
    db, name = context.db, Name.of(folder.asked_as or "")
    if folder.purpose is Purpose.KIND:
        _take(context, folder.id, list(_of_kind(context, folder, name, new)), gathers=False)
        return
    own = list(_letters(context, inside, folder))
    clues = {clue for one in own for clue in (*one.links, one.mail.sender)}
    named = (Matter(name.words, name.year, [one]) for one in _letters(context, new, folder))
    if any(alone.mail(()) or clues & {*alone.letters[0].links, *alone.by_sender} for alone in named):
        letters = list(_letters(context, rows := requests.newest(db, NEWEST), folder))
        keys, matter = {one.key for one in own}, Matter(name.words, name.year, letters)
        wanted = {one.key for one in matter.mail([one for one in letters if one.key in keys])}
        _take(context, folder.id, [row for row in rows if row["id"] in wanted], gathers=False)


def _of_kind(context: CycleContext, folder: Folder, name: Name, rows: list[Row]) -> Iterator[Row]:
    """Moving a message in adds its sender's like, and moving one out leaves out its sender."""

    def like(row: Row) -> tuple[str, str]:
        return template(row["sender"], row["subject"])

    inside = requests.of_folder(context.db, folder.id)
    added = {like(row) for row in inside if row["pinned"] and row["machine"]}
    refused = requests.senders_taken_out(context.db, folder.id)
    for row in rows:
        fits = like(row) in added or (row["kind"] == name.kind and row["sender"] not in refused)
        if fits and (not name.year or any(one.year == name.year for one in _letters(context, [row], folder))):
            yield row


def _take(context: CycleContext, key: int, rows: list[Row], gathers: bool) -> None:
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


def _letters(context: CycleContext, rows: list[Row], folder: Folder) -> Iterator[Letter]:
    """Without forged mail, and without what the owner has taken out of the folder."""
    for row in rows:
        mail = messages.text(context.db, row["id"])
        if mail and not mail.dmarc_failed and row["not_folder"] != folder.id:
            section, kind = row["section"] and Section(row["section"]), row["kind"] and Kind(row["kind"])
            yield Letter(row["id"], mail, section, kind)
