"""Creates mailboxes at any depth under the parent and deletes empty ones, journal first."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from gspfolder.account.context import CycleContext
from gspfolder.apply.recover import attempts
from gspfolder.filing.folders import GENERAL, Folder, Mode, Origin, closed_reason, keyword_for
from gspfolder.imap import wire, writers
from gspfolder.imap.layout import Layout
from gspfolder.imap.server import Refused
from gspfolder.store import folders, journal, mailboxes
from gspfolder.store.journal import Action, Entry
from gspfolder.store.mailboxes import Mailbox
from gspfolder.sync.messages import reopen
from gspfolder.sync.sections import level_of

LONG_NAME = 150  # bytes; servers allow 225 or more, and a temporary name must fit too


def ensure_folder(context: CycleContext, folder: Folder, mode: Mode) -> Folder:
    """The folder, with the keyword or the mailbox that it needs to take mail."""
    db = context.db
    if mode is not Mode.KEYWORDS:
        _ensure_mailbox(context, folder)
    elif not folder.keyword:
        current = folders.load(db).values()
        if reason := closed_reason(folder, current, mode):
            raise Refused(f"Some mail gets no keyword, because {reason}.")
        keyword = keyword_for(folder, context.job.account.parent, {other.keyword for other in current})
        with db:
            folders.bind(db, folder.id, keyword=keyword)
        context.stats.created += 1
    return folders.load(db)[folder.id]


def ensure_muted(context: CycleContext) -> None:
    with context.db as db:
        muted = folders.propose_muted(db)
    if muted:
        create_folder(context, muted.levels, muted.id)


def ensure_archive(context: CycleContext) -> Mailbox:
    """Unless the Archive is watched or a folder, the mirror takes in only what comes there from now on."""
    db, name = context.db, context.layout.archive_target()
    if name not in context.layout.selectable:
        _create(context, name, None)
    mailbox, selected = reopen(context, mailboxes.by_name(db)[name].id)
    mirrored = mailbox.watched or name in context.layout.own()
    if not mirrored and mailbox.id not in journal.mailboxes_in_doubt(db):
        with db:
            mailboxes.update(db, mailbox.id, next_uid=selected.next_uid or mailbox.next_uid)
    return mailbox


def _ensure_mailbox(context: CycleContext, folder: Folder) -> None:
    nests = True
    if folder.section and (folder.is_section or not folder.mailbox):
        nests = _ensure_section(context, folders.sections(context.db)[folder.section])
    if not folders.load(context.db)[folder.id].mailbox:
        path = folder.levels if nests else [folder.name]
        create_folder(context, path, folder.id, with_children=folder.is_section and nests)
    context.stats.created += not folder.was_created or not (folder.mailbox or folder.is_section)


def _ensure_section(context: CycleContext, section: Folder) -> bool:
    """Make the section's level. False if that is a mailbox with mail in it that cannot hold folders too."""
    db, level = context.db, level_of(context.layout, section)
    if not context.layout.can_have_children(level):
        if not delete_if_empty(context, level, section.id):
            return False
    elif section.mailbox:
        return True
    if level not in context.layout.listed:
        with db:
            folders.update(db, section.id, origin=Origin.MADE)
    for name in (*context.layout.ancestors(level), level):
        _ensure_level(context, name)
    if level in context.layout.selectable or context.layout.holds_mail_and_folders:
        create_folder(context, section.levels, section.id)
    else:
        with db:
            folders.bind(db, section.id)
    return True


def create_folder(
    context: CycleContext, path: Sequence[str], folder: int | None, with_children: bool = False
) -> str:
    """Make the mailbox at `path` under the parent, with the levels above it, and bind `folder` to it.

    `with_children` is for a folder that is to hold folders as well as mail. Returns the name of the mailbox
    that takes the mail, which is the child GENERAL where the server cannot put both into one.
    """
    name = context.layout.child(*path)
    for level in context.layout.ancestors(name) + [name] * with_children:
        _ensure_level(context, level)
    layout = context.layout
    if name in layout.listed.keys() - layout.selectable and not layout.holds_mail_and_folders:
        name = layout.child(*path, GENERAL)
    if name in context.layout.selectable:
        with context.db:
            _bind(context, name, folder)
    else:
        _create(context, name, folder)
    return name


def _ensure_level(context: CycleContext, name: str) -> None:
    """See that `name` exists and can have children.

    With mbox storage it has to be created with a trailing delimiter. That is left off until the server has
    shown the need, because some others take it for a part of the name.
    """
    if name not in context.layout.listed:
        _create(context, name, None, as_directory=context.layout.holds_mail_and_folders is False)
    if context.layout.can_have_children(name):
        return
    of_a_folder = any(mailbox.name == name for _, mailbox in folders.with_mailboxes(context.db))
    ours = may_replace(context.layout, name) or name in journal.created(context.db)
    if of_a_folder or not ours or not delete_if_empty(context, name, None):
        raise no_children(context.layout, name)
    _create(context, name, None, as_directory=True)


def may_replace(layout: Layout, name: str) -> bool:
    """Whether this mailbox, if it is empty, may give way to one that can have children."""
    return (name == layout.parent or layout.under_parent(name)) and name not in ("INBOX", *layout.watched())


def no_children(layout: Layout, name: str) -> Refused:
    return Refused(
        f"{layout.path(name)} is a folder for mail, and on this server it cannot hold folders too; "
        "rename it, or choose another parent."
    )


