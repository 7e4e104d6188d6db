"""The second part of `init`: showing the proposed folders, and letting the owner rename or reject them."""

import re

import typer

from gspfolder.cli.output import count, folder_list, say
from gspfolder.cli.status import show_staying
from gspfolder.errors import UsageError
from gspfolder.filing.folders import Folder
from gspfolder.service import proposals
from gspfolder.service.job import Job
from gspfolder.service.overview import Shelf, overview, sample_subjects
from gspfolder.store.database import Database, open_store

_HOW = 'Type "3 Receipts" to rename folder 3, "3" alone to reject it, or Enter to go on'


def review(job: Job, renames: list[str], rejections: list[str], ask: bool) -> None:
    with open_store(job.database) as db:
        shelves = _shelves(db, job)
        for written in renames:
            old, _, new = written.rpartition("=")
            proposals.rename(db, _named(shelves, old or new), new if old else "")
        for written in rejections:
            proposals.reject(db, _named(shelves, written))
        shelves = _show(db, job)
        if ask and any(not shelf.folder.proved for shelf in shelves) and _converse(db, shelves):
            _show(db, job)
        proposals.accept(db)


def _shelves(db: Database, job: Job) -> list[Shelf]:
    return [shelf for shelf in overview(db, job).shelves if shelf.due or shelf.later]


def _show(db: Database, job: Job) -> list[Shelf]:
    shelves = _shelves(db, job)
    total = sum(len(shelf.due) + len(shelf.later) for shelf in shelves)
    say()
    if shelves:
        say(f"gspfolder would file {count(total, 'message')} like this:")
        say()
    else:
        say("There is nothing to file yet. A folder is made once a kind of mail has recurred.")
    folder_list(
        (f"{shelf.title}  [{number}]", len(shelf.due) + len(shelf.later), sample_subjects(db, shelf))
        for number, shelf in enumerate(shelves, 1)
    )
    show_staying(overview(db, job))
    return shelves


def _named(shelves: list[Shelf], written: str) -> Folder:
    for shelf in shelves:
        if written.strip().casefold() in (shelf.title.casefold(), shelf.folder.name.casefold()):
            return _proposed(shelf)
    raise UsageError(f'No folder "{written}" is proposed; `gspfolder plan` lists them.')


def _proposed(shelf: Shelf) -> Folder:
    if shelf.folder.proved:
        raise UsageError(f"{shelf.title} is on the server already; rename or delete it in your mail client.")
    return shelf.folder


def _converse(db: Database, shelves: list[Shelf]) -> bool:
    """Returns whether anything was changed."""
    changed = False
    say()
    say(f"{_HOW}.")
    while answer := typer.prompt("Change", default="", show_default=False).strip():
        typed = re.fullmatch(r"(\d{1,4})[.:=]?(?:\s+(.+))?", answer)
        if not typed or not 0 < int(typed[1]) <= len(shelves):
            say(f"{_HOW}.")
            continue
        shelf = shelves[int(typed[1]) - 1]
        try:
            if typed[2]:
                proposals.rename(db, _proposed(shelf), typed[2].strip('"'))
                say(f"{shelf.folder.name} is now {typed[2]}.")
            elif typer.confirm(f"Never make {shelf.title}?", default=True):
                proposals.reject(db, _proposed(shelf))
            changed = True
        except UsageError as error:
            say(str(error))
    return changed
