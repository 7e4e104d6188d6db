"""Mirrors which messages a mailbox holds, and their flags, at a cost that follows what has changed."""

import time
from collections.abc import Iterable
from contextlib import suppress

from gspfolder.filing.folders import DAY
from gspfolder.imap import wire
from gspfolder.imap.server import Refused, Status
from gspfolder.imap.session import Selected
from gspfolder.service.work import Work
from gspfolder.store import mailboxes, places
from gspfolder.store.mailboxes import Mailbox


def mirror(work: Work, mailbox: Mailbox, status: Status) -> None:
    db, server = work.db, work.server
    # Without CONDSTORE the status does not show a change of flags, so they have to be asked for.
    blind = status.modseq is None
    rescan = blind and time.time() - mailbox.scanned > DAY
    if mailbox.status == repr(status) and not rescan and not (blind and mailbox.watched):
        return
    known_before = places.count(db, mailbox.id)
    selected = catch_up(work, mailbox.id)
    if rescan or places.count(db, mailbox.id) != selected.exists:
        there, known = server.all_uids(), places.uids(db, mailbox.id)
        _add(work, mailbox, there - known)  # Yahoo reveals old mail as newer mail leaves
        with db:
            places.note_absent(db, mailbox.id, known - there)
    if known_before and selected.exists:
        with suppress(Refused):  # flags are read again before any write
            _refresh_flags(work, mailboxes.get(db, mailbox.id), status, rescan)
    with db:
        scanned = time.time() if rescan else mailbox.scanned
        mailboxes.note_mirrored(db, mailbox.id, repr(status), status.modseq, scanned)


def catch_up(work: Work, mailbox_id: int) -> Selected:
    """Open the mailbox and record what has arrived in it."""
    mailbox, selected = reopen(work, mailbox_id)
    start = mailbox.next_uid
    arrived = work.server.uids_from(start)
    _add(work, mailbox, arrived - places.uids(work.db, mailbox.id, start))
    with work.db as db:
        places.note_absent(db, mailbox.id, [None])
        mailboxes.advance(db, mailbox.id, selected.next_uid or max(arrived, default=start - 1) + 1)
    return selected


def reopen(work: Work, mailbox_id: int) -> tuple[Mailbox, Selected]:
    """Open the mailbox, and drop the stored UIDs if the server has renumbered it."""
    mailbox = mailboxes.get(work.db, mailbox_id)
    selected = work.server.select(mailbox.name)
    if selected.validity != mailbox.validity or (selected.next_uid or mailbox.next_uid) < mailbox.next_uid:
        with work.db as db:
            mailboxes.start_over(db, mailbox.id, selected.validity)
    return mailboxes.get(work.db, mailbox_id), selected


def _add(work: Work, mailbox: Mailbox, uids: set[int]) -> None:
    for number, window in enumerate(wire.windows(uids, work.server.window)):
        if len(uids) > work.server.window:
            work.progress(f"Listing {mailbox.path}", number * work.server.window, len(uids))
        summaries = work.server.summaries(window)
        with work.db as db:
            for one in summaries:
                places.add(db, mailbox.id, one.uid, one.fingerprint, one.size, one.arrived, one.flags)


def _refresh_flags(work: Work, mailbox: Mailbox, status: Status, rescan: bool) -> None:
    if status.modseq and mailbox.modseq and status.modseq >= mailbox.modseq:
        flags = work.server.flags_changed_since(mailbox.modseq)
    else:
        everything = rescan or status.modseq is not None
        uids: Iterable[int] = (places.uids if everything else places.uids_that_matter)(work.db, mailbox.id)
        flags = work.server.flags(uids)
    with work.db as db:
        places.set_flags(db, mailbox.id, flags)


def read_sent(work: Work, name: str) -> None:
    """Learn whom the owner has written to, from headers alone."""
    db, server = work.db, work.server
    mailbox, status = mailboxes.by_name(db)[name], server.status(name)
    if mailbox.status == repr(status):
        return
    mailbox, _ = reopen(work, mailbox.id)
    uids = server.uids_from(mailbox.next_uid)
    for number, window in enumerate(wire.windows(uids, server.window)):
        work.progress(f"Reading the recipients in {mailbox.path}", number * server.window, len(uids))
        headers = server.recipient_headers(window)
        with db:
            mailboxes.add_correspondents(
                db, (address for text in headers for address in wire.addresses(text))
            )
            mailboxes.advance(db, mailbox.id, window[-1] + 1)
    with db:
        mailboxes.note_mirrored(db, mailbox.id, repr(status), None, time.time())
