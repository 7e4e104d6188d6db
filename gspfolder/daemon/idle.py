"""IDLE on a watched mailbox. It only wakes the cycle, and polling goes on as the fallback."""

import logging
import threading
import time
from collections.abc import Callable

from gspfolder.account.errors import as_error
from gspfolder.account.job import Job
from gspfolder.errors import SignInRefused, Throttled
from gspfolder.imap import internals
from gspfolder.imap.layout import Layout
from gspfolder.imap.server import Server, open_server

RENEW = 60.0  # each renewal also proves that the link is alive
MOST_MAILBOXES = 3  # each takes a connection, and providers allow about ten
TIMEOUT = 20.0  # for an answer, before the link counts as dead
SHORTEST_BACKOFF, LONGEST_BACKOFF = 1.0, 300.0

log = logging.getLogger(__name__)


def listen(job: Job, position: int, wake: Callable[[], None], healthy: threading.Event) -> None:
    """Watches the mailbox at this position in `watch`, and calls `wake` when it changes.

    It connects only while cycles succeed, so that it never repeats a refused password.
    """
    failures = 0
    while healthy.wait():
        connected = time.monotonic()
        try:
            with open_server(job.name, job.account) as server:
                watched = Layout(server, job.account).watched()
                if "IDLE" not in server.capabilities or position >= len(watched):
                    return
                _watch(server, watched[position], wake)
        except SignInRefused:
            healthy.clear()
        except Throttled as throttled:
            time.sleep(throttled.seconds)
        except Exception as error:
            log.debug("%s: IDLE: %s", job.name, as_error(error))
        failures = 0 if time.monotonic() - connected > RENEW else failures + 1
        time.sleep(_backoff(failures))


def _backoff(failures: int) -> float:
    return min(SHORTEST_BACKOFF * 2.0 ** min(failures, 10), LONGEST_BACKOFF)


def _watch(server: Server, name: str, wake: Callable[[], None]) -> None:
    seen = None
    server.client.socket().settimeout(TIMEOUT)
    while True:
        began = time.monotonic()
        selected = server.select(name)
        # Also on a new connection, for what arrived while there was none.
        if seen != (seen := (selected.validity, selected.next_uid or selected.exists)):
            wake()
        server.call("IDLE", internals.idle, server.client, RENEW)
        time.sleep(max(began + 1 - time.monotonic(), 0))  # a chatty server must not make this spin
