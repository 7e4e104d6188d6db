"""Finds out what came of a journalled write by looking at the server, and finishes a half-done move.

The server's answer is never the evidence: it can be lost, garbled or wrong (COPYUID on Yahoo). The same
code runs straight after a write and in the first cycle after a crash.
"""

import time
from collections.abc import Collection, Iterable
from contextlib import suppress

from gspfolder.filing.rules import DELETED
from gspfolder.imap import writers
from gspfolder.imap.server import Refused
from gspfolder.service.mirror import catch_up
from gspfolder.service.work import Work
from gspfolder.store import folders, journal, mailboxes, messages, places
from gspfolder.store.journal import Action, Entry, Item, Outcome, Phase
from gspfolder.store.places import Place

GRACE = 2.0  # a server goes on with a command after its client has hung up
PATIENCE = 5.0
LAPSE = 3600.0  # how long a write that did not show is still watched for


def await_the_server(work: Work) -> None:
    """Let the server finish what an interrupted cycle asked of it, for a few seconds at most."""
    entries = [entry for entry in journal.unsettled(work.db) if entry.state is not Phase.LAPSED]
    if not entries:
        return
    deadline = time.monotonic() + PATIENCE
    time.sleep(min(max(entries[0].written + GRACE - time.time(), 0), GRACE))
    work.list_again()
    names = {entry.name for entry in entries} & work.layout.selectable
    before = None
    with suppress(Refused):
        while (now := [work.server.status(name) for name in names]) != before and time.monotonic() < deadline:
            before = now
            time.sleep(GRACE / 4)


def settle_journal(work: Work) -> None:
    for entry in journal.unsettled(work.db):
        if entry.source is not None:
            with work.carrying_on():
                settle(work, entry, answered=False)


def settle(work: Work, entry: Entry, answered: bool) -> dict[Item, Outcome]:
    """Record each message's outcome. Unless the server answered, it may yet act, so the entry lapses."""
    db = work.db
    items = journal.undecided_items(db, entry)
    replaced = [item for item in items if journal.retried(db, entry, item)] if not answered else []
    items = sorted(set(items) - set(replaced), key=lambda item: item.place)
    look = {Action.MOVE: _moved, Action.LABEL: _labelled, Action.KEYWORD: _tagged}[entry.action]
    at_source = _still_at_source(work, entry, items)
    landed = look(work, entry, items, at_source)
    if entry.action is Action.MOVE:
        _remove_late_copies(work, entry, replaced)
    outcomes = {}
    with db:
        for item in items:
            outcomes[item] = Outcome.FAILED if item in at_source else Outcome.MISSED
            if item in landed:
                outcomes[item] = Outcome.DONE
                _note_done(work, entry, item, landed[item], moved=item not in at_source)
            journal.set_outcome(db, entry, item, outcomes[item], landed.get(item))
        if landed and not entry.undoing:
            folders.note_used(db, entry.folder, time.time())
        pending = bool(replaced) or Outcome.FAILED in outcomes.values()
        lapsed = pending and not answered and time.time() - entry.written < LAPSE
        journal.set_phase(db, entry, Phase.LAPSED if lapsed else Phase.SETTLED)
    work.tally.filed += 0 if entry.undoing else len(landed)
    return outcomes


def confirmed(work: Work, mailbox_id: int, copies: Iterable[Place]) -> dict[Place, frozenset[str]]:
    """Open the mailbox for writing. Returns the copies that are still under their UIDs, with their flags."""
    db, server = work.db, work.server
    mailbox = mailboxes.get(db, mailbox_id)
    by_uid = {copy.uid: copy for copy in copies if copy.uid is not None}
    selected = server.select(mailbox.name, write=True)
    summaries = server.summaries(sorted(by_uid)) if selected.validity == mailbox.validity else []
    strangers = any(one.fingerprint != places.fingerprint(db, by_uid[one.uid]) for one in summaries)
    if strangers or selected.validity != mailbox.validity:
        with db:
            mailboxes.start_over(db, mailbox.id, selected.validity)
        raise Refused(f"The server has renumbered {mailbox.path}; the next cycle will catch up.")
    return {by_uid[one.uid]: one.flags for one in summaries}


def uids_of(copies: Iterable[Place]) -> list[int]:
    return [copy.uid for copy in copies if copy.uid is not None]


def _present(work: Work, mailbox_id: int, copies: Collection[Place]) -> dict[Place, frozenset[str]]:
    """Which of the copies the server has now. Raises rather than guess."""
    mailbox, server = mailboxes.get(work.db, mailbox_id), work.server
    if not copies or not mailbox.listed:
        return {}
    if server.select(mailbox.name).validity != mailbox.validity or len(uids_of(copies)) < len(copies):
        raise Refused(f"The server has renumbered {mailbox.path}; the next cycle will catch up.")
    flags = server.flags(uids_of(copies))
    return {copy: flags[copy.uid] for copy in copies if copy.uid in flags}


def _still_at_source(work: Work, entry: Entry, items: list[Item]) -> dict[Item, Place]:
    db = work.db
    copies = {item: copy for item in items if (copy := places.get(db, item.place)) and copy.present}
    present = _present(work, entry.source or 0, copies.values())
    with db:
        places.set_flags(db, entry.source or 0, {copy.uid or 0: flags for copy, flags in present.items()})
    return {item: places.get(db, copy.id) or copy for item, copy in copies.items() if copy in present}


