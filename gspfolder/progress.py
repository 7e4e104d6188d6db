"""How long work reports its progress, and is stopped: at its next report, which is always between writes."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str, int, int], None]
"""Called with a stage, the steps done and their total (0 if unknown). It may raise to stop the work."""

# Stages whose steps are in the store once they are reported, so the daemon may interrupt them there.
LISTING, READING, FILING = "Listing", "Reading mail", "Filing"
RESUMABLE = (LISTING, READING, FILING)


def no_progress(stage: str, done: int, total: int) -> None:
    """The Progress for work that nobody follows."""


class Stopped(BaseException):
    """Not an Exception, so that nothing which carries on after errors swallows it."""


@contextmanager
def stoppable(progress: Progress) -> Iterator[Progress]:
    asked: list[int] = []

    def report(stage: str, done: int, total: int) -> None:
        if asked:
            raise Stopped
        progress(stage, done, total)

    previous = signal.signal(signal.SIGTERM, lambda number, _: asked.append(number))
    try:
        yield report
    finally:
        signal.signal(signal.SIGTERM, previous)
