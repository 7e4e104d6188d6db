"""Mirrors which messages a mailbox holds, and their flags, at a cost that follows what has changed."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from gspfolder.account.context import CycleContext
from gspfolder.filing.folders import Mode
from gspfolder.imap import wire
from gspfolder.imap.server import MAX_WITHHELD, Refused, Selected, Status
from gspfolder.mail.message import DAY
from gspfolder.progress import LISTING
from gspfolder.store import mailboxes, mirror
from gspfolder.store.mailboxes import Mailbox, Reset


def sync_mailboxes(context: CycleContext, statuses: Mapping[str, Status]) -> None:
    db = context.db
    _sync_each(context, statuses)
    if not mailboxes.strongest_reset(db):
        return
    # New mail can hide that a restored inbox uses its UIDs again, so it is listed anew as well.
    watched = (mailbox for mailbox in mailboxes.by_name(db).values() if mailbox.watched)
    unchecked = [mailbox for mailbox in watched if not mailbox.reset and mailbox.name in statuses]
    with db:
        for mailbox in unchecked:
            mailboxes.forget_uids(db, mailbox.id, mailbox.validity)
            mailboxes.note_reset(db, mailbox.id, Reset.RENUMBERED)
    _sync_each(context, {mailbox.name: statuses[mailbox.name] for mailbox in unchecked})


def _sync_each(context: CycleContext, statuses: Mapping[str, Status]) -> None:
    known, done = mailboxes.by_name(context.db), 0
    for name, status in statuses.items():
        context.progress("Looking for changes", 0, 0)
        with context.continue_on_refusal():
            sync_mailbox(context, known[name], status)
            done += 1
    context.mirror_is_whole &= done == len(statuses)


def sync_mailbox(context: CycleContext, mailbox: Mailbox, status: Status) -> None:
    db = context.db
    # Without CONDSTORE the status does not show a change of flags, so they have to be asked for.
    no_condstore = status.modseq is None
    rescan = not mailbox.scanned or (no_condstore and time.time() - mailbox.scanned > DAY)
    if mailbox.status == repr(status) and not rescan and not (no_condstore and mailbox.watched):
        return
    known_before, new_from = mirror.count(db, mailbox.id), mailbox.next_uid
    selected = catch_up(context, mailbox.id)
    withheld: set[int] = set()
    unsure = rescan or context.server.withheld[mailbox.name] or mirror.count_without_uid(db, mailbox.id)
    if unsure or mirror.count(db, mailbox.id) != selected.exists:
        withheld = _compare_uids(context, mailbox)
    # New mail that the server withholds may be mail that left a folder, so it gets one more cycle to show.
    context.mirror_is_whole &= max(withheld, default=0) < new_from
    mailbox = mailboxes.get(db, mailbox.id)
    if mailbox.watched and not mailbox.reset and _went_back(context, mailbox, status, new_from):
        with db:
            mailboxes.note_reset(db, mailbox.id, Reset.RENUMBERED)
            mailboxes.forget_uids(db, mailbox.id, selected.validity)
        sync_mailbox(context, mailboxes.get(db, mailbox.id), status)
        return
    with suppress(Refused):  # the next cycle asks again, and flags are read anew before any write
        if known_before and selected.exists:
            _refresh_flags(context, mailbox, status, rescan)
        with db:
            scanned = time.time() if rescan else mailbox.scanned
            matches, scanned = (None, 0) if withheld else (repr(status), scanned)  # to ask for them again
            mailboxes.update(db, mailbox.id, status=matches, modseq=status.modseq, scanned=scanned)


def note_own_keywords(context: CycleContext) -> None:
    """Take the modseq past our own writes, so that a backup from before them shows by its lower one."""
    if context.layout.mode is not Mode.KEYWORDS or not context.stats.filed:
        return
    for mailbox in mailboxes.by_name(context.db).values():
        if mailbox.watched and mailbox.modseq:
            with suppress(Refused):
                sync_mailbox(context, mailbox, context.server.status(mailbox.name))
            with context.db as db:
                mailboxes.update(db, mailbox.id, status=None)  # mail that came meanwhile needs another cycle


def _went_back(context: CycleContext, mailbox: Mailbox, status: Status, new_from: int) -> bool:
    """Whether old UIDs are in use again. New mail can take those that a restore has freed, and so hide it."""
    if mirror.back_under_old_uids(context.db):
        return True
    if last := mirror.last_below(context.db, mailbox.id, new_from):
        uid, identity = last
        if any(one.identity != identity for one in context.server.summaries([uid])):
            return True
    # Keywords change no UID, so there it is the modseq that goes back.
    return context.layout.mode is Mode.KEYWORDS and 0 < (status.modseq or 0) < (mailbox.modseq or 0)


def _compare_uids(context: CycleContext, mailbox: Mailbox) -> set[int]:
    """Record what has left the open mailbox or was overlooked. Returns the UIDs that the server withholds."""
    db, there = context.db, context.server.all_uids()
    _add(context, mailbox, there - mirror.uids(db, mailbox.id))  # Yahoo reveals old mail as newer mail leaves
    known = mirror.uids(db, mailbox.id)
    if len(there - known) > MAX_WITHHELD:
        raise Refused(
            f"The server would not show {len(there - known):,} messages in {mailbox.path}; "
            "if this lasts, have that folder repaired on the server."
        )
    with db:
        mirror.note_absent(db, mailbox.id, known - there)
        if mirror.count_without_uid(db, mailbox.id) > len(there - known):  # or they may be the withheld ones
            mirror.note_absent(db, mailbox.id, [None])
    return there - known


def catch_up(context: CycleContext, mailbox_id: int) -> Selected:
    """Open the mailbox and record what has arrived in it."""
    mailbox, selected = reopen(context, mailbox_id)
    start = mailbox.next_uid
    arrived = context.server.uids_from(start)
    _add(context, mailbox, arrived - mirror.uids(context.db, mailbox.id, start))
    with context.db as db:
        if mirror.count_without_uid(db, mailbox.id) and mirror.count(db, mailbox.id) >= selected.exists:
            mirror.note_absent(db, mailbox.id, [None])
        mailboxes.update(db, mailbox.id, next_uid=selected.next_uid or max(arrived, default=start - 1) + 1)
    return selected


def reopen(context: CycleContext, mailbox_id: int) -> tuple[Mailbox, Selected]:
    """Open the mailbox, and drop the stored UIDs if the server has renumbered it."""
    mailbox = mailboxes.get(context.db, mailbox_id)
    selected = context.server.select(mailbox.name)
    if selected.validity != mailbox.validity or (selected.next_uid or mailbox.next_uid) < mailbox.next_uid:
        with context.db as db:
            mailboxes.start_over(db, mailbox.id, selected.validity)
    return mailboxes.get(context.db, mailbox_id), selected


def _add(context: CycleContext, mailbox: Mailbox, uids: set[int]) -> None:
    for number, window in enumerate(wire.windows(uids, context.server.window)):
        if len(uids) > context.server.window:
            context.progress(f"{LISTING} {mailbox.path}", number * context.server.window, len(uids))
        summaries = context.server.summaries(window)
        with context.db as db:
            mirror.add_all(db, mailbox.id, summaries)
            if context.server.withheld[mailbox.name]:  # in the count, it and one that leaves would cancel out
                mailboxes.update(db, mailbox.id, scanned=0)


def _refresh_flags(context: CycleContext, mailbox: Mailbox, status: Status, rescan: bool) -> None:
    written = set(context.state.keywords_written)
    if status.modseq and mailbox.modseq and status.modseq >= mailbox.modseq:
        flags = context.server.flags_changed_since(mailbox.modseq)
        # A backup from before an interrupted cycle's writes has the stored modseq, so nothing seems changed.
        interrupted = mailbox.id in written and not context.stats.filed
        if mailbox.watched and (flags or interrupted):
            flags |= _keywords_lost_unannounced(context, mailbox, flags, interrupted)
    else:
        everything = rescan or status.modseq is not None
        uids: Iterable[int] = (mirror.uids if everything else mirror.uids_that_matter)(context.db, mailbox.id)
        flags = context.server.flags(uids)
    with context.db as db:
        mirror.set_flags(db, mailbox.id, flags)
        if mailbox.id in written:
            context.state.keywords_written = tuple(written - {mailbox.id})


def _keywords_lost_unannounced(
    context: CycleContext, mailbox: Mailbox, changed: Mapping[int, frozenset[str]], suspected: bool
) -> dict[int, frozenset[str]]:
    """When one of our keywords is missing, look at the others: only a restore drops them silently."""
    server, ours = context.server, mirror.keywords_of_folders(context.db, mailbox.id)
    if not suspected and all(keyword in changed[uid] for uid, keyword in ours.items() if uid in changed):
        return {}
    lost = {uid: flags for uid, flags in server.flags(ours).items() if ours[uid] not in flags}
    if lost.keys() - server.flags_changed_since(mailbox.modseq or 0).keys():
        with context.db as db:
            mailboxes.note_reset(db, mailbox.id, Reset.RENUMBERED)
    return lost
