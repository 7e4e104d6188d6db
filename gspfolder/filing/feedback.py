"""What the owner's moves mean.

Feedback compares where a message is with where it was left, so it does not matter how the owner got it
there (a move, or a copy and a delete), nor whether the daemon was running.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gspfolder.learning.types import LabelSource

MERGE_AT_LEAST = 3
MERGE_SHARE = 0.8
TURNED_UP = "it came into the inbox with an old date, as snoozed or rescued mail does"


@dataclass(frozen=True, slots=True)
class FilingState:
    """What is believed about one message."""

    folder: int | None = None
    label_source: LabelSource | None = None  # None if gspfolder or its Sieve script filed it
    not_folder: int | None = None
    pinned: bool = False  # the owner has moved it, so gspfolder never will


@dataclass(frozen=True, slots=True)
class Observation:
    """Where the message is now."""

    folders: frozenset[int]
    watched: bool  # in a watched mailbox other than the Archive
    seen_before: bool  # the last cycle saw it
    moved_by_owner: bool  # it turned up somewhere new, and not by our doing
    prediction: int | None = None
    # The very copy that we filed there is back, as when a folder leaves the Trash.
    restored_to: int | None = None
    tagged: bool = False  # its folders are keywords, which change without the message moving
    folder_is_gone: bool = False  # the one that it was in has been deleted
    sieved: bool = False  # a new copy was delivered through gspfolder's Sieve script


def interpret(was: FilingState, now: Observation) -> FilingState:
    state = replace(was, pinned=was.pinned or now.moved_by_owner)
    if was.folder in now.folders or (_back_where_taken_from(was, now) and not now.moved_by_owner):
        return state
    if now.sieved and not state.pinned and was.folder is None:
        # The script's choice is no evidence. If the message is in no folder, the owner has taken it out.
        return FilingState(min(now.folders, default=None), pinned=not now.folders)
    if now.restored_to in now.folders and was.folder is None and was.not_folder is None:
        return replace(state, folder=now.restored_to)
    if now.folders:
        folder = min(now.folders)
        foreseen = was.folder is None and now.prediction == folder
        label_source = LabelSource.CORRECTED if now.seen_before and not foreseen else LabelSource.PLACED
        return FilingState(folder, label_source, was.folder, pinned=True)
    if was.folder is None:
        return state
    if now.folder_is_gone and not now.moved_by_owner:  # a deleted label comes off all its mail
        return FilingState(pinned=True)
    # Out of its folder. Only the way back to the inbox counts against it: Trash and Archive say nothing.
    return FilingState(not_folder=was.folder if now.watched else None, pinned=state.pinned or now.watched)


def after_restore(was: FilingState, now: Observation) -> FilingState:
    """Follows a message that a restore may have moved, and draws no lesson from it."""
    if was.folder in now.folders or _back_where_taken_from(was, now):
        return was
    folder = min(now.folders, default=None)
    pinned = was.pinned and was.label_source is not LabelSource.PLACED  # merely found in its folder
    return FilingState(folder, None, None if was.not_folder == folder else was.not_folder, pinned)


def _back_where_taken_from(was: FilingState, now: Observation) -> bool:
    """A restore can take back the owner's correction. The lesson stands until they move the message again."""
    return was.not_folder in now.folders and not now.tagged


def merged_into(destinations: Sequence[int | None]) -> int | None:
    """The folder that an emptied one was poured into, given where each of its last messages went."""
    enough = max(MERGE_AT_LEAST, MERGE_SHARE * len(destinations))
    return next((folder for folder, moved in Counter(destinations).items() if moved >= enough), None)
