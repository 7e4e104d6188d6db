"""HTML and calendar parts as plain text."""

import re

from selectolax.lexbor import LexborHTMLParser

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
    return (text.lstrip().startswith("<") and _MARKUP.search(text) is not None) or (
        len(_MARKUP.findall(text)) > 10 + len(text) // 1000
    )


def calendar_text(calendar: str) -> str:
    """The title, place and description of an invitation's first event."""
    event = re.sub(r"\r?\n[ \t]", "", calendar).partition("BEGIN:VEVENT")[2]
    event = re.split("BEGIN:VALARM|END:VEVENT", event)[0]
    fields = "\n".join(_EVENT_FIELD.findall(event))
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] in "nN" else escape[1], fields)
