"""What the headers say about a message: its thread, its list, and how and why it was sent."""

import re
from collections.abc import Collection

from gspfolder.mail.decoding import header_text
from gspfolder.mail.message import VIA, Sign
from gspfolder.mail.mime import Mime

MAX_REFERENCES = 6

_BRACKETED = re.compile(r"<([^<>\s]{1,250})>")
_COMMENT = re.compile(r"\((?:[^()]|\([^()]*\))*+\)")
_ADDRESS = re.compile(r"(?<![\w.+='-])'?([\w.+='-]{1,64})@([\w.-]{1,190})")
_MAILTO = re.compile(r"mailto: *([^<>?,\s]{3,254})", re.I)
# Proton Bridge adds an id of its own to each References, and DuckDuckGo gives the owner's mail a new one.
_PROVIDERS_ID = re.compile(r"@(?:protonmail\.(?:internal|conversation)id|[\w.-]+\.duck\.com)$")
# The addresses that list servers have beside a list's own, such as owner-talk@ and talk-request@.
_LIST_ROLE = re.compile(
    r"^owner-|(?:-(?:owner|request|bounces?|admin|help|unsubscribe|leave|off))+(?:[+-].*)?$"
)
_REASON, _HANDLE = re.compile(r"x-[a-z]+-(?:notification-?)?reason"), re.compile(r"x-[a-z]+-recipient")
# The reasons that forges give: the owner is meant, or only watches, or neither is said.
PERSONAL_REASONS = re.compile(r"^(?:team_)?mention|^review(?:_|$)|^assign|^approval_|^invitation$|^security_")
WATCHING_REASONS = re.compile(r"^(?:subscribed|manual|comment|push|state_change|\w+_activity|cc)$")
_OTHER_REASONS = re.compile(r"^(?:issue|pull|author|reporter|qacontact)\b")
FEEDBACK = ("feedback-id", "x-feedback-id", "x-complaints-to", "x-report-abuse")
_BOUNCE_ADDRESS = re.compile(r"bounce|^[^@]*(?:=|[0-9a-f]{12})")
_AUTO_REPLY_SUBJECT = re.compile(
    r"(?:out of (?:the )?office(?: auto ?reply| reply)?|auto(?:matic|mated)?[ -]?(?:reply|response)"
    r"|automatische antwort|abwesenheitsnotiz|réponse automatique|respuesta automática"
    r"|risposta automatica|automatisch antwoord|resposta automática|自动回复|自動応答) ?[:：]",
    re.I,
)
_BOUNCE_SUBJECT = re.compile(
    r"(?:undeliver(?:able|ed)(?: mail| message)?|returned mail|unzustellbar|non remis|no se puede entregar"
    r"|non recapitabile|onbestelbaar|não é possível entregar|配信不能|未送达) ?[:：]"
    r"|delivery status notification|mail delivery fail|undelivered mail returned",
    re.I,
)
_MAILER_DAEMON = re.compile(r"\bmail(?:er)?[-_. ]?daemon\b|\bmail delivery (?:sub)?system\b", re.I)
_POSTMASTER = re.compile(r"\bpost[-_.]?master\b", re.I)
# A carrier says these of a parcel, so they count only in mail from a mail server.
_NOT_DELIVERED = re.compile(
    r"undeliver|(?:not|n't|unable to|failed to)(?: be)? deliver|non-?delivery|failure notice|returned mail"
    r"|delivery (?:has )?(?:fail|error|problem|report|notification|delay)|mail system error"
    r"|(?:user|recipient) unknown|unknown (?:user|recipient)|no such user|mailbox (?:is )?full"
    r"|unzustellbar|nicht zugestellt|non remis|pas pu être (?:remis|distribué)|no se (?:pudo|puede) entregar"
    r"|non recapita|mancata consegna|onbestelbaar|niet (?:worden )?(?:bezorgd|afgeleverd)"
    r"|não (?:foi )?entregue|配信|送信できません|退信",
    re.I,
)


def message_id(mime: Mime) -> str:
    value = mime.get("message-id")
    return found[1] if (found := _BRACKETED.search(value)) else value[:250]


def addresses_in(mime: Mime, *fields: str) -> set[str]:
    values = " ".join(value for field in fields for value in mime.get_all(field, 5))
    return set(re.findall(r"[^\s<>,;:\"()]{1,200}@[\w.-]+", values.lower()))


def references(mime: Mime) -> tuple[str, ...]:
    """The thread's first message and the nearest ancestors, the parent last."""
    ids = _BRACKETED.findall("".join(mime.get_all("references", 1)))
    ids += _BRACKETED.findall(mime.get("in-reply-to"))[:1]
    own = message_id(mime)
    ids = [one for one in dict.fromkeys(ids) if one != own and not _PROVIDERS_ID.search(one)]
    return tuple(ids[:1] + ids[1:][1 - MAX_REFERENCES :])


def list_id(mime: Mime, address: str) -> str:
    """List-Id or, for lists older than that header, their address in the same form."""
    if value := mime.get("list-id").lower():
        return found[-1] if (found := _BRACKETED.findall(value)) else value[:250]
    return address.replace("@", ".")


def list_name(mime: Mime) -> str:
    return header_text(mime.get("list-id").rpartition("<")[0]).replace('\\"', '"').strip('" ')[:100]


