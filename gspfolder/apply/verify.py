"""Looks at the server for the messages of a write: are they still where they were, and have they arrived?

The server's answer to a write is never the evidence. It can be lost, garbled or wrong (COPYUID on Yahoo).
"""

from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterable, Mapping

from gspfolder.account.context import CycleContext
from gspfolder.imap.server import Refused
from gspfolder.store import mailboxes, mirror
from gspfolder.store.journal import Action, Entry, Item, Phase
from gspfolder.store.mailboxes import Mailbox
from gspfolder.store.mirror import Copy
from gspfolder.sync.messages import catch_up, reopen

Flags = frozenset[str]
Copies = dict[Item, Copy]


def uids_of(copies: Iterable[Copy]) -> list[int]:
    return [copy.uid for copy in copies if copy.uid is not None]


def confirmed(context: CycleContext, mailbox_id: int, copies: Iterable[Copy]) -> dict[Copy, Flags]:
    """Open the mailbox for writing. Returns the copies that are still under their UIDs, with their flags."""
    db, server = context.db, context.server
    mailbox = mailboxes.get(db, mailbox_id)
    by_uid = {copy.uid: copy for copy in copies if copy.uid is not None}
    if not by_uid:
        return {}
    selected = server.select(mailbox.name, write=True)
    summaries = server.summaries(sorted(by_uid)) if selected.validity == mailbox.validity else []
    other_mail = any(one.identity != mirror.identity(db, by_uid[one.uid].message) for one in summaries)
    if other_mail or selected.validity != mailbox.validity:
        with db:
            mailboxes.start_over(db, mailbox.id, selected.validity)
        raise _renumbered(mailbox)
    if withheld := server.withheld[mailbox.name] & by_uid.keys() - {one.uid for one in summaries}:
        context.report(f"The server would not show {len(withheld):,} of the messages in {mailbox.path}.")
    return {by_uid[one.uid]: one.flags for one in summaries}


def present(context: CycleContext, mailbox_id: int, copies: Collection[Copy]) -> dict[Copy, Flags]:
    """Which of the copies the server has now. Raises rather than guess."""
    if not copies or not mailboxes.get(context.db, mailbox_id).listed:
        return {}
    _open(context, mailbox_id, copies)
    return _flags(context, mailbox_id, copies)


def _flags(context: CycleContext, mailbox_id: int, copies: Collection[Copy]) -> dict[Copy, Flags]:
    others = mirror.count(context.db, mailbox_id) - sum(copy.present for copy in copies)
    flags = context.server.flags(uids_of(copies), others)
    return {copy: flags[copy.uid] for copy in copies if copy.uid in flags}


def contents(context: CycleContext, copies: Iterable[Copy]) -> dict[Copy, bytes]:
    """A checksum of every byte of each copy that can be read."""
    by_mailbox = defaultdict(list)
    for copy in copies:
        by_mailbox[copy.mailbox].append(copy)
    found: dict[Copy, bytes] = {}
    for mailbox_id, some in by_mailbox.items():
        _open(context, mailbox_id, some)
        checksums = context.server.checksums({copy.uid or 0: copy.size for copy in some})
        found |= {copy: checksums[copy.uid] for copy in some if copy.uid in checksums}
    return found


def still_at_source(context: CycleContext, entry: Entry, items: Iterable[Item], just_sent: bool) -> Copies:
    db = context.db
    copies = {item: copy for item in items if (copy := mirror.get(db, item.copy_id)) and copy.present}
    # The source is still open after a MOVE. It may lag, but what it says is gone is gone.
    moved = just_sent and entry.action is Action.MOVE and "MOVE" in context.server.capabilities
    if moved and not _flags(context, entry.source or 0, copies.values()):
        return {}
    there = present(context, entry.source or 0, copies.values())
    with db:
        mirror.set_flags(db, entry.source or 0, {copy.uid or 0: flags for copy, flags in there.items()})
    return {item: mirror.get(db, copy.id) or copy for item, copy in copies.items() if copy in there}


