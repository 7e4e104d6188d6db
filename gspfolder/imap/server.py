"""The narrow, safe part of IMAP that gspfolder uses.

Nothing here can mark mail read, replace flags, or expunge what was not named. Reading is in this class;
the writes are in writers.py, and only a Server opened as writable lets them through.
"""

import hashlib
import imaplib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial

from gspfolder.config import Account
from gspfolder.imap import wire
from gspfolder.imap.connect import connect
from gspfolder.imap.failures import Refused as Refused
from gspfolder.imap.session import Session
from gspfolder.mail.message import FETCH_CAP

WINDOW = 800  # UIDs in one command: under Exchange's 10 KB line and Yahoo's 1,000 messages
BODY_WINDOW = 600  # each fetch is a round trip, and holds at most 40 MB
BATCH = 4000  # messages in one journal entry; each reopens the inbox, which is slow on a large Maildir
SEARCH_WINDOW = 50_000  # keeps a SEARCH reply under imaplib's limit of 1 MB
WHOLE_BYTES = 16_000_000  # of whole messages in one fetch


@dataclass(frozen=True, slots=True)
class Status:
    validity: int
    messages: int
    next_uid: int
    unseen: int
    modseq: int | None


class Server(Session):
    @cached_property
    def capabilities(self) -> frozenset[str]:
        return frozenset(name.decode().upper() for name in self.ask("CAPABILITY", self.client.capabilities))

    @property
    def window(self) -> int:
        return self._at_most(WINDOW)

    def _at_most(self, messages: int) -> int:
        limits = (re.fullmatch(r"MESSAGELIMIT=([1-9]\d*)", name) for name in self.capabilities)
        return min([messages, *(int(limit[1]) for limit in limits if limit)])

    @property
    def gmail(self) -> bool:
        return "X-GM-EXT-1" in self.capabilities

    @cached_property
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
        if "MESSAGES" not in values:  # it must never be taken for empty
            raise Refused(f"The server did not say how much mail {name} holds; try again later.")
        counts = (values.get(key, 0) for key in ("UIDVALIDITY", "MESSAGES", "UIDNEXT", "UNSEEN"))
        return Status(*counts, modseq=values.get("HIGHESTMODSEQ") or None)  # type: ignore[misc]

    def all_uids(self, *keys: str, last: int | None = None) -> set[int]:
        """From the top down: an expunge meanwhile shifts messages into the part still to be searched."""
        assert self.selected
        found: set[int] = set()
        step = self._at_most(SEARCH_WINDOW)
        for top in range(self.selected.exists, 0, -step):
            found.update(self._search(f"{max(top - step + 1, 1)}:{top}", *keys))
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

    def flags(self, uids: Iterable[int]) -> dict[int, frozenset[str]]:
        """A UID is missing from the result only if its message is no longer there."""
        found: dict[int, frozenset[str]] = {}
        for window in wire.windows(uids, self.window):
            reply = self._fetch_flags(window)
            found |= {
                uid: wire.flag_set(reply[uid][b"FLAGS"]) for uid in window if b"FLAGS" in reply.get(uid, ())
            }
        return found

    def flags_changed_since(self, modseq: int) -> dict[int, frozenset[str]]:
        reply = self._fetch("1:*", "FLAGS", f"(CHANGEDSINCE {modseq})")
        return {uid: wire.flag_set(data[b"FLAGS"]) for uid, data in reply.items() if b"FLAGS" in data}

    def summaries(self, uids: Sequence[int]) -> list[wire.Summary]:
        identity = "X-GM-MSGID" if self.gmail else f"BODY.PEEK[HEADER.FIELDS ({wire.IDENTIFYING_HEADERS})]"
        found = []
        for window in wire.windows(uids, self.window):
            reply = self._fetch_what_can_be(window, f"FLAGS INTERNALDATE RFC822.SIZE {identity}")
            found += [summary for uid, data in sorted(reply.items()) if (summary := wire.summary(uid, data))]
        return found

    def bodies(self, uids: Sequence[int]) -> dict[int, bytes]:
        return self._sections(uids, f"BODY.PEEK[]<0.{FETCH_CAP}>")

    def digests(self, sizes: Mapping[int, int]) -> dict[int, bytes]:
        """Of whole messages, given their sizes by UID."""
        found: dict[int, bytes] = {}
        step = max(min(WHOLE_BYTES // max(*sizes.values(), 1), BODY_WINDOW), 1)
        for window in wire.windows(sizes, step):
            whole = self._sections(window, "BODY.PEEK[]")
            found |= {uid: hashlib.sha256(text).digest() for uid, text in whole.items() if text}
        return found

    def recipient_headers(self, uids: Sequence[int]) -> Iterable[bytes]:
        return self._sections(uids, "BODY.PEEK[HEADER.FIELDS (TO CC BCC)]").values()

    def _sections(self, uids: Sequence[int], item: str) -> dict[int, bytes]:
        reply = self._fetch_what_can_be(uids, item)
        return {uid: text for uid, data in reply.items() if (text := wire.section(data)) is not None}


@contextmanager
def open_server(name: str, account: Account, writable: bool = False) -> Iterator[Server]:
    """After any exception the connection is dropped, since its state is unknown."""
    server = Server(partial(connect, name, account), writable)
    try:
        yield server
        with suppress(imaplib.IMAP4.error, OSError):
            server.client.logout()
    finally:
        server.hang_up()
