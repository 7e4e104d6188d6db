"""From the parts of a message to the lines that a reader would see."""

import re
from collections.abc import Iterable
from html import unescape

from selectolax.lexbor import LexborHTMLParser

from gspfolder.mail.decoding import printable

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
MAX_TAGS = 10_000  # the parser's time grows with the square of their depth

_BLOCK = re.compile(r"<(?=(?:br|/?(?:p|div|tr|li|h[1-6r]|table|blockquote|pre|dt|dd|center))[\s/>])", re.I)
_CELL = re.compile(r"<(?=t[dh][\s>])", re.I)
# HTML reopens these in every later block until they are closed, which can take gigabytes. Renamed, they
# are ordinary elements with the same text.
_FORMATTING = re.compile(r"(</?)(?=(?:[abisu]|big|code|em|font|nobr|small|strike|strong|tt)[\s/>])", re.I)
_UNSEEN = ["head", "title", "style", "script", "template", "svg", "xml", "noframes", "iframe", "noembed"]
_QUOTES = "blockquote[type=cite], blockquote.gmail_quote, .gmail_quote blockquote, .yahoo_quoted"
_BANNERS = "#relay-email-header, #relay-email-footer, [data-email-protection]"  # of alias services
_MARKUP = re.compile(r"</(?:html|body|table|td|font|div|style|p|a)>|<br ?/?>", re.I)
_EVENT_FIELD = re.compile(r"^(?:SUMMARY|LOCATION|DESCRIPTION)(?:;[^:\n]*)?:(.*)", re.M)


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


def html_text(html: str) -> str:
    """What a reader would see, a block to a line, with quotations marked as in plain text."""
    if html.count("<") > MAX_TAGS:
        html = "<".join(html.split("<", MAX_TAGS)[:MAX_TAGS])
    if "<pre" not in html and "<PRE" not in html:
        html = " ".join(html.split())
    html = _FORMATTING.sub(r"\1x-", html)
    page = LexborHTMLParser(_CELL.sub(" <", _BLOCK.sub("\n<", html)))
    page.strip_tags(_UNSEEN, recursive=True)
    while banner := page.css_first(_BANNERS):
        banner.decompose()
    while quote := page.css_first(_QUOTES):
        quote.replace_with("".join(f"\n> {line}" for line in quote.text().splitlines()) + "\n")
    return page.body.text() if page.body else ""


def is_html(text: str) -> bool:
    """Whether a part that calls itself plain text is a web page, and not just talk about one."""
    tags = len(_MARKUP.findall(text))
    return tags > (0 if text.lstrip().startswith("<") else 10 + len(text) // 1000)


def calendar_text(calendar: str) -> str:
    """The title, place and description of an invitation's first event."""
    event = re.sub(r"\r?\n[ \t]", "", calendar).partition("BEGIN:VEVENT")[2]
    event = re.split("BEGIN:VALARM|END:VEVENT", event)[0]
    fields = "\n".join(_EVENT_FIELD.findall(event))
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] in "nN" else escape[1], fields)
