"""One connection, and the narrow, safe part of IMAP that gspfolder reads with.

Nothing here can mark mail read, replace flags, or expunge what was not named. The writes are in
writers.py, and only a Server opened as writable lets them through.

A reply that leaves a message out does not prove that it is gone. Only a list of UIDs as long as the
mailbox's own count does. The work that a failing server can cause is bounded for each Server.
"""

import hashlib
import imaplib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

from imapclient import IMAPClient
from imapclient.exceptions import ProtocolError

from gspfolder.config import Account
from gspfolder.errors import GspfolderError, Throttled
from gspfolder.imap import internals, quirks, wire
from gspfolder.imap.connect import connect, hang_up
from gspfolder.imap.failures import ConnectionLost, OverLimit, ServerBye, Unavailable, classify
from gspfolder.imap.failures import Refused as Refused
from gspfolder.mail.message import FETCH_CAP, Summary

WINDOW = 800  # UIDs in one command: under Exchange's 10 KB line and Yahoo's 1,000 messages
SEARCH_WINDOW = 50_000  # keeps a SEARCH reply under imaplib's limit of 1 MB
FETCH_BYTES = 16_000_000  # of message text in one fetch
BATCH = 4000  # messages in one journal entry; each reopens the inbox, which is slow on a large Maildir

# After this many on one Server, a fetch that fails is no longer split up to find the message at fault.
MAX_FAILED_FETCHES = 40
MAX_RECONNECTS = 5
MAX_WITHHELD = 5  # a fetch that brings nothing of more messages than this is an error
MAX_SHORT_REPLIES = 12  # to one fetch, whose missing part is asked for again

T = TypeVar("T")
Fetched = dict[int, wire.Fetched]


@dataclass(frozen=True, slots=True)
class Status:
    validity: int
    messages: int
    next_uid: int
    unseen: int
    modseq: int | None


@dataclass(frozen=True, slots=True)
class Selected:
    name: str
    validity: int
    exists: int
    next_uid: int | None
    write: bool


