"""Keeps the store's window on the Archive current. Filing goes on even if the Archive cannot be read."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gspfolder.account.context import CycleContext
from gspfolder.imap.server import Server
from gspfolder.progress import LISTING
from gspfolder.store import archive, folders
from gspfolder.store.database import Database, scrub
from gspfolder.store.messages import Unfetched
from gspfolder.sync.download import store_texts, within_allowance

log = logging.getLogger(__name__)


def list_archive(context: CycleContext) -> None:
    """Comes before the mirror's sync, so that mail which has left for the inbox is found there."""
    db, state = context.db, context.state
    names = context.layout.archives()
    for name in state.archives.keys() - names:
        with db:
            archive.note_absent(db, name, archive.uids(db, name))
            state.archives = {other: status for other, status in state.archives.items() if other != name}
    for name in names:
        with _passing_over_refusal(context):
            _list(context, name)


def archive_status(server: Server, name: str) -> list[int]:
    """Changes when mail comes or goes, and not with its flags."""
    status = server.status(name)
    return [status.validity, status.messages, status.next_uid]


def _list(context: CycleContext, name: str) -> None:
    db, server, state = context.db, context.server, context.state
    before, now = state.archives.get(name), archive_status(server, name)
    if before == now:
        return
    context.progress(f"{LISTING} {context.layout.path(name)}", 0, 0)
    server.select(name)
    newest, known = server.all_uids(last=archive.WINDOW), archive.uids(db, name)
    same_uids = before and before[0] == now[0] and before[-1] <= now[-1]
    kept = known & newest if same_uids else set()
    found = server.summaries(sorted(newest - kept))
    with db:
        archive.note_absent(db, name, known - kept)
        archive.add(db, name, found)
        state.archives = state.archives | {name: now}


def follow_departures(context: CycleContext) -> None:
    """Comes between the mirror's sync and the review."""
    with context.db as db:
        archive.pin_returned(db)
    _forget(context.db, archive.forget_absent)


def _forget(db: Database, drop: Callable[[Database], bool]) -> None:
    with db:
        if dropped := drop(db):
            folders.forget_words_of_empty_folders(db)
    if dropped:
        scrub(db)


def read_archive(context: CycleContext) -> None:
    _forget(context.db, archive.move_window)
    validities = {name: status[0] for name, status in context.state.archives.items()}
    with _passing_over_refusal(context):
        wanted = within_allowance(context, _without_gmails_other_mail(context, archive.unfetched(context.db)))
        store_texts(context, wanted, validities, archive.save_text)
        with context.db as db:
            archive.skip(db, (one.key for one in wanted if one.uid in context.server.withheld[one.mailbox]))


def _without_gmails_other_mail(context: CycleContext, wanted: list[Unfetched]) -> list[Unfetched]:
    """All Mail also holds the inbox, sent mail and drafts."""
    if not (context.server.gmail and wanted):
        return wanted
    context.server.select(wanted[0].mailbox)
    labels = context.server.labels([one.uid for one in wanted])
    # Mail in a watched inbox has only just come, and will be looked at again once it has left.
    for_good = {"\\sent", "\\draft"} | ({"\\inbox"} if "INBOX" not in context.layout.watched() else set())
    with context.db as db:
        archive.skip(db, (one.key for one in wanted if labels.get(one.uid, frozenset()) & for_good))
    return [one for one in wanted if not labels.get(one.uid, for_good) & {"\\inbox", *for_good}]


@contextmanager
def _passing_over_refusal(context: CycleContext) -> Iterator[None]:
    """What the server refuses meanwhile is logged, and is no problem of the cycle's."""
    before = len(context.stats.problems)
    with context.continue_on_refusal():
        yield
    for refusal in context.stats.problems[before:]:
        log.warning("%s: The Archive is not learned from for now. %s", context.job.name, refusal)
    del context.stats.problems[before:]
