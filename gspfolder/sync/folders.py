"""Keeps the folders in step with the server's list of mailboxes: renamed, deleted and added ones."""

import logging
import time
from contextlib import suppress

from gspfolder.account.context import CycleContext
from gspfolder.filing.folders import SECTIONS_WITH_MAIL, Folder, Origin, State
from gspfolder.imap.server import Refused, Status
from gspfolder.store import folders, journal, mailboxes, mirror
from gspfolder.sync.renames import find_renames, follow_namespace, follow_renames
from gspfolder.sync.sections import follow_directories, level_of, note_members, recognise_sections

log = logging.getLogger(__name__)


def sync_folders(context: CycleContext) -> dict[str, Status]:
    """The status of each mailbox whose mail is to be mirrored."""
    db, layout = context.db, context.layout
    with db:
        folders.propose_sections(db, time.time())
        follow_namespace(context)
    watched, own = layout.watched(), layout.own()
    statuses = _statuses(context, {*watched, *own, *_folder_names(context), *context.layout.inside()}, {})
    context.stats.problems += layout.missing_watched()
    renames = find_renames(context, statuses)
    with db:
        follow_renames(context, renames)
    _find_unlisted(context)
    with db:
        follow_namespace(context)  # again, for those that LIST left out
        _note_list(context, watched)
        own = layout.own()  # again, since the parent may have been renamed
        _drop_unwanted(context, watched, own)
        recognise_sections(context)
        _adopt(context, own)
        _note_outside(context, own)
        note_members(context)
    tracked, sent = {*watched, *own, *_folder_names(context), *context.layout.inside()}, layout.sent()
    written_to = journal.mailboxes_in_doubt(db) - {folder.mailbox for folder in folders.load(db).values()}
    with db:
        for name, mailbox in mailboxes.by_name(db).items():
            kept = name in tracked or name in sent or mailbox.id in written_to
            if mailbox.validity is not None and not kept:
                mirror.note_all_absent(db, mailbox.id)
                mailboxes.update(db, mailbox.id, status=None)
    statuses = _statuses(context, tracked, statuses)
    context.mirror_is_whole = statuses.keys() == tracked
    return statuses


def follow_deletions(context: CycleContext) -> None:
    """A folder that is no longer listed, and was not renamed, was deleted. One that is back is reopened."""
    usable = {*context.layout.inside(), *context.layout.own()}
    with context.db as db:
        vanished = follow_directories(context)
        for folder in folders.load(db).values():
            mailbox = mailboxes.get(db, folder.mailbox) if folder.mailbox else None
            if mailbox and folder.state.is_gone and mailbox.name in usable:
                # The owner's deletion stands, though a backup has the folder.
                folders.update(db, folder.id, state=State.UNDONE if context.restored else State.ACTIVE)
                folders.update(db, folder.id, outside=False)
                context.state.needs_training = True
            elif mailbox and not folder.state.is_gone and not mailbox.listed:
                vanished.append(folder)
        for folder in vanished:
            _note_vanished(context, folder)
            context.state.needs_training = True
            context.stats.folder_changes += 1


def _note_vanished(context: CycleContext, folder: Folder) -> None:
    if context.restored and folder.origin is Origin.OWN:
        folders.drop(context.db, folder.id)
    elif context.restored:
        folders.unbind(context.db, folder.id)
    elif folder.section in SECTIONS_WITH_MAIL and not folder.is_section and not folder.purpose:
        folders.update(context.db, folder.id, state=State.DISSOLVED)
    else:
        folders.update(context.db, folder.id, state=State.DELETED)
        title = folder.title(context.layout.path(context.layout.parent))
        log.warning("%s: %s was deleted; create it again to have it take mail.", context.job.name, title)


