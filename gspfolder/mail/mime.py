"""Split a message into its header fields and its MIME parts, also when it is cut off or damaged.

mail-parser parses the structure and the addresses. It analyses whatever it is given, Received lines and
attachments included, and has no limits of its own. So it gets only the fields that it is needed for, and a
body that has been cut to size.
"""

import logging
import re
from binascii import a2b_qp
from codecs import BOM_UTF8
from collections.abc import Iterator
from email import message_from_bytes
from email.message import Message as Part
from functools import cached_property
from itertools import islice
from typing import cast

from mailparser import parse_from_bytes

from gspfolder.mail.decoding import decode, header_text, printable
from gspfolder.mail.message import FETCH_CAP

MAX_HEADER = 4000
MAX_MIME_HEADER = 1000
MAX_VALUES = 10  # of one field
MAX_ANALYSED = 20_000  # bytes; mail-parser's time can grow with their square, so `email` splits longer bodies
MAX_LINES = 10_000
MAX_BOUNDARY_LINES = 500
MAX_MULTIPARTS = 20

People = list[tuple[str, str]]  # names and addresses

logging.getLogger("mailparser").setLevel(logging.CRITICAL + 1)  # Its log lines quote the mail.

_ENVELOPE = re.compile(rb"\AFrom (?! *:)[^\n]*\n")
_FIELD = re.compile(rb"\n([!-9;-~]+)[ \t]*:(.*(?:\n[ \t].*)*)")
_STRAY_LINE = re.compile(rb"\n(?![!-9;-~]+:|[A-Za-z-]+[ \t]+:|[ \t])")
_LAST_FIELD = re.compile(rb".*(?=\n(?:[A-Za-z]+(?:-[A-Za-z]+)+|Subject|From|To|Date) *:)", re.S)
_FOLD = re.compile(rb"\n[ \t]")
_CHARSET = re.compile(rb"""charset *= *["']?([\w.:-]+)""", re.I)
_BOUNDARY = re.compile(rb'boundary\s*=\s*"?([^";\n]*)', re.I)
_FIRST_BOUNDARY = re.compile(rb'^--([^\n"\\]{1,100}?) *\n(?i:content-type):', re.M)
_MIME_HEADER = re.compile(rb"\n(?i:content-[a-z-]+):.*(?:\n[ \t].*)*")
_MULTIPART = re.compile(rb"\n(?i:content-type:\s*multipart/)")
_LAST_CHARACTER = re.compile(rb"[\xc0-\xff][\x80-\xbf]{0,3}\Z")  # in UTF-8


