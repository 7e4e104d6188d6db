"""What the owner's moves mean.

Feedback compares where a message is with where it was left, so it does not matter how the owner got it
there (a move, or a copy and a delete), nor whether the daemon was running.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from gspfolder.learning.lessons import Basis

MERGE_AT_LEAST = 3
MERGE_SHARE = 0.8


@dataclass(frozen=True, slots=True)
class Standing:
    """What is believed about one message."""

    folder: int | None = None
    basis: Basis | None = None  # None if gspfolder filed it
    not_folder: int | None = None
    pinned: bool = False  # the owner has moved it, so gspfolder never will


@dataclass(frozen=True, slots=True)
class Sighting:
    """Where the message is now."""

    folders: frozenset[int]
    watched: bool
    familiar: bool  # the last cycle saw it
    travelled: bool  # it turned up somewhere new, and not by our doing
    verdict: int | None = None
    restored_to: int | None = (
        None  # the very copy that we filed there is back, as when a folder leaves the Trash
    )


def interpret(was: Standing, now: Sighting) -> Standing:
    standing = replace(was, pinned=was.pinned or now.travelled)
    if was.folder in now.folders:
        return standing
    if now.restored_to in now.folders and was.folder is None and was.not_folder is None:
        return replace(standing, folder=now.restored_to)
    if now.folders:
        folder = min(now.folders)
        foreseen = was.folder is None and now.verdict == folder
        basis = Basis.CORRECTED if now.familiar and not foreseen else Basis.PLACED
        return Standing(folder, basis, was.folder, pinned=True)
    if was.folder is None:
        return standing
    # Out of its folder. Only the way back to the inbox counts against it: Trash and Archive say nothing.
    return Standing(None, None, was.folder, pinned=True) if now.watched else Standing(pinned=standing.pinned)


def merged_into(destinations: Iterable[int | None]) -> int | None:
    """The folder that an emptied one was poured into, given where each of its last messages went."""
    counts = Counter(destinations)
    for folder, moved in counts.most_common(1):
        if moved >= MERGE_AT_LEAST and moved >= MERGE_SHARE * counts.total():
            return folder
    return None
