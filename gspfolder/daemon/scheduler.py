"""The daemon: schedules each account's polls, cycles and retries."""

import gc
import logging
import math
import signal
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from gspfolder.account.errors import as_error, record_failure
from gspfolder.account.job import DAEMON_STAMP, Job
from gspfolder.daemon import idle, systemd
from gspfolder.daemon.poll import nothing_to_do
from gspfolder.daemon.pool import STALLED, Pool
from gspfolder.daemon.worker import Failure
from gspfolder.logs import duration
from gspfolder.store.database import make_private_directory

FIRST_RETRY = 5.0
LONGEST_PARTIAL_RETRY = 60.0  # short, since the rest of the account's mail is still being filed
REFUSED_RETRY = 900.0  # providers lock an account after a few wrong passwords in a row
LONGEST_REFUSED_RETRY = 4 * 3600.0

log = logging.getLogger(__name__)


def uptime() -> float:
    """Seconds on a clock that cannot be set and, unlike time.monotonic, counts a suspend."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


def retry_after(failure: Failure, failures: int, interval: float) -> float:
    """Seconds in which nothing, not even new mail, starts another cycle."""
    doubling = 2.0 ** min(failures - 1, 16)
    if failure.refused:
        return min(REFUSED_RETRY * doubling, LONGEST_REFUSED_RETRY)
    longest = LONGEST_PARTIAL_RETRY if failure.partial else max(interval, 60.0)
    return max(failure.wait, min(FIRST_RETRY * doubling, longest))


class AccountRunner:
    """Runs one account's cycles. Its waits are measured by `uptime`.

    APScheduler goes by the wall clock, which can be set, and its timer stands still in a suspend. So a run
    that comes early is put off, and `check` starts one that is late.
    """

    def __init__(self, job: Job, scheduler: BackgroundScheduler, pool: Pool, stop: threading.Event) -> None:
        self.job, self._pool, self._stop = job, pool, stop
        self._busy = threading.Lock()
        self._healthy = threading.Event()
        self._failures = 0
        self._not_before = self._due = uptime()
        self._polling_since = math.inf
        self._reported_hung = False
        self._login = job.last_login()
        # A second instance waits for the first, so mail that arrives during a cycle gets one of its own.
        timing = {"seconds": job.account.interval, "next_run_time": datetime.now(UTC)}
        self._scheduled = scheduler.add_job(self._run, "interval", max_instances=2, **timing)

    def start_listening(self) -> None:
        for position in range(min(len(self.job.account.watch), idle.MOST_MAILBOXES)):
            arguments = (self.job, position, self.wake, self._healthy)
            threading.Thread(target=idle.listen, args=arguments, daemon=True).start()

    def wake(self) -> None:
        """Run as soon as the wait after a failure allows."""
        self._due = due = max(uptime(), self._not_before)
        if not self._stop.is_set() and due < math.inf:
            self._scheduled.modify(next_run_time=datetime.now(UTC) + timedelta(seconds=due - uptime()))

    def check(self) -> bool:
        """Called every few seconds to start a run that is late. Returns False while the account hangs."""
        if not self._busy.locked():
            if self._failures and self._owner_stepped_in():
                self._not_before = self._due = uptime()
            if uptime() >= self._due:
                self.wake()
        hung = time.monotonic() - self._polling_since > STALLED
        if hung and not self._reported_hung:
            self._report("The look for new mail hangs, so nothing is filed; restart gspfolder.")
        self._reported_hung = hung
        return not hung

    def _owner_stepped_in(self) -> bool:
        """Each `gspfolder login` earns one try at once, and so does a new store for a forgotten account."""
        if self._not_before == math.inf:
            return self.job.database.exists()
        return self.job.last_login() not in (None, self._login)

    def _run(self) -> None:
        with self._busy:
            if self._stop.is_set() or uptime() < self._not_before:
                self.wake()
                return
            self._due = uptime() + self.job.account.interval
            self._login = self.job.last_login()
            failure = self._cycle()
            # The signal to stop may have hit the worker first, and that is no failure.
            if self._stop.wait(0.2 if failure else 0):
                return
            if failure:
                self._back_off(failure)
                return
            if self._failures:
                log.info("%s: Working again", self.job.name)
            self._failures = 0
            self._healthy.set()

    def _cycle(self) -> Failure | None:
        try:
            if not self.job.resident:
                make_private_directory(self.job.state_dir)
                self.job.stamp(DAEMON_STAMP)
                self.job = replace(self.job, resident=True)
            elif not self.job.database.exists() and not self.job.forgotten:
                log.warning("%s: The store is gone. A new one cannot undo earlier moves.", self.job.name)
            return self._pool.cycle(self.job) if self._has_work() else None
        except Exception as error:
            return Failure.of(as_error(error))

    def _has_work(self) -> bool:
        self._polling_since = time.monotonic()
        try:
            return not nothing_to_do(self.job)
        finally:
            self._polling_since = math.inf

    def _back_off(self, failure: Failure) -> None:
        self._failures += 1
        delay = retry_after(failure, self._failures, self.job.account.interval)
        self._not_before = uptime() + delay
        if failure.partial:  # the next poll or new mail brings the next try
            self._healthy.set()
            return
        self._healthy.clear()
        if self.job.forgotten:
            self._report(failure.text)
            self._not_before = self._due = math.inf
            self.job = replace(self.job, resident=False)
            return
        self.wake()
        self._report(failure.text, f" Next try in {duration(delay)}.")

    def _report(self, text: str, next_try: str = "") -> None:
        log.error("%s: %s%s", self.job.name, text, next_try)
        record_failure(self.job, text)


def serve(jobs: Sequence[Job]) -> None:
    """Returns after SIGTERM or Ctrl-C, once no worker runs. Threads may still wait on the network."""
    gc.set_threshold(700)  # Python's default: in a process that lasts, garbage must not pile up
    stop = threading.Event()
    pool = Pool(stop)
    for number in (signal.SIGTERM, signal.SIGINT):
        # In a thread, because the handler may interrupt code that holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    scheduler = BackgroundScheduler(
        timezone="UTC",
        executors={"default": ThreadPoolExecutor(2 * len(jobs))},
        job_defaults={"misfire_grace_time": None, "coalesce": True},  # one late run after a suspend
    )
    runners = [AccountRunner(job, scheduler, pool, stop) for job in jobs]
    log.info("Watching %s", ", ".join(job.name for job in jobs))
    scheduler.start()
    for runner in runners:
        runner.start_listening()
    systemd.notify("READY=1")
    while not stop.wait(systemd.watchdog_period()):
        hung = [runner for runner in runners if not runner.check()]
        if not hung:
            systemd.notify("WATCHDOG=1")
    systemd.notify("STOPPING=1")
    scheduler.shutdown(wait=False)
    pool.close()
    log.info("Stopped")
