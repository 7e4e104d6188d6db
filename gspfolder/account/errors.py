"""Turns whatever went wrong into one line with its cause and its fix."""

import errno
import imaplib
import logging
import sqlite3
import time
from contextlib import suppress

from gspfolder.account.job import Job
from gspfolder.errors import GspfolderError
from gspfolder.store.database import open_store
from gspfolder.store.salvage import is_damage
from gspfolder.store.state import AccountState

_BUG = "this is a bug. Run with --debug and report the traceback."

log = logging.getLogger(__name__)


def as_error(error: Exception) -> GspfolderError:
    if isinstance(error, GspfolderError):
        return error
    log.debug("The cause:", exc_info=error)
    return GspfolderError(_store_error(error) if isinstance(error, sqlite3.Error) else _other_error(error))


def _other_error(error: Exception) -> str:
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return "Out of memory; free some, or raise the service's memory limit."
    if isinstance(error, imaplib.IMAP4.error):
        return f"The server gave an answer that makes no sense ({error}); try again later."
    if isinstance(error, OSError):
        what = f"{error.filename or 'a file'}: {error.strerror or error}"
        return f"Cannot use {what}; check the path, its permissions and free space."
    return f"Unexpected {type(error).__name__}; {_BUG}"


def record_failure(job: Job, text: str) -> None:
    """Leave it where `status` finds it, unless the store itself has failed."""
    with suppress(sqlite3.Error, OSError, GspfolderError):
        job.require_store()
        with open_store(job.database) as db, db:
            AccountState(db).note_failure(time.time(), text)


def _store_error(error: sqlite3.Error) -> str:
    code = getattr(error, "sqlite_errorname", "")
    if is_damage(error):
        return (
            "The store is damaged. Put back a copy of it, or run `gspfolder resume`, which repairs it or "
            "else starts a new one that cannot undo earlier moves."
        )
    if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return "The store is in use by another program; close it and try again."
    if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return f"Cannot write the store ({error}); free some disk space, or check the disk."
    if code.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")):
        return f"Cannot write the store ({error}); check the permissions of state_dir."
    return f"SQLite {sqlite3.sqlite_version} refused a statement ({error}); {_BUG}"
