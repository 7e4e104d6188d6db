"""Finds out what came of a journalled write, and records it.

The same code runs straight after a write and in the first cycle after a crash.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto

from gspfolder.imap.server import Refused
from gspfolder.service import looking
from gspfolder.service.halfway import finish_move, remove_late_copies
from gspfolder.service.work import Work
from gspfolder.store import folders, journal, messages, places
from gspfolder.store.journal import Action, Entry, Item, Outcome, Phase
from gspfolder.store.places import Place

GRACE = 2.0  # a server goes on with a command after its client has hung up
PATIENCE = 5.0
LAPSE = 3600.0  # how long a write that did not show is still watched for


class Answer(Enum):
    OK = auto()
    REFUSED = auto()
    NONE = auto()  # the server may yet act


@dataclass
class Settled:
    landed: dict[Item, int] = field(default_factory=dict)  # with the place that the write made or changed
    untouched: list[Item] = field(default_factory=list)  # the write has left no trace of these
    stuck: bool = False  # the server copies, but does not remove the originals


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
                settle(work, entry, Answer.NONE)


def settle(work: Work, entry: Entry, answer: Answer) -> Settled:
    """Record each message's outcome. An unanswered write that did not show lapses, and is watched for."""
    db = work.db
    items = journal.undecided_items(db, entry)
    replaced = {item for item in items if answer is Answer.NONE and journal.retried(db, entry, item)}
    items = [item for item in items if item not in replaced]
    at_source = looking.still_at_source(work, entry, items)
    if entry.action is Action.MOVE:
        result = _moved(work, entry, items, at_source, answer)
    else:
        look = _labelled if entry.action is Action.LABEL else _tagged
        landed = look(work, entry, items, at_source, answer)
        result = Settled(landed, [item for item in at_source if item not in landed])
    pending = bool(replaced or at_source.keys() - result.landed.keys())
    with db:
        for item in items:
            outcome = Outcome.FAILED if item in at_source else Outcome.MISSED
            if item in result.landed:
                outcome = Outcome.DONE
                _note_done(work, entry, item, result.landed[item], moved=item not in at_source)
            journal.set_outcome(db, entry, item, outcome, result.landed.get(item))
        if result.landed and not entry.undoing:
            folders.note_used(db, entry.folder, time.time())
        lapsed = pending and answer is Answer.NONE and time.time() - entry.written < LAPSE
        journal.set_phase(db, entry, Phase.LAPSED if lapsed else Phase.SETTLED)
    work.tally.filed += 0 if entry.undoing else len(result.landed)
    if entry.action is Action.MOVE:
        remove_late_copies(work, entry, replaced)
    return result


def _arrivals(
    work: Work, entry: Entry, items: list[Item], at_source: dict[Item, Place], answer: Answer
) -> dict[Item, Place]:
    whole = looking.catch_up_on_target(work, entry)
    copies = looking.arrivals(work, entry, items, at_source, answer is Answer.OK)
    if len(copies) < len(items) and answer is Answer.OK:  # a folder can lag behind the write
        time.sleep(GRACE / 2)
        whole = looking.catch_up_on_target(work, entry)
        copies = looking.arrivals(work, entry, items, at_source, True)
    if len(copies) < len(items) and not whole and time.time() - entry.written < LAPSE:
        raise Refused(f"The server would not list all the mail in {entry.name}; try again later.")
    return copies


def _moved(
    work: Work, entry: Entry, items: list[Item], at_source: dict[Item, Place], answer: Answer
) -> Settled:
    """Takes out of at_source the originals that it expunges."""
    copies = _arrivals(work, entry, items, at_source, answer)
    untouched = [item for item in at_source if item not in copies]
    if "MOVE" not in work.server.capabilities and entry.state is not Phase.DELETING:
        work.tally.doubled += len(copies.keys() - at_source.keys())  # another client took the original
    finished = finish_move(work, entry, at_source, copies, answer is Answer.OK)
    return Settled({item: copy.id for item, copy in copies.items()}, untouched, stuck=not finished)


def _labelled(
    work: Work, entry: Entry, items: list[Item], at_source: dict[Item, Place], answer: Answer
) -> dict[Item, int]:
    if not entry.undoing:
        return {item: copy.id for item, copy in _arrivals(work, entry, items, {}, answer).items()}
    labelled = {item: looking.in_target(work, entry, item.message) for item in items}
    remaining = looking.present(work, entry.target or 0, [c for copies in labelled.values() for c in copies])
    done = [item for item in items if not any(copy in remaining for copy in labelled[item])]
    with work.db as db:
        for copy in (copy for item in done for copy in labelled[item]):
            places.note_absent(db, copy.mailbox, [copy.uid])
    return {item: item.place for item in done}


def _tagged(
    work: Work, entry: Entry, items: list[Item], at_source: dict[Item, Place], answer: Answer
) -> dict[Item, int]:
    return {item: copy.id for item, copy in at_source.items() if (entry.name in copy.flags) != entry.undoing}


def _note_done(work: Work, entry: Entry, item: Item, landed: int, moved: bool) -> None:
    places.account_for(work.db, landed)
    if entry.action is Action.MOVE and moved:
        places.remove(work.db, item.place)
    if entry.undoing:
        messages.note_undone(work.db, item.message)
    else:
        messages.note_filed(work.db, item.message, entry.folder)
