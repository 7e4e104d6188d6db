"""Fetches the text of messages that have none in the store. An interrupted download resumes."""

import logging
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby, islice

from gspfolder.filing.folders import DAY
from gspfolder.imap.server import BODY_WINDOW
from gspfolder.mail.message import FETCH_CAP
from gspfolder.service.work import Work
from gspfolder.store import mailboxes, messages
from gspfolder.store.database import Fact, fact, set_fact

GMAIL_DAILY_BYTES = 1_500_000_000  # of the 2,500 MB a day that all the owner's clients share

log = logging.getLogger(__name__)


def download(work: Work) -> float | None:
    """Returns the time to go on, if Gmail's daily limit cut the download short."""
    wanted, resume = _allowed(work, messages.unfetched(work.db))
    if not wanted:
        return resume
    from gspfolder.mail.bulk import parse_all

    keys: deque[int] = deque()
    with closing(parse_all(_bodies(work, wanted, keys))) as parsed:
        while batch := list(islice(parsed, BODY_WINDOW)):
            with work.db as db:
                for message in batch:
                    messages.save_text(db, keys.popleft(), message)
            work.tally.fetched += len(batch)
            work.tally.unreadable += sum(not message.readable for message in batch)
            work.progress("Reading mail", work.tally.fetched, len(wanted))
    return resume


def _bodies(work: Work, wanted: list[messages.Unfetched], keys: deque[int]) -> Iterator[bytes]:
    for mailbox_id, group in groupby(wanted, lambda one: one.mailbox):
        mailbox = mailboxes.get(work.db, mailbox_id)
        with work.carrying_on():
            if work.server.select(mailbox.name).validity != mailbox.validity:
                continue
            while window := list(islice(group, BODY_WINDOW)):
                spend(work, sum(min(one.size, FETCH_CAP) for one in window))
                bodies = work.server.bodies([one.uid for one in window])
                if missing := len(window) - len(bodies):
                    log.debug(
                        "%s: %d messages in %s could not be fetched", work.job.name, missing, mailbox.path
                    )
                    work.tally.unreadable += missing
                for one in window:
                    if one.uid in bodies:
                        keys.append(one.message)
                        yield bodies[one.uid]


def _spent(work: Work) -> tuple[float, int]:
    since, spent = fact(work.db, Fact.DOWNLOADED) or (0.0, 0)
    return (since, spent) if time.time() - since < DAY else (time.time(), 0)


def spend(work: Work, size: int) -> None:
    """Count a download against Gmail's daily limit."""
    if work.server.gmail:
        since, spent = _spent(work)
        with work.db as db:
            set_fact(db, Fact.DOWNLOADED, (since, spent + size))


def _allowed(work: Work, wanted: list[messages.Unfetched]) -> tuple[list[messages.Unfetched], float | None]:
    if not work.server.gmail:
        return wanted, None
    since, spent = _spent(work)
    for number, one in enumerate(wanted):
        spent += min(one.size, FETCH_CAP)
        if spent > GMAIL_DAILY_BYTES:
            left = len(wanted) - number
            log.info("%s: %d messages wait until tomorrow for Gmail's download limit", work.job.name, left)
            return wanted[:number], since + DAY
    return wanted, None
