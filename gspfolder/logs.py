"""Log lines for a terminal or journald: one line each, whatever text they carry."""

import io
import logging
import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

# Control characters, line separators, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SYSLOG_PRIORITY = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds > 90 else f"{seconds:.0f} s"


class _LossyFile(io.FileIO):
    """Drops what cannot be written, as on a full disk or into a pipe that nobody reads any more."""

    def write(self, data: Any, /) -> int:
        with suppress(OSError):
            super().write(data)
        return len(data)


def guard_standard_streams() -> None:
    """Keep a closed stdout or stderr, and a stderr that cannot be written, from ending the process."""
    # A closed one is reopened, or the next file or socket would get its number and the log with it.
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    if sys.stdout is None:
        sys.stdout = io.TextIOWrapper(_LossyFile(1, "w", closefd=False))
    if sys.stderr is sys.__stderr__:
        lossy = _LossyFile(2, "w", closefd=False)
        sys.stderr = io.TextIOWrapper(lossy, errors="replace", line_buffering=True)


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        journald = "JOURNAL_STREAM" in os.environ and not sys.stderr.isatty()
        prefix = f"<{_SYSLOG_PRIORITY.get(record.levelno, 3)}>" if journald else ""
        trace = logging.Formatter().formatException(record.exc_info).splitlines() if record.exc_info else []
        for line in (record.getMessage(), *trace):
            print(prefix + printable(line), file=sys.stderr, flush=True)


def start_logging(debug: bool) -> None:
    """Only our own logger is shown: the libraries' loggers would show subjects and message text."""
    logging.getLogger().handlers = [logging.NullHandler()]
    log = logging.getLogger("gspfolder")
    log.handlers = [_Lines()]
    log.setLevel(logging.DEBUG if debug else logging.INFO)


class LoggedProgress:
    """A Progress that stays silent on short work and gives an estimate on long work."""

    EVERY = 10.0

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._stage = ""
        self._began = self._logged = time.monotonic()

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self._stage:
            self._stage, self._began = stage, now
        if now - self._logged < self.EVERY:
            return
        self._logged = now
        if done and total and now - self._began >= 1:
            left = (now - self._began) * (total - done) / done
            self._write(f"{stage}: {done:,} of {total:,}, about {duration(left)} left")
        else:
            self._write(stage)
