"""The MIME tree of a message, also when it is cut off or damaged, and its leaves in a plain form."""

import re
from binascii import a2b_qp
from codecs import BOM_UTF8
from collections.abc import Iterator
from email.message import Message as Part
from email.parser import BytesParser
from typing import Any, cast

from gspfolder.mail.decoding import decode, printable
from gspfolder.mail.markup import calendar_text
from gspfolder.mail.message import FETCH_CAP

MAX_DEPTH = 20
MAX_HEADER = 4000

_FOLD = re.compile(r"\r?\n[ \t]")
_ENVELOPE = re.compile(rb"\AFrom (?! *:)[^\n]*\n")
HEADER_END = re.compile(rb"\n(?=\r?\n)")
_SPACE_BEFORE_COLON = re.compile(rb"^([A-Za-z-]+)[ \t]+:", re.M)
_STRAY_LINE = re.compile(rb"\n(?![!-9;-~]+:|[ \t])")
_LAST_HEADER = re.compile(rb".*\n(?=[A-Za-z]+(?:-[A-Za-z]+)+:|(?:Subject|From|To|Date):)", re.S)
_FIRST_BOUNDARY = re.compile(rb'^--([^\r\n"\\]{1,100}?)[ \r]*\n(?i:content-type):', re.M)
_LAST_CHARACTER = re.compile(rb"[\xc0-\xff][\x80-\xbf]{0,3}\Z")  # in UTF-8
_BODIES = ("text/plain", "text/html", "text/enriched", "text/calendar")


class _ShallowPart(Part):
    """Stops the parser early, as its work grows with the square of the depth."""

    depth = 0

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        if payload.depth > MAX_DEPTH:
            raise RecursionError
        super().attach(payload)


def tree(raw: bytes, headers_only: bool) -> Part:
    cut = len(raw) >= FETCH_CAP
    raw = _ENVELOPE.sub(b"", raw[:FETCH_CAP].removeprefix(BOM_UTF8).lstrip(b"\r\n"))
    if cut:
        raw = raw[: raw.rfind(b"\n", -1000) + 1 or None]
    end = found.start() if (found := HEADER_END.search(raw)) else len(raw.rstrip())
    head, body = _mended(raw[:end]), raw[end:]
    root = BytesParser(_ShallowPart).parsebytes(head + body, headers_only)
    declared = root.get_content_maintype() == "multipart"
    if not headers_only and not root.is_multipart() and (declared or "content-type" not in root):
        # The parts may be there all the same, under a boundary that the header lost.
        find = _FIRST_BOUNDARY.search if declared else _FIRST_BOUNDARY.match
        if boundary := find(body.lstrip()):
            header = b'Content-Type: multipart/mixed; boundary="%s"\n' % boundary[1]
            return BytesParser(_ShallowPart).parsebytes(header + head + body)
    return root


def _mended(head: bytes) -> bytes:
    """The parser would take a malformed header line for the start of the body, and lose the later headers."""
    if not _STRAY_LINE.search(head) and not _SPACE_BEFORE_COLON.match(head):
        return head
    head = _SPACE_BEFORE_COLON.sub(rb"\1:", head)
    last = found.end() if (found := _LAST_HEADER.match(head)) else 0
    return _STRAY_LINE.sub(b"\n ", head[: max(last - 1, 0)]) + head[max(last - 1, 0) :]


def header_value(value: str, part: Part) -> str:
    """A raw header of part, unfolded and in Unicode. Encoded words are left as they are."""
    value = _FOLD.sub(" ", value)
    if not value.isascii() or "\x1b$" in value:
        value = decode(value.encode("ascii", "surrogateescape"), part.get_content_charset())
    return printable(value).strip()


def leaves(part: Part, enclosed: bool = False) -> Iterator[tuple[Part, bool]]:
    """Each leaf, and whether it belongs to a message that is enclosed in this one."""
    if not part.is_multipart():
        yield part, enclosed
    elif part.get_content_subtype() not in ("delivery-status", "disposition-notification"):
        for child in cast(list[Part], part.get_payload()):
            yield from leaves(child, enclosed or part.get_content_maintype() == "message")


def plain_part(leaf: Part, cut: bool) -> Part | None:
    """A body in Unicode, an attachment without its payload, or None for a part that is neither."""
    kind = leaf.get_content_type()
    part = Part()
    for name, value in leaf.raw_items():
        if name.lower() in ("content-type", "content-disposition"):
            part[name] = header_value(value[:MAX_HEADER], leaf)
    named = bool(part.get_filename())
    shown = named and kind in ("text/plain", "text/html") and part.get_content_disposition() == "inline"
    if named and not shown and kind != "text/calendar":
        part.set_payload("")
        return part
    # A multipart that has no parts is text, and mail clients show it.
    if kind not in _BODIES and (cut or not kind.startswith("multipart/")):
        return None
    text = decode(_payload(leaf, cut), part.get_content_charset()).encode(errors="ignore").decode()
    if not shown:
        part = Part()
        part["content-type"] = "text/html" if kind == "text/html" else "text/plain"
    part.set_payload(calendar_text(text) if kind == "text/calendar" else text)
    return part


def _payload(leaf: Part, cut: bool) -> bytes:
    if encoding := leaf.get("content-transfer-encoding"):
        leaf.replace_header("content-transfer-encoding", str(encoding).strip())
    data = cast(bytes, leaf.get_payload(decode=True))
    if not encoding and b'=3D"' in data:  # quoted-printable markup that does not say so
        data = a2b_qp(data)
    if cut:  # The cap may have fallen inside a character.
        return data[: max(data.rfind(b"\n"), data.rfind(b" ")) + 1] or _LAST_CHARACTER.sub(b"", data)
    return data
