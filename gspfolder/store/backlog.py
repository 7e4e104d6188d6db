"""Which inbox mail is old.

A message that is not `fresh` gives rise to no new folder. One marked `backlog` is not filed at all.
"""

from collections.abc import Iterable

from gspfolder.filing.folders import State
from gspfolder.store import folders
from gspfolder.store.database import Database
from gspfolder.store.messages import MOVABLE
from gspfolder.store.state import AccountState

_LEAVE_ALONE = f"UPDATE messages SET backlog = 1, fresh = 0 WHERE {MOVABLE} AND stage != 'gone'"


def end_first_sort(db: Database) -> None:
    """From here on, the mail that has been read gives rise to no further folders."""
    state = AccountState(db)
    if not state.first_sort_done:
        db.execute("UPDATE messages SET fresh = 0 WHERE stage != 'unfetched'")
        state.first_sort_done = True
        for folder in folders.load(db).values():
            if folder.used is not None:
                folders.note_used(db, folder.id, folder.used)


def mark(db: Database, keys: Iterable[int]) -> None:
    db.executemany(f"{_LEAVE_ALONE} AND id = ?", zip(keys))


def mark_unfiled(db: Database) -> None:
    """The mail that has been decided on, and is not on its way to a folder."""
    query = f"""{_LEAVE_ALONE} AND stage IN ('decided', 'undecided') AND NOT EXISTS (
                    SELECT 1 FROM folders f WHERE f.id = prediction AND state IN (?, ?, ?) AND NOT outside)"""
    db.execute(query, (State.ACTIVE, State.PROPOSED, State.DISSOLVED))


def mark_old(db: Database, waited: float, filed_until: float) -> None:
    """The mail that arrived before both times. Discussion list mail has no wait."""
    query = f"""{_LEAVE_ALONE} AND id IN (SELECT message FROM copies LEFT JOIN headers USING (message)
                                          WHERE arrived <= ?2 AND (arrived <= ?1 OR discussion))"""
    db.execute(query, (waited, filed_until))


def reopen(db: Database) -> None:
    """Treat the inbox as a first sort would. What the owner moved or undid still stays."""
    db.execute(f"UPDATE messages SET backlog = 0, fresh = 1 WHERE {MOVABLE}")
    # Mail in a section stays there, but may found a folder for later mail.
    db.execute("UPDATE messages SET fresh = 1 WHERE folder IN (SELECT id FROM folders WHERE is_section)")
    state = AccountState(db)
    state.was_sorted_before, state.first_sort_done, state.needs_training = False, False, True
