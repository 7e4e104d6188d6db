"""Keeps the folders in step with the server's list of mailboxes: renamed, deleted and added ones."""

from gspfolder.filing.folders import Folder, Origin, State
from gspfolder.imap.server import Status
from gspfolder.service.work import Work
from gspfolder.store import folders, mailboxes, places
from gspfolder.store.database import Fact, set_fact

RENAME_SAMPLE = 200


def survey(work: Work) -> dict[str, Status]:
    """The status of each mailbox whose mail is to be mirrored."""
    db, layout = work.db, work.layout
    watched, own = layout.watched(), layout.own(work.job.account.use_folders)
    statuses = _statuses(work, {*watched, *own, *_folder_names(work), *_under_parent(work)}, {})
    renames = _renames(work, statuses, own)
    with db:
        for folder, name in renames:
            mailboxes.rename(db, folder.mailbox or 0, name)
            folders.rename(db, folder.id, layout.leaf(name))
        work.tally.folder_changes += len(renames)
        _note_list(work, watched)
        _drop_and_adopt(work, watched, own)
    tracked = {*watched, *_folder_names(work)}
    with db:
        for name, mailbox in mailboxes.by_name(db).items():
            if name not in tracked and mailbox.validity is not None and name not in layout.sent():
                places.note_all_absent(db, mailbox.id)
                mailboxes.forget_status(db, mailbox.id)
    return _statuses(work, tracked, statuses)


def close_vanished(work: Work) -> None:
    """A folder that is no longer listed, and was not renamed, has been deleted by the owner."""
    with work.db as db:
        for folder in folders.load(db).values():
            if (
                folder.mailbox
                and folder.state is not State.DELETED
                and not mailboxes.get(db, folder.mailbox).listed
            ):
                folders.set_state(db, folder.id, State.DELETED)
                set_fact(db, Fact.STALE, True)
                work.tally.folder_changes += 1


def _statuses(work: Work, names: set[str], known: dict[str, Status]) -> dict[str, Status]:
    found = {}
    for name in sorted(names):
        with work.carrying_on():
            found[name] = known.get(name) or work.server.status(name)
    return found


def _bound(work: Work) -> list[tuple[Folder, mailboxes.Mailbox]]:
    live = (folder for folder in folders.load(work.db).values() if folder.state is not State.DELETED)
    return [(folder, mailboxes.get(work.db, folder.mailbox)) for folder in live if folder.mailbox]


def _folder_names(work: Work) -> set[str]:
    return {mailbox.name for _, mailbox in _bound(work)} & work.layout.selectable


def _under_parent(work: Work) -> list[str]:
    layout = work.layout
    return sorted(
        name for name in layout.selectable if layout.under_parent(name) and not layout.off_limits(name)
    )


def _renames(work: Work, statuses: dict[str, Status], own: list[str]) -> list[tuple[Folder, str]]:
    """Pairs folders that have left their name with names that are new, by the mail they hold."""
    layout = work.layout
    displaced = [
        (folder, mailbox)
        for folder, mailbox in _bound(work)
        if mailbox.name not in layout.selectable
        or (mailbox.name in statuses and mailbox.validity not in (None, statuses[mailbox.name].validity))
    ]
    if not displaced:
        return []
    settled = {name for name, mailbox in mailboxes.by_name(work.db).items() if mailbox.listed}
    settled -= {mailbox.name for _, mailbox in displaced}
    contents = {folder.id: places.fingerprints(work.db, mailbox.id) for folder, mailbox in displaced}
    renames = []
    for name in sorted(layout.selectable - settled - set(layout.watched())):
        if layout.special(name) and name not in own:
            continue  # moving a folder to the Trash or the Archive closes it
        with work.carrying_on():
            validity = work.server.select(name).validity
            sample = work.server.summaries(sorted(work.server.all_uids(last=RENAME_SAMPLE)))
            for folder, mailbox in displaced:
                held = contents[folder.id]
                shared = sum(summary.fingerprint in held for summary in sample)
                same_mail = shared > min(len(sample), len(held)) / 2
                same_mailbox = validity == mailbox.validity and (shared > 0 or not sample or not held)
                # Outside the parent, a new mailbox with our mail in it may just be the owner's archive.
                if same_mailbox or (same_mail and layout.under_parent(name)):
                    displaced.remove((folder, mailbox))
                    renames += [(folder, name)] if name != mailbox.name else []
                    break
    return renames


def _note_list(work: Work, watched: list[str]) -> None:
    known = mailboxes.by_name(work.db)
    present = work.layout.selectable | set(watched)
    for name in sorted(present):
        now = (True, work.layout.path(name), name in watched)
        if name not in known or (known[name].listed, known[name].path, known[name].watched) != now:
            mailboxes.note_listed(work.db, name, *now[1:])
    for name, mailbox in known.items():
        if mailbox.listed and name not in present:
            mailboxes.note_unlisted(work.db, mailbox.id)


def _drop_and_adopt(work: Work, watched: list[str], own: list[str]) -> None:
    db, layout = work.db, work.layout
    for folder, mailbox in _bound(work):
        unwanted = folder.origin is Origin.OWN and mailbox.listed and mailbox.name not in own
        if unwanted or mailbox.name in watched:
            folders.drop(db, folder.id)
    known = mailboxes.by_name(db)
    current = folders.load(db).values()
    by_mailbox = {folder.mailbox: folder for folder in current}
    unmade = {
        layout.child(f.name).casefold(): f for f in current if not f.mailbox and f.origin is Origin.MADE
    }
    for name in (*_under_parent(work), *own):
        mailbox = known[name]
        existing = by_mailbox.get(mailbox.id) or unmade.pop(name.casefold(), None)
        if existing is None:
            folders.adopt(db, layout.leaf(name), Origin.OWN if name in own else Origin.ADOPTED, mailbox.id)
            work.tally.folder_changes += 1
        elif existing.mailbox is None or existing.state is State.DELETED:
            folders.bind(db, existing.id, mailbox.id)
            if existing.state is State.DELETED:  # the owner has brought it back
                set_fact(db, Fact.STALE, True)