def _find_unlisted(context: CycleContext) -> None:
    """A LIST reply can be short. A folder that it leaves out is not deleted while STATUS finds mail in it."""
    listed = {name.casefold() for name in context.layout.listed}  # some servers ignore case
    for folder, mailbox in folders.with_mailboxes(context.db):
        if mailbox.name.casefold() in listed or not mailbox.name.isprintable():  # see mailboxes.rename
            continue
        for name in {mailbox.name, context.layout.resolve(mailbox.path)}:  # these differ after a migration
            with suppress(Refused):
                status = context.server.status(name)
                # A section may have no mail of its own.
                if status.messages or (folder.is_section and mailbox.validity in (None, status.validity)):
                    context.layout.note_unlisted(name)


def _statuses(context: CycleContext, names: set[str], known: dict[str, Status]) -> dict[str, Status]:
    found = {}
    for name in sorted(names):
        with context.continue_on_refusal():
            try:
                found[name] = known.get(name) or context.server.status(name)
            except Refused as refusal:
                # Dovecot may go on listing a mailbox that was deleted from above its children.
                if not (context.layout.has_children(name) and refusal.mailbox_is_missing):
                    raise
                context.layout.selectable.discard(name)
    return found


def _folder_names(context: CycleContext) -> set[str]:
    return {mailbox.name for _, mailbox in folders.with_mailboxes(context.db)} & context.layout.selectable


def _note_list(context: CycleContext, watched: list[str]) -> None:
    known, present = mailboxes.by_name(context.db), context.layout.selectable | set(watched)
    for name in sorted(present):
        mailboxes.note_listed(context.db, name, context.layout.path(name), name in watched)
    for name in known.keys() - present:
        mailboxes.update(context.db, known[name].id, listed=False, watched=False, status=None)


def _drop_unwanted(context: CycleContext, watched: list[str], own: list[str]) -> None:
    db = context.db
    # An own folder that was renamed out of use_folders is followed until the setting itself changes.
    changed = context.state.use_folders != tuple(context.job.account.use_folders)
    if changed:
        context.state.use_folders = tuple(context.job.account.use_folders)
    if changed and own:
        folders.withdraw_proposals(db)  # one of them may be an own folder's twin
    for folder, mailbox in folders.with_mailboxes(db):
        unwanted = changed and folder.origin is Origin.OWN and mailbox.listed and mailbox.name not in own
        if folder.is_section and mailbox.name in watched:
            folders.unbind(db, folder.id)
        elif unwanted or mailbox.name in watched:
            folders.drop(db, folder.id)


def _adopt(context: CycleContext, own: list[str]) -> None:
    db, layout = context.db, context.layout
    known, current = mailboxes.by_name(db), folders.load(db).values()
    levels = {level_of(layout, folder) for folder in current if folder.is_section}
    by_mailbox = {folder.mailbox: folder for folder in current}
    unmade = {
        layout.child(*f.levels).casefold(): f
        for f in current
        if not (f.mailbox or f.is_section or f.origin is Origin.OWN)
        if not (f.keyword and f.origin is Origin.ADOPTED)
    }
    for name in (*context.layout.inside(), *own):
        if name in levels:
            continue
        mailbox = known[name]
        existing = by_mailbox.get(mailbox.id) or unmade.pop(name.casefold(), None)
        if existing is None:
            origin = Origin.OWN if name in own else Origin.ADOPTED
            # In a new store, what lies in a section is of gspfolder's own making.
            may_be_ours = not context.state.first_sort_done and not levels.isdisjoint(layout.ancestors(name))
            new = folders.adopt(db, layout.leaf(name), origin, is_request=not (name in own or may_be_ours))
            folders.bind(db, new, mailbox.id)
            context.stats.folder_changes += 1
        elif existing.mailbox is None:
            folders.bind(db, existing.id, mailbox.id)
            if existing.state.is_gone:  # the owner has made a folder that they had rejected
                context.state.needs_training = True


def _note_outside(context: CycleContext, own: list[str]) -> None:
    for folder, mailbox in folders.with_mailboxes(context.db):
        outside = not context.layout.under_parent(mailbox.name) and mailbox.name not in own
        if mailbox.listed and outside != folder.outside:
            folders.update(context.db, folder.id, outside=outside)
            if outside:
                advice = "takes no new mail outside the parent. Move it back, or add it to use_folders."
                log.warning("%s: %s %s", context.job.name, mailbox.path, advice)
