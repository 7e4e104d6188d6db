"""The last step of a cycle: carries out the plan. Each write is journalled, sent, then settled."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from gspfolder.errors import Problem
from gspfolder.filing.folders import Mode
from gspfolder.filing.plan import Filing, Plan
from gspfolder.filing.rules import hold
from gspfolder.imap import writers
from gspfolder.imap.server import BATCH, Refused
from gspfolder.service.looking import confirmed, uids_of
from gspfolder.service.settle import Answer, Settled, settle
from gspfolder.service.shelves import provide
from gspfolder.service.work import Work
from gspfolder.store import journal, mailboxes, places
from gspfolder.store.database import Fact, fact, set_fact
from gspfolder.store.journal import Action, Entry, Item, Phase

_ACTIONS = {Mode.FOLDERS: Action.MOVE, Mode.LABELS: Action.LABEL, Mode.KEYWORDS: Action.KEYWORD}
_NOT_ABOUT_A_MESSAGE = re.compile(
    r"quota|NOPERM|TRYCREATE|NONEXISTENT|READ-ONLY|LIMIT|permission", re.IGNORECASE
)
MOST_REFUSALS = 24  # enough to single out two messages in a full batch

StillWanted = Callable[[Item, frozenset[str]], bool]


def apply(work: Work, plan: Plan) -> None:
    total = sum(len(filing.mail) for filing in plan.filings)
    for filing in plan.filings:
        with work.carrying_on():
            _file(work, filing, total)


def _file(work: Work, filing: Filing, total: int) -> None:
    db = work.db
    if filing.mode is Mode.FOLDERS:
        writers.require_moving(work.server)
    mail = {one.place: one for one in filing.mail}

    def still_wanted(item: Item, flags: frozenset[str]) -> bool:
        return hold(replace(mail[item.place], flags=flags), filing.mode, work.rules, time.time()) is None

    by_source = defaultdict(list)
    for one in filing.mail:
        by_source[one.mailbox].append(Item(one.place, one.message, one.confidence))
    folder = filing.folder
    for source, items in by_source.items():
        for start in range(0, len(items), BATCH):
            work.progress("Filing", work.tally.filed, total)
            if fact(db, Fact.PAUSED):
                return
            folder = provide(work, folder, filing.mode)
            target = None if filing.mode is Mode.KEYWORDS else folder.mailbox
            name = mailboxes.get(db, target).name if target else folder.keyword or ""
            entry = Entry(0, work.began, 0, _ACTIONS[filing.mode], False, folder.id, source, target, name)
            carry_out(work, entry, items[start : start + BATCH], still_wanted)


def carry_out(work: Work, entry: Entry, items: Sequence[Item], still_wanted: StillWanted) -> int:
    """Write one batch, and return for how many messages it worked.

    A refused batch is halved, so that one message the server cannot handle does not hold up the rest.
    """
    batches, done, refusals = [items], 0, 0
    while batches:
        batch = batches.pop()
        settled, refusal = _write(work, entry, batch, still_wanted)
        done += len(settled.landed)
        failed = settled.untouched
        if refusal is None or not failed:
            continue
        refusals += 1
        if refusals > MOST_REFUSALS or not refusal.reply or _NOT_ABOUT_A_MESSAGE.search(refusal.reply):
            raise refusal
        if len(batch) > 1:
            batches += [half for half in (failed[: len(failed) // 2], failed[len(failed) // 2 :]) if half]
        elif str(refusal) not in work.tally.problems:
            work.tally.problems.append(str(refusal))
    return done


def _write(
    work: Work, entry: Entry, items: Sequence[Item], still_wanted: StillWanted
) -> tuple[Settled, Refused | None]:
    db = work.db
    item_at = {place: item for item in items if (place := places.get(db, item.place))}
    # Training can take a while, so the flags are read again at the last moment.
    flags = confirmed(work, entry.source or 0, item_at)
    ready = [place for place in flags if still_wanted(item_at[place], flags[place])]
    if not ready:
        return Settled(), None
    _require_abilities(work, entry)
    entry = journal.write(db, replace(entry, written=time.time()), (item_at[place] for place in ready))
    try:
        _send(work, entry, uids_of(ready))
    except Refused as refusal:
        with work.carrying_on():
            return settle(work, entry, Answer.REFUSED), refusal
        raise
    settled = settle(work, entry, Answer.OK)
    if settled.stuck:
        path = mailboxes.get(db, entry.source or 0).path
        raise Refused(f"The server lets no mail be removed from {path}; check its access rights.")
    if settled.untouched:
        _object_to_silence(work, entry, settled.untouched)
    return settled, None


def _require_abilities(work: Work, entry: Entry) -> None:
    server = work.server
    assert server.selected
    if entry.action is Action.MOVE:
        writers.require_deleting(server, server.selected)
    elif entry.action is Action.KEYWORD and not entry.undoing:
        writers.require_keywords(server.selected, entry.name)
    elif entry.action is Action.LABEL:
        server.status(entry.name)  # Gmail would make a label again that the owner has just deleted


def _send(work: Work, entry: Entry, uids: list[int]) -> None:
    if entry.action is Action.MOVE:
        writers.move(work.server, uids, entry.name)
    else:
        write = writers.label if entry.action is Action.LABEL else writers.keyword
        write(work.server, uids, entry.name, remove=entry.undoing)


def _object_to_silence(work: Work, entry: Entry, failed: list[Item]) -> None:
    """The server said OK, but the write does not show."""
    if entry.action is Action.KEYWORD:
        raise Problem('The server accepts keywords but does not keep them; set mode = "folders".')
    copied = entry.action is Action.MOVE and "MOVE" not in work.server.capabilities
    with work.db as db:
        journal.set_phase(db, entry, Phase.LAPSED)
        if copied:
            set_fact(db, Fact.PAUSED, True)  # another try could only make more copies
    what = (
        f"The server confirmed putting {len(failed):,} messages into {entry.name}, but they do not show there"
    )
    if copied:
        raise Problem(
            f"{what}. The originals were kept and filing is paused; look, then run `gspfolder resume`."
        )
    raise Refused(f"{what}; check that folder's settings on the server.")