class Server:
    def __init__(self, connect: Callable[[], IMAPClient], writable: bool) -> None:
        self._connect = connect
        self.client = connect()
        self.writable = writable
        self.selected: Selected | None = None
        # By mailbox, the UIDs of messages that are there, but that a fetch had to leave out.
        self.withheld: dict[str, set[int]] = defaultdict(set)
        self._listing: set[int] | None = None  # all UIDs, at some time since the mailbox was opened
        self._permanent: dict[str, frozenset[str] | None] = {}
        self._rights: dict[str, frozenset[str] | None] = {}
        self._learned_limit = SEARCH_WINDOW
        self._failed_fetches = self._reconnects = 0

    # Commands

    def call(self, doing: str, function: Callable[..., Any], *args: object) -> Any:
        """Call into the IMAP libraries, and sort their failures into refused, throttled and lost."""
        try:
            return function(*args)
        except (imaplib.IMAP4.error, OSError, ValueError) as error:
            bye = internals.untagged(self.client).get("BYE", [None])[-1]
            garbled = isinstance(error, ProtocolError)
            raise classify(ValueError() if garbled else error, doing, bye) from error

    def command(self, doing: str, *words: str) -> internals.Untagged:
        """Raises OverLimit for a MESSAGELIMIT code, whether it came with OK or with NO."""
        try:
            reply: internals.Untagged = self.call(doing, internals.command, self.client, *words)
        except (Refused, Throttled):
            if "MESSAGELIMIT" not in (reply := internals.untagged(self.client)):
                raise
        if self.selected and "EXPUNGE" in reply:
            self.selected = replace(self.selected, exists=self.selected.exists - len(reply["EXPUNGE"]))
        if "MESSAGELIMIT" in reply:
            if limit := re.match(rb"[1-9]\d*", reply["MESSAGELIMIT"][-1] or b""):
                self._learned_limit = min(self._learned_limit, int(limit[0]))
            raise OverLimit(f"The server cut {doing} short at its message limit; it will be tried again.")
        return reply

    def in_windows(self, numbers: Iterable[int], run: Callable[[str], T], size: int = 0) -> list[T]:
        """run(set) for each window of the numbers, from the top down. It must be safe to repeat.

        That order misses nothing if an expunge meanwhile shifts the sequence numbers down.
        """
        left, results = sorted(numbers), []
        while left:
            window = left[-min(size or WINDOW, self._message_limit) :]
            try:
                results.append(run(wire.uid_set(window)))
                del left[-len(window) :]
            except OverLimit:
                if len(window) == 1:
                    raise
                if self._learned_limit >= len(window):
                    self._learned_limit = len(window) // 2
        return results

    def require_writable(self) -> None:
        if not self.writable:
            raise RuntimeError("a write on a read-only connection")

    def identify(self) -> None:
        if "ID" in self.capabilities:  # NetEase opens no mailbox until the client has named itself
            with suppress(Refused):
                self.call("ID", self.client.id_, {"name": "gspfolder"})

    # What the server can do

    @cached_property
    def capabilities(self) -> frozenset[str]:
        return frozenset(name.decode().upper() for name in self.call("CAPABILITY", self.client.capabilities))

    @property
    def gmail(self) -> bool:
        return quirks.GMAIL in self.capabilities

    @property
    def window(self) -> int:
        return min(WINDOW, self._message_limit)

    @property
    def _message_limit(self) -> int:
        limits = (re.fullmatch(r"(?:MESSAGE|SAVE)LIMIT=([1-9]\d*)", name) for name in self.capabilities)
        return min([self._learned_limit, *(int(limit[1]) for limit in limits if limit)])

    @cached_property
    def namespaces(self) -> Sequence[Sequence[tuple[str, str | None]] | None]:
        """The prefixes and delimiters of the owner's own mailboxes, of other users' and of public ones."""
        offered = "NAMESPACE" in self.capabilities
        return tuple(self.call("NAMESPACE", self.client.namespace)) if offered else (None,)

    # Mailboxes

    def mailboxes(self) -> list[wire.Listed]:
        return wire.listed(self.command("LIST", "LIST", '""', '"*"').get("LIST", []))

    def status(self, name: str) -> Status:
        items = "UIDVALIDITY MESSAGES UIDNEXT UNSEEN" + " HIGHESTMODSEQ" * ("CONDSTORE" in self.capabilities)
        reply = self.command(f"STATUS of {name}", "STATUS", wire.quoted(name), f"({items})")
        values = wire.status_values(reply.get("STATUS", []))
        if "MESSAGES" not in values:  # it must never be taken for empty
            raise Refused(f"The server did not say how much mail {name} holds; try again later.")
        counts = (values.get(key, 0) for key in ("UIDVALIDITY", "MESSAGES", "UIDNEXT", "UNSEEN"))
        return Status(*counts, modseq=values.get("HIGHESTMODSEQ") or None)  # type: ignore[misc]

    def select(self, name: str, write: bool = False) -> Selected:
        """Always asks the server anew, because an open mailbox can lag behind deliveries."""
        if write:
            self.require_writable()
        self.selected = self._listing = None
        reply = self.call(f"opening {name}", self.client.select_folder, name, not write)
        if not reply.keys() >= {b"UIDVALIDITY", b"EXISTS"}:
            raise Refused(f"The server did not say how much mail {name} holds; try again later.")
        if write:
            permanent = reply.get(b"PERMANENTFLAGS")
            self._permanent[name] = None if permanent is None else wire.flag_set(permanent)
        counts = reply[b"UIDVALIDITY"], reply[b"EXISTS"], reply.get(b"UIDNEXT")
        self.selected = Selected(name, *counts, write)
        return self.selected

    def permanent_flags(self, name: str) -> frozenset[str] | None:
        """Those that it stores, if the server says. May open the mailbox: only SELECT tells."""
        if name not in self._permanent:
            self.select(name, write=True)
        return self._permanent[name]

    def rights(self, name: str) -> frozenset[str] | None:
        """The owner's rights on a mailbox, as the letters of RFC 4314. None if the server does not tell."""
        if name not in self._rights and "ACL" in self.capabilities:
            self._rights[name] = None
            with suppress(Refused):
                reply = self.command(f"MYRIGHTS of {name}", "MYRIGHTS", wire.quoted(name))
                modern = any(capability.startswith("RIGHTS=") for capability in self.capabilities)
                self._rights[name] = wire.rights(reply.get("MYRIGHTS", []), modern)
        return self._rights.get(name)

    # Which messages the open mailbox holds

    def all_uids(self, *keys: str, last: int | None = None) -> set[int]:
        """All UIDs, the highest `last`, or those that match search keys. Raises rather than return fewer."""
        if keys:
            listing = self.all_uids() if self._listing is None else self._listing
            return set().union(*self.in_windows(listing, lambda uids: self._search("UID", uids, *keys)))

        def fetch_uids(numbers: str) -> set[int]:
            return wire.fetched_uids(self.command("FETCH", "FETCH", numbers, "(UID)").get("FETCH", []))

        # Some servers cut SEARCH short, and pymap takes its sequence numbers for UIDs; FETCH may do.
        ways: list[Callable[[str], set[int]]] = [self._search, self._search, fetch_uids]
        assert self.selected
        for attempt, list_uids in enumerate(ways):
            selected = self._reopen() if attempt else self.selected  # mail may have left meanwhile
            numbers = range(1, selected.exists + 1)[-(last or 0) :]
            found: set[int] = set()
            try:
                found.update(*self.in_windows(numbers, list_uids, SEARCH_WINDOW))
            except Refused:
                if attempt == len(ways) - 1:
                    raise
            if len(found) >= len(numbers):
                self._listing = self._listing if last else found
                return set(found)
        raise Refused(
            f"The server listed only {len(found):,} of {len(numbers):,} messages in {selected.name}; "
            "it will be tried again."
        )

    def uids_from(self, start: int) -> set[int]:
        """Holds every UID from start on, and perhaps some that are no longer in use."""
        assert self.selected
        end = self.selected.next_uid
        if end is not None and end - start <= self.window:
            return set(range(start, end))
        return {uid for uid in self.all_uids() if uid >= start}

    def _search(self, *keys: str) -> set[int]:
        reply = self.command("SEARCH", "UID", "SEARCH", *keys).get("SEARCH", [])
        return {int(uid) for line in reply for uid in line.partition(b"(")[0].split() if uid.isdigit()}

    def _existing(self, uids: Iterable[int], anew: bool = False) -> set[int]:
        if not (uids := set(uids)):
            return set()
        if anew:
            self._reopen()
        return uids & (self.all_uids() if self._listing is None else self._listing)

    def _reopen(self) -> Selected:
        before = self.selected
        assert before
        if (selected := self.select(before.name, before.write)).validity != before.validity:
            raise ConnectionLost(f"The server has renumbered {before.name}; the next cycle will catch up.")
        return selected

    # Fetching from the open mailbox

    def flags(self, uids: Iterable[int], others: int | None = None) -> dict[int, frozenset[str]]:
        """A UID is missing from the result only if its message is no longer there.

        `others` is how many other messages the mailbox is known to hold. If that adds up, it is not listed.
        """
        wanted = set(uids)
        try:
            found = self._fetch(wanted, "FLAGS")
        except Refused:  # a server may object to messages that are gone
            found = self._fetch(self._existing(wanted, anew=True), "FLAGS")
        assert self.selected
        adds_up = others is not None and others + len(found) == self.selected.exists
        if not adds_up and (missing := self._complete(found, wanted, "FLAGS")):
            raise self._incomplete(missing)
        return {uid: wire.flag_set(data[b"FLAGS"]) for uid, data in found.items()}

    def flags_changed_since(self, modseq: int) -> dict[int, frozenset[str]]:
        since = f"(CHANGEDSINCE {modseq})"
        try:
            found = self._fetch_set("1:*", "FLAGS", since)
        except OverLimit:
            found = self._fetch(self.all_uids(), "FLAGS", since)
        return {uid: wire.flag_set(data[b"FLAGS"]) for uid, data in found.items()}

    def labels(self, uids: Collection[int]) -> dict[int, frozenset[str]]:
        """Gmail's, in lower case. A message may be left out."""
        found = self._fetch(uids, "X-GM-LABELS")
        return {uid: wire.flag_set(data[b"X-GM-LABELS"]) for uid, data in found.items()}

    def summaries(self, uids: Sequence[int]) -> list[Summary]:
        """Leaves out messages that are gone, and unreadable ones, which go into `withheld`."""
        identity = "X-GM-MSGID" if self.gmail else f"BODY.PEEK[HEADER.FIELDS ({wire.IDENTIFYING_HEADERS})]"
        summaries = []
        for window in wire.windows(uids, self.window):
            found, _ = self._fetch_readable(window, f"FLAGS INTERNALDATE RFC822.SIZE {identity}")
            summaries += [wire.summary(uid, data) for uid, data in sorted(found.items())]
        return summaries

    def bodies(self, uids: Sequence[int]) -> dict[int, bytes]:
        """The start of each message. `windows_by_size` says how many to ask for at once."""
        return self._sections(uids, f"BODY.PEEK[]<0.{FETCH_CAP}>")

    def checksums(self, sizes: Mapping[int, int]) -> dict[int, bytes]:
        """Of whole messages, given their sizes by UID."""
        found: dict[int, bytes] = {}
        for window in windows_by_size(sizes):
            whole = self._sections(window, "BODY.PEEK[]")
            found |= {uid: hashlib.sha256(text).digest() for uid, text in whole.items() if text}
        return found

    def recipient_headers(self, uids: Sequence[int]) -> Iterable[bytes]:
        """Of each sent message, the fields that say who wrote to whom, and in which thread."""
        fields = "FROM TO CC BCC MESSAGE-ID IN-REPLY-TO REFERENCES SUBJECT"
        found, missing = self._fetch_readable(uids, f"BODY.PEEK[HEADER.FIELDS ({fields})]")
        if len(missing) > MAX_WITHHELD:
            raise self._incomplete(missing)
        return [wire.section(data) or b"" for data in found.values()]

    def _sections(self, uids: Sequence[int], item: str) -> dict[int, bytes]:
        found, _ = self._fetch_readable(uids, item)
        return {uid: wire.section(data) or b"" for uid, data in found.items()}

    def _fetch_set(self, uid_set: str, items: str, *modifiers: str) -> Fetched:
        """Leaves out responses that lack what was asked for, such as news of another client's flags."""
        reply = self.command("FETCH", "UID", "FETCH", uid_set, f"(UID {items})", *modifiers)
        found: Fetched = self.call("FETCH", wire.fetched, reply.pop("FETCH", []))
        return {uid: data for uid, data in found.items() if wire.answers(data, items)}

    def _fetch(self, uids: Collection[int], items: str, *modifiers: str) -> Fetched:
        replies = self.in_windows(uids, lambda uid_set: self._fetch_set(uid_set, items, *modifiers))
        wanted = set(uids)
        return {uid: data for reply in replies for uid, data in reply.items() if uid in wanted}

    def _complete(self, found: Fetched, wanted: set[int], items: str) -> set[int]:
        """Add to `found` what a short reply left out. Returns the UIDs that exist and are still missing."""
        for _ in range(MAX_SHORT_REPLIES):
            left_out = self._existing(wanted - found.keys())
            try:
                more = self._fetch(left_out, items)
            except Refused:
                break
            if not more:
                break
            found |= more
        return self._existing(self._existing(wanted - found.keys()), anew=True)

    def _fetch_readable(self, uids: Sequence[int], items: str) -> tuple[Fetched, set[int]]:
        """What could be fetched, and the UIDs that exist but could not.

        A fetch that fails is split until the messages that the server cannot read are left out alone.
        """
        assert self.selected
        found: Fetched = {}
        failed: set[int] = set()
        batches, server_works = [sorted(uids)], False
        while batches:
            batch = batches.pop()
            try:
                found |= self._fetch(batch, items)
            except (Refused, Unavailable, ServerBye) as failure:
                begun = wire.fetched_uids(internals.untagged(self.client).get("FETCH", []))
                self._survive(failure)
                there = sorted(self._existing(batch))
                if len(there) < len(batch):  # a server may object to messages that are gone
                    batches.append(there)
                    continue
                if not server_works or len(batch) == 1:
                    self._require_another(items, failed, batch, found)
                    server_works = True
                if self._failed_fetches >= MAX_FAILED_FETCHES or self._reconnects >= MAX_RECONNECTS:
                    failed.update(batch, *batches)
                    break
                if len(batch) == 1:
                    failed.update(batch)
                else:
                    batches += _split(batch, begun)
        missing = failed | self._complete(found, set(uids) - failed, items)
        self.withheld[self.selected.name] |= missing
        if len(missing) > MAX_WITHHELD and not found:
            raise self._incomplete(missing)
        return found, missing

    def _require_another(self, items: str, failed: set[int], batch: list[int], found: Fetched) -> None:
        """Tells a bad message from a failing server: raises unless the server gives some other message."""
        assert self.selected
        suspects = failed | self.withheld[self.selected.name] | {batch[0]}
        others = sorted(self._existing(self._listing or ()) - suspects)
        others.sort(key=lambda uid: (uid in found, uid not in batch))  # the likeliest to be readable go last
        controls = others[:-3:-1]
        for control in controls:
            try:
                self._fetch([control], items)
                return
            except (Refused, Unavailable, ServerBye) as failure:
                if control == controls[-1]:
                    raise (_throttled(failure) if isinstance(failure, ServerBye) else failure) from None
                self._survive(failure)

    def _survive(self, failure: GspfolderError) -> None:
        """Count a failed fetch, and connect again if the server hung up over it."""
        self._failed_fetches += 1
        if isinstance(failure, ServerBye):
            self._reconnects += 1
            if self._reconnects > MAX_RECONNECTS + 2:
                raise _throttled(failure)
            hang_up(self.client)
            self.client = self._connect()
            self.identify()
            self._reopen()

    def _incomplete(self, missing: Collection[int]) -> Refused:
        assert self.selected
        return Refused(
            f"The server would not show {len(missing):,} of the messages in {self.selected.name}; "
            "it will be tried again."
        )