def in_target(context: CycleContext, entry: Entry, message: int) -> list[Copy]:
    copies = mirror.of_message(context.db, message)
    return [copy for copy in copies if copy.mailbox == entry.target and copy.present]


def unclaimed(context: CycleContext, entry: Entry, message: int) -> list[Copy]:
    """The message's new copies in the target, which nothing accounts for yet."""
    return [copy for copy in in_target(context, entry, message) if copy.was_present is None]


def catch_up_on_target(context: CycleContext, entry: Entry) -> bool:
    """Record what has arrived in the target. False if it holds mail that could not be listed."""
    if entry.target is None or not (target := mailboxes.get(context.db, entry.target)).listed:
        return True
    exists = catch_up(context, target.id).exists
    if entry.folder is None and not entry.undoing:  # the Archive's older mail is not mirrored
        return not context.server.withheld[target.name]
    return exists <= mirror.count(context.db, target.id)


def arrivals(
    context: CycleContext, entry: Entry, items: Iterable[Item], at_source: Copies, just_sent: bool
) -> Copies:
    """Pairs each item with a copy in the target that nothing else accounts for.

    An original that is still at its source will be expunged on the strength of this. Distinct messages
    can share headers and size, so all bytes are compared unless a lone message was copied just now.
    """
    db = context.db
    by_message: dict[int, Copies] = defaultdict(dict)
    for item in items:
        if original := mirror.get(db, item.copy_id):
            by_message[item.message][item] = original
    new = {key: unclaimed(context, entry, key) for key in by_message}
    lone = {key for key in by_message if just_sent and at_source and _lone_copy(context, key, new[key])}
    doubtful = {one for item, one in at_source.items() if new[item.message] and item.message not in lone}
    content = contents(context, doubtful.union(*(new[key] for key in {one.message for one in doubtful})))
    if not content.keys() >= doubtful:
        raise Refused(f"The server would not show the mail that went to {entry.name}; try again later.")
    we_removed_originals = "MOVE" in context.server.capabilities or entry.phase is Phase.DELETING
    paired: Copies = {}
    for key, originals in by_message.items():
        staying = {item: content.get(at_source[item]) for item in originals if item in at_source}
        gone = {item: original.size for item, original in originals.items() if item not in at_source}
        # Originals that we may have removed have the first claim: no other must be expunged for their copies.
        spare = max(len(new[key]) - we_removed_originals * len(gone), 0)
        pairs = dict(list(_match(staying, {copy: content.get(copy) for copy in new[key]}).items())[:spare])
        taken = set(pairs.values())
        pairs |= _match(gone, {copy: copy.size for copy in new[key] if copy not in taken})
        taken = set(pairs.values())  # the rest go in any order, since sizes can be estimates
        free = (copy for copy in new[key] if copy not in taken)
        paired |= pairs | dict(zip([item for item in gone if item not in pairs], free, strict=False))
    return paired


def _match(items: Mapping[Item, Hashable], copies: Mapping[Copy, Hashable]) -> Copies:
    """Pairs items with copies of equal value, each copy once."""
    by_value: dict[Hashable, deque[Copy]] = defaultdict(deque)
    for copy, value in copies.items():
        by_value[value].append(copy)
    return {item: by_value[value].popleft() for item, value in items.items() if by_value[value]}


def _lone_copy(context: CycleContext, message: int, new: list[Copy]) -> bool:
    """Whether the message has just one new copy and one other, of the same size."""
    known = [copy for copy in mirror.of_message(context.db, message) if copy.present]
    return len(new) == 1 and len(known) == 2 and known[0].size == known[1].size


def _open(context: CycleContext, mailbox_id: int, copies: Collection[Copy]) -> None:
    before = mailboxes.get(context.db, mailbox_id)
    mailbox, _ = reopen(context, mailbox_id)
    if mailbox != before or len(uids_of(copies)) < len(copies):
        raise _renumbered(mailbox)


def _renumbered(mailbox: Mailbox) -> Refused:
    return Refused(f"The server has renumbered {mailbox.path}; the next cycle will catch up.")
