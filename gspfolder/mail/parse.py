"""Bytes to a Message."""

import re
from email.message import Message as Part

from gspfolder.mail import forwarders, headers
from gspfolder.mail.body import calendar_text, visible_text
from gspfolder.mail.dates import timestamp
from gspfolder.mail.decoding import header_text, printable
from gspfolder.mail.dmarc import dmarc
from gspfolder.mail.message import MAX_TEXT, Message
from gspfolder.mail.mime import Mime, People, leaves, part_text
from gspfolder.mail.quotes import split_quotes

MAX_PARTS = 100
MAX_ENDING = 300
MAX_SUBJECT = 1000
MAX_ADDRESS_LIST = 3000
MAX_RECIPIENTS = 100
MAX_NAMES = 20
MAX_ATTACHMENTS = 10
MAX_TEXT_AND_QUOTED = 4000

_PLAIN = ("text/plain", "text/enriched")
_NAMED = re.compile(r'[<("]')  # a field without any of these holds bare addresses, which need no parser
_QUOTE_OR_COMMENT = re.compile(r'"[^"]*"|\([^()]*\)')
_ADDRESS = re.compile(r'(?<![^\s<>(),;:"])[^\s<>(),;:@"]{1,64}@[\w.-]{1,190}')


def parse(raw: bytes) -> Message:
    """Never raises: a message whose body cannot be read keeps its headers and is marked unreadable."""
    for with_body in (True, False):
        try:
            return _message(Mime(raw), with_body and bool(raw))
        except Exception:  # Broken mail raises errors of many kinds, and none may stop the rest.
            continue
    return Message(readable=False)


def _message(mime: Mime, with_body: bool) -> Message:
    forwarder, reverse_alias = forwarders.restore(mime)
    failed, sealers = dmarc(mime, forwarded=bool(forwarder))
    fields = {"from": mime.get("from"), "to": _addressed(mime)}
    root, named = mime.parse({name: text for name, text in fields.items() if _NAMED.search(text)}, with_body)
    authors, recipients = (_people(named.get(name, []), text) for name, text in fields.items())
    sender_name, sender = authors[0] if authors else ("", "")

    own, enclosed = _Content(mime), _Content(mime)
    parts = list(leaves(root))[:MAX_PARTS] if with_body else []
    for part, is_enclosed in parts:
        (enclosed if is_enclosed else own).add(part, mime.truncated and part is parts[-1][0])
    text, quoted = split_quotes(forwarders.restore_text(mime, own.text()) if forwarder else own.text())
    if enclosed.types:
        quoted = "\n".join(filter(None, (quoted, *split_quotes(enclosed.text()))))
    text, ending = _shortened(text, MAX_TEXT), text[MAX_TEXT:][-MAX_ENDING:]

    subject = header_text(mime.get("subject"))[:MAX_SUBJECT]
    bounce = headers.is_bounce(mime, subject, text, own.types)
    addresses = tuple(dict.fromkeys(address for _, address in recipients))[:MAX_RECIPIENTS]
    list_address = headers.list_address(mime, sender, addresses)
    return Message(
        subject=subject,
        sender=sender,
        sender_name=sender_name,
        recipients=addresses,
        names=tuple(dict.fromkeys(name for name, _ in authors + recipients if name))[:MAX_NAMES],
        date=timestamp(mime.get("date")),
        message_id=headers.message_id(mime),
        references=headers.references(mime),
        list_id=headers.list_id(mime, list_address),
        discussion=bool(list_address and mime.get("list-id")),
        bulk="list-unsubscribe" in mime.fields,
        automatic=bounce or headers.is_auto_reply(mime, subject),
        dmarc_failed=failed,
        text=text,
        quoted=_shortened(quoted, min(MAX_TEXT, MAX_TEXT_AND_QUOTED - len(text))),
        attachments=tuple(own.attachments + enclosed.attachments)[:MAX_ATTACHMENTS],
        list_name=headers.list_name(mime),
        list_address=list_address,
        delivered_to=headers.delivered_to(mime),
        reason=headers.reason(mime),
        handle=headers.handle(mime),
        ending=ending,
        unsubscribe=headers.unsubscribe(mime),
        signs=headers.signs(mime, sender, invitation=own.invitation, bounce=bounce),
        readable=with_body and bool(text or quoted or not mime.over_limit),
        forwarder=f"{forwarder} {sealers}".strip(),
        reverse_alias=reverse_alias,
    )


class _Content:
    """The leaves of a message, sorted into plain text, HTML and attachments."""

    def __init__(self, mime: Mime) -> None:
        self._mime = mime
        self.types: set[str] = set()
        self.plain: list[str] = []
        self.html: list[tuple[Part, bool]] = []  # decoded only if the plain text will not do
        self.attachments: list[str] = []
        self.invitation = False

    def add(self, part: Part, truncated: bool) -> None:
        content_type, name = part.get_content_type(), self._mime.filename(part)
        self.types.add(content_type)
        if name and content_type != "text/calendar":
            self.attachments.append(name[:100])
        if content_type.endswith(("calendar", "/ics")) or name.lower().endswith(".ics"):
            calendar = part_text(part, truncated)
            method = f"METHOD:{part.get_param('method')}\n{calendar}"
            self.invitation |= bool(re.search(r"^METHOD: *(?:REQUEST|CANCEL)\b", method, re.I | re.M))
            if content_type == "text/calendar":
                self.plain.append(calendar_text(calendar))
        elif name and part.get_content_disposition() != "inline":
            return
        elif content_type == "text/html":
            self.html.append((part, truncated))
        elif content_type in _PLAIN or ("multipart/" in content_type and not truncated):
            self.plain.append(part_text(part, truncated))  # a multipart without parts shows as text

    def text(self) -> str:
        return visible_text(filter(None, self.plain), (part_text(*html) for html in self.html))


def _addressed(mime: Mime) -> str:
    """To, Cc and Bcc as one list. A long header is cut between two addresses."""
    lists = (value for name in ("to", "cc", "bcc") for value in mime.get_all(name, 5))
    whole = (one[:MAX_ADDRESS_LIST].rpartition(",")[0] if one[MAX_ADDRESS_LIST:] else one for one in lists)
    return ", ".join(value.strip(", ") for value in whole if "@" in value)


def _people(pairs: People, header: str) -> People:
    """Names and addresses, with those that mail-parser refuses for breaking the standard, like a..lee@."""
    people = [(header_text(name).strip("'\" ")[:80], printable(at).lower()[:254]) for name, at in pairs]
    if len(people) < header.count("@"):
        addresses = _ADDRESS.findall(_QUOTE_OR_COMMENT.sub("", header).lower())
        refused = [address for address in addresses if not pairs or ".." in address or ".@" in address]
        people += [("", address.strip("'")) for address in refused]
    return people


def _shortened(text: str, limit: int) -> str:
    """Cut between words, where the script has any."""
    if len(text) <= limit:
        return text
    space = max(text.rfind(" ", limit - 40, limit), text.rfind("\n", limit - 40, limit))
    return text[: space if space > 0 else limit]
