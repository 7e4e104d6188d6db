"""Opening the store. Callers group writes with `with db:`."""

import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from gspfolder.errors import GspfolderError
from gspfolder.store.schema import MIGRATIONS

Database = sqlite3.Connection

OLDEST_SQLITE = (3, 34)


def open_store(path: Path) -> AbstractContextManager[Database]:
    make_private_directory(path.parent)
    if not path.exists():
        path.touch(mode=0o600)
    return _connected(path)


def read_store(path: Path) -> AbstractContextManager[Database]:
    """For commands that only look. An account that has never run reads as empty, and gets no state."""
    return _connected(path if path.exists() else ":memory:")


def empty_scratch_store() -> AbstractContextManager[Database]:
    """In a temporary file that has no name and is gone afterwards."""
    return _connected("")


@contextmanager
def _connected(path: Path | str) -> Iterator[Database]:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise GspfolderError(f"This Python has SQLite {sqlite3.sqlite_version}; use one with 3.34 or newer.")
    with closing(sqlite3.connect(path, timeout=60, isolation_level="IMMEDIATE")) as db:
        db.row_factory = sqlite3.Row
        db.create_function("crc32", 1, zlib.crc32)
        # WAL lets commands read while a cycle writes. FULL puts the journal on disk before the server acts.
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
        _migrate(db, path)
        yield db


def make_private_directory(folder: Path) -> None:
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)


def _migrate(db: Database, path: Path | str) -> None:
    if (version := db.execute("PRAGMA user_version").fetchone()[0]) == len(MIGRATIONS):
        return
    with db:
        db.execute("BEGIN IMMEDIATE")
        done = _steps_done(db)
        if done is None or version > len(MIGRATIONS):
            raise GspfolderError(
                f"{path} was written by a newer gspfolder or by another program; upgrade gspfolder, or move "
                "that file away to start a new store."
            )
        for statement in ";\n".join(MIGRATIONS[done:]).split(";\n"):
            db.execute(statement)  # executescript would commit, and a migration must be whole or absent
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _steps_done(db: Database) -> int | None:
    """The tables show it, since a copy that was made through an SQL dump has lost the version number."""
    with closing(sqlite3.connect(":memory:")) as blank:
        blank.create_function("crc32", 1, zlib.crc32)
        for done, step in enumerate(("", *MIGRATIONS)):
            if _columns(blank.executescript(step).connection) == _columns(db):
                return done
    return None


def _columns(db: Database) -> set[tuple[str, ...]]:
    query = """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
               WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%'"""
    return set(map(tuple, db.execute(query)))


def update_row(table: str, db: Database, key: int | None, **columns: object) -> None:
    assignments = ", ".join(f"{column} = ?" for column in columns)
    db.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", (*columns.values(), key))


def scrub(db: Database) -> None:
    """Deleted text is overwritten in the database, but lingers in the write-ahead log until this."""
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def intact(data: object, checksum: int) -> bool:
    return isinstance(data, bytes) and zlib.crc32(data) == checksum


def model(db: Database, key: str) -> bytes | None:
    """None if there is none, or if it is damaged."""
    row = db.execute("SELECT data, checksum FROM models WHERE key = ?", (key,)).fetchone()
    return row[0] if row and intact(*row) else None


def set_model(db: Database, key: str, data: bytes) -> None:
    db.execute("REPLACE INTO models VALUES (?, ?, ?)", (key, data, zlib.crc32(data)))


def typed(row: sqlite3.Row, types: Mapping[str, Callable[[Any], object]]) -> dict[str, Any]:
    """The row's values by column, with those that `types` names converted unless they are NULL."""
    return dict(row) | {name: convert(row[name]) for name, convert in types.items() if row[name] is not None}
