"""Puts filed mail back, through the same journalled writes that filed it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches

from gspfolder.errors import UsageError
from gspfolder.filing.folders import Folder, Origin, State
from gspfolder.filing.rules import DELETED
from gspfolder.imap.server import BATCH
from gspfolder.progress import Progress, unwatched
from gspfolder.service.apply import carry_out
from gspfolder.service.archived import archived_in_sight
from gspfolder.service.job import Job
from gspfolder.service.mirror import mirror
from gspfolder.service.overview import titles
from gspfolder.service.review import review
from gspfolder.service.settle import settle_journal
from gspfolder.service.shelves import clear_away
from gspfolder.service.switch import pause
from gspfolder.service.sync import sync
from gspfolder.service.work import Work, open_work
from gspfolder.store import folders, journal, mailboxes, places
from gspfolder.store.journal import Action, Entry, Filed, Item


class NoSuchFolder(UsageError):
    pass


@dataclass(frozen=True)
class Scope:
    """With nothing set, everything."""

    last: bool = False
    since: float | None = None
    folder: str | None = None


@dataclass(frozen=True)
class Undone:
    messages: int
    left: int  # still filed, but marked as deleted or out of sight, or their old folder is gone
    folders: int
    problems: list[str]


def undo(job: Job, scope: Scope, progress: Progress = unwatched) -> Undone:
    everything = scope == Scope()
    if everything:
        pause(job)  # before the lock, so that a cycle in progress stops early and the next one files nothing
    with open_work(job, progress, writable=True) as work:
        sync(work)
        _look_into_former_folders(work)
        named = _named(work, scope.folder) if scope.folder else None
        if named and named.state is not State.DELETED:
            with work.db as db:
                folders.set_state(db, named.id, State.UNDONE)
        with archived_in_sight(work):
            chosen = _chosen(work, scope, named)
            count = _put_back(work, chosen)
            settle_journal(work)
        review(work)
        touched = {filed.entry.folder for filed in chosen} | {named and named.id}
        cleared = _clear_away(work, lambda folder: everything or folder.id in touched)
        return Undone(count, len(chosen) - count, cleared, work.tally.problems)


def _look_into_former_folders(work: Work) -> None:
    """A folder that has been taken out of use_folders is no longer mirrored, but may hold mail we filed."""
    mirrored = {mailbox.id for _, mailbox in folders.with_mailboxes(work.db)}
    for mailbox in (mailboxes.get(work.db, key) for key in journal.filed_into(work.db) - mirrored):
        if mailbox.listed:
            with work.carrying_on():
                mirror(work, mailbox, work.server.status(mailbox.name))


def _named(work: Work, written: str) -> Folder:
    current = sorted(folders.load(work.db).values(), key=lambda folder: folder.state is State.DELETED)
    shown = titles(work.db, work.job)
    for folder in current:
        on_server = mailboxes.get(work.db, folder.mailbox).name if folder.mailbox else ""
        spellings = (shown[folder.id], folder.name, on_server)
        if written.strip("/ ").casefold() in (spelling.casefold() for spelling in spellings if spelling):
            return folder
    close = get_close_matches(written, [name for f in current for name in (shown[f.id], f.name)], n=1)
    fix = f'did you mean "{close[0]}"?' if close else "`gspfolder status` lists them."
    raise NoSuchFolder(f'There is no folder "{written}"; {fix}')


def _chosen(work: Work, scope: Scope, named: Folder | None) -> list[Filed]:
    standing = journal.standing_writes(work.db)
    if scope.last:
        last = max((filed.entry.run for filed in standing if _reversed(work, filed)), default=None)
        return [filed for filed in standing if filed.entry.run == last]
    if named:
        return [filed for filed in standing if filed.entry.folder == named.id]
    return [filed for filed in standing if filed.entry.written >= (scope.since or 0)]


def _reversed(work: Work, filed: Filed) -> tuple[Entry, Item] | None:
    entry = replace(filed.entry, id=0, run=work.began, written=0, undoing=True, state=journal.Phase.OPEN)
    if entry.action is Action.MOVE:
        home = mailboxes.get(work.db, entry.source or 0)
        back = replace(entry, source=entry.target, target=home.id, name=home.name)
        return (back, Item(filed.landed, filed.message)) if home.listed else None
    # A label or keyword comes off the message where it lies.
    place = places.get(work.db, filed.place)
    if not place or not place.present:
        return None
    name = mailboxes.get(work.db, entry.target).name if entry.target else entry.name
    return replace(entry, source=place.mailbox, name=name), Item(place.id, filed.message)


def _put_back(work: Work, chosen: Iterable[Filed]) -> int:
    batches: dict[Entry, list[Item]] = defaultdict(list)
    for entry, item in filter(None, (_reversed(work, filed) for filed in chosen)):
        batches[entry].append(item)
    total, done = sum(map(len, batches.values())), 0
    for entry, items in batches.items():
        with work.carrying_on():
            for start in range(0, len(items), BATCH):
                work.progress("Putting mail back", done, total)
                done += carry_out(
                    work, entry, items[start : start + BATCH], lambda _, flags: DELETED not in flags
                )
    return done


def _clear_away(work: Work, in_scope: Callable[[Folder], bool]) -> int:
    work.server.select("INBOX")  # some servers hang up when the open mailbox is deleted
    cleared = 0
    made = [
        f for f in folders.load(work.db).values() if f.origin is Origin.MADE and f.mailbox and in_scope(f)
    ]
    for folder in sorted(made, key=lambda folder: folder.path or "", reverse=True):  # children first
        name = mailboxes.get(work.db, folder.mailbox or 0).name
        # One that the owner has moved out of the parent stays, or it would be made again in there.
        if work.layout.under_parent(name) or journal.created(work.db, name):
            with work.carrying_on():
                cleared += clear_away(work, name, folder.id)
    if journal.created(work.db, work.layout.parent) or folders.renamed_parent(
        work.db, work.job.account.parent
    ):
        with work.carrying_on():
            clear_away(work, work.layout.parent, None)
    return cleared
