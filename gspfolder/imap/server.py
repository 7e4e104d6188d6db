"""The narrow, safe part of IMAP that gspfolder uses.

Nothing here can mark mail read, replace flags, or expunge what was not named. Reading is in this class;
the writes are in writers.py, and only a Server opened as writable lets them through.
"""

import imaplib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import ProtocolError

from gspfolder.config import Account
from gspfolder.errors import Problem, Throttled
from gspfolder.imap import wire
from gspfolder.imap.connect import connect
from gspfolder.mail.message import FETCH_CAP

WINDOW = 800  # UIDs in one command: under Exchange's 10 KB line and Yahoo's 1,000 messages
BODY_WINDOW = 200
SEARCH_WINDOW = 50_000  # keeps a SEARCH reply under imaplib's limit of 1 MB


class Refused(Problem):
    """The server finished a command by turning it down. The connection is still good."""


class LinkLost(Problem):
    """The connection failed, so the outcome of the command is unknown."""


@dataclass(frozen=True, slots=True)
class Selected:
    name: str
    validity: int
    exists: int
    next_uid: int | None
    permanent: frozenset[str] | None  # None: the server did not say, so all flags are


@dataclass(frozen=True, slots=True)
class Status:
    validity: int
    messages: int
    next_uid: int
    unseen: int
    modseq: int | None


