"""One account with all that is needed to work on it."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gspfolder import language_model
from gspfolder.config import Account, Config
from gspfolder.errors import GspfolderError
from gspfolder.settings import Settings

STORE = "store.sqlite"
LOGIN_STAMP = "login"  # an empty file, by which `login` tells a daemon that is waiting to try again
DAEMON_STAMP = "daemon"  # an empty file that a daemon makes when it starts, and `forget` removes


@dataclass(frozen=True)
class Job:
    name: str
    account: Account
    settings: Settings
    state_dir: Path
    model_dir: Path | None = None  # where to look for the language model, which may come and go
    resident: bool = False  # in the daemon, which must not bring back a store that `forget` has removed

    @classmethod
    def of(cls, config: Config, name: str) -> "Job":
        return cls(name, config.accounts[name], config.engine, config.state_dir / name, config.model_dir)

    @property
    def engine(self) -> Settings:
        """The settings, with the language model if it is there now and sound."""
        return replace(self.settings, model_dir=language_model.usable(self.model_dir))

    @property
    def database(self) -> Path:
        return self.state_dir / STORE

    @property
    def forgotten(self) -> bool:
        """Whether `forget` has run under this daemon. If only the store is gone, it was lost."""
        return self.resident and not self.database.exists() and not (self.state_dir / DAEMON_STAMP).exists()

    def require_store(self) -> None:
        if self.forgotten:
            raise GspfolderError("Its state was removed, so it rests until `gspfolder resume` or a restart.")

    def stamp(self, name: str) -> None:
        with suppress(OSError):  # without a state directory no daemon is waiting
            (self.state_dir / name).touch(mode=0o600)

    def last_login(self) -> int | None:
        with suppress(OSError):
            return (self.state_dir / LOGIN_STAMP).stat().st_mtime_ns
        return None

    @property
    def setup(self) -> str:
        """Changes whenever the account's config or a file of the language model does."""
        return _hash(self.account, self.settings, self.model_dir and language_model.stamp(self.model_dir))

    @property
    def learning_setup(self) -> str:
        """Changes whenever a setting does that training depends on."""
        account = self.account
        kept = account.keep + account.keep_subjects
        return _hash(self.engine, account.max_folders, kept, account.mode == "keywords")


def _hash(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]