def delete_empty_levels(context: CycleContext, names: Iterable[str]) -> None:
    """Delete those of these mailboxes and the levels above them that gspfolder made and that are empty."""
    layout, created = context.layout, journal.created(context.db)
    # The owner may have renamed the parent since.
    if layout.parent != layout.configured_parent:
        old = layout.configured_parent + layout.delimiter
        created |= {layout.parent + name[len(old) - 1 :] for name in created if name.startswith(old)}
        created.add(layout.parent)
    folder_in = {mailbox.name: folder.id for folder, mailbox in folders.with_mailboxes(context.db)}
    for section in folders.sections(context.db).values():
        folder_in.setdefault(level_of(layout, section), section.id)
        if section.origin is Origin.MADE:
            created.add(level_of(layout, section))
    levels = {level for name in names for level in (*layout.ancestors(name), name)}
    for level in sorted(levels & created - set(layout.watched()), key=len, reverse=True):
        with context.continue_on_refusal():
            delete_if_empty(context, level, folder_in.get(level))


def delete_if_empty(context: CycleContext, name: str, folder: int | None) -> bool:
    """Delete a mailbox if it holds neither mail nor folders.

    DELETE would destroy mail that came in after the check. So the mailbox first gets a name that no
    other client knows, and is checked under that name.
    """
    layout = context.layout
    if name not in layout.listed or layout.has_children(name):
        return False
    try:
        if name in layout.selectable and context.server.status(name).messages:
            return False
    except Refused as refusal:
        if refusal.mailbox_is_missing:
            return False
        raise
    entry = _journalled(context, Action.REMOVE, name, folder)
    try:
        writers.rename(context.server, name, _temporary_name(context, entry))
    except Refused:
        journal.abandon(context.db, entry)
        raise
    _await_listing(context, _temporary_name(context, entry))
    return _finish_removal(context, entry)


def recover_folders(context: CycleContext) -> None:
    """Comes before the folder sync, which would take a removal in progress for the owner's doing."""
    for entry in journal.unsettled(context.db):
        with context.continue_on_refusal():
            if entry.action is Action.REMOVE:
                _finish_removal(context, entry)
            elif entry.action is Action.CREATE and entry.name in context.layout.listed:
                _finish_creation(context, entry)
            elif entry.action is Action.CREATE:
                journal.abandon(context.db, entry)


def _create(context: CycleContext, name: str, folder: int | None, as_directory: bool = False) -> None:
    entry = _journalled(context, Action.CREATE, name, folder)
    try:
        writers.create(context.server, name + context.layout.delimiter * as_directory)
    except Refused:
        context.list_again()
        if name not in (context.layout.listed if folder is None else context.layout.selectable):
            journal.abandon(context.db, entry)
            raise
    else:
        _await_listing(context, name, selectable=folder is not None)
    _finish_creation(context, entry)


def _await_listing(context: CycleContext, name: str, selectable: bool = False) -> None:
    """Wait for a new mailbox: WildDuck answers before it acts. If it stays away, the next cycle recovers."""
    for _ in attempts():
        context.list_again()
        if name in (context.layout.selectable if selectable else context.layout.listed):
            return
    raise Refused(f"The server accepted the folder {name}, but does not list it; it will be tried again.")


def _finish_creation(context: CycleContext, entry: Entry) -> None:
    if selectable := entry.name in context.layout.selectable:
        with context.continue_on_refusal():
            writers.subscribe(context.server, entry.name)
    with context.db as db:
        if selectable:
            _bind(context, entry.name, entry.folder)
        journal.settle(db, entry)


def _bind(context: CycleContext, name: str, folder: int | None) -> None:
    mailbox = mailboxes.note_listed(context.db, name, context.layout.path(name))
    if folder is not None:
        folders.bind(context.db, folder, mailbox)


def _temporary_name(context: CycleContext, entry: Entry) -> str:
    if len(wire.quoted(entry.name)) < LONG_NAME:
        return f"{entry.name} (gspfolder {int(entry.written)})"
    return entry.name.removesuffix(context.layout.leaf(entry.name)) + f"gspfolder {int(entry.written)}"


def _finish_removal(context: CycleContext, entry: Entry) -> bool:
    server, temporary = context.server, _temporary_name(context, entry)
    if temporary in context.layout.listed:
        listed = context.layout.listed[temporary]
        if context.layout.has_children(temporary) or not writers.delete_if_empty(server, listed):
            writers.rename(server, temporary, entry.name)
        for _ in attempts():
            context.list_again()
            if temporary not in context.layout.listed:
                break
    removed = entry.name not in context.layout.selectable  # or it was a directory
    # Some servers carry the subscription along with a rename, and some leave it behind.
    for name in (temporary, entry.name) if removed else (temporary,):
        with suppress(Refused):
            writers.subscribe(server, name, remove=True)
    with context.db as db:
        if removed:
            folders.unbind(db, entry.folder)
        if removed and (mailbox := mailboxes.by_name(db).get(entry.name)):
            mailboxes.update(db, mailbox.id, listed=False, watched=False, status=None)
        journal.settle(db, entry)
    return removed


def _journalled(context: CycleContext, action: Action, name: str, folder: int | None) -> Entry:
    return journal.write(context.db, Entry(0, context.began, time.time(), action, folder=folder, name=name))
