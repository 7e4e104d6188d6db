"""The second part of `init`: showing the proposed tree, and letting the owner rename, merge and reject."""

import re
from collections import Counter

import typer

from gspfolder.account.job import Job
from gspfolder.cli.output import count, say, show_branch
from gspfolder.cli.status import show_staying
from gspfolder.errors import UsageError
from gspfolder.filing.folders import SECTIONS_WITH_MAIL, Folder, Mode, State, stand_ins
from gspfolder.reports.status import FolderStatus, Overview
from gspfolder.service import proposals
from gspfolder.store import backlog, folders
from gspfolder.store.database import Database, open_store
from gspfolder.store.state import AccountState

_HOW = 'Type "3 Receipts" to rename number 3, "3=5" to merge it into 5, "3" to reject it, or Enter to go on.'


def review(job: Job, renames: list[str], merges: list[str], rejections: list[str], ask: bool) -> None:
    """The options name folders as they were first shown, or by the new names that they give."""
    with open_store(job.database) as db:
        first = _open_rows(Overview(db, job))

        def named(written: str) -> Folder:
            return _current(db, _find([*_open_rows(Overview(db, job)), *first], written))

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
        with db:
            if not AccountState(db).was_sorted_before:  # the mail that was shown gives no further folders
                backlog.end_first_sort(db)


def _open_rows(view: Overview) -> list[FolderStatus]:
    return [row for row in view.rows if row.folder.state in (State.PROPOSED, State.ACTIVE) or row.waiting]


def _show(db: Database, job: Job) -> list[FolderStatus]:
    """Returns the rows in the order of their numbers."""
    view = Overview(db, job)
    unused = stand_ins(folders.load(db).values(), view.mode)
    proposed = (r for r in view.rows if r.folder.state is State.PROPOSED and r.folder.id not in unused)
    rows = {row for row in view.rows if row.waiting} | {row for row in proposed if not row.folder.is_section}
    total, sections = sum(row.waiting for row in rows), SECTIONS_WITH_MAIL | {r.folder.section for r in rows}
    rows |= {row for row in _open_rows(view) if row.folder.is_section and row.folder.section in sections}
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
        show_branch(f"{label}  [{len(listed)}]", row.waiting, row.subjects or row.folder.patterns)
    say()
    noun = "keyword" if view.mode is Mode.KEYWORDS else view.mode.removesuffix("s")
    say(f"Each {noun} is made when it first gets mail, and more follow as other sorts of mail recur.")
    # The tree has counted the mail that only waits.
    view.staying -= Counter(h.reason for _, h in view.plan.held if h.is_temporary and not h.needs_owner)
    show_staying(view)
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
