"""Fetches the text of messages that have none in the store. An interrupted download resumes."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import accumulate, groupby, islice

from gspfolder.account.context import CycleContext
from gspfolder.errors import GspfolderError
from gspfolder.imap import quirks
from gspfolder.imap.server import MAX_WITHHELD, windows_by_size
from gspfolder.mail.message import DAY, FETCH_CAP, Message
from gspfolder.progress import READING
from gspfolder.store import mailboxes, messages
from gspfolder.store.database import Database
from gspfolder.store.messages import Unfetched

SAVE_BATCH = 200  # messages in one transaction
RETRY_AFTER = 3600.0

log = logging.getLogger(__name__)


def download(context: CycleContext, only_in_folders: bool = False) -> float | None:
    """Returns the time to go on, if the server or Gmail's daily limit left some mail unfetched."""
    wanted = messages.unfetched(context.db, only_in_folders)
    allowed, known = within_allowance(context, wanted), mailboxes.by_name(context.db)
    validities = {name: mailbox.validity for name, mailbox in known.items()}
    left = len(allowed) - store_texts(context, allowed, validities, messages.save_text)
    context.stats.unreadable += left
    if left > MAX_WITHHELD and not context.stats.problems:
        context.stats.problems.append(
            f"The server would not give the text of {left:,} messages, so they are not filed yet. "
            "Every cycle asks again; if this lasts, check them in a mail client."
        )
    if waiting := len(wanted) - len(allowed):
        log.info("%s: %d messages wait until tomorrow for Gmail's download limit", context.job.name, waiting)
    return time.time() + RETRY_AFTER if left else _spent(context)[0] + DAY if waiting else None


def store_texts(
    context: CycleContext,
    wanted: Sequence[Unfetched],
    validities: Mapping[str, int | None],
    save: Callable[[Database, int, Message], None],
) -> int:
    """Fetch, parse and save mail. Returns how much. An error is raised last, so that no body is lost."""
    if not wanted:
        return 0
    from gspfolder.mail.parallel import parse_all

    def bodies() -> Iterator[tuple[int, bytes]]:
        try:
            for name, group in groupby(wanted, lambda one: one.mailbox):
                with context.continue_on_refusal():
                    if context.server.select(name).validity == validities[name]:
                        by_uid = {one.uid: one for one in group}
                        for uid, raw in fetch(context, {uid: one.size for uid, one in by_uid.items()}):
                            yield by_uid[uid].key, raw
        except GspfolderError as error:
            errors.append(error)

    errors: list[GspfolderError] = []
    before = context.stats.fetched
    with closing(parse_all(bodies())) as parsed:
        while batch := list(islice(parsed, SAVE_BATCH)):
            with context.db as db:
                for key, message in batch:
                    save(db, key, message)
            context.stats.fetched += len(batch)
            context.stats.unreadable += sum(not message.readable for _, message in batch)
            context.progress(READING, context.stats.fetched - before, len(wanted))
    if errors:
        raise errors[0]
    return context.stats.fetched - before


def fetch(context: CycleContext, sizes: Mapping[int, int]) -> Iterator[tuple[int, bytes]]:
    """From the open mailbox, given the sizes by UID. It counts against Gmail's daily limit."""
    for uids in windows_by_size({uid: _capped(size) for uid, size in sizes.items()}):
        bodies = context.server.bodies(uids)
        if context.server.gmail:
            since, spent = _spent(context)
            with context.db:
                context.state.downloaded = since, spent + sum(map(len, bodies.values()))
        yield from ((uid, bodies[uid]) for uid in uids if uid in bodies)


def within_allowance(context: CycleContext, wanted: Sequence[Unfetched]) -> Sequence[Unfetched]:
    left = quirks.GMAIL_DAILY_BYTES - _spent(context)[1] if context.server.gmail else math.inf
    return wanted[: sum(total <= left for total in accumulate(_capped(one.size) for one in wanted))]


def _capped(size: int) -> int:
    return min(size or FETCH_CAP, FETCH_CAP)


def _spent(context: CycleContext) -> tuple[float, ...]:
    since, _ = downloaded = context.state.downloaded
    return downloaded if time.time() - since < DAY else (time.time(), 0)
