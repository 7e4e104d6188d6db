"""Who really sent a message: undoes what alias services do to its header and its text.

A stranger can write a forwarder's headers too. So a forwarder is named after the address that the message
really came from, and "the bank by way of this forwarder" is another origin than the bank itself.
"""

import re
from email.utils import getaddresses, quote
from hashlib import sha256

from gspfolder.mail import headers
from gspfolder.mail.decoding import header_text
from gspfolder.mail.mime import Mime

RELAY_REPLIES = "replies@relay.firefox.com"  # for all senders; Relay routes a reply by its In-Reply-To

# Each service is known by its From field or by a field of its own. The group's name is the service's.
_BY_FROM = re.compile(
    r"(?P<Relay>\[via Relay\])|(?P<ForwardEmail>no-reply@forwardemail\.net>?$)"
    r"|_at_[^@]{1,64}@(?:(?P<Apple>(?:icloud|privaterelay\.appleid)\.com)|(?P<DuckDuckGo>duck\.com))>?$"
)
_BY_FIELD = {
    "x-simplelogin-type": "SimpleLogin",
    "x-simplelogin-original-from": "SimpleLogin",
    "x-anonaddy-original-sender": "addy",
    "duck-original-from": "DuckDuckGo",
    "x-icloud-hme": "Apple",
}
# Where the services save the fields that they replace. Of two for one field, the later wins.
_SAVED = {
    "SimpleLogin": {
        **{f"x-simplelogin-original-{name}": name for name in ("from", "list-id", "list-unsubscribe")},
        "x-simplelogin-envelope-from": "return-path",
        "x-simplelogin-envelope-to": "delivered-to",
    },
    "addy": {
        "x-anonaddy-original-sender": "from",
        "x-anonaddy-original-from-header": "from",
        "x-anonaddy-original-envelope-from": "return-path",
        "x-anonaddy-original-to": "to",
        "x-anonaddy-original-cc": "cc",
        "original-sender": "sender",
    },
    "Relay": {"resent-from": "from"},
    "ForwardEmail": {"x-original-from": "from"},
    "DuckDuckGo": {
        f"duck-original-{name}": name for name in ("from", "to", "cc", "message-id", "references")
    },
    "Apple": {},
}
_SERVICES_OWN = re.compile(rb"simplelogin|anonaddy|addy\.io|/deactivate[/-]|forwardemail\.net", re.I)
# "Ann - ann at example.org", "Ann - ann(a)example.org", "Ann 'ann at example.org'", "Ann <ann@example.org>"
_NAMED = re.compile(r"(?:(.*?)(?: - | ['<]))?(\S+?)(?: at |\(a\)|@)([\w-]+\.[\w.-]+)['>]?(?: \[via Relay\])?")
# ann_at_example_org_xkqzv@, with two random words at Apple and the owner's alias at DuckDuckGo
_SPELLED = re.compile(r"(.+)_at_(.+?)(?:_\w{10,14}(?=_[^_]+@(?:icloud|privaterelay)))?_[^_]+@[^@]+")
_BANNER = re.compile(
    r"^This email was sent to your alias .*\n(?:.*\n){0,3}?---Begin Email---$"
    r'|^(?:This email was sent to \S+ .{0,300}?from \S+?|Forwarded by SimpleLogin to \S+ from ".{0,300}?")'
    r'(?: with (?:subject )?"(?P<subject>.*)"(?: as subject)?)?\.?$'
    r"|^(?:To deactivate this alias .*\nhttp\S+|Click here to deactivate this alias|<!--banner-info-->)$"
    r"|^DuckDuckGo (?:removed|did not detect) .*",
    re.M,
)
_REPLY = r"(?:re|aw|sv|antw|r|odp) ?[:：]"
_IS_REPLY = re.compile(rf"(?:\[[^\]]*\] *)?{_REPLY}", re.I)
_PREFIXES = re.compile(rf"^(?:{_REPLY} ?|\[[^\]]*\] ?)+")
# A forge names the project in the subject, and says in the footer why it wrote.
_PROJECT = re.compile(r"\[(([\w.-]{1,60})/([\w.-]{1,100}))\]")
_REASON = re.compile(r"^You(?: are|'re) receiving this (?:email )?because (.+)", re.M)