class Mime:
    """One message. Header fields are looked up by their name in lower case."""

    def __init__(self, raw: bytes) -> None:
        self.truncated = len(raw) >= FETCH_CAP
        self.over_limit = False  # whether parse() left out lines or parts
        raw = raw[:FETCH_CAP].removeprefix(BOM_UTF8)
        if b"\r" in raw:
            raw = raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if self.truncated:
            raw = raw[: raw.rfind(b"\n", -1000) + 1 or None]
        head, self._body = _split(_ENVELOPE.sub(b"", raw.lstrip(b"\n")))
        self.fields: dict[str, list[bytes]] = {}
        for name, value in _FIELD.findall(head):
            self.fields.setdefault(name.decode().lower(), []).append(value)

    def get(self, name: str) -> str:
        """The first value that is not empty."""
        for value in self.fields.get(name, ())[:MAX_VALUES]:
            if text := self._text(value[:MAX_HEADER]):
                return text
        return ""

    def get_all(self, name: str, most: int) -> list[str]:
        """The first few values, whole."""
        return [self._text(value) for value in self.fields.get(name, ())[:most]]

    def set(self, name: str, value: str) -> None:
        self.fields[name] = [value.encode()]

    def parse(self, addresses: dict[str, str], with_body: bool) -> tuple[Part, dict[str, People]]:
        """mail-parser's reading of the body and of these address fields."""
        head = "".join(f"{name}: {value}\n" for name, value in addresses.items()).encode()
        entity = self._bounded(self._entity()) if with_body else b"\n\n"
        if not addresses and self.get("content-type").lower().startswith("text/"):
            fields, _, body = entity.partition(b"\n\n")  # Sparing the parser saves a tenth of a first sort.
            part = message_from_bytes(fields[1:])
            part.set_payload(body)
            return part, {}
        is_long = len(entity) > MAX_ANALYSED
        mail = parse_from_bytes(head + (b"\n" if is_long else entity[1:]))
        root = message_from_bytes(entity[1:]) if is_long else mail.message
        return root, {name: getattr(mail, name) for name in addresses}

    def filename(self, part: Part) -> str:
        fields = [(name, value) for name, value in part.raw_items() if "name" in value.lower()]
        if not fields:
            return ""
        for name, value in fields:
            if not value.isascii():
                part.replace_header(name, self._text(value.encode(errors="surrogateescape")))
        return header_text(part.get_filename() or "")

    def _text(self, value: bytes) -> str:
        """Unfolded, with encoded words left as they are.

        Headers are UTF-8 (RFC 6532). One that is not is in the charset that the message declares.
        """
        value = _FOLD.sub(b" ", value)
        if value.isascii() and b"\x1b$" not in value:  # ISO-2022 is written in ASCII bytes
            return printable(value.decode()).strip()
        is_utf8 = not value.isascii() and value.decode(errors="ignore").encode() == value
        return printable(decode(value, "utf-8" if is_utf8 else self._charset)).strip()

    @cached_property
    def _charset(self) -> str | None:
        fields = self.fields.get("content-type", []) + _MIME_HEADER.findall(self._body)
        found = _CHARSET.search(b"".join(fields))
        return found[1].decode() if found else None

    def _entity(self) -> bytes:
        """The body below the fields that describe it, each after a newline."""
        names = ("content-type", "content-transfer-encoding", "content-disposition")
        fields = {name: _FOLD.sub(b" ", self.fields[name][0]) for name in names if name in self.fields}
        if boundary := _lost_boundary(fields.get("content-type", b""), self._body):
            fields["content-type"] = b' multipart/mixed; boundary="%s"' % boundary
        head = b"".join(b"\n%s:%s" % (name.encode(), value) for name, value in fields.items())
        return head + b"\n\n" + self._body

    def _bounded(self, entity: bytes) -> bytes:
        """Parsing takes time for each part, and for each line times the depth at which it lies."""
        entity = _MIME_HEADER.sub(lambda field: field[0][:MAX_MIME_HEADER].rstrip(), entity)
        whole = len(entity)
        for line, most in ((b"\n", MAX_LINES), (b"\n--", MAX_BOUNDARY_LINES)):
            if entity.count(line) > most:
                entity = line.join(entity.split(line, most)[:most])
        if excess := next(islice(_MULTIPART.finditer(entity), MAX_MULTIPARTS, None), None):
            entity = entity[: excess.start()]
        self.over_limit = len(entity) < whole
        return entity


def _split(raw: bytes) -> tuple[bytes, bytes]:
    """The header, with a newline before each field, and the body.

    A line that is no field continues the field above it. After the last field, it starts the body.
    """
    head, gap, body = (b"\n" + raw).partition(b"\n\n")
    if not _STRAY_LINE.search(head):
        return head, body
    last = found.end() if (found := _LAST_FIELD.match(head)) else 0
    end = stray.start() if (stray := _STRAY_LINE.search(head, last)) else len(head)
    return _STRAY_LINE.sub(b"\n ", head[:end]), (head[end:] + gap + body).lstrip(b"\n")


def _lost_boundary(content_type: bytes, body: bytes) -> bytes | None:
    """The boundary that the parts really have, if the header names another or none."""
    if not content_type:
        found = _FIRST_BOUNDARY.match(body.lstrip())
    elif content_type.lstrip().lower().startswith(b"multipart/"):
        declared = _BOUNDARY.search(content_type)
        found = None if declared and b"--" + declared[1].strip() in body else _FIRST_BOUNDARY.search(body)
    else:
        return None
    return found[1] if found else None


def leaves(part: Part, enclosed: bool = False) -> Iterator[tuple[Part, bool]]:
    """Each leaf, and whether it belongs to a message that is enclosed in this one."""
    if not part.is_multipart():
        yield part, enclosed
    elif part.get_content_subtype() in ("delivery-status", "disposition-notification"):
        yield part, enclosed  # The parser takes a report's blocks of fields for parts.
    else:
        for child in cast(list[Part], part.get_payload()):
            yield from leaves(child, enclosed or part.get_content_maintype() == "message")


def part_text(part: Part, truncated: bool) -> str:
    data = cast(bytes | None, part.get_payload(decode=True)) or b""
    if b'=3D"' in data and "content-transfer-encoding" not in part:  # quoted-printable that does not say so
        data = a2b_qp(data)
    if truncated:  # The cut may have fallen inside a character.
        data = data[: max(data.rfind(b"\n"), data.rfind(b" ")) + 1] or _LAST_CHARACTER.sub(b"", data)
    return decode(data, part.get_content_charset())
