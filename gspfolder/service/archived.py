"""For undo: finds mail that was archived with a label or keyword of ours. No cycle reads the archives."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from gspfolder.imap import wire
from gspfolder.service.mirror import reopen
from gspfolder.service.work import Work
from gspfolder.store import folders, journal, mailboxes, places
from gspfolder.store.journal import Action, Filed
from gspfolder.store.mailboxes import Mailbox


@contextmanager
def archived_in_sight(work: Work) -> Iterator[None]:
    """Meanwhile such mail has a place, and the journal points at it. No other archived mail is looked at."""
    strays: dict[tuple[str, str], dict[bytes, list[Filed]]] = defaultdict(lambda: defaultdict(list))
    for filed in journal.strayed_marks(work.db):
        strays[_search_keys(work, filed)][places.fingerprint(work.db, filed.message)].append(filed)
    archives = _archives(work) if strays else []
    for archive in archives:
        with work.carrying_on():
            reopen(work, archive.id)
            for keys, wanted in strays.items():
                work.progress(f"Searching {archive.path}", 0, 0)
                _follow(work, archive, keys, wanted)
    yield
    with work.db as db:
        for archive in archives:
            places.note_all_absent(db, archive.id)


def _search_keys(work: Work, filed: Filed) -> tuple[str, str]:
    if filed.entry.action is Action.KEYWORD:
        return "KEYWORD", filed.entry.name
    return "X-GM-LABELS", wire.quoted(mailboxes.get(work.db, filed.entry.target or 0).name)


def _archives(work: Work) -> list[Mailbox]:
    """Those that are not mirrored anyway."""
    kind = "\\all" if work.server.gmail else "\\archive"
    mirrored = {mailbox.id for _, mailbox in folders.with_mailboxes(work.db)}
    return [
        mailbox
        for name, mailbox in mailboxes.by_name(work.db).items()
        if mailbox.listed and work.layout.special(name) == kind
        if not mailbox.watched and mailbox.id not in mirrored
    ]


def _follow(work: Work, archive: Mailbox, keys: tuple[str, str], wanted: dict[bytes, list[Filed]]) -> None:
    summaries = work.server.summaries(sorted(work.server.all_uids(*keys)))
    with work.db as db:
        for one in summaries:
            if wanted.get(one.fingerprint):
                place = places.add(db, archive.id, one.uid, one.fingerprint, one.size, one.arrived, one.flags)
                journal.relocate(db, wanted[one.fingerprint].pop(), place)
