"""Bytes to a Message.

mail-parser reads the addresses, the date, the encoded words, the bodies and the attachment names. It is
handed a copy of the message with just those, because most of its time would go on Received lines and
attachment payloads, and with the text already in Unicode, because it trusts the declared charset.
"""

import logging
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from datetime import UTC
from email.message import Message as Part
from email.parser import BytesParser
from typing import Any, cast

from mailparser import MailParser

from gspfolder.mail import headers as meaning
from gspfolder.mail.body import visible_text
from gspfolder.mail.decoding import decode, header_text, printable
from gspfolder.mail.markup import calendar_text
from gspfolder.mail.message import FETCH_CAP, Message
from gspfolder.mail.quotes import split_quotes

MAX_DEPTH = 20
MAX_PARTS = 100
MAX_HEADER = 4000
MAX_SUBJECT = 1000
MAX_RECIPIENTS = 100
MAX_NAMES = 20
MAX_ATTACHMENTS = 10
MAX_TEXT = 3000
MAX_TEXT_AND_QUOTED = 4000

# Its log lines quote the mail.
logging.getLogger("mailparser").setLevel(logging.CRITICAL + 1)

_FOR_MAIL_PARSER = ("from", "to", "cc", "bcc", "subject", "date")
_USED = {
    *_FOR_MAIL_PARSER,
    *("message-id", "references", "in-reply-to", "content-type", "authentication-results"),
    *("list-id", "list-post", "list-unsubscribe", "mailing-list"),
    *("auto-submitted", "precedence", "x-autoreply", "x-autorespond"),
}
_FOLD = re.compile(r"\r?\n[ \t]")
_HEADER_BLOCK = re.compile(rb".*?\n(?=\r?\n)", re.S)
_SPACE_BEFORE_COLON = re.compile(rb"\n([A-Za-z-]+)[ \t]+:")
_STRAY_LINE = re.compile(rb"\n(?![!-9;-~]+:|[ \t]|\Z)")


class _ShallowPart(Part):
    """Stops the parser early, as its work grows with the square of the depth."""

    depth = 0

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        if payload.depth > MAX_DEPTH:
            raise RecursionError
        super().attach(payload)


def parse(raw: bytes) -> Message:
    """Never raises: a message whose body cannot be read keeps its headers and is marked unreadable."""
    cut = len(raw) >= FETCH_CAP
    raw = raw[:FETCH_CAP].removeprefix(BOM_UTF8).lstrip(b"\r\n")
    if cut:
        raw = raw[: raw.rfind(b"\n", -1000) + 1 or None]
    for readable in (True, False):
        try:
            root = BytesParser(_ShallowPart).parsebytes(_mended(raw), headersonly=not readable)
            return _message(root, cut, readable and bool(raw))
        except Exception:  # Broken mail raises errors of many kinds, and none may stop the rest.
            continue
    return Message(readable=False)


def _mended(raw: bytes) -> bytes:
    """The parser takes the first malformed header line for the start of the body, and loses the rest."""
    block = _HEADER_BLOCK.match(raw)
    if not block or not _STRAY_LINE.search(block[0]):
        return raw
    head = _SPACE_BEFORE_COLON.sub(rb"\n\1:", b"\n" + block[0])[1:]
    if re.search(rb"\n[!-9;-~]+:[^\n]*\n(?:[ \t][^\n]*\n)*\Z", head):
        head = _STRAY_LINE.sub(b"\n ", head)
    return head + raw[block.end() :]