def restore(mime: Mime) -> tuple[str, str]:
    """Puts the sender's own fields back. Returns the forwarder and the reverse alias, if there are any."""
    author = mime.get("from")
    found = _BY_FROM.search(header_text(author))
    service = found.lastgroup if found else next((_BY_FIELD[f] for f in _BY_FIELD if f in mime.fields), "")
    if service or "x-forwardemail-version" in mime.fields or "x-forward-email-version" in mime.fields:
        _drop_own_fields(mime, service)
    if not service or mime.get("x-simplelogin-type").lower() == "reply":
        return "", ""
    shown, alias = _people(author)[0]
    host = alias.rpartition("@")[2]

    saved = {name: mime.fields[field] for field, name in _SAVED[service].items() if field in mime.fields}
    mime.fields.pop("return-path", None)
    mime.fields.update(saved)
    name, sender = _behind(shown, alias)
    if "from" in saved:
        saved_name, sender = _people(mime.get("from"))[0]
        name = saved_name or name
    elif hidden := re.search(r"(?:^|;) *s=([^\s;]+@[^\s;]+)", mime.get("x-icloud-hme")):
        sender = hidden[1].lower()
    mime.set("from", f'"{quote(name)}" <{sender}>')
    if service == "SimpleLogin":
        _restore_recipients(mime, host)
    elif service == "Relay" and _IS_REPLY.match(header_text(mime.get("subject"))):
        mime.fields.setdefault("in-reply-to", [f"<{thread_id(mime)}>".encode()])

    # Anyone can have an address at Apple or DuckDuckGo, and a sender chooses their own display name.
    vouched = ("from" in saved and service != "DuckDuckGo") or _alike(sender, _behind("", alias)[1])
    reverse_alias = f"<{headers.message_id(mime)}>" if service == "Relay" else alias
    if service == "addy" and "reply-to" in mime.fields:
        reverse_alias = _people(mime.get("reply-to"))[0][1]
    return f"{service} {host if vouched else alias}", reverse_alias


def thread_id(mime: Mime) -> str:
    """Relay drops the thread's ids. This one stands for the subject, in a reply and in the owner's mail."""
    topic = _PREFIXES.sub("", " ".join(header_text(mime.get("subject")).casefold().split()))
    return f"{sha256(topic.encode()).hexdigest()[:20]}@subject.invalid"


def restore_text(mime: Mime, text: str) -> str:
    """The text without the service's banner. Puts back the lost fields that the text gives away."""
    for banner in _BANNER.finditer(text):
        if banner["subject"]:
            mime.set("subject", banner["subject"])
    if (reason := _REASON.search(text)) and (project := _PROJECT.search(header_text(mime.get("subject")))):
        host = _people(mime.get("from"))[0][1].rpartition("@")[2]
        mime.fields.setdefault("list-id", [f"{project[1]} <{project[3]}.{project[2]}.{host}>".encode()])
        personal = re.search("mention|review|assign", reason[1])
        mime.fields.setdefault("x-forge-reason", [personal[0].encode() if personal else b"subscribed"])
    return "\n".join(filter(None, _BANNER.sub("", text).split("\n")))


def _drop_own_fields(mime: Mime, service: str | None) -> None:
    """Its unsubscribe and feedback headers. All of Relay's are those of the service that it sends with."""
    for name in ("list-unsubscribe", *headers.FEEDBACK):
        values = mime.fields.pop(name, [])
        if service != "Relay" and (kept := [value for value in values if not _SERVICES_OWN.search(value)]):
            mime.fields[name] = kept


def _restore_recipients(mime: Mime, host: str) -> None:
    """SimpleLogin gives each recipient a reverse alias, and adds the owner's alias to a list post's To."""
    for field in ("to", "cc"):
        people = [_behind(*one) if one[1].endswith(f"@{host}") else one for one in _people(mime.get(field))]
        if field == "to" and people[1:] and people[-1] == ("", mime.get("delivered-to").lower()):
            people.pop()
        mime.set(field, ", ".join(f'"{quote(name)}" <{address}>' for name, address in people if address))


def _behind(name: str, alias: str) -> tuple[str, str]:
    """The name and address that a reverse alias stands for, as far as it and its display name tell."""
    if named := _NAMED.fullmatch(name):
        return named[1] or "", f"{named[2]}@{named[3]}".lower()
    if spelled := _SPELLED.fullmatch(alias):
        return name, f"{spelled[1]}@{spelled[2]}".replace("_", ".")
    return name, alias


def _people(field: str) -> list[tuple[str, str]]:
    nesting = field.count("(") + field.count(":")  # the parser recurses on comments and groups
    people = (getaddresses([field]) if nesting < 200 else []) or [("", "")]
    return [(header_text(name)[:320], address.lower()[:254]) for name, address in people]


def _alike(*addresses: str) -> bool:
    """A reverse alias keeps no punctuation."""
    return len({re.sub(r"[^\w@]", "_", address) for address in addresses}) == 1
