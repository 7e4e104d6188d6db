"""Fetches the text of messages that have none in the store. An interrupted download resumes."""

import logging
import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby, islice

from gspfolder.account.context import CycleContext
from gspfolder.errors import GspfolderError
from gspfolder.filing.folders import DAY
from gspfolder.imap import quirks
from gspfolder.imap.server import MAX_WITHHELD, body_windows
from gspfolder.mail.message import FETCH_CAP
from gspfolder.progress import READING
from gspfolder.store import mailboxes, messages
from gspfolder.store.mailboxes import Mailbox
from gspfolder.store.state import Downloaded

SAVE_BATCH = 200  # messages in one transaction
RETRY_AFTER = 3600.0

log = logging.getLogger(__name__)


def download(context: CycleContext, only_in_folders: bool = False) -> float | None:
    """Returns the time to go on, if the server or Gmail's daily limit left some mail unfetched."""
    wanted, resume = _allowed(context, messages.unfetched(context.db, only_in_folders))
    if not wanted:
        return resume
    from gspfolder.mail.parallel import parse_all

    keys: deque[int] = deque()
    errors: list[GspfolderError] = []
    fetched_before = context.stats.fetched
    with closing(parse_all(_bodies(context, wanted, keys, errors))) as parsed:
        while batch := list(islice(parsed, SAVE_BATCH)):
            with context.db as db:
                for message in batch:
                    messages.save_text(db, keys.popleft(), message)
            context.stats.fetched += len(batch)
            context.stats.unreadable += sum(not message.readable for message in batch)
            context.progress(READING, context.stats.fetched, len(wanted))
    if errors:
        raise errors[0]
    left = len(wanted) - (context.stats.fetched - fetched_before)
    if left > MAX_WITHHELD and not context.stats.problems:
        context.stats.problems.append(
            f"The server would not give the text of {left:,} messages, so they are not filed yet. "
            "Every cycle asks again; if this lasts, check them in a mail client."
        )
    return min(resume or math.inf, time.time() + RETRY_AFTER) if left else resume


def _bodies(
    context: CycleContext, wanted: list[messages.Unfetched], keys: deque[int], errors: list[GspfolderError]
) -> Iterator[bytes]:
    """Appends each body's message to `keys`. An error is kept for later, so that no body is lost."""
    try:
        for mailbox_id, group in groupby(wanted, lambda one: one.mailbox):
            with context.continue_on_refusal():
                for key, body in _bodies_in(context, mailboxes.get(context.db, mailbox_id), group):
                    keys.append(key)
                    yield body
    except GspfolderError as error:
        errors.append(error)


def _bodies_in(
    context: CycleContext, mailbox: Mailbox, wanted: Iterable[messages.Unfetched]
) -> Iterator[tuple[int, bytes]]:
    if context.server.select(mailbox.name).validity != mailbox.validity:
        return
    by_uid = {one.uid: one for one in wanted}
    for uids in body_windows({uid: _bytes_of(one) for uid, one in by_uid.items()}):
        spend(context, sum(_bytes_of(by_uid[uid]) for uid in uids))
        bodies = context.server.bodies(uids)
        if missing := len(uids) - len(bodies):
            log.debug("%s: %d messages in %s could not be fetched", context.job.name, missing, mailbox.path)
            context.stats.unreadable += missing
        yield from ((by_uid[uid].message, bodies[uid]) for uid in uids if uid in bodies)


def _bytes_of(wanted: messages.Unfetched) -> int:
    return min(wanted.size or FETCH_CAP, FETCH_CAP)


def _spent(context: CycleContext) -> tuple[float, int]:
    since, spent = context.state.downloaded
    return (since, spent) if time.time() - since < DAY else (time.time(), 0)


def spend(context: CycleContext, size: int) -> None:
    """Count a download against Gmail's daily limit."""
    if context.server.gmail:
        since, spent = _spent(context)
        with context.db:
            context.state.downloaded = Downloaded(since, spent + size)


def allowance(context: CycleContext) -> float:
    """The bytes that may still be downloaded today."""
    return quirks.GMAIL_DAILY_BYTES - _spent(context)[1] if context.server.gmail else math.inf


def _allowed(
    context: CycleContext, wanted: list[messages.Unfetched]
) -> tuple[list[messages.Unfetched], float | None]:
    if not context.server.gmail:
        return wanted, None
    since, spent = _spent(context)
    for number, one in enumerate(wanted):
        spent += _bytes_of(one)
        if spent > quirks.GMAIL_DAILY_BYTES:
            left = len(wanted) - number
            log.info("%s: %d messages wait until tomorrow for Gmail's download limit", context.job.name, left)
            return wanted[:number], since + DAY
    return wanted, None
