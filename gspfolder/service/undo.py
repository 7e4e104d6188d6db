"""Puts filed mail back, through the same journalled writes that filed it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from gspfolder.account.context import CycleContext, open_context
from gspfolder.account.job import Job
from gspfolder.account.plan import folders_named, titles
from gspfolder.apply.execute import Refusals, write_batch
from gspfolder.apply.folders import delete_empty_levels, delete_if_empty
from gspfolder.apply.recover import recover_writes
from gspfolder.errors import UsageError
from gspfolder.filing.folders import Folder, Origin, State
from gspfolder.filing.rules import DELETED
from gspfolder.imap import wire
from gspfolder.imap.server import BATCH
from gspfolder.progress import Progress, no_progress
from gspfolder.service.control import pause
from gspfolder.service.cycle import recover_and_sync
from gspfolder.store import folders, journal, mailboxes, mirror
from gspfolder.store.journal import Action, Entry, Filed, Item
from gspfolder.store.mailboxes import Mailbox
from gspfolder.sync.corrections import review
from gspfolder.sync.messages import reopen, sync_mailbox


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


def undo(job: Job, scope: Scope, progress: Progress = no_progress) -> Undone:
    if everything := scope == Scope():
        pause(job)  # before the lock, so that a cycle in progress stops early and the next one files nothing
    with open_context(job, progress, writable=True) as context:
        recover_and_sync(context)
        _sync_former_folders(context)
        archive = scope.folder and context.layout.resolve(scope.folder) == context.layout.archive_target()
        named = _named(context, scope.folder) if scope.folder and not archive else []
        with context.db as db:
            for folder in named:
                if not folder.state.is_gone:
                    folders.update(db, folder.id, state=State.UNDONE)
        with following_moved_marks(context):
            chosen = _chosen(context, scope, {folder.id for folder in named})
            count = done = _put_back(context, chosen)
            left = len(chosen) - count
            recover_writes(context)
            # Gathered mail is now back in the folder that it was first filed in.
            while done and not scope.last:
                earlier = list(set(_chosen(context, scope, {folder.id for folder in named})) - set(chosen))
                done, chosen = _put_back(context, earlier), chosen + earlier
                recover_writes(context)
        review(context)
        touched = {filed.entry.folder for filed in chosen} | {folder.id for folder in named}
        deleted = _delete_empty_folders(context, None if everything else touched)
        return Undone(count, left, deleted, context.stats.problems)


def _sync_former_folders(context: CycleContext) -> None:
    """Mail that we moved may be where no mirror is kept: in the Archive, or in a former own folder."""
    mirrored = {mailbox.id for _, mailbox in folders.with_mailboxes(context.db)}
    for mailbox in (mailboxes.get(context.db, key) for key in journal.filed_into(context.db) - mirrored):
        if mailbox.listed:
            with context.continue_on_refusal():
                sync_mailbox(context, mailbox, context.server.status(mailbox.name))


def _named(context: CycleContext, written: str) -> list[Folder]:
    found = folders_named(context.db, context.job, written)
    if len(existing := [folder for folder in found if folder.was_created and not folder.state.is_gone]) > 1:
        shown = titles(context.db, context.job)
        choice = " or ".join(f'"{shown[folder.id]}"' for folder in existing)
        raise UsageError(f'More than one folder is called "{written}"; write {choice}.')
    return next(iter(found.values()))


def _chosen(context: CycleContext, scope: Scope, named: Collection[int]) -> list[Filed]:
    writes = journal.undoable_writes(context.db)
    if scope.last:
        last = next((filed.entry.run for filed in reversed(writes) if _reversed(context, filed)), None)
        return [filed for filed in writes if filed.entry.run == last]
    if named:
        return [filed for filed in writes if filed.entry.folder in named]
    if scope.folder:
        return [filed for filed in writes if filed.entry.name == context.layout.archive_target()]
    return [filed for filed in writes if filed.entry.written >= (scope.since or 0)]


def _reversed(context: CycleContext, filed: Filed) -> tuple[Entry, Item] | None:
    entry = replace(filed.entry, id=0, run=context.began, written=0, undoing=True, phase=journal.Phase.OPEN)
    if entry.action is Action.MOVE:
        home = mailboxes.get(context.db, entry.source or 0)
        back = replace(entry, source=entry.target, target=home.id, name=home.name)
        return (back, Item(filed.destination, filed.message)) if home.listed else None
    # A label or keyword comes off the message where it lies.
    copy = mirror.get(context.db, filed.copy_id)
    if not copy or not copy.present:
        return None
    name = mailboxes.get(context.db, entry.target).name if entry.target else entry.name
    return replace(entry, source=copy.mailbox, name=name), Item(copy.id, filed.message)


def _put_back(context: CycleContext, chosen: Iterable[Filed]) -> int:
    batches: dict[Entry, list[Item]] = defaultdict(list)
    for entry, item in filter(None, (_reversed(context, filed) for filed in chosen)):
        batches[entry].append(item)
    total, done, refusals = sum(map(len, batches.values())), 0, Refusals()
    for entry, items in batches.items():
        with context.continue_on_refusal():
            for start in range(0, len(items), BATCH):
                context.progress("Putting mail back", done, total)
                batch = items[start : start + BATCH]
                done += write_batch(context, entry, batch, lambda _, flags: DELETED not in flags, refusals)
    return done


def _delete_empty_folders(context: CycleContext, only: Collection[int | None] | None) -> int:
    """Delete the emptied folders that gspfolder made, all or `only` some, and then the levels above them."""
    context.server.select("INBOX")  # some servers hang up when the open mailbox is deleted
    layout, created = context.layout, journal.created(context.db)
    made = {
        mailboxes.get(context.db, folder.mailbox).name: folder
        for folder in folders.load(context.db).values()
        if folder.origin is Origin.MADE and folder.mailbox and (only is None or folder.id in only)
    }
    deleted = 0
    for name in sorted(made, reverse=True):  # children first
        # One that the owner has moved out of the parent stays, or it would be made again in there.
        if layout.under_parent(name) or name in created:
            with context.continue_on_refusal():
                deleted += delete_if_empty(context, name, made[name].id) and not made[name].is_section
    above = [level for name in made for level in layout.ancestors(name)]
    left_over = filter(layout.under_parent, context.layout.listed) if only is None else ()
    delete_empty_levels(context, [layout.parent, *above, *left_over])
    return deleted


@contextmanager
def following_moved_marks(context: CycleContext) -> Iterator[None]:
    """Meanwhile such mail is in the mirror, and the journal points at it. No other mail is looked at."""
    moved: dict[tuple[str, str], dict[bytes, list[Filed]]] = defaultdict(lambda: defaultdict(list))
    for filed in journal.moved_with_marks(context.db):
        moved[_search_keys(context, filed)][mirror.identity(context.db, filed.message)].append(filed)
    searched = _mailboxes_to_search(context) if moved else []
    for mailbox in searched:
        if not (missing := {keys: wanted for keys, wanted in moved.items() if any(wanted.values())}):
            break
        with context.continue_on_refusal():
            reopen(context, mailbox.id)
            for keys, wanted in missing.items():
                context.progress(f"Searching {mailbox.path}", 0, 0)
                _follow(context, mailbox, keys, wanted)
    yield
    mirrored = {mailbox.id for _, mailbox in folders.with_mailboxes(context.db)}
    with context.db as db:
        for mailbox in searched:
            if not mailbox.watched and mailbox.id not in mirrored:
                mirror.note_all_absent(db, mailbox.id)


def _search_keys(context: CycleContext, filed: Filed) -> tuple[str, str]:
    if filed.entry.action is Action.KEYWORD:
        return "KEYWORD", filed.entry.name
    return "X-GM-LABELS", wire.quoted(mailboxes.get(context.db, filed.entry.target or 0).name)


def _mailboxes_to_search(context: CycleContext) -> list[Mailbox]:
    """On Gmail, All Mail holds everything. Elsewhere the mail may be in any folder of the owner's."""
    layout = context.layout
    listed = [mailbox for mailbox in mailboxes.by_name(context.db).values() if mailbox.listed]
    if context.server.gmail:
        return [mailbox for mailbox in listed if layout.special(mailbox.name) == "\\all"]
    return [m for m in listed if not layout.off_limits(m.name) and not layout.shared(m.name)]


def _follow(
    context: CycleContext, mailbox: Mailbox, keys: tuple[str, str], wanted: dict[bytes, list[Filed]]
) -> None:
    summaries = context.server.summaries(sorted(context.server.all_uids(*keys)))
    with context.db as db:
        for one in summaries:
            if wanted.get(one.identity):
                mirror.add_all(db, mailbox.id, [one])
                journal.relocate(db, wanted[one.identity].pop(), mailbox.id, one.uid)
