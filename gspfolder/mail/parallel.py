"""Parse a long run of messages on several cores."""

import os
import signal
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from multiprocessing.connection import Connection
from typing import TypeVar

from gspfolder import processes
from gspfolder.mail.message import Message
from gspfolder.mail.parse import parse

SHORT_RUN = 500  # fewer messages than this are parsed before a worker would have started
BATCH, BATCH_BYTES = 200, 2_000_000  # enough to keep a worker busy while the caller fetches and stores more
MAX_WORKERS = 4
Key = TypeVar("Key")


def parse_all(mail: Iterable[tuple[Key, bytes]]) -> Generator[tuple[Key, Message], None, None]:
    """Each key with its parsed message, in order. The mail is read a few batches ahead of the results."""
    rest = iter(mail)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    yield from ((key, parse(raw)) for key, raw in islice(rest, SHORT_RUN if cores > 1 else None))
    busy: deque[tuple[Connection, list[tuple[Key, bytes]]]] = deque()  # the oldest batch first
    with ExitStack() as workers:
        while batch := _batch(rest):
            if len(busy) < min(cores, MAX_WORKERS):
                process, pipe = processes.start(_serve, signal.SIGINT, signal.SIGTERM)
                workers.enter_context(process)
                workers.enter_context(pipe)
                done = []
            else:
                pipe, done = busy[0][0], _collect(*busy.popleft())
            with suppress(OSError):
                pipe.send([raw for _, raw in batch])
            busy.append((pipe, batch))
            yield from done
        for pipe, batch in busy:
            yield from _collect(pipe, batch)


def _batch(mail: Iterator[tuple[Key, bytes]]) -> list[tuple[Key, bytes]]:
    batch: list[tuple[Key, bytes]] = []
    size = 0
    while len(batch) < BATCH and size < BATCH_BYTES and (one := next(mail, None)):
        batch.append(one)
        size += len(one[1])
    return batch


def _collect(pipe: Connection, batch: list[tuple[Key, bytes]]) -> list[tuple[Key, Message]]:
    """If the worker has died, its batches are parsed here instead."""
    try:
        return [(key, message) for (key, _), message in zip(batch, pipe.recv(), strict=True)]
    except (EOFError, OSError):
        return [(key, parse(raw)) for key, raw in batch]


def _serve(pipe: Connection) -> None:
    with suppress(EOFError, OSError):
        while True:
            pipe.send([parse(raw) for raw in pipe.recv()])