def list_address(mime: Mime, sender: str, recipients: Collection[str]) -> str:
    """Where to post. Empty for an announcement list, whose List-Post is "NO" or a web page."""
    if "list-post" in mime.fields or "list-id" in mime.fields:
        found = _MAILTO.search(_uncommented(mime.get("list-post")))
        return found[1].lower() if found else ""
    # Older list servers give the list's address, or one beside it, in one of these fields.
    sure = ("mailing-list", "x-mailing-list", "x-beenthere")
    addressed = {address.partition("@")[0] for address in recipients}
    for name in (*sure, "sender", "list-owner", "list-unsubscribe", "list-help", "return-path"):
        for local, host in _ADDRESS.findall(mime.get(name).lower()):
            plain = _LIST_ROLE.sub("", local)
            if name == "sender" and plain == local:  # LISTSERV's habit, but also a secretary's
                is_list = plain in addressed and f"{local}@" in mime.get("reply-to").lower()
            else:
                is_list = name in sure or (plain != local and plain in addressed)
            if is_list or (name == "sender" and plain != local and "precedence" in mime.fields):
                is_newsletter = f"{plain}@{host}" == sender and VIA not in header_text(mime.get("from"))
                return "" if is_newsletter else f"{plain}@{host}"
    return ""


def delivered_to(mime: Mime) -> str:
    for value in mime.get_all("delivered-to", 5) + mime.get_all("x-original-to", 1):
        # ezmlm lists add a Delivered-To of their own.
        if not value.startswith("mailing list ") and (found := _ADDRESS.search(_uncommented(value))):
            return f"{found[1]}@{found[2]}".lower()
    return ""


def reason(mime: Mime) -> str:
    """Forges and trackers name the header after themselves: X-Forge-Reason, X-Forge-NotificationReason."""
    names = (name for name in mime.fields if name.endswith("reason") and _REASON.fullmatch(name))
    values = (mime.get(name).lower()[:40] for name in names)
    known = (PERSONAL_REASONS, WATCHING_REASONS, _OTHER_REASONS)  # gateways write such headers too
    return next((value for value in values if any(reasons.search(value) for reasons in known)), "")


def handle(mime: Mime) -> str:
    return next((mime.get(name)[:40] for name in mime.fields if _HANDLE.fullmatch(name)), "")


def unsubscribe(mime: Mime) -> str:
    """The web address if there is one, since it is shorter to act on than a mail."""
    found = re.findall(r"<((?:https?|mailto):[^<>]{1,600})>", mime.get("list-unsubscribe").replace(" ", ""))
    return str(min(found, key=lambda address: address[0] != "h", default=""))


def signs(mime: Mime, sender: str, *, invitation: bool, bounce: bool) -> tuple[str, ...]:
    return_path = mime.get("return-path").strip("<> ").lower()
    found = {
        Sign.GENERATED: _keyword(mime, "auto-submitted") not in ("", "no")
        or "x-auto-response-suppress" in mime.fields,
        Sign.PRECEDENCE: _keyword(mime, "precedence") in ("bulk", "list", "junk"),
        Sign.FEEDBACK: not mime.fields.keys().isdisjoint(FEEDBACK),
        Sign.BOUNCE_ADDRESS: return_path != sender
        and not return_path.startswith(("srs", "prvs="))  # these only wrap the sender's own address
        and bool(_BOUNCE_ADDRESS.search(return_path)),
        Sign.MAIL_CLIENT: "user-agent" in mime.fields or "x-mailer" in mime.fields,
        Sign.INVITATION: invitation,
        Sign.BOUNCE: bounce,
    }
    return tuple(sign.value for sign, present in found.items() if present)


def is_bounce(mime: Mime, subject: str, text: str, part_types: Collection[str]) -> bool:
    author = mime.get("from")
    report = "delivery-status" in mime.get("content-type").lower() or "x-failed-recipients" in mime.fields
    status_part = any(part_type.endswith("delivery-status") for part_type in part_types)
    if report or status_part or _MAILER_DAEMON.search(author) or _BOUNCE_SUBJECT.match(subject):
        return True
    # Postmasters also write notices, and auto-replies also come without a return path.
    postmaster = bool(_POSTMASTER.search(author))
    no_return_path = author == "<>" or mime.get("return-path").lower() in ("<>", "<mailer-daemon>")
    if postmaster and no_return_path:
        return True
    return (postmaster or no_return_path) and bool(_NOT_DELIVERED.search(f"{subject}\n{text[:500]}"))


def is_auto_reply(mime: Mime, subject: str) -> bool:
    """Read receipts count. Receipts and alerts are "auto-generated", and are mail to be sorted."""
    return (
        _keyword(mime, "auto-submitted") == "auto-replied"
        or _keyword(mime, "precedence") == "auto_reply"
        or "x-autoreply" in mime.fields
        or "x-autorespond" in mime.fields
        or _keyword(mime, "content-type") == "multipart/report"
        or _AUTO_REPLY_SUBJECT.match(subject) is not None
    )


def _keyword(mime: Mime, name: str) -> str:
    """A field's value without its comments and parameters."""
    return _uncommented(mime.get(name)).partition(";")[0].strip().lower()


def _uncommented(value: str) -> str:
    return _COMMENT.sub(" ", value)
