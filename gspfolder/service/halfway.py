"""Messages that a move has left in two places. Only mail that was just seen elsewhere is expunged."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from gspfolder.filing.rules import DELETED
from gspfolder.imap import writers
from gspfolder.imap.server import Refused
from gspfolder.service.looking import Flags, confirmed, contents, in_target, present, uids_of
from gspfolder.service.work import Work
from gspfolder.store import journal, mailboxes, places
from gspfolder.store.journal import Entry, Item, Outcome, Phase
from gspfolder.store.places import Place


def finish_move(
    work: Work, entry: Entry, at_source: dict[Item, Place], copies: dict[Item, Place], just_sent: bool
) -> bool:
    """Leave each message in one place, and take it out of at_source or copies to match.

    Returns False if the server would not remove the originals.
    """
    halfway = {item: original for item, original in at_source.items() if item in copies}
    if not writers.can_expunge(work.server) or not (halfway or entry.state is Phase.DELETING):
        return True
    source = entry.source or 0
    _begin_deleting(work, entry, at_source.keys() | copies.keys())
    made = [copies[item] for item in halfway]
    theirs = {copy: copy.flags for copy in made} if just_sent else present(work, entry.target or 0, made)
    flags = theirs | confirmed(work, source, halfway.values())
    going = [
        original
        for item, original in halfway.items()
        if flags.keys() >= {original, copies[item]}
        and _can_replace(flags[copies[item]], flags[original], just_sent)
    ]
    if going:
        with suppress(Refused):
            writers.expunge_copied(work.server, uids_of(going))
    staying = _unmarked(work, source, at_source.values())
    for item in [item for item, original in at_source.items() if original not in staying]:
        work.tally.doubled += at_source.pop(item) not in going and item in copies and just_sent
    _expunge_surplus(work, entry, [copies.pop(item) for item in at_source.keys() & copies])
    return staying.isdisjoint(going)


def _unmarked(work: Work, source: int, originals: Collection[Place]) -> set[Place]:
    """Those that are still there, once a \\Deleted of ours, from now or from before a crash, is off them.

    Until then any client's EXPUNGE can take them, so they are looked for again afterwards.
    """
    there = present(work, source, originals)
    if marked := confirmed(work, source, (original for original in there if DELETED in there[original])):
        writers.undelete(work.server, uids_of(marked))
        there = present(work, source, originals)
    if any(DELETED in flags for flags in there.values()):
        path = mailboxes.get(work.db, source).path
        raise Refused(f"Mail in {path} is marked as deleted and cannot be unmarked; check its access rights.")
    return set(there)


def _begin_deleting(work: Work, entry: Entry, seen: Collection[Item]) -> None:
    """From here on a missing original counts as removed by us, so those missing already are noted first."""
    with work.db as db:
        journal.set_phase(db, entry, Phase.DELETING)
        for item in journal.undecided_items(db, entry):
            if item not in seen and places.get(db, item.place):
                journal.set_outcome(db, entry, item, Outcome.MISSED)


def _can_replace(copy: Flags, original: Flags, just_sent: bool) -> bool:
    """Not if the owner has marked the copy as deleted, or has read or tagged the original alone."""
    # A keyword that is missing from a fresh copy is one the server does not copy. Trying again is no use.
    original = frozenset(flag for flag in original if flag.startswith("\\") or not just_sent) - {DELETED}
    return DELETED not in copy and not original > copy


def remove_late_copies(work: Work, entry: Entry, replaced: Iterable[Item]) -> None:
    """A write that was given up and then retried can still be carried out, and leave a second copy."""
    db = work.db
    late = {
        item: [c for c in in_target(work, entry, item.message) if c.was_present is None] for item in replaced
    }
    late = {item: copies for item, copies in late.items() if copies}
    if not late or not writers.can_expunge(work.server):
        return
    others = {copy for item in late for copy in places.of_message(db, item.message) if copy.present}
    content = contents(work, {copy for copy in others if DELETED not in copy.flags or not copy.was_present})
    kept = [copy for copy in content if copy.was_present and copy.mailbox != entry.source]
    surplus: dict[Place, Item] = {}
    for item, copies in late.items():
        for copy in copies:
            twin = next((one for one in kept if content[one] == content.get(copy)), None)
            if twin and copy not in surplus:
                surplus[copy] = item
                kept.remove(twin)
                break
    _expunge_surplus(work, entry, surplus)
    with db:
        for item in surplus.values():
            journal.set_outcome(db, entry, item, Outcome.MISSED)  # one command makes only one copy


def _expunge_surplus(work: Work, entry: Entry, copies: Collection[Place]) -> None:
    target = entry.target or 0
    if there := confirmed(work, target, copies):
        writers.expunge_copied(work.server, uids_of(there))
    if present(work, target, copies):
        raise Refused(
            f"Some mail is in {mailboxes.get(work.db, target).path} as well as elsewhere, and the server "
            "will not remove either copy; check the folders' access rights."
        )
    with work.db as db:
        for copy in copies:
            places.remove(db, copy.id)
