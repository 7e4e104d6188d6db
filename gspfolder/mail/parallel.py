"""Parse a long run of messages on several cores."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection

from gspfolder.mail.message import FETCH_CAP, Message
from gspfolder.mail.parse import parse
from gspfolder.processes import Child, cores

SHORT_RUN = 500  # fewer messages than this are parsed before a worker would have started
BATCH = 200  # enough to keep a worker busy while the caller fetches and stores as many
MAX_WORKERS = 4


def parse_all(raws: Iterable[bytes]) -> Generator[Message, None, None]:
    """parse() of each, in order. raws is read in the calling thread, a few batches ahead of the results."""
    rest = iter(raws)
    yield from map(parse, islice(rest, SHORT_RUN))
    if cores() == 1:
        yield from map(parse, rest)
    else:
        yield from _in_workers(rest, min(cores(), MAX_WORKERS))


def _in_workers(raws: Iterator[bytes], count: int) -> Iterator[Message]:
    workers: deque[_Worker] = deque()  # each holds one batch, the oldest first
    try:
        while batch := [raw[:FETCH_CAP] for raw in islice(raws, BATCH)]:
            if len(workers) < count:
                workers.append(_Worker())
                done = []
            else:
                done = workers[0].collect()
                workers.rotate(-1)
            workers[-1].give(batch)
            yield from done
        for worker in workers:
            yield from worker.collect()
    finally:
        for worker in workers:
            worker.stop()


class _Worker(Child):
    """A process that parses one batch at a time. If it dies, its batches are parsed here instead."""

    def __init__(self) -> None:
        super().__init__(_serve)
        self._batch: list[bytes] = []

    def give(self, batch: list[bytes]) -> None:
        self._batch = batch
        with suppress(OSError):
            self.pipe.send(batch)

    def collect(self) -> list[Message]:
        try:
            return list(self.pipe.recv())
        except (EOFError, OSError):
            return [parse(raw) for raw in self._batch]


def _serve(pipe: Connection) -> None:
    while True:
        pipe.send([parse(raw) for raw in pipe.recv()])
