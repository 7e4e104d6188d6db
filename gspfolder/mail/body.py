"""From the parts of a message to the lines that a reader would see."""

import re
from collections.abc import Iterable
from html import unescape

from gspfolder.mail.decoding import printable
from gspfolder.mail.markup import html_text, is_html

READ_CHARS = 20_000
STUB_CHARS = 300

_LINK = re.compile(r"(https?://[^\s/?#<>\"')\]]+)[^\s<>\"\])]*")
_ARMOUR = re.compile(
    r"-----BEGIN PGP (?:SIGNATURE|MESSAGE|PUBLIC KEY BLOCK)-----.*?(?:-----END .*?-----|\Z)", re.S
)
_ENCODED_LINE = re.compile(r"[> ]*(?:[A-Za-z0-9+/]{56,}={0,2}|M[!-`]{60})")
_LEFTOVER_MARKUP = re.compile(
    r"\{[^{}]{0,300}(?:!important|font-family|\dpx)[^{}]{0,300}\}|</(?:span|td|div)>"
)
_DATA_LINK = re.compile(r"data:[\w/+-]+;base64,[A-Za-z0-9+/=]*")
_ENTITY = re.compile(r"&(?:#\d{2,6}|nbsp|zwnj|amp|quot);")


def visible_text(plain: Iterable[str], html: Iterable[str]) -> str:
    """The plain parts, unless they are a stub or a careless copy of the HTML."""
    text = _tidy("\n".join(html_text(part) if is_html(part) else part for part in plain))
    if len(text) < STUB_CHARS or _LEFTOVER_MARKUP.search(text):
        rendered = _tidy("\n".join(map(html_text, html)))
        if len(rendered) > 2 * len(text) or (rendered and len(text) >= STUB_CHARS):
            return rendered
    return text


def _tidy(text: str) -> str:
    """Links shrink to their host, since the rest is mostly a tracking code. Encoded blocks go."""
    text = _ARMOUR.sub("", _DATA_LINK.sub("", _LINK.sub(r"\1", text)))[:READ_CHARS]
    text = _ENTITY.sub(lambda entity: unescape(entity[0]), text)
    text = printable(text.replace("\r\n", "\n").replace("\r", "\n"))
    lines = (" ".join(line.split()) for line in text.split("\n"))
    return "\n".join(line for line in lines if line and not _ENCODED_LINE.fullmatch(line))
