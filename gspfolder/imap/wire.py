"""IMAP's notation, to and from plain values."""

import hashlib
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from imapclient import imap_utf7
from imapclient.response_parser import parse_fetch_response

from gspfolder.mail.message import Summary

IDENTIFYING_HEADERS = "MESSAGE-ID DATE FROM TO SUBJECT LIST-ID"

Fetched = dict[bytes, Any]

_LIST_LINE = re.compile(rb'\(([^)]*)\) +(?:NIL|"\\?(.)") +(?:"((?:[^"\\]|\\.)*)"|(\S+))', re.IGNORECASE)
_BRACKETED_FLAGS = re.compile(rb"(?<=FLAGS \()[^()]*\[[^()]*")


@dataclass(frozen=True, slots=True)
class Listed:
    name: str
    delimiter: str | None
    attributes: frozenset[str]

    @property
    def selectable(self) -> bool:
        return not self.attributes & {"\\noselect", "\\nonexistent"}

    @property
    def can_have_children(self) -> bool:
        return "\\noinferiors" not in self.attributes


def quoted(name: str) -> str:
    encoded: str = imap_utf7.encode(name).decode("ascii")
    return '"' + encoded.replace("\\", "\\\\").replace('"', '\\"') + '"'


def windows(uids: Iterable[int], size: int) -> Iterator[list[int]]:
    ordered = sorted(uids)
    return (ordered[start : start + size] for start in range(0, len(ordered), size))


def uid_set(uids: Iterable[int]) -> str:
    runs = ([uid for _, uid in run] for _, run in groupby(enumerate(sorted(uids)), lambda at: at[1] - at[0]))
    return ",".join(f"{run[0]}:{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def flag_set(flags: Iterable[object] | None) -> frozenset[str]:
    """In lower case, since servers ignore case, and without \\Recent, which belongs to a session."""
    names = (flag.decode(errors="replace") if isinstance(flag, bytes) else str(flag) for flag in flags or ())
    return frozenset(name.lower() for name in names) - {"\\recent"}


def listed(reply: list[Any]) -> list[Listed]:
    """Leaves out a mailbox whose name is not valid modified UTF-7, since it could not be addressed."""
    found = []
    for line in reply:
        head, literal = line if isinstance(line, tuple) else (line, None)
        if not (match := _LIST_LINE.match(head)):
            continue
        attributes, delimiter, in_quotes, atom = match.groups()
        raw = literal or atom or re.sub(rb"\\(.)", rb"\1", in_quotes)
        try:
            name = imap_utf7.decode(raw)
        except UnicodeError:
            continue
        if name and imap_utf7.encode(name) == raw:
            name = "INBOX" if name.upper() == "INBOX" else name
            found.append(Listed(name, (delimiter or b"").decode() or None, flag_set(attributes.split())))
    return found


def status_values(reply: list[Any]) -> dict[str, int]:
    items = reply[-1].rpartition(b"(")[2] if reply else b""
    return {key.decode().upper(): int(value) for key, value in re.findall(rb"([A-Za-z]+) (\d+)", items)}


def rights(reply: list[Any], modern: bool) -> frozenset[str] | None:
    """From MYRIGHTS. A server that is not `modern` has RFC 2086's c and d for creating and deleting."""
    if not reply or not (words := reply[-1].split()):
        return None
    letters = words[-1].strip(b'"').decode(errors="replace")
    return frozenset(letters if modern else letters.replace("c", "k").replace("d", "te"))


def fetched_uids(reply: list[Any]) -> set[int]:
    """The UIDs that FETCH responses name, even if they were cut off."""
    heads = (part[0] if isinstance(part, tuple) else part for part in reply)
    return {int(uid) for head in heads for uid in re.findall(rb"\bUID (\d+)", head)}


def answers(data: Fetched, items: str) -> bool:
    """Whether a response holds the main item of a fetch. A message that was just expunged has NIL there."""
    if "BODY" in items:
        return section(data) is not None
    return items.split()[-1].encode() in data


def fetched(reply: list[Any]) -> dict[int, Fetched]:
    """By UID. Replies are parsed one by one, so that another client's flag change cannot overwrite ours."""
    found: dict[int, Fetched] = {}
    parts: list[Any] = []
    for part in reply:
        parts.append(part)
        if isinstance(part, tuple):  # a literal: the reply goes on
            continue
        for data in _parsed(parts):
            if b"UID" in data:
                found.setdefault(data[b"UID"], {}).update(data)
        parts = []
    return found


def _parsed(parts: list[Any]) -> list[Fetched]:
    """A keyword may hold a [, which imapclient takes for the start of a section unless it is quoted."""

    def quote(flags: re.Match[bytes]) -> bytes:
        return b'"%s"' % b'" "'.join(flags[0].replace(b"\\", b"\\\\").split())

    reply = [(_BRACKETED_FLAGS.sub(quote, line), literal) for line, literal in parts[:-1]]
    last = _BRACKETED_FLAGS.sub(quote, parts[-1])
    return list(parse_fetch_response([*reply, last], normalise_times=False, uid_is_key=False).values())


def section(data: Fetched) -> bytes | None:
    return next((value for key, value in data.items() if key.startswith(b"BODY[")), None)


def summary(uid: int, data: Fetched) -> Summary:
    arrived = data[b"INTERNALDATE"].timestamp() if data.get(b"INTERNALDATE") else 0.0
    size = data.get(b"RFC822.SIZE") or 0
    if b"X-GM-MSGID" in data:
        fields = [b"%d" % data[b"X-GM-MSGID"]]
    else:
        # Blind to the order and folding of headers, which a server need not keep when it copies.
        lines = re.split(rb"\n(?![ \t])", (section(data) or b"").strip())
        fields = sorted(b"".join(line.split()).lower() for line in lines)
        if not any(line.startswith(b"message-id:") for line in fields):
            # A device's alerts can have equal headers. The size is no help: Exchange only estimates it.
            fields.append(b"%d" % arrived)
    identity = hashlib.blake2b(b"\n".join(fields), digest_size=16).digest()
    return Summary(uid, identity, size, arrived or time.time(), flag_set(data.get(b"FLAGS")))