class Server:
    def __init__(self, client: IMAPClient, writable: bool) -> None:
        self.client = client
        self.writable = writable
        self.selected: Selected | None = None
        self.capabilities = frozenset(
            name.decode().upper() for name in self.ask("CAPABILITY", client.capabilities)
        )
        limits = [
            int(name[13:]) for name in self.capabilities if re.fullmatch(r"MESSAGELIMIT=[1-9]\d*", name)
        ]
        self._search_window = min([SEARCH_WINDOW, *limits])
        self.window = min([WINDOW, *limits])

    @property
    def gmail(self) -> bool:
        return "X-GM-EXT-1" in self.capabilities

    def ask(self, doing: str, command: Callable[..., Any], *args: object) -> Any:
        """Run one command, and sort its failures into refused, throttled and lost."""
        try:
            return command(*args)
        except imaplib.IMAP4.readonly:
            raise Refused(
                f"The server refused {doing}: the folder is read-only; check its access rights."
            ) from None
        except (imaplib.IMAP4.abort, ProtocolError, OSError, ValueError) as error:
            cause = "timed out" if isinstance(error, TimeoutError) else "broke"
            raise LinkLost(f"The connection {cause} during {doing}; nothing is lost, try again.") from error
        except imaplib.IMAP4.error as error:
            text = str(error)[:300]
            if (seconds := wire.throttled_for(text)) is not None:
                raise Throttled(
                    f"The server is busy or throttling ({text}); try again later.", seconds
                ) from None
            raise Refused(f"The server refused {doing} ({text}).") from None

    def namespace(self) -> tuple[str, str | None]:
        """The prefix and the delimiter of the owner's own mailboxes."""
        personal = (
            self.ask("NAMESPACE", self.client.namespace).personal if "NAMESPACE" in self.capabilities else ()
        )
        return (personal[0][0], personal[0][1]) if personal else ("", None)

    def mailboxes(self) -> list[wire.Listed]:
        return wire.listed(self.ask("LIST", self.raw, "LIST", "LIST", '""', '"*"'))

    def status(self, name: str) -> Status:
        items = "UIDVALIDITY MESSAGES UIDNEXT UNSEEN" + " HIGHESTMODSEQ" * ("CONDSTORE" in self.capabilities)
        reply = self.ask(f"STATUS of {name}", self.raw, "STATUS", "STATUS", wire.quoted(name), f"({items})")
        values = wire.status_values(reply)
        counts = (values.get(key, 0) for key in ("UIDVALIDITY", "MESSAGES", "UIDNEXT", "UNSEEN"))
        return Status(*counts, modseq=values.get("HIGHESTMODSEQ") or None)  # type: ignore[misc]

    def select(self, name: str, write: bool = False) -> Selected:
        """Always asks the server anew, because an open mailbox can lag behind deliveries."""
        if write:
            self.require_writable()
        self.selected = None
        reply = self.ask(f"opening {name}", self.client.select_folder, name, not write)
        permanent = reply.get(b"PERMANENTFLAGS")
        flags = None if permanent is None else wire.flag_set(permanent)
        self.selected = Selected(name, reply[b"UIDVALIDITY"], reply[b"EXISTS"], reply.get(b"UIDNEXT"), flags)
        return self.selected

    def require_writable(self) -> None:
        if not self.writable:
            raise RuntimeError("a write on a read-only connection")

    def all_uids(self, last: int | None = None) -> set[int]:
        """From the top down: an expunge meanwhile shifts messages into the part still to be searched."""
        assert self.selected
        found: set[int] = set()
        for top in range(self.selected.exists, 0, -self._search_window):
            found.update(self._search(f"{max(top - self._search_window + 1, 1)}:{top}"))
            if last and len(found) >= last:
                return set(sorted(found)[-last:])
        return found

    def uids_from(self, start: int) -> set[int]:
        """Holds every UID from start on, and perhaps some that are no longer in use."""
        assert self.selected
        end = self.selected.next_uid
        if end is not None and end - start <= self.window:
            return set(range(start, end))
        return {uid for uid in self.all_uids() if uid >= start}

    def _search(self, numbers: str) -> list[int]:
        reply = self.ask("SEARCH", self.raw, "SEARCH", "UID", "SEARCH", numbers)
        return [int(uid) for line in reply for uid in line.partition(b"(")[0].split()]

    def flags(self, uids: Iterable[int]) -> dict[int, frozenset[str]]:
        """A UID is missing from the result only if its message is no longer there."""
        found: dict[int, frozenset[str]] = {}
        for window in wire.windows(uids, self.window):
            reply = self._fetch(wire.uid_set(window), "FLAGS")
            found |= {
                uid: wire.flag_set(reply[uid][b"FLAGS"]) for uid in window if b"FLAGS" in reply.get(uid, ())
            }
        return found

    def flags_changed_since(self, modseq: int) -> dict[int, frozenset[str]]:
        reply = self._fetch("1:*", "FLAGS", f"(CHANGEDSINCE {modseq})")
        return {uid: wire.flag_set(data[b"FLAGS"]) for uid, data in reply.items() if b"FLAGS" in data}

    def summaries(self, uids: Sequence[int]) -> list[wire.Summary]:
        identity = "X-GM-MSGID" if self.gmail else f"BODY.PEEK[HEADER.FIELDS ({wire.IDENTIFYING_HEADERS})]"
        reply = self._fetch_what_can_be(uids, f"FLAGS INTERNALDATE RFC822.SIZE {identity}")
        return [summary for uid, data in sorted(reply.items()) if (summary := wire.summary(uid, data))]

    def bodies(self, uids: Sequence[int]) -> dict[int, bytes]:
        return self._sections(uids, f"BODY.PEEK[]<0.{FETCH_CAP}>")

    def recipient_headers(self, uids: Sequence[int]) -> Iterable[bytes]:
        return self._sections(uids, "BODY.PEEK[HEADER.FIELDS (TO CC BCC)]").values()

    def _sections(self, uids: Sequence[int], item: str) -> dict[int, bytes]:
        reply = self._fetch_what_can_be(uids, item)
        return {uid: text for uid, data in reply.items() if (text := wire.section(data)) is not None}

    def _fetch_what_can_be(self, uids: Sequence[int], items: str) -> dict[int, wire.Fetched]:
        """Halves a refused fetch until the messages that the server cannot give are left out alone."""
        try:
            reply = self._fetch(wire.uid_set(uids), items) if uids else {}
        except Refused:
            if len(uids) == 1:
                return {}
            half = len(uids) // 2
            return self._fetch_what_can_be(uids[:half], items) | self._fetch_what_can_be(uids[half:], items)
        return {uid: reply[uid] for uid in uids if uid in reply}

    def _fetch(self, uid_set: str, items: str, *modifiers: str) -> dict[int, wire.Fetched]:
        reply = self.ask("FETCH", self.raw, "FETCH", "UID", "FETCH", uid_set, f"(UID {items})", *modifiers)
        found: dict[int, wire.Fetched] = self.ask("FETCH", wire.fetched, reply)
        return found

    def raw(self, reply: str, *command: str) -> list[Any]:
        """The untagged replies as they came: imapclient's parsing fails a whole list for one odd entry."""
        imap = self.client._imap
        imap.untagged_responses.clear()
        result, text = imap._simple_command(*command)
        if result != "OK":
            raise imaplib.IMAP4.error(text[-1].decode(errors="replace"))
        return list(imap.untagged_responses.pop(reply, []))


@contextmanager
def open_server(name: str, account: Account, writable: bool = False) -> Iterator[Server]:
    """After any exception the connection is dropped, since its state is unknown."""
    client = connect(name, account)
    try:
        yield Server(client, writable)
        with suppress(imaplib.IMAP4.error, OSError):
            client.logout()
    finally:
        with suppress(OSError):
            client.shutdown()
