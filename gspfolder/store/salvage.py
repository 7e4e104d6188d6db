"""Repairs a store whose file is damaged. Callers hold the store's lock."""

import sqlite3
from collections import deque
from contextlib import closing
from pathlib import Path

from gspfolder.store.database import Database, empty_scratch_store
from gspfolder.store.state import AccountState

_REPLACEABLE = ("models", "headers", "texts", "archive")  # trained or fetched again


def is_damage(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorname", "")
    return code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or "Could not decode to UTF-8" in str(error)


def is_damaged(path: Path) -> bool:
    """Reads the whole file."""
    with closing(sqlite3.connect(path, timeout=60)) as db:
        try:
            for table in _tables(db):
                deque(db.execute(f"SELECT * FROM {table}"), maxlen=0)
            return db.execute("PRAGMA integrity_check").fetchall() != [("ok",)]
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            return True


def salvage(path: Path) -> bool:
    """Write the store anew from its rows. False, with nothing changed, if that would lose anything."""
    with closing(sqlite3.connect(path, timeout=60)) as damaged, empty_scratch_store() as new:
        with new:
            lost = {table for table in _tables(new) if not _copy(table, damaged, new)}
            if not lost.issubset(_REPLACEABLE):
                return False
            if lost & {"headers", "texts"}:
                new.execute("DELETE FROM headers")
                new.execute("DELETE FROM texts")
                query = "UPDATE messages SET stage = 'unfetched', prediction = NULL WHERE stage != 'gone'"
                new.execute(query)
            if "archive" in lost:
                new.execute("DELETE FROM archive")
                AccountState(new).archives = {}
        new.backup(damaged)
    return True


def _tables(db: Database) -> list[str]:
    """In an order that puts sqlite_sequence last, since inserting into other tables changes it."""
    query = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name = 'sqlite_sequence'"
    return [name for (name,) in db.execute(query)]


def _copy(table: str, source: Database, target: Database) -> bool:
    columns = [column["name"] for column in target.execute(f"PRAGMA table_info({table})")]
    target.execute(f"DELETE FROM {table}")
    try:
        rows = source.execute(f"SELECT {', '.join(columns)} FROM {table} NOT INDEXED")
        target.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY")):
            raise
        return False
    return True
