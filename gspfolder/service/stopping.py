"""A clean stop on SIGTERM: work ends at its next report of progress, which is always between writes."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from gspfolder.progress import Progress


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
