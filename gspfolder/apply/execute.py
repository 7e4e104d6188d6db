"""The last step of a cycle: carries out the plan. Each write is journalled, sent, then verified."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gspfolder.account.context import CycleContext
from gspfolder.apply.folders import ensure_archive, ensure_folder, ensure_muted
from gspfolder.apply.recover import Answer, WriteResult, reconcile
from gspfolder.apply.verify import Flags, confirmed, uids_of
from gspfolder.errors import GspfolderError
from gspfolder.filing.folders import Mode
from gspfolder.filing.plan import Filing, Plan
from gspfolder.filing.rules import SEEN, Candidate, comes_back, hold, hold_from_archive
from gspfolder.imap import access, quirks, writers
from gspfolder.imap.failures import OverLimit
from gspfolder.imap.server import BATCH, Refused
from gspfolder.progress import FILING
from gspfolder.store import folders, journal, mailboxes, messages, mirror
from gspfolder.store.journal import Action, Entry, Item, Phase
from gspfolder.store.mirror import Copy

_ACTIONS = {Mode.FOLDERS: Action.MOVE, Mode.LABELS: Action.LABEL, Mode.KEYWORDS: Action.KEYWORD}
MAX_REFUSALS = 24  # in one run; enough to single out two messages in a full batch

StillWanted = Callable[[Item, frozenset[str]], bool]


@dataclass
class Refusals:
    """The writes that the server has refused in one cycle or undo."""

    count: int = 0
    general: bool = False  # single messages were refused too, so no one message is at fault; until a success


def apply(context: CycleContext, plan: Plan) -> None:
    total, refusals = sum(len(filing.mail) for filing in plan.filings), Refusals()
    for filing in plan.filings:
        with context.continue_on_refusal():
            _file(context, filing, total, refusals)
            advertising = filing.folder.section and filing.folder.section.is_broadcast
            if advertising and filing.mode is not Mode.KEYWORDS and not context.state.paused:
                ensure_muted(context)
    with context.continue_on_refusal():
        _archive(context, plan.archiving, refusals)


def _file(context: CycleContext, filing: Filing, total: int, refusals: Refusals) -> None:
    db, rules = context.db, context.rules
    if filing.mode is Mode.FOLDERS:
        access.require_moving(context.server)
    still_wanted = _unless_held(filing.mail, lambda one: hold(one, filing.mode, rules, time.time()))
    by_source = defaultdict(list)
    for one in filing.mail:
        by_source[one.mailbox].append(Item(one.copy_id, one.message, one.confidence))
    folder = filing.folder
    for source, items in by_source.items():
        with context.continue_on_refusal():
            for start in range(0, len(items), BATCH):
                context.progress(FILING, context.stats.filed, total)
                if context.state.paused:
                    return
                if filing.mode is Mode.FOLDERS:  # before a folder is made for nothing
                    access.require_round_trip(context.server, mailboxes.get(db, source).name)
                folder = ensure_folder(context, folder, filing.mode)
                target = None if filing.mode is Mode.KEYWORDS else folder.mailbox
                name = mailboxes.get(db, target).name if target else folder.keyword or ""
                action = _ACTIONS[filing.mode]
                entry = Entry(0, context.began, 0, action, False, folder.id, source, target, name)
                write_batch(context, entry, items[start : start + BATCH], still_wanted, refusals)


def _archive(context: CycleContext, mail: Sequence[Candidate], refusals: Refusals) -> None:
    db, rules = context.db, context.rules
    still_wanted = _unless_held(mail, lambda one: hold_from_archive(one, rules, time.time()))
    for start in range(0, len(mail), BATCH):
        context.progress("Archiving", start, len(mail))
        if context.state.paused:
            return
        access.require_moving(context.server)
        access.require_round_trip(context.server, "INBOX")
        archive = ensure_archive(context)
        folder = next((one.id for one, its in folders.with_mailboxes(db) if its.id == archive.id), None)
        route = folder, mail[0].mailbox, archive.id, archive.name
        entry = Entry(0, context.began, 0, Action.MOVE, False, *route)
        items = [Item(one.copy_id, one.message) for one in mail[start : start + BATCH]]
        write_batch(context, entry, items, still_wanted, refusals)


def _unless_held(mail: Sequence[Candidate], held: Callable[[Candidate], object]) -> StillWanted:
    """Asks the hold rules again, with the flags that a message has just before the write."""
    by_copy = {one.copy_id: one for one in mail}

    def still_wanted(item: Item, flags: frozenset[str]) -> bool:
        one = by_copy[item.copy_id]
        read_at = time.time() if SEEN in flags - one.flags else one.read_at
        return not held(replace(one, flags=flags, read_at=read_at))

    return still_wanted


def write_batch(
    context: CycleContext, entry: Entry, items: Sequence[Item], still_wanted: StillWanted, refusals: Refusals
) -> int:
    """Write one batch, and return for how many messages it worked.

    After a refusal two messages are tried alone. If both are refused, the fault is the server's or the
    folder's, whatever its words. Otherwise the rest is halved until the messages at fault are left out.
    """
    _require_access(context, entry)
    batches, done, refused_alone = [items], 0, 0
    while batches:
        batch, window = batches.pop(), context.server.window
        result, refusal = _write(context, entry, batch, still_wanted)
        done += len(result.done)
        refusals.general &= not result.done
        failed = result.untouched
        if refusal is None or not failed:
            continue
        if isinstance(refusal, OverLimit) and context.server.window < window:
            batches.append(failed)
            continue
        refusals.count += 1
        refused_alone += len(batch) == 1
        refusals.general |= not done and refused_alone == 2 and len(items) > 2
        about_a_message = refusal.reply and not quirks.NOT_ABOUT_A_MESSAGE.search(refusal.reply)
        if refusals.general or refusals.count > MAX_REFUSALS or not about_a_message:
            raise refusal
        middle = len(failed) // 2
        if len(batch) == 1:
            context.report(refusal)
        elif done or len(failed) < 3:
            batches += [half for half in (failed[:middle], failed[middle:]) if half]
        else:  # the last goes first: messages that always fail gather at the front
            batches += [failed[:middle] + failed[middle + 1 : -1], [failed[middle]], [failed[-1]]]
    return done


def _write(
    context: CycleContext, entry: Entry, items: Sequence[Item], still_wanted: StillWanted
) -> tuple[WriteResult, Refused | None]:
    db = context.db
    item_of = {copy: item for item in items if (copy := mirror.get(db, item.copy_id))}
    # Training can take a while, so the flags are read again at the last moment.
    flags = confirmed(context, entry.source or 0, item_of)
    # A message counts as filed with its first copy, so its copies go together.
    withheld = context.server.withheld[mailboxes.get(db, entry.source or 0).name]
    waiting = {copy.message for copy in item_of.keys() - flags.keys() if copy.uid in withheld}
    ready = [c for c in flags if c.message not in waiting and still_wanted(item_of[c], flags[c])]
    if entry.action is Action.MOVE:
        ready = _keeping_keywords(context, entry, {copy: flags[copy] for copy in ready})
    if not ready:
        return WriteResult(), None
    if entry.action is Action.LABEL:
        context.server.status(entry.name)  # Gmail would make a label again that the owner has just deleted
    opened = context.server.selected
    assert opened and opened.name == mailboxes.get(db, entry.source or 0).name, "UIDs of another mailbox"
    if entry.action is Action.KEYWORD:  # committed along with the entry
        context.state.keywords_written = tuple({*context.state.keywords_written, entry.source or 0})
    entry = journal.write(db, replace(entry, written=time.time()), (item_of[copy] for copy in ready))
    try:
        _send(context, entry, uids_of(ready))
    except Refused as refusal:
        if quirks.NO_SUCH_MAILBOX.search(refusal.reply):  # it cannot be looked at, and nothing went there
            with db:
                journal.set_phase(db, entry, Phase.UNCONFIRMED)
        with context.continue_on_refusal():
            return reconcile(context, entry, Answer.REFUSED), refusal
        raise
    result = reconcile(context, entry, Answer.OK)
    if result.stuck:
        path = mailboxes.get(db, entry.source or 0).path
        raise Refused(f"The server lets no mail be removed from {path}; check its access rights.")
    if result.untouched:
        raise _unconfirmed(context, entry, len(result.untouched))
    return result, None


def _require_access(context: CycleContext, entry: Entry) -> None:
    server, source = context.server, mailboxes.get(context.db, entry.source or 0).name
    if entry.action is Action.MOVE and entry.undoing:
        access.require_one_way(server, source, entry.name)
    elif entry.action is Action.MOVE:
        access.require_round_trip(server, entry.name)
    elif entry.action is Action.KEYWORD and not entry.undoing:
        access.require_keywords(server, source, entry.name)


def _keeping_keywords(context: CycleContext, entry: Entry, flags: dict[Copy, Flags]) -> list[Copy]:
    """Those that would lose no keyword in the target. The others stay, and are reported."""
    source = mailboxes.get(context.db, entry.source or 0).name
    safe = [c for c in flags if not access.dropped_keywords(context.server, source, entry.name, flags[c])]
    if len(safe) < len(flags):
        context.report(
            f"{entry.name} would drop the keywords of some mail, which therefore stays in {source}; "
            "check that folder's access rights."
        )
    return safe


def _send(context: CycleContext, entry: Entry, uids: list[int]) -> None:
    if entry.action is Action.MOVE:
        writers.move(context.server, uids, entry.name)
    else:
        write = writers.label if entry.action is Action.LABEL else writers.keyword
        write(context.server, uids, entry.name, remove=entry.undoing)


def _unconfirmed(context: CycleContext, entry: Entry, failed: int) -> GspfolderError:
    """The server said OK, but the write does not show."""
    if entry.action is Action.KEYWORD:
        return GspfolderError('The server accepts keywords but does not keep them; set mode = "folders".')
    what = f"The server confirmed putting {failed:,} messages into {entry.name}, but they do not show there"
    if entry.action is not Action.MOVE or "MOVE" in context.server.capabilities:
        return Refused(f"{what}; check that folder's settings on the server.")
    with context.db:
        context.state.paused = True  # another try could only make more copies
    return GspfolderError(f"{what}. The originals were kept. Filing is paused until `gspfolder resume`.")


def bring_back(context: CycleContext, mail: Sequence[Candidate]) -> None:
    """To the inbox, from where the Sieve script has filed it."""
    with context.db as db:
        messages.accept_sieved(db, {one.message for one in mail})
    rules, boxes, refusals = context.rules, mailboxes.by_name(db), Refusals()
    still_wanted = _unless_held(mail, lambda one: not comes_back(one, rules, time.time()))
    for one in mail if "INBOX" in boxes and not context.state.paused else ():
        route = one.folder, one.mailbox, boxes["INBOX"].id, "INBOX"
        entry = Entry(0, context.began, 0, Action.MOVE, True, *route)
        with context.continue_on_refusal():
            items = [Item(one.copy_id, one.message)]
            context.stats.brought_back += write_batch(context, entry, items, still_wanted, refusals)