def _in_target(work: Work, entry: Entry, item: Item) -> list[Place]:
    copies = places.of_message(work.db, item.message)
    return [copy for copy in copies if copy.mailbox == entry.target and copy.present]


def _arrivals(work: Work, entry: Entry, items: list[Item], at_source: dict[Item, Place]) -> dict[Item, Place]:
    """Pairs each item with a copy in the target that nothing else accounts for."""
    if entry.target is None or not mailboxes.get(work.db, entry.target).listed:
        return {}
    catch_up(work, entry.target)
    paired: dict[Item, Place] = {}
    claimed: set[int] = set()
    # Twins share a fingerprint: sizes must match first, and an original is removed only if its own does.
    for exact in (True, False):
        for item in items:
            original = places.get(work.db, item.place)
            if item in paired or original is None or (item in at_source and not exact):
                continue
            for copy in _in_target(work, entry, item):
                if (
                    copy.was_present is None
                    and copy.id not in claimed
                    and (copy.size == original.size or not exact)
                ):
                    paired[item] = copy
                    claimed.add(copy.id)
                    break
    return paired


def _moved(work: Work, entry: Entry, items: list[Item], at_source: dict[Item, Place]) -> dict[Item, int]:
    """Removes from at_source the originals that it expunges."""
    server, source = work.server, entry.source or 0
    copies = _arrivals(work, entry, items, at_source)
    # A copy that is marked as deleted is no reason to give up the original.
    halfway = {
        item: at_source[item] for item in at_source.keys() & copies if DELETED not in copies[item].flags
    }
    if halfway and writers.can_expunge(server):
        with work.db as db:
            journal.set_phase(db, entry, Phase.DELETING)
        originals = confirmed(work, source, halfway.values())
        with work.carrying_on():
            writers.expunge_copied(server, uids_of(originals))
        stuck = _present(work, source, halfway.values())
        for item in [item for item, original in halfway.items() if original not in stuck]:
            del at_source[item]
        if stuck:
            _take_back(work, entry, {halfway[item]: copies.pop(item) for item in halfway.keys() & at_source})
    if entry.state is Phase.DELETING:  # cut off between \Deleted and EXPUNGE, and the copy has gone since
        marked = [copy for item, copy in at_source.items() if item not in halfway and DELETED in copy.flags]
        if marked := list(confirmed(work, source, marked)) if marked else []:
            writers.undelete(server, uids_of(marked))
    return {item: copy.id for item, copy in copies.items()}


def _take_back(work: Work, entry: Entry, copy_of: dict[Place, Place]) -> None:
    """The originals cannot be removed, so the copies go instead."""
    originals = confirmed(work, entry.source or 0, copy_of)
    if marked := [original for original, flags in originals.items() if DELETED in flags]:
        writers.undelete(work.server, uids_of(marked))
    _expunge_surplus(work, entry, [copy_of[original] for original in originals])
    path = mailboxes.get(work.db, entry.source or 0).path
    work.tally.problems.append(f"The server lets no mail be removed from {path}; check its access rights.")


def _remove_late_copies(work: Work, entry: Entry, replaced: list[Item]) -> None:
    """A write that was given up and then retried can still be carried out, and leave a second copy."""
    if (
        not replaced
        or not writers.can_expunge(work.server)
        or not mailboxes.get(work.db, entry.target or 0).listed
    ):
        return
    catch_up(work, entry.target or 0)
    surplus = []
    for item in replaced:
        copies = [
            copy
            for copy in _in_target(work, entry, item)
            if DELETED not in copy.flags or not copy.was_present
        ]
        kept = next((copy for copy in copies if copy.was_present), None)
        late = next((copy for copy in copies if copy.was_present is None and copy not in surplus), None)
        if kept and late and kept.size == late.size and not places.get(work.db, item.place):
            bodies = work.server.bodies(uids_of([kept, late]))
            if len(bodies) == 2 and len(set(bodies.values())) == 1:
                surplus.append(late)
    _expunge_surplus(work, entry, surplus)


def _expunge_surplus(work: Work, entry: Entry, copies: list[Place]) -> None:
    if copies := list(confirmed(work, entry.target or 0, copies)) if copies else []:
        writers.expunge_copied(work.server, uids_of(copies))
        with work.db as db:
            for copy in copies:
                places.remove(db, copy.id)


def _labelled(work: Work, entry: Entry, items: list[Item], at_source: dict[Item, Place]) -> dict[Item, int]:
    if not entry.undoing:
        return {item: copy.id for item, copy in _arrivals(work, entry, items, {}).items()}
    labelled = {item: _in_target(work, entry, item) for item in items}
    remaining = _present(work, entry.target or 0, [copy for copies in labelled.values() for copy in copies])
    done = [item for item in items if not any(copy in remaining for copy in labelled[item])]
    with work.db as db:
        for copy in (copy for item in done for copy in labelled[item]):
            places.note_absent(db, copy.mailbox, [copy.uid])
    return {item: item.place for item in done}


def _tagged(work: Work, entry: Entry, items: list[Item], at_source: dict[Item, Place]) -> dict[Item, int]:
    return {item: copy.id for item, copy in at_source.items() if (entry.name in copy.flags) != entry.undoing}


def _note_done(work: Work, entry: Entry, item: Item, landed: int, moved: bool) -> None:
    places.account_for(work.db, landed)
    if entry.action is Action.MOVE and moved:
        places.remove(work.db, item.place)
    if entry.undoing:
        messages.note_undone(work.db, item.message)
    else:
        messages.note_filed(work.db, item.message, entry.folder)
