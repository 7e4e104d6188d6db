"""Finds out what came of a journalled write, and records it.

The same code runs straight after a write and in the first cycle after a crash. It finishes a partial
move: one that has made the copy and not yet removed the original.
"""

import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto

from gspfolder.account.context import CycleContext
from gspfolder.apply import verify
from gspfolder.apply.verify import Copies, Flags, confirmed, contents, in_target, present, uids_of
from gspfolder.filing.rules import DELETED
from gspfolder.imap import quirks, writers
from gspfolder.imap.server import Refused
from gspfolder.store import folders, journal, mailboxes, messages, mirror
from gspfolder.store.database import update_row
from gspfolder.store.journal import Action, Entry, Item, Outcome, Phase
from gspfolder.store.mirror import Copy

GRACE = 2.0  # a server goes on with a command after its client has hung up
MAX_WAIT = 5.0
WATCH_FOR = 3600.0  # how long a write that did not show is still watched for


class Answer(Enum):
    OK = auto()
    REFUSED = auto()
    NONE = auto()  # the server may yet act


@dataclass
class WriteResult:
    done: dict[Item, int] = field(default_factory=dict)  # with the copy that the write made or changed
    untouched: list[Item] = field(default_factory=list)  # the write has left no trace of these
    stuck: bool = False  # the server copies, but does not remove the originals


def attempts(wait: bool = True) -> Iterator[None]:
    """For a loop that looks for the effect of a write, since some servers answer before they act.

    Yields at once, and with `wait` again after pauses that add up to about twice GRACE.
    """
    yield
    for divisor in (16, 8, 4, 2, 1) if wait else ():
        time.sleep(GRACE / divisor)
        yield


def await_the_server(context: CycleContext) -> None:
    """Let the server finish what an interrupted cycle asked of it, for a few seconds at most."""
    entries = [entry for entry in journal.unsettled(context.db) if entry.phase is not Phase.UNCONFIRMED]
    if not entries:
        return
    deadline = time.monotonic() + MAX_WAIT
    time.sleep(GRACE)
    context.list_again()
    names = {entry.name for entry in entries} & context.layout.selectable
    before = None
    with suppress(Refused):
        while (now := list(map(context.server.status, names))) != before and time.monotonic() < deadline:
            before = now
            time.sleep(GRACE / 4)


def recover_writes(context: CycleContext) -> None:
    for entry in journal.unsettled(context.db):
        if entry.source is not None:
            with context.continue_on_refusal():
                reconcile(context, entry, Answer.NONE)


def reconcile(context: CycleContext, entry: Entry, answer: Answer) -> WriteResult:
    """Record each message's outcome. A write that was not refused and does not show stays unconfirmed."""
    db = context.db
    items = journal.undecided_items(db, entry)
    retried = journal.retried(db, entry) if answer is Answer.NONE else set()
    replaced = {item for item in items if item.copy_id in retried}
    items = [item for item in items if item not in replaced]
    for _ in attempts(wait=answer is Answer.OK):
        at_source = verify.still_at_source(context, entry, items, just_sent=answer is Answer.OK)
        if _shows_at_source(context, entry, at_source):
            break
    if entry.action is Action.MOVE:
        result = _moved(context, entry, items, at_source, answer)
    else:
        done = {item: c.id for item, c in at_source.items() if (entry.name in c.flags) != entry.undoing}
        if entry.action is Action.LABEL:
            done = _labelled(context, entry, items, answer)
        result = WriteResult(done, [item for item in at_source if item not in done])
    with db:
        for item in items:
            outcome = Outcome.FAILED if item in at_source else Outcome.MISSED
            if item in result.done:
                outcome = Outcome.DONE
                _note_done(context, entry, item, result.done[item], moved=item not in at_source)
            journal.set_outcome(db, entry, item, outcome, result.done.get(item))
        if result.done and not entry.undoing:
            folders.note_used(db, entry.folder, time.time())
        if entry.undoing:
            journal.note_undone(db, entry)
        journal.drop_superseded(db, entry)
        unconfirmed = answer is Answer.OK and bool(result.untouched) and entry.action is not Action.KEYWORD
        if answer is Answer.NONE:  # It is watched once whatever its age, since the clock may have been set.
            unconfirmed = entry.phase is not Phase.UNCONFIRMED or _recent(entry)
        if unconfirmed and journal.undecided_items(db, entry):
            journal.set_phase(db, entry, Phase.UNCONFIRMED)
        else:
            journal.settle(db, entry)
    context.stats.filed += 0 if entry.undoing else len(result.done)
    if entry.action is Action.MOVE:
        _remove_late_copies(context, entry, replaced)
    return result


