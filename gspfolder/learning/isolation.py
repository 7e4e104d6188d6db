"""An error over one message costs only that message."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from gspfolder.errors import GspfolderError

Item = TypeVar("Item")
Result = TypeVar("Result")

log = logging.getLogger(__name__)


def without_failing(work: Callable[[Sequence[Item]], Result], items: Sequence[Item]) -> Result:
    """The result of the work on these messages, less any that make it raise. The work must be repeatable.

    Those are found by halving. An error that no single message causes is raised.
    """
    try:
        return work(items)
    except (GspfolderError, MemoryError, OSError):
        raise
    except Exception as error:
        work(items[:0])
        if not (failing := set(_failing(work, items, range(len(items))))):
            raise
        log.warning("Messages passed over after an error (%s): %d.", type(error).__name__, len(failing))
    return work([item for at, item in enumerate(items) if at not in failing])


def _failing(work: Callable[[Sequence[Item]], object], items: Sequence[Item], among: range) -> Iterator[int]:
    """The positions of the items that fail by themselves, in a range that has failed as a whole."""
    if len(among) < 2:
        yield from among
        return
    for half in (among[: len(among) // 2], among[len(among) // 2 :]):
        try:
            work(items[half.start : half.stop])
        except Exception:
            yield from _failing(work, items, half)
