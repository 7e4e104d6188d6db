"""Makes folders on the server and clears empty ones away, journal first."""

import time
from contextlib import suppress

from gspfolder.filing.folders import Folder, Mode, keyword_for
from gspfolder.imap import writers
from gspfolder.imap.server import Refused
from gspfolder.service.work import Work
from gspfolder.store import folders, journal, mailboxes
from gspfolder.store.journal import Action, Entry, Phase


def provide(work: Work, folder: Folder, mode: Mode) -> Folder:
    """The folder, with the keyword or the mailbox that it needs to take mail."""
    db = work.db
    if mode is Mode.KEYWORDS and not folder.keyword:
        taken = {other.keyword for other in folders.load(db).values()}
        with db:
            folders.bind(db, folder.id, keyword=keyword_for(folder, work.job.account.parent, taken))
        work.tally.created += 1
    elif mode is not Mode.KEYWORDS and not folder.mailbox:
        if work.layout.parent not in work.layout.listed:
            _create(work, work.layout.parent, None)
        _create(work, work.layout.child(folder.name), folder.id)
        work.tally.created += 1
    return folders.load(db)[folder.id]


def clear_away(work: Work, name: str, folder: int | None) -> bool:
    """Remove a mailbox if it is empty.

    DELETE would destroy mail that came in after the check. So the mailbox first gets a name that no
    other client knows, and is checked under that name.
    """
    layout = work.layout
    if name not in layout.selectable or layout.has_children(name) or work.server.status(name).messages:
        return False
    entry = journal.write(work.db, _entry(work, Action.REMOVE, name, folder))
    try:
        writers.rename(work.server, name, _hidden(entry))
    except Refused:
        _close(work, entry)
        raise
    work.list_again()
    return _finish_removal(work, entry)


def settle_mailboxes(work: Work) -> None:
    """Comes before the survey, which would take a removal in progress for the owner's doing."""
    for entry in journal.unsettled(work.db):
        with work.carrying_on():
            if entry.action is Action.REMOVE:
                _finish_removal(work, entry)
            elif entry.action is Action.CREATE and entry.name in work.layout.listed:
                _finish_creation(work, entry)
            elif entry.action is Action.CREATE:
                _close(work, entry)


def _entry(work: Work, action: Action, name: str, folder: int | None) -> Entry:
    return Entry(0, work.began, time.time(), action, False, folder, None, None, name)


def _close(work: Work, entry: Entry) -> None:
    with work.db as db:
        journal.set_phase(db, entry, Phase.SETTLED)


def _create(work: Work, name: str, folder: int | None) -> None:
    entry = journal.write(work.db, _entry(work, Action.CREATE, name, folder))
    try:
        writers.create(work.server, name)
    except Refused:
        work.list_again()
        if name not in work.layout.listed:
            _close(work, entry)
            raise
    work.layout.note_created(name)
    _finish_creation(work, entry)


def _finish_creation(work: Work, entry: Entry) -> None:
    with work.carrying_on():
        writers.subscribe(work.server, entry.name)
    with work.db as db:
        mailbox = mailboxes.note_listed(db, entry.name, work.layout.path(entry.name))
        if entry.folder is not None:
            folders.bind(db, entry.folder, mailbox)
        journal.set_phase(db, entry, Phase.SETTLED)


def _hidden(entry: Entry) -> str:
    return f"{entry.name} (gspfolder {int(entry.written)})"


def _finish_removal(work: Work, entry: Entry) -> bool:
    server, hidden = work.server, _hidden(entry)
    if hidden in work.layout.listed:
        if work.layout.has_children(hidden) or not writers.delete_if_empty(server, hidden):
            writers.rename(server, hidden, entry.name)
        work.list_again()
    removed = entry.name not in work.layout.selectable
    # Some servers carry the subscription along with a rename, and some leave it behind.
    for name in (hidden, entry.name) if removed else (hidden,):
        with suppress(Refused):
            writers.unsubscribe(server, name)
    with work.db as db:
        if removed:
            folders.unbind(db, entry.folder)
            mailboxes.note_unlisted(db, mailboxes.by_name(db)[entry.name].id)
        journal.set_phase(db, entry, Phase.SETTLED)
    return removed
