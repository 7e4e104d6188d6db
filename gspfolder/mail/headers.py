"""What the headers say about a message: its list, its thread, and whether to trust it."""

import re
from email.message import Message as Part

MAX_REFERENCES = 6

_BRACKETED = re.compile(r"<([^<>\s]{1,250})>")
_LIST_ADDRESS = re.compile(r"([\w.+-]{1,64})@([\w.-]{1,190})")
_DMARC = re.compile(r"(?:^|;)\s*dmarc\s*=\s*(\w+)")
_ASIDE = re.compile(r'"(?:[^"\\]|\\.)*+"?|\([^()]*\)')
_ROBOT_SUBJECT = re.compile(
    r"(?:out of (?:the )?office(?: auto ?reply| reply)?|auto(?:matic|mated)?[ -]?(?:reply|response)"
    r"|undeliver(?:able|ed)(?: mail)?|returned mail|automatische antwort|abwesenheitsnotiz|unzustellbar"
    r"|réponse automatique|non remis|respuesta automática|risposta automatica|automatisch antwoord"
    r"|resposta automática|自动回复|自動応答) ?[:：]|delivery status notification|mail delivery failed",
    re.I,
)


def message_id(headers: Part) -> str:
    value = headers.get("message-id", "")
    return found[1] if (found := _BRACKETED.search(value)) else value.strip()[:250]


def references(headers: Part) -> tuple[str, ...]:
    """The thread's first message and the nearest ancestors, the parent last."""
    ids = _BRACKETED.findall(headers.get("references", ""))
    ids = list(dict.fromkeys(ids + _BRACKETED.findall(headers.get("in-reply-to", ""))[:1]))
    return tuple(ids[:1] + ids[1:][1 - MAX_REFERENCES :])


def list_id(headers: Part) -> str:
    """List-Id or, for lists older than that header, their address in the same form."""
    if value := headers.get("list-id", "").strip().lower():
        return found[-1] if (found := _BRACKETED.findall(value)) else value[:250]
    address = _LIST_ADDRESS.search(headers.get("list-post") or headers.get("mailing-list", ""))
    return f"{address[1]}.{address[2]}".lower() if address else ""


def is_discussion(headers: Part) -> bool:
    """An announcement list says "List-Post: NO"."""
    post = headers.get("list-post", "").strip()
    return (
        bool(headers.get("list-id") and post) and not post.upper().startswith("NO ") and post.upper() != "NO"
    )


def is_automatic(headers: Part, sender: str, subject: str) -> bool:
    """Auto-replies and bounces. Receipts and alerts are "auto-generated", and are mail to be sorted."""
    return (
        headers.get("auto-submitted", "").lower().startswith("auto-replied")
        or headers.get("precedence", "").lower() == "auto_reply"
        or "x-autoreply" in headers
        or "x-autorespond" in headers
        or headers.get_content_type() == "multipart/report"
        or sender.partition("@")[0] == "mailer-daemon"
        or _ROBOT_SUBJECT.match(subject) is not None
    )


def dmarc_failed(headers: Part) -> bool:
    """The receiving server's verdict.

    Servers add their Authentication-Results above whatever the sender put in, some as several headers.
    So only the first verdict counts, and only from the domain that wrote the top header.
    """
    results = [value.lower() for value in headers.get_all("authentication-results", [])]
    for result in results:
        if _author(result) != _author(results[0]):
            continue
        # Comments and quoted strings repeat the sender's words: they may not hide a failure or fake a pass.
        if "fail" in _DMARC.findall(result):
            return True
        if _DMARC.search(_ASIDE.sub("", result)):
            return False
    return False


def _author(result: str) -> list[str]:
    return re.split(r"[;\s]", result, maxsplit=1)[0].split(".")[-2:]
