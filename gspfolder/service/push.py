"""IDLE on a watched mailbox. It only wakes the cycle, and polling stays as the net."""

import logging
import select
import threading
import time
from collections.abc import Callable

from gspfolder.errors import Problem, SignInRefused
from gspfolder.imap.layout import Layout
from gspfolder.imap.server import Server, open_server
from gspfolder.service.job import Job

RENEW = 60.0  # each renewal also proves that the link is alive
MOST_MAILBOXES = 3  # each takes a connection, and providers allow about ten
LONGEST_BACKOFF = 300.0

log = logging.getLogger(__name__)


def listen(job: Job, position: int, wake: Callable[[], None], healthy: threading.Event) -> None:
    """Runs for ever. Connects only while cycles succeed, so it never repeats a refused password."""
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
        except Problem as problem:
            log.debug("%s: IDLE: %s", job.name, problem)
        failures = 0 if time.monotonic() - connected > RENEW else failures + 1
        time.sleep(min(2.0 ** min(failures, 10), LONGEST_BACKOFF))


def _watch(server: Server, name: str, wake: Callable[[], None]) -> None:
    seen = None
    while True:
        began = time.monotonic()
        selected = server.select(name)
        # Also on a new connection, for what arrived while there was none.
        if seen != (seen := (selected.validity, selected.next_uid or selected.exists)):
            wake()
        server.ask("IDLE", _idle, server)
        time.sleep(max(began + 1 - time.monotonic(), 0))  # a chatty server must not make this spin


def _idle(server: Server) -> None:
    """Returns when the server has said anything at all. imapclient's idle_check spins on a dead link."""
    imap = server.client._imap
    tag = imap._command("IDLE")
    spoke = False
    while imap._get_response() is not None:
        spoke = True
        if imap.tagged_commands[tag]:
            raise imap.error("IDLE was refused")
    if not spoke:
        select.select([server.client.socket()], [], [], RENEW)
    imap.send(b"DONE\r\n")
    imap._command_complete("IDLE", tag)
