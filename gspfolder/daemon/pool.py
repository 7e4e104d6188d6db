"""Runs the accounts' cycles in a few worker processes, in order of arrival. This bounds the memory."""

import logging
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection

from gspfolder import processes
from gspfolder.account.job import Job
from gspfolder.daemon.worker import Failure, work

WORKERS = 2
TIME_LIMIT = 30.0  # after this long, a cycle that can be resumed goes to the end of the queue
STALLED = 900.0  # a cycle that reports no progress for this long is ended
STOP_PATIENCE = 8.0  # for a worker to stop by itself, before it is killed

log = logging.getLogger(__name__)


class _OutOfTime(Exception):
    """The cycle was stopped at a point from which the next one goes on."""


class Pool:
    """Ending a worker is safe at any moment, because writes are journalled."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._threads = ThreadPoolExecutor(WORKERS)  # each follows one worker
        self._accounts: set[str] = set()  # those whose cycle is running or queued

    def cycle(self, job: Job) -> Failure | None:
        """Run a cycle to its end, in as many turns as it takes."""
        self._accounts.add(job.name)
        try:
            while not self._stop.is_set():
                with suppress(_OutOfTime):
                    return self._threads.submit(self._run_worker, job).result()
            return None
        finally:
            self._accounts.remove(job.name)

    def close(self) -> None:
        """Call once `stop` is set. Returns when no worker runs."""
        self._threads.shutdown(cancel_futures=True)

    def _run_worker(self, job: Job) -> Failure | None:
        worker, ours = processes.start(work, signal.SIGINT)
        try:
            ours.send((job, log.isEnabledFor(logging.DEBUG)))
            return self._follow(job, ours)
        except (EOFError, OSError):
            return Failure(_cause_of_death(_await_exit(worker)))
        finally:
            ours.close()
            _await_exit(worker)

    def _follow(self, job: Job, pipe: Connection) -> Failure | None:
        began = progressed = time.monotonic()
        stage = "Starting"
        while not self._stop.is_set():
            if time.monotonic() - progressed > STALLED:
                return Failure(
                    f'The cycle made no progress for {STALLED / 60:.0f} minutes after "{stage}" and was '
                    "ended. If this happens again, run `gspfolder --debug run --once` to see where."
                )
            if not pipe.poll(0.25):
                continue
            message: tuple[str, bool] | Failure | None = pipe.recv()
            if not isinstance(message, tuple):
                return message
            (stage, resumable), progressed = message, time.monotonic()
            others_wait = len(self._accounts) > WORKERS
            if others_wait and resumable and progressed - began > TIME_LIMIT:
                log.info("%s: %s: waits for its turn", job.name, stage)
                raise _OutOfTime
            pipe.send(None)
        return None


def _await_exit(worker: subprocess.Popen[bytes]) -> int:
    with suppress(subprocess.TimeoutExpired):
        return worker.wait(STOP_PATIENCE)
    worker.kill()
    return worker.wait()


def _cause_of_death(exit_code: int) -> str:
    if exit_code == -signal.SIGKILL:
        return (
            "The cycle's process was killed, which the system does when it is out of memory; "
            "free some, or raise the memory limit of the service or container."
        )
    how = signal.strsignal(-exit_code) if exit_code < 0 else f"exit code {exit_code}"
    return f"The cycle's process ended early ({how}); run `gspfolder --debug run --once` to see why."