def windows_by_size(sizes: Mapping[int, int]) -> Iterator[list[int]]:
    """UIDs in the order given. A message larger than FETCH_BYTES has a window to itself."""
    window: list[int] = []
    total = 0
    for uid, size in sizes.items():
        if window and (total + size > FETCH_BYTES or len(window) == WINDOW):
            yield window
            window, total = [], 0
        window.append(uid)
        total += size
    yield from filter(None, [window])


def _throttled(failure: ServerBye) -> Throttled:
    return Throttled(f"{failure} It keeps doing so, and may be throttling.", quirks.suggested_wait(""))


def _split(batch: list[int], begun: set[int]) -> list[list[int]]:
    """The parts of a failed fetch, to be tried from the last to the first.

    Servers answer in order, so the suspects are the last message begun and the one after it. What lies
    above them is tried from the top in growing parts: new mail gets through, however much old mail is bad.
    """
    at = max((number for number, uid in enumerate(batch) if uid in begun), default=None)
    if at is None:
        return [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
    above = batch[: at + 1 : -1]
    parts = [above[2**step - 1 : 2 ** (step + 1) - 1][::-1] for step in range(len(above).bit_length())]
    return [batch[at : at + 1], batch[at + 1 : at + 2], *reversed(parts), batch[:at]]


@contextmanager
def open_server(name: str, account: Account, writable: bool = False) -> Iterator[Server]:
    """After any exception the connection is dropped, since its state is unknown."""
    server = Server(partial(connect, name, account), writable)
    try:
        server.identify()
        yield server
        with suppress(imaplib.IMAP4.error, OSError):
            server.client.logout()
    finally:
        hang_up(server.client)
