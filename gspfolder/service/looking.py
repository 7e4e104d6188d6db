"""Looks at the server for the messages of a write: are they still where they were, and have they arrived?

The server's answer to a write is never the evidence. It can be lost, garbled or wrong (COPYUID on Yahoo).
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from gspfolder.imap.server import Refused
from gspfolder.service.mirror import catch_up, reopen
from gspfolder.service.work import Work
from gspfolder.store import mailboxes, places
from gspfolder.store.journal import Entry, Item, Phase
from gspfolder.store.mailboxes import Mailbox
from gspfolder.store.places import Place

Flags = frozenset[str]


def uids_of(copies: Iterable[Place]) -> list[int]:
    return [copy.uid for copy in copies if copy.uid is not None]


def confirmed(work: Work, mailbox_id: int, copies: Iterable[Place]) -> dict[Place, Flags]:
    """Open the mailbox for writing. Returns the copies that are still under their UIDs, with their flags."""
    db, server = work.db, work.server
    mailbox = mailboxes.get(db, mailbox_id)
    by_uid = {copy.uid: copy for copy in copies if copy.uid is not None}
    if not by_uid:
        return {}
    selected = server.select(mailbox.name, write=True)
    summaries = server.summaries(sorted(by_uid)) if selected.validity == mailbox.validity else []
    strangers = any(one.fingerprint != places.fingerprint(db, by_uid[one.uid].message) for one in summaries)
    if strangers or selected.validity != mailbox.validity:
        with db:
            mailboxes.start_over(db, mailbox.id, selected.validity)
        raise _renumbered(mailbox)
    return {by_uid[one.uid]: one.flags for one in summaries}


def present(work: Work, mailbox_id: int, copies: Collection[Place]) -> dict[Place, Flags]:
    """Which of the copies the server has now. Raises rather than guess."""
    if not copies or not mailboxes.get(work.db, mailbox_id).listed:
        return {}
    _open(work, mailbox_id, copies)
    flags = work.server.flags(uids_of(copies))
    return {copy: flags[copy.uid] for copy in copies if copy.uid in flags}


def contents(work: Work, copies: Iterable[Place]) -> dict[Place, bytes]:
    """A digest of every byte of each copy that can be read."""
    by_mailbox = defaultdict(list)
    for copy in copies:
        by_mailbox[copy.mailbox].append(copy)
    found: dict[Place, bytes] = {}
    for mailbox_id, held in by_mailbox.items():
        _open(work, mailbox_id, held)
        digests = work.server.digests({copy.uid or 0: copy.size for copy in held})
        found |= {copy: digests[copy.uid] for copy in held if copy.uid in digests}
    return found


def still_at_source(work: Work, entry: Entry, items: Iterable[Item]) -> dict[Item, Place]:
    db = work.db
    copies = {item: copy for item in items if (copy := places.get(db, item.place)) and copy.present}
    there = present(work, entry.source or 0, copies.values())
    with db:
        places.set_flags(db, entry.source or 0, {copy.uid or 0: flags for copy, flags in there.items()})
    return {item: places.get(db, copy.id) or copy for item, copy in copies.items() if copy in there}


def in_target(work: Work, entry: Entry, message: int) -> list[Place]:
    copies = places.of_message(work.db, message)
    return [copy for copy in copies if copy.mailbox == entry.target and copy.present]


def catch_up_on_target(work: Work, entry: Entry) -> bool:
    """Record what has arrived in the target. False if it holds mail that could not be listed."""
    if entry.target is None or not mailboxes.get(work.db, entry.target).listed:
        return True
    return catch_up(work, entry.target).exists <= places.count(work.db, entry.target)


def arrivals(
    work: Work, entry: Entry, items: Iterable[Item], at_source: Mapping[Item, Place], just_sent: bool
) -> dict[Item, Place]:
    """Pairs each item with a copy in the target that nothing else accounts for.

    An original that is still at its source will be expunged on the strength of this. Distinct messages
    can share headers and size, so all bytes are compared unless a lone message was copied just now.
    """
    db = work.db
    twins: dict[int, dict[Item, Place]] = defaultdict(dict)
    for item in items:
        if original := places.get(db, item.place):
            twins[item.message][item] = original
    unclaimed = {key: [c for c in in_target(work, entry, key) if c.was_present is None] for key in twins}
    doubtful = {
        item: original
        for item, original in at_source.items()
        if unclaimed[item.message] and not (just_sent and _lone_copy(work, original, unclaimed[item.message]))
    }
    content = contents(work, {c for item, one in doubtful.items() for c in (one, *unclaimed[item.message])})
    if not content.keys() >= set(doubtful.values()):
        raise Refused(f"The server would not show the mail that went to {entry.name}; try again later.")
    # If we may have removed originals, theirs are the first copies: a twin must not be expunged for them.
    ours = "MOVE" in work.server.capabilities or entry.state is Phase.DELETING
    paired = {}
    for key, originals in twins.items():
        free, gone = unclaimed[key], [item for item in originals if item not in at_source]
        for item in (item for item in originals if item in at_source):
            same = [c for c in free if item not in doubtful or content.get(c) == content[doubtful[item]]]
            if same and len(free) > ours * len(gone):
                paired[item] = free.pop(free.index(same[0]))
        for exact in (True, False):
            for item in gone:
                fitting = [copy for copy in free if copy.size == originals[item].size or not exact]
                if fitting and item not in paired:
                    paired[item] = free.pop(free.index(fitting[0]))
    return paired


def _lone_copy(work: Work, original: Place, copies: list[Place]) -> bool:
    known = [copy for copy in places.of_message(work.db, original.message) if copy.present]
    return len(known) == 2 and copies[0].size == original.size


def _open(work: Work, mailbox_id: int, copies: Collection[Place]) -> None:
    before = mailboxes.get(work.db, mailbox_id)
    mailbox, _ = reopen(work, mailbox_id)
    if mailbox != before or len(uids_of(copies)) < len(copies):
        raise _renumbered(mailbox)


def _renumbered(mailbox: Mailbox) -> Refused:
    return Refused(f"The server has renumbered {mailbox.path}; the next cycle will catch up.")
