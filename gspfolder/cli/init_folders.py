"""The second part of `init`: showing the proposed tree, and letting the owner rename, merge and reject."""

import re
from collections import Counter
from dataclasses import replace

import typer

from gspfolder.account.job import Job
from gspfolder.cli.output import count, say, show_branch
from gspfolder.cli.status import show_staying
from gspfolder.errors import UsageError
from gspfolder.filing.folders import SECTIONS_WITH_MAIL, Folder, Mode, State, stand_ins
from gspfolder.reports.status import FolderStatus, Overview, overview, sample_subjects
from gspfolder.service import proposals
from gspfolder.store import folders
from gspfolder.store.database import Database, open_store

_HOW = 'Type "3 Receipts" to rename number 3, "3=5" to merge it into 5, "3" to reject it, or Enter to go on.'


def review(job: Job, renames: list[str], merges: list[str], rejections: list[str], ask: bool) -> None:
    """The options name folders as they were first shown, or by the new names that they give."""
    with open_store(job.database) as db:
        first = _all_rows(overview(db, job))

        def named(written: str) -> Folder:
            return _current(db, _find([*_all_rows(overview(db, job)), *first], written))

        for written in renames:
            old, new = _pair(written, "--rename OLD=NEW")
            proposals.rename(db, _unmade(named(old)), new)
        for written in merges:
            one, other = _pair(written, "--merge A=B")
            proposals.merge(db, _unmade(named(one)), named(other))
        for folder in [_unmade(named(written)) for written in rejections]:
            proposals.reject(db, folder)
        listed = _show(db, job)
        if ask and any(not row.folder.was_created for row in listed) and _ask_for_changes(db, listed):
            _show(db, job)
        proposals.accept(db)


def _all_rows(view: Overview) -> list[FolderStatus]:
    return [*view.folders, *view.proposed]


def _show(db: Database, job: Job) -> list[FolderStatus]:
    """Returns the rows in the order of their numbers."""
    view = overview(db, job)
    unused = stand_ins(folders.load(db).values(), view.mode)
    rows = [row for row in view.folders if row.waiting]
    rows += [row for row in view.proposed if not row.folder.is_section and row.folder.id not in unused]
    total, sections = sum(row.waiting for row in rows), SECTIONS_WITH_MAIL | {r.folder.section for r in rows}
    rows += [
        r for r in _all_rows(view) if r.folder.is_section and r.folder.section in sections and not r.waiting
    ]
    say()
    if total:
        say(f"gspfolder would file {count(total, 'message')} like this:")
    else:
        say("No mail is waiting to be filed. New mail will be filed like this:")
    say()
    listed = []
    for label, row in view.tree(rows):
        if row is None:
            show_branch(label)
            continue
        listed.append(row)
        subjects = sample_subjects(db, row) or row.folder.patterns
        show_branch(f"{label}  [{len(listed)}]", row.waiting, subjects)
    say()
    noun = "keyword" if view.mode is Mode.KEYWORDS else view.mode.removesuffix("s")
    say(f"Each {noun} is made when it first gets mail, and more follow as other sorts of mail recur.")
    later = Counter(hold.reason for _, hold in view.held if hold.is_temporary and not hold.needs_owner)
    show_staying(replace(view, staying=view.staying - later))  # the tree has counted those
    return listed


def _pair(written: str, form: str) -> tuple[str, str]:
    left, _, right = written.rpartition("=")
    if not left.strip():
        raise UsageError(f'"{written}" is not of the form {form}.')
    return left, right


def _find(rows: list[FolderStatus], written: str) -> FolderStatus:
    for row in rows:
        spellings = (row.title, row.folder.name, "/".join(row.folder.levels))
        if written.strip("/ ").casefold() in (spelling.casefold() for spelling in spellings):
            return row
    raise UsageError(f'No section or folder "{written}" is proposed; `gspfolder init` lists them.')


def _current(db: Database, row: FolderStatus) -> Folder:
    """The row's folder after the changes so far."""
    folder = folders.load(db).get(row.folder.id)
    if folder is None or folder.state not in (State.PROPOSED, State.ACTIVE):
        raise UsageError(f"{row.folder.name} has been merged or rejected.")
    return folder


def _unmade(folder: Folder) -> Folder:
    if folder.was_created:
        raise UsageError(f"{folder.name} is on the server already; change it in your mail client.")
    return folder


def _ask_for_changes(db: Database, listed: list[FolderStatus]) -> bool:
    """Returns whether anything was changed."""

    def numbered(digits: str) -> Folder:
        if not 0 < int(digits) <= len(listed):
            raise UsageError(f"The numbers go from 1 to {len(listed)}.")
        return _current(db, listed[int(digits) - 1])

    changed = False
    say()
    say(_HOW)
    while answer := typer.prompt("Change", default="", show_default=False).strip():
        try:
            if typed := re.fullmatch(r"(\d{1,4})\s*=\s*(\d{1,4})", answer):
                folder, into = _unmade(numbered(typed[1])), numbered(typed[2])
                proposals.merge(db, folder, into)
                say(f"The mail of {folder.name} goes into {into.name}.")
            elif not (typed := re.fullmatch(r"(\d{1,4})[.:=]?(?:\s+(.+))?", answer)):
                raise UsageError(_HOW)
            elif typed[2]:
                folder = _unmade(numbered(typed[1]))
                proposals.rename(db, folder, typed[2].strip('"'))
                say(f"{folder.name} is now {typed[2]}.")
            else:
                folder = _unmade(numbered(typed[1]))
                if typer.confirm(f"Never make {folder.name}, and leave its mail in the inbox?", default=True):
                    proposals.reject(db, folder)
            changed = True
        except UsageError as error:
            say(str(error))
    return changed
