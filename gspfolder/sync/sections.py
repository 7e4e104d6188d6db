"""Finds each section on the server, under its first name or one that the owner gave it.

A section's level is the name that its folders lie under. Usually that is also its mailbox. Where a mailbox
cannot hold both mail and folders the level is a directory, and the mailbox is a child that may not exist yet.
"""

from gspfolder.account.context import CycleContext
from gspfolder.filing.folders import GENERAL, Folder, Origin, State
from gspfolder.imap.layout import Layout
from gspfolder.store import folders, journal, mailboxes


def level_of(layout: Layout, section: Folder) -> str:
    return layout.child(*section.levels)


def recognise_sections(context: CycleContext) -> None:
    """Comes before new mailboxes are adopted as folders, so that no section is taken for one."""
    for step in (_follow_rename, _bind):
        for section in folders.sections(context.db).values():
            step(context, section)


def note_members(context: CycleContext) -> None:
    """A folder belongs to the section that it lies in, wherever it was founded."""
    db, layout = context.db, context.layout
    levels = {level_of(layout, folder): section for section, folder in folders.sections(db).items()}
    for folder, mailbox in folders.with_mailboxes(db):
        if mailbox.listed and layout.under_parent(mailbox.name) and not folder.is_section:
            above = reversed(layout.ancestors(mailbox.name))
            section = next((levels[level] for level in above if level in levels), None)
            if section is not folder.section:
                folders.update(db, folder.id, section=section)


def follow_directories(context: CycleContext) -> list[Folder]:
    """Reopens the sections whose directory is back, and returns those whose directory has vanished."""
    db, layout, vanished = context.db, context.layout, []
    for section in folders.sections(db).values():
        level = level_of(layout, section)
        if section.mailbox:
            in_a_directory = mailboxes.get(db, section.mailbox).name != level
            if section.state is State.DELETED and in_a_directory and not layout.exists(level):
                folders.set_mailbox(db, section.id, None)
        elif section.state is State.DELETED and _is_directory(layout, level):
            folders.update(db, section.id, state=State.UNDONE if context.restored else State.ACTIVE)
            context.state.needs_training = True
        elif section.state is State.ACTIVE and not layout.exists(level):
            # With a keyword it may never have had a directory, but its folders show that it had.
            had_one = not section.keyword or any(not mailbox.listed for mailbox in _members(context, section))
            vanished += [section] * had_one
    return vanished


def _follow_rename(context: CycleContext, section: Folder) -> None:
    """A section is where its mailbox is. If that cannot be told, it is where its folders are."""
    layout, old = context.layout, level_of(context.layout, section)
    mailbox = mailboxes.get(context.db, section.mailbox) if section.mailbox else None
    if mailbox and mailbox.listed:
        above, _, leaf = mailbox.name.rpartition(layout.delimiter)
        is_child = above != layout.parent and (leaf == GENERAL or not layout.can_have_children(mailbox.name))
        _rename(context, section, above if is_child else mailbox.name)
    elif section.was_created and not layout.exists(old):
        levels = {m.name.rpartition(layout.delimiter)[0] for m in _members(context, section) if m.listed}
        taken = {level_of(layout, other) for other in folders.sections(context.db).values()}
        if len(levels) == 1 and levels.isdisjoint(taken):
            _rename(context, section, levels.pop())


def _rename(context: CycleContext, section: Folder, level: str) -> None:
    layout = context.layout
    name = level.removeprefix(layout.parent + layout.delimiter).replace(layout.delimiter, "/")
    if layout.under_parent(level) and name != section.name:
        folders.update(context.db, section.id, name=name)


def _members(context: CycleContext, section: Folder) -> list[mailboxes.Mailbox]:
    live = folders.with_mailboxes(context.db)
    return [mailbox for folder, mailbox in live if folder.section is section.section]


def _bind(context: CycleContext, section: Folder) -> None:
    """Give a section that has no mailbox the one at its level, or the GENERAL in its directory."""
    db, layout = context.db, context.layout
    if section.mailbox and mailboxes.get(db, section.mailbox).listed:
        return
    wanted = level_of(layout, section).casefold()
    level = next((name for name in sorted(layout.listed) if name.casefold() == wanted), None)
    others = [other for other in folders.sections(db).values() if other.id != section.id]
    if level is None or any(other.was_created and level_of(layout, other) == level for other in others):
        return
    _rename(context, section, level)
    is_directory = _is_directory(layout, level)
    mailbox = mailboxes.by_name(db).get(level + layout.delimiter + GENERAL if is_directory else level)
    found = mailbox.id if mailbox and mailbox.listed else None
    if namesakes := [folder for folder, _ in folders.with_mailboxes(db) if folder.mailbox == found]:
        folders.promote(db, namesakes[0], folders.load(db)[section.id])
    elif section.state is State.PROPOSED and (found or is_directory):
        folders.bind(db, section.id, found)
        if not section.was_created and level not in journal.created(db):
            folders.update(db, section.id, origin=Origin.ADOPTED)
    elif found:
        folders.set_mailbox(db, section.id, found)  # if it was deleted, it is reopened like any folder


def _is_directory(layout: Layout, level: str) -> bool:
    """Where mailboxes can hold folders, a level that takes no mail is what is left of a deleted one.

    With a GENERAL in it, it was migrated from a server where they cannot.
    """
    migrated = level + layout.delimiter + GENERAL in layout.selectable
    takes_no_mail = level in layout.listed.keys() - layout.selectable
    return takes_no_mail and (migrated or not layout.holds_mail_and_folders)
