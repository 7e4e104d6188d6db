"""Plays a mailbox's owner with a mail client of their own.

Folders are named as a user would type them, such as "Sorted/Orders", whatever the server's prefix and
delimiter.
"""

import contextlib
import email
import email.policy
import re
import socket
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import tomlkit
from imapclient import IMAPClient

from gspfolder.config import Account


@dataclass(frozen=True)
class Letter:
    """A message to deliver. `arrived` becomes its INTERNALDATE, and None means now."""

    raw: bytes
    flags: tuple[str, ...] = ()
    arrived: datetime | None = None


@dataclass(frozen=True)
class Stored:
    """A message as the server holds it. `flags` leaves out \\Recent, which belongs to a session."""

    folder: str
    uid: int
    raw: bytes
    flags: frozenset[str]
    arrived: datetime

    @property
    def subject(self):
        return str(email.message_from_bytes(self.raw, policy=email.policy.default).get("Subject", "")).strip()


class Owner:
    def __init__(self, server, user, password):
        self.server, self.user, self.password = server, user, password
        self.port = server.port  # where gspfolder is sent; a proxy puts its own port here

    @cached_property
    def client(self):
        """The owner's own session, straight to the server."""
        client = IMAPClient("127.0.0.1", self.server.port, ssl=False, timeout=120)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.normalise_times, client._imap.debug = False, 0
        client.login(self.user, self.password)
        return client

    def close(self):
        """Hang up. The next action opens a new session."""
        if client := vars(self).pop("client", None):
            with contextlib.suppress(OSError):
                client.shutdown()

    def log_out(self):
        """Returns once the server has closed the session's files."""
        if client := vars(self).get("client"):
            with contextlib.suppress(OSError, IMAPClient.Error):  # it may have hung up already
                client.logout()
        self.close()

    def settings(self, **changes):
        """The account's table in the config file. A change to None removes the key."""
        settings = {
            "host": "127.0.0.1",
            "port": self.port,
            "security": "none",
            "username": self.user,
            "password_command": ["printf", "%s", self.password],
            "wait": "1m",
        }
        return {key: value for key, value in (settings | changes).items() if value is not None}

    def account(self, **changes):
        return Account.model_validate(self.settings(**changes))

    def config(self, folder, name="test", **changes):
        """Write folder/config.toml, with the state in folder/state, and return its path."""
        path = folder / "config.toml"
        table = {"state_dir": str(folder / "state"), "accounts": {name: self.settings(**changes)}}
        path.write_text(tomlkit.dumps(table), encoding="utf-8")
        return path

    def path(self, folder):
        """The server's name for a folder."""
        if folder == "INBOX":
            return folder
        return self.server.prefix + folder.replace("/", self.server.delimiter)

    def _typed(self, path):
        return path.removeprefix(self.server.prefix).replace(self.server.delimiter, "/")

    def deliver(self, raw, folder="INBOX", flags=(), arrived=None):
        self.seed([Letter(raw, tuple(flags), arrived)], folder)

    def seed(self, letters, folder="INBOX"):
        """Deliver many messages, each a Letter or bytes, in order. Creates the folder if it is missing."""
        if folder != "INBOX" and folder not in self.folders():
            self.create(folder)
        letters = [letter if isinstance(letter, Letter) else Letter(letter) for letter in letters]
        if b"Dovecot" not in self.client.welcome:  # Cyrus refuses imapclient's MULTIAPPEND
            for letter in letters:
                self.client.append(self.path(folder), _crlf(letter.raw), letter.flags, letter.arrived)
            return
        for start in range(0, len(letters), 500):
            batch = [
                {"msg": _crlf(letter.raw), "flags": letter.flags}
                | ({"date": letter.arrived} if letter.arrived else {})
                for letter in letters[start : start + 500]
            ]
            status, reply = self.client.multiappend(self.path(folder), batch)
            assert status == "OK", reply

    def folders(self):
        """Every folder that can hold mail."""
        listed = self.client.list_folders()
        return sorted(self._typed(path) for flags, _, path in listed if rb"\Noselect" not in flags)

    def subscribed(self):
        return sorted(self._typed(path) for _, _, path in self.client.list_sub_folders())

    def create(self, folder):
        self.client.create_folder(self.path(folder))

    def rename(self, folder, to):
        self._leave()
        self.client.rename_folder(self.path(folder), self.path(to))

    def delete_folder(self, folder):
        """Delete a folder with the mail in it."""
        self._leave()
        self.client.delete_folder(self.path(folder))

    def messages(self, folder="INBOX", subject=""):
        """The folder's messages in UID order, or those with this text in their subject."""
        self.client.select_folder(self.path(folder), readonly=True)
        uids, found = self.client.search("ALL"), []
        for start in range(0, len(uids), 1000):
            fetched = self.client.fetch(uids[start : start + 1000], ["FLAGS", "INTERNALDATE", "BODY.PEEK[]"])
            for uid, data in sorted(fetched.items()):
                flags = frozenset(flag.decode() for flag in data[b"FLAGS"]) - {r"\Recent"}
                found.append(
                    Stored(folder, uid, data[b"BODY[]"], flags, data[b"INTERNALDATE"].astimezone(UTC))
                )
        return [held for held in found if not subject or subject in held.subject]

    def snapshot(self):
        """Every folder's messages. Two snapshots are equal only if nothing was written in between."""
        return {folder: self.messages(folder) for folder in self.folders()}

    def census(self):
        """How often each (bytes, flags, arrival) exists, wherever it lies. Moving mail never changes it."""
        return Counter((m.raw, m.flags, m.arrived) for held in self.snapshot().values() for m in held)

    def move(self, messages, to):
        for uids in self._each_folder(messages):
            self.client.move(uids, self.path(to))

    def copy(self, messages, to):
        for uids in self._each_folder(messages):
            self.client.copy(uids, self.path(to))

    def delete(self, messages):
        """Delete for good. After `copy`, this is how an older client moves mail."""
        for uids in self._each_folder(messages):
            self.client.add_flags(uids, [r"\Deleted"], silent=True)
            self.client.uid_expunge(uids)

    def flag(self, messages, *flags):
        for uids in self._each_folder(messages):
            self.client.add_flags(uids, flags, silent=True)

    def unflag(self, messages, *flags):
        for uids in self._each_folder(messages):
            self.client.remove_flags(uids, flags, silent=True)

    def _each_folder(self, messages):
        messages = [messages] if isinstance(messages, Stored) else list(messages)
        for folder in sorted({held.folder for held in messages}):
            self.client.select_folder(self.path(folder))
            yield [held.uid for held in messages if held.folder == folder]

    def _leave(self):
        """Servers hang up on a session whose selected folder goes away."""
        self.client.select_folder("INBOX", readonly=True)


def _crlf(raw):
    return re.sub(rb"\r?\n", b"\r\n", raw)
