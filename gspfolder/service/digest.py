"""When the digest is due, and what it covers."""

import time
from dataclasses import replace
from datetime import datetime, timedelta

from gspfolder.account.context import CycleContext
from gspfolder.account.plan import current_plan
from gspfolder.apply.digest import append_digest
from gspfolder.apply.execute import apply
from gspfolder.filing.plan import Plan
from gspfolder.filing.rules import DIGEST_SENDER
from gspfolder.mail.message import DAY
from gspfolder.reports.digest import Digest, checksum, gather
from gspfolder.reports.digest_mail import compose
from gspfolder.store import journal, messages, queries
from gspfolder.store.queries import Span
from gspfolder.store.state import DigestState

HOUR = 7  # local time
MAX_TRIES = 3
RETRY_AFTER = 3600.0


def period_length(period: str) -> float:
    return 7 * DAY if period == "weekly" else DAY


def next_due(state: DigestState, period: str) -> float:
    """The next day's morning, or the next Monday's."""
    if state.refusals:
        return state.considered + RETRY_AFTER
    last = datetime.fromtimestamp(state.considered)
    day = last + timedelta(days=7 - last.weekday() if period == "weekly" else 1)
    return day.replace(hour=HOUR, minute=0, second=0, microsecond=0).timestamp()


def send_digest_if_due(context: CycleContext, question: str | None = None) -> None:
    """Comes last in a cycle, so that it tells of that cycle and can hold up no filing.

    If the cycle has stopped with a question for the owner, the digest holds only that.
    """
    period, now = context.job.account.digest, time.time()
    if period == "off":
        return
    state = context.state.digest or _first_state(context, now)
    # After the clock was set back, the next digest must not wait for the old time.
    state = state._replace(considered=min(state.considered, now), told_time=min(state.told_time, now))
    if next_due(state, period) <= now:
        state = _send_question(context, state, question, now) if question else _send_news(context, state, now)
    with context.db:
        context.state.digest = state
        context.state.next_due = min(context.state.next_due, next_due(state, period))
        superseded = state.told_time == now and messages.request_old_digests(context.db, now)
    if superseded:
        plan = current_plan(context.db, context.job, context.layout.mode)
        digests = ((f, tuple(c for c in f.mail if c.mail.sender == DIGEST_SENDER)) for f in plan.filings)
        apply(context, Plan(tuple(replace(filing, mail=mail) for filing, mail in digests if mail)))


def _first_state(context: CycleContext, now: float) -> DigestState:
    """The first digest is due at once, unless a store that was lost may have sent today's."""
    store_was_lost = context.state.was_sorted_before or queries.digests(context.db)
    return DigestState(now if store_was_lost else 0.0, now - period_length(context.job.account.digest))


def _send_news(context: CycleContext, state: DigestState, now: float) -> DigestState:
    db, job, span = context.db, context.job, Span(state.told_time, state.told_entry)
    digest = gather(db, job, span)
    told = {*map(checksum, digest.problems), *digest.standing}
    fresh = {one.message for one, _ in digest.held} - set(state.held) or told - set(state.problems)
    if not (fresh or digest.unread or digest.opened or digest.new_folders or digest.lessons):
        return state._replace(considered=now, refusals=0, problems=tuple(told))
    if state.unconfirmed and state.unconfirmed[2] not in queries.digests(db).values():
        span = Span(*state.unconfirmed[:2])  # the last one may never have arrived
        digest = gather(db, job, span)
    held = tuple(one.message for one, _ in digest.held)
    digest = replace(digest, held_before={*state.held} & {*held}, unopened=queries.unopened_digests(db))
    unconfirmed = span.time, span.entry, _message_id(now)
    sent = DigestState(now, now, journal.last_id(db) + 1, unconfirmed, held, tuple(told))
    return _send(context, digest, state, sent)


def _send_question(context: CycleContext, state: DigestState, question: str, now: float) -> DigestState:
    """It names no mail, since this may be someone else's mailbox. The news waits for the next digest."""
    filed = queries.filed(context.db, Span(state.told_time, state.told_entry))
    digest = Digest(context.job.name, state.told_time, [], [question], len(filed), [], [], [])
    return _send(context, digest, state, state._replace(considered=now, refusals=0))


def _message_id(now: float) -> str:
    return f"{now:.6f}@gspfolder.invalid"


def _send(context: CycleContext, digest: Digest, before: DigestState, sent: DigestState) -> DigestState:
    raw = compose(digest, context.job.account.username, _message_id(sent.considered), sent.considered)
    refused = before._replace(considered=sent.considered, refusals=(before.refusals + 1) % MAX_TRIES)
    if refusal := append_digest(context, raw, sent, refused):
        context.stats.problems.append(refusal)
        with context.db:
            context.state.note_failure(time.time(), refusal)
    return context.state.digest or refused