def _shows_at_source(context: CycleContext, entry: Entry, at_source: Copies) -> bool:
    """Whether the source is as the write should leave it. A copy or a label does not change it."""
    if entry.action is Action.KEYWORD:
        return all((entry.name in copy.flags) != entry.undoing for copy in at_source.values())
    return not (at_source and entry.action is Action.MOVE and "MOVE" in context.server.capabilities)


def _recent(entry: Entry) -> bool:
    return abs(time.time() - entry.written) < WATCH_FOR


def _arrivals(
    context: CycleContext, entry: Entry, items: list[Item], at_source: Copies, answer: Answer
) -> Copies:
    for _ in attempts(wait=answer is Answer.OK):
        whole = verify.catch_up_on_target(context, entry)
        copies = verify.arrivals(context, entry, items, at_source, answer is Answer.OK)
        if len(copies) >= len(items):
            break
    if len(copies) < len(items) and not whole and _recent(entry):
        raise Refused(f"The server would not list all the mail in {entry.name}; try again later.")
    return copies


def _moved(
    context: CycleContext, entry: Entry, items: list[Item], at_source: Copies, answer: Answer
) -> WriteResult:
    """Takes out of at_source the originals that it expunges."""
    copies = _arrivals(context, entry, items, at_source, answer)
    untouched = [item for item in at_source if item not in copies]
    if "MOVE" not in context.server.capabilities and entry.phase is not Phase.DELETING:
        context.stats.doubled += len(copies.keys() - at_source.keys())  # another client took the original
    finished = _finish_move(context, entry, at_source, copies, answer is Answer.OK)
    return WriteResult({item: copy.id for item, copy in copies.items()}, untouched, stuck=not finished)


def _labelled(context: CycleContext, entry: Entry, items: list[Item], answer: Answer) -> dict[Item, int]:
    if not entry.undoing:
        return {item: copy.id for item, copy in _arrivals(context, entry, items, {}, answer).items()}
    labelled = {message: in_target(context, entry, message) for message in {item.message for item in items}}
    every_copy = [copy for copies in labelled.values() for copy in copies]
    remaining = {copy.message for copy in present(context, entry.target or 0, every_copy)}
    with context.db as db:
        mirror.note_absent(db, entry.target or 0, [c.uid for c in every_copy if c.message not in remaining])
    return {item: item.copy_id for item in items if item.message not in remaining}


def _note_done(context: CycleContext, entry: Entry, item: Item, destination: int, moved: bool) -> None:
    update_row("copies", context.db, destination, was_present=True)  # so that it is not the owner's doing
    if entry.action is Action.MOVE and moved:
        mirror.remove(context.db, item.copy_id)
    if entry.undoing:
        messages.note_undone(context.db, item.message, entry.target if entry.action is Action.MOVE else None)
    else:
        filed = {"folder": entry.folder, "label_source": None, "prediction": None, "requested": None}
        messages.update(context.db, item.message, **filed)


def _finish_move(
    context: CycleContext, entry: Entry, at_source: Copies, copies: Copies, just_sent: bool
) -> bool:
    """Leave each message in one mailbox, and take it out of at_source or copies to match.

    Only an original whose copy was just seen is expunged. False if the server would not remove those.
    """
    partial = {item: original for item, original in at_source.items() if item in copies}
    if not quirks.can_expunge(context.server.capabilities) or not (partial or entry.phase is Phase.DELETING):
        return True
    source = entry.source or 0
    _begin_deleting(context, entry, at_source.keys() | copies.keys())
    made = [copies[item] for item in partial]
    flags = {copy: copy.flags for copy in made} if just_sent else present(context, entry.target or 0, made)
    flags |= confirmed(context, source, partial.values())
    both = ((copies[item], one) for item, one in partial.items() if flags.keys() >= {one, copies[item]})
    replaceable = [one for copy, one in both if _can_replace(flags[copy], flags[one], just_sent)]
    expunged: set[Copy] = set()
    if replaceable:
        with suppress(Refused):
            writers.expunge_copied(context.server, uids_of(replaceable))
            expunged.update(replaceable)
    staying = _unmarked(context, source, at_source.values(), expunged)
    for item in [item for item, original in at_source.items() if original not in staying]:
        context.stats.doubled += at_source.pop(item) not in replaceable and item in copies and just_sent
    _expunge_surplus(context, entry, [copies.pop(item) for item in at_source.keys() & copies])
    return staying.isdisjoint(replaceable)


