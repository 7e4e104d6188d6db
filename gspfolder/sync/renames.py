"""Recognises a mailbox under a new name. IMAP does not announce a rename, so it goes by the mail inside."""

from collections.abc import Set

from gspfolder.account.context import CycleContext
from gspfolder.imap.server import Selected, Status
from gspfolder.store import folders, mailboxes, mirror
from gspfolder.store.mailboxes import Mailbox

SAMPLE = 200

Contents = Set[tuple[int | None, bytes]]  # the UID and the identity of each copy


def follow_namespace(context: CycleContext) -> None:
    """After a move to another prefix or delimiter, each mailbox has its old path under a new name."""
    db, layout = context.db, context.layout
    known = mailboxes.by_name(db)
    new = {layout.path(name): name for name in layout.selectable - known.keys()}
    for mailbox in sorted(known.values(), key=lambda mailbox: not mailbox.listed):
        if mailbox.name not in layout.listed and mailbox.path in new:
            mailboxes.rename(db, mailbox.id, new.pop(mailbox.path))


def find_renames(context: CycleContext, statuses: dict[str, Status]) -> dict[Mailbox, str]:
    """Pairs the folders and watched mailboxes that have left their name with names that are new."""
    db, layout = context.db, context.layout
    known = mailboxes.by_name(db).values()
    displaced = [
        mailbox
        for _, mailbox in folders.with_mailboxes(db)
        if mailbox.name not in layout.selectable
        or (mailbox.name in statuses and mailbox.validity not in (None, statuses[mailbox.name].validity))
    ]
    displaced += [m for m in known if m.watched and m.name not in layout.selectable and m.name != "INBOX"]
    if not displaced:
        return {}
    unchanged = {mailbox.name for mailbox in known if mailbox.listed and mailbox not in displaced}
    contents = {mailbox: mirror.identities(db, mailbox.id) for mailbox in displaced}
    own, renames = layout.own(), {}
    for name in sorted(layout.selectable - unchanged):
        archived = layout.special(name) and name not in own and not layout.under_parent(name)
        if archived or layout.off_limits(name):
            continue  # moving a folder to the Trash or the Archive closes it
        with context.continue_on_refusal():
            selected = context.server.select(name)
            found = context.server.summaries(sorted(context.server.all_uids(last=SAMPLE)))
            sample = {(summary.uid, summary.identity) for summary in found}
            matches = [m for m in contents if _holds_its_mail(context, m, contents[m], selected, sample)]
            # A restore can give one folder the UIDVALIDITY of another, so a swap of names must show in mail.
            is_taken = any(m.name == name for m in displaced)
            free = (m for m in contents if not (is_taken and m.name in layout.selectable))
            matches += [m for m in free if not (contents[m] and sample) and _same_uids(context, m, selected)]
            if matches:
                del contents[matches[0]]
                renames[matches[0]] = name
    return {mailbox: name for mailbox, name in renames.items() if name != mailbox.name}


def _holds_its_mail(
    context: CycleContext, old: Mailbox, mail: Contents, new: Selected, sample: Contents
) -> bool:
    if _continues(old, new) and not mail.isdisjoint(sample):
        return True
    before, now = ({identity for _, identity in contents} for contents in (mail, sample))
    return _may_have_moved(context, old, new.name) and len(before & now) > min(len(before), SAMPLE) / 2


def _continues(old: Mailbox, new: Selected) -> bool:
    return new.validity == old.validity and (new.next_uid or old.next_uid) >= old.next_uid


def _same_uids(context: CycleContext, old: Mailbox, new: Selected) -> bool:
    """Where there is no mail to compare. UIDVALIDITY alone is not enough: all mailboxes may share one."""
    if not _continues(old, new):
        return False
    others = (mailbox for mailbox in mailboxes.by_name(context.db).values() if mailbox.id != old.id)
    unique = all(other.validity != old.validity for other in others)
    return unique or (not new.exists and new.next_uid == old.next_uid > 1)


def _may_have_moved(context: CycleContext, mailbox: Mailbox, name: str) -> bool:
    """Outside the parent, a new mailbox with our mail may be the owner's archive, unless the parent moved."""
    layout = context.layout
    if layout.under_parent(name):
        return not mailbox.watched
    was_inside = mailbox.path.startswith(layout.path(layout.parent) + "/")
    parent_gone = not layout.has_children(layout.parent) and layout.parent not in layout.listed
    return parent_gone and was_inside and "/" in layout.path(name)


def follow_renames(context: CycleContext, renames: dict[Mailbox, str]) -> None:
    db, layout = context.db, context.layout
    if parent := _renamed_parent(context, renames):
        context.state.parent = context.job.account.parent, parent, layout.path(parent)
        layout.parent = parent
    folder_in = {mailbox.id: folder for folder, mailbox in folders.with_mailboxes(db)}
    for mailbox, name in renames.items():
        mailboxes.rename(db, mailbox.id, name)
        if mailbox.id in folder_in and not folder_in[mailbox.id].is_section:
            folders.update(db, folder_in[mailbox.id].id, name=layout.leaf(name))
    context.stats.folder_changes += len(renames)


def _renamed_parent(context: CycleContext, renames: dict[Mailbox, str]) -> str | None:
    """The parent's new name, if it is gone and its folders have all moved under one new mailbox."""
    layout = context.layout
    below = layout.path(layout.parent) + "/"
    above = {
        new.rsplit(layout.delimiter, old.path.removeprefix(below).count("/") + 1)[0]
        for old, new in renames.items()
        if old.path.startswith(below) and layout.leaf(new) == layout.leaf(old.name)
    }
    known = {name for name, mailbox in mailboxes.by_name(context.db).items() if mailbox.listed}
    is_new = len(above) == 1 and above.isdisjoint({layout.parent, *known})
    return above.pop() if is_new and layout.parent not in layout.listed else None
