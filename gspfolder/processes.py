"""Child processes that share a long job.

The standard library's pools will not do: their workers outlive a parent that is killed, and the death of one
worker ends the whole run.
"""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.util import Finalize


def cores() -> int:
    """How many this process can put to work."""
    if multiprocessing.current_process().daemon:  # it may have no children
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def blocking(*signals: signal.Signals) -> Iterator[None]:
    """A process that is started inside this inherits the mask, so Ctrl-C cannot interrupt its imports."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class Child:
    """A process that runs `serve` on the other end of `pipe`, until `stop()` or the end of its parent."""

    def __init__(self, serve: Callable[[Connection], None]) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_run, args=(serve, theirs), daemon=True)
        resource_tracker.ensure_running()  # starting it later would lift the signal mask
        with theirs, blocking(signal.SIGINT, signal.SIGTERM):
            self._process.start()
        # Also runs at exit, where multiprocessing would otherwise wait for a SIGTERM that is ignored.
        self.stop = Finalize(None, self._kill, exitpriority=0)

    def _kill(self) -> None:
        self.pipe.close()
        self._process.kill()
        self._process.join()


def _run(serve: Callable[[Connection], None], pipe: Connection) -> None:
    """Signals to the group are the parent's to act on. However the parent ends, the pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(EOFError, OSError):
        serve(pipe)