def _unmarked(
    context: CycleContext, source: int, originals: Collection[Copy], expunged: set[Copy]
) -> set[Copy]:
    """Those that are still there, once a \\Deleted of ours, from now or from before a crash, is off them.

    Until then any client's EXPUNGE can take them, so they are looked for again afterwards.
    """
    for _ in attempts():
        there = present(context, source, originals)
        if expunged.isdisjoint(there):
            break
    if marked := confirmed(context, source, (original for original in there if DELETED in there[original])):
        writers.undelete(context.server, uids_of(marked))
        there = present(context, source, originals)
    if any(DELETED in flags for flags in there.values()):
        path = mailboxes.get(context.db, source).path
        raise Refused(f"Mail in {path} is marked as deleted and cannot be unmarked; check its access rights.")
    return set(there)


def _begin_deleting(context: CycleContext, entry: Entry, seen: Collection[Item]) -> None:
    """From here on a missing original counts as removed by us, so those missing already are noted first."""
    with context.db as db:
        journal.set_phase(db, entry, Phase.DELETING)
        mailboxes.update(db, entry.source, status=None)
        for item in journal.undecided_items(db, entry):
            if item not in seen and mirror.get(db, item.copy_id):
                journal.set_outcome(db, entry, item, Outcome.MISSED)


def _can_replace(copy: Flags, original: Flags, just_sent: bool) -> bool:
    """Not if the owner has marked the copy as deleted, or has read or tagged the original alone."""
    # A keyword that is missing from a fresh copy is one the server does not copy. Trying again is no use.
    original = frozenset(flag for flag in original if flag.startswith("\\") or not just_sent) - {DELETED}
    return DELETED not in copy and not original > copy


def _remove_late_copies(context: CycleContext, entry: Entry, replaced: Collection[Item]) -> None:
    """A write that was given up and then retried can still be carried out, and leave a second copy."""
    db = context.db
    unclaimed = {key: verify.unclaimed(context, entry, key) for key in {item.message for item in replaced}}
    late = {item: unclaimed[item.message] for item in replaced if unclaimed[item.message]}
    if not late or not quirks.can_expunge(context.server.capabilities):
        return
    others = {copy for item in late for copy in mirror.of_message(db, item.message) if copy.present}
    content = contents(context, {one for one in others if DELETED not in one.flags or not one.was_present})
    kept = [copy for copy in content if copy.was_present and copy.mailbox != entry.source]
    surplus: dict[Copy, Item] = {}
    for item, copies in late.items():
        for copy in copies:
            equal = next((one for one in kept if content[one] == content.get(copy)), None)
            if equal and copy not in surplus:
                surplus[copy] = item
                kept.remove(equal)
                break
    _expunge_surplus(context, entry, surplus)
    with db:
        for item in surplus.values():
            journal.set_outcome(db, entry, item, Outcome.MISSED)  # one command makes only one copy


def _expunge_surplus(context: CycleContext, entry: Entry, copies: Collection[Copy]) -> None:
    target = entry.target or 0
    if there := confirmed(context, target, copies):
        writers.expunge_copied(context.server, uids_of(there))
    if all(present(context, target, copies) for _ in attempts()):
        raise Refused(
            f"Some mail is in {mailboxes.get(context.db, target).path} as well as elsewhere, and the server "
            "will not remove either copy; check the folders' access rights."
        )
    with context.db as db:
        for copy in copies:
            mirror.remove(db, copy.id)