def _message(root: Part, cut: bool, readable: bool) -> Message:
    headers = _headers(root)
    leaves = list(_leaves(root, forwarded=False))[:MAX_PARTS] if readable else []
    mail = _mail_parser([part for part, forwarded in leaves if not forwarded], cut, headers)
    text, quoted = split_quotes(visible_text(mail.text_plain, mail.text_html))
    attachments = mail.attachments
    if enclosed := [part for part, forwarded in leaves if forwarded]:
        inner = _mail_parser(enclosed, cut, Part())
        quoted = "\n".join(
            filter(None, (quoted, *split_quotes(visible_text(inner.text_plain, inner.text_html))))
        )
        attachments += inner.attachments

    authors = _people(mail.from_)
    recipients = _people(mail.to + mail.cc + mail.bcc)
    sender_name, sender = authors[0] if authors else ("", "")
    subject = header_text(mail.subject)[:MAX_SUBJECT]
    text = _shortened(text, MAX_TEXT)
    return Message(
        subject=subject,
        sender=sender,
        sender_name=sender_name,
        recipients=tuple(dict.fromkeys(address for _, address in recipients))[:MAX_RECIPIENTS],
        names=tuple(dict.fromkeys(name for name, _ in authors + recipients if name))[:MAX_NAMES],
        date=int(mail.date.replace(tzinfo=UTC).timestamp()) if mail.date else None,
        message_id=meaning.message_id(headers),
        references=meaning.references(headers),
        list_id=meaning.list_id(headers),
        discussion=meaning.is_discussion(headers),
        bulk="list-unsubscribe" in headers,
        automatic=meaning.is_automatic(headers, sender, subject),
        dmarc_failed=meaning.dmarc_failed(headers),
        text=text,
        quoted=_shortened(quoted, min(MAX_TEXT, MAX_TEXT_AND_QUOTED - len(text))),
        attachments=tuple(header_text(file["filename"])[:100] for file in attachments[:MAX_ATTACHMENTS]),
        readable=readable,
    )


def _headers(root: Part) -> Part:
    """The headers in use, unfolded and in Unicode."""
    headers = Part()
    for name, value in root.raw_items():
        if name.lower() in _USED:
            # A verdict at the end of a header must not be lost to padding before it.
            whole = name.lower() in ("authentication-results", "references")
            headers[name] = _unicode(_FOLD.sub(" ", value if whole else value[:MAX_HEADER]), root)
    return headers


def _unicode(value: str, part: Part) -> str:
    if not value.isascii() or "\x1b$" in value:
        value = decode(value.encode("ascii", "surrogateescape"), part.get_content_charset())
    return printable(value).strip()


def _leaves(part: Part, forwarded: bool) -> Iterator[tuple[Part, bool]]:
    if not part.is_multipart():
        yield part, forwarded
    elif part.get_content_subtype() not in ("delivery-status", "disposition-notification"):
        for child in cast(list[Part], part.get_payload()):
            yield from _leaves(child, forwarded or part.get_content_maintype() == "message")


def _mail_parser(leaves: list[Part], cut: bool, headers: Part) -> Any:
    copy = Part()
    for name in _FOR_MAIL_PARSER:
        if values := [value for value in headers.get_all(name, []) if value]:
            copy[name] = ", ".join(values)[:MAX_HEADER] if name in ("to", "cc") else values[0]
    parts = [plain for leaf in leaves if (plain := _plain_part(leaf, cut and leaf is leaves[-1]))]
    if len(parts) == 1:
        for name, value in parts[0].items():
            copy[name] = value
    copy.set_payload(parts[0].get_payload() if len(parts) == 1 else parts or "")
    return MailParser(copy)


def _plain_part(leaf: Part, cut: bool) -> Part | None:
    """A body in Unicode, an attachment without its payload, or None for a part that is neither."""
    kind = leaf.get_content_type()
    part = Part()
    for name, value in leaf.raw_items():
        if name.lower() in ("content-type", "content-disposition"):
            part[name] = _unicode(_FOLD.sub(" ", value[:MAX_HEADER]), leaf)
    shown = kind in ("text/plain", "text/html") and part.get_content_disposition() == "inline"
    named = bool(part.get_filename())
    if named and not shown and kind != "text/calendar":
        part.set_payload("")
        return part
    # A multipart without its boundary is still text, as mail clients show it.
    if kind not in ("text/plain", "text/html", "text/enriched", "text/calendar") and not (
        kind.startswith("multipart/") and not cut
    ):
        return None
    data = cast(bytes, leaf.get_payload(decode=True))
    if cut:  # The cap may have fallen inside a character.
        data = data[: max(data.rfind(b"\n"), data.rfind(b" ")) + 1 or None]
    text = decode(data, part.get_content_charset())
    if not (named and shown):
        part = Part()
        part["content-type"] = "text/html" if kind == "text/html" else "text/plain"
    part.set_payload(
        printable(calendar_text(text)) if kind == "text/calendar" else text.encode(errors="ignore").decode()
    )
    return part


def _people(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [
        (header_text(name).strip("'\" ")[:80], printable(address).lower()[:254]) for name, address in pairs
    ]


def _shortened(text: str, limit: int) -> str:
    """Cut between words, where the script has any."""
    if len(text) <= limit:
        return text
    space = max(text.rfind(" ", limit - 40, limit), text.rfind("\n", limit - 40, limit))
    return text[: space if space > 0 else limit]
