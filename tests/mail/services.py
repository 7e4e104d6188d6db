"""Rewrites a message as each alias service would, and the owner's reply as it then lies in Sent.

SimpleLogin, addy.io, Firefox Relay and Forward Email follow their published source. DuckDuckGo follows a
real message, and Apple what other programs expect of it; what those two do to other headers is a guess.
"""

import re
import zlib
from email import message_from_bytes
from email.header import decode_header, make_header
from email.utils import formataddr, getaddresses
from functools import partial

MIME = ("mime-version", "content-type", "content-transfer-encoding", "content-disposition")
THREAD = ("message-id", "references", "in-reply-to")


def people(mail, field):
    found = getaddresses([" ".join(str(value).split()) for value in mail.get_all(field, [])])
    return [(str(make_header(decode_header(name))), address) for name, address in found if address]


def put(mail, fields):
    for name, value in fields.items():
        del mail[name]
        if value:
            mail[name] = value


def keep_only(mail, *names):
    put(mail, dict.fromkeys(name for name in mail if name.lower() not in (*MIME, "subject", "date", *names)))


def random_word(text, letters=8):
    return "".join(chr(97 + zlib.crc32(f"{text}{at * at}".encode()) % 26) for at in range(letters))


def wrap(mail, subtype, before="", after=""):
    """Adds a banner to each such part. Returns whether there was one."""
    parts = [p for p in mail.walk() if p.get_content_type() == f"text/{subtype}" and not p.get_filename()]
    for part in parts:
        text = part.get_payload(decode=True).decode(part.get_content_charset("utf-8"), "replace")
        del part["Content-Transfer-Encoding"]
        part.set_payload(before + text + after, "utf-8")
    return bool(parts)


def simplelogin(mail, owner, style="{name} - {local} at {host}", headers=True, spelled=True):
    """With the unsubscribe header that disables the alias. `headers` and `spelled` are account settings."""
    alias, [(name, sender)] = "otter.quiet412@simplelogin.com", people(mail, "from")

    def reverse(name, address):
        if address == owner:
            return formataddr((name, alias))
        local, _, host = address.partition("@")
        plain = re.sub(r"[^\w-]", "_", address.lower().replace("@", "_at_"))[:45]
        made = f"{plain}_{random_word(address)}" if spelled else random_word(address, 30)
        shown = style.format(name=name, local=local, host=host).removeprefix(" - ")
        return formataddr((shown, f"{made}@simplelogin.co"))

    fields = {f: ",".join(reverse(*one) for one in people(mail, f)) for f in ("From", "To", "Cc", "Reply-To")}
    if alias not in fields["To"] + fields["Cc"]:
        fields["To"] = f"{fields['To']},{alias}".lstrip(",")
    fields |= {
        "Return-Path": f"<sl.{random_word(mail['message-id'], 30)}@simplelogin.co>",
        "X-SimpleLogin-Type": "Forward",
        "X-SimpleLogin-Envelope-To": alias,
        "X-SimpleLogin-Envelope-From": headers and mail.get("return-path", "").strip("<>"),
        "X-SimpleLogin-Original-From": headers and formataddr((name, sender)),
        "X-SimpleLogin-Original-List-Id": mail["list-id"],
        "X-SimpleLogin-Original-List-Unsubscribe": mail["list-unsubscribe"],
        "List-Unsubscribe": "<mailto:unsubscribe@simplelogin.co?subject=4411%3D>",
    }
    keep_only(mail, *THREAD)
    put(mail, fields)


def addy(mail, owner, own_unsubscribe=True):
    alias, [(name, sender)] = "shop@quiet.anonaddy.com", people(mail, "from")

    def reverse(address):
        return alias if address == owner else alias.replace("@", f"+{address.replace('@', '=')}@")

    link = "https://app.addy.io/deactivate/7f3a?signature=91bc"
    shown = (f"{name} '{sender}'" if name else sender).replace("@", " at ")
    fields = {f: ", ".join(formataddr((n, reverse(a))) for n, a in people(mail, f)) for f in ("To", "Cc")}
    fields |= {f"X-AnonAddy-Original-{f}": mail.get(f, "").replace(owner, alias) for f in ("To", "Cc")}
    fields |= {
        "From": formataddr((shown, reverse((people(mail, "reply-to") or [("", sender)])[0][1]))),
        "Return-Path": f"<b_{random_word(mail['message-id'], 30)}@quiet.anonaddy.com>",
        "Feedback-ID": "F:7f3a:anonaddy",
        "List-Unsubscribe": mail["list-unsubscribe"] or (own_unsubscribe and f"<{link}>"),
        "X-AnonAddy-Authentication-Results": mail["authentication-results"],
        "X-AnonAddy-Original-Sender": sender,
        "X-AnonAddy-Original-Envelope-From": mail.get("return-path", "").strip("<>"),
        "X-AnonAddy-Original-From-Header": mail["from"],
        "Original-Sender": mail["sender"],
    }
    keep_only(mail, *THREAD)
    put(mail, fields)
    banner = f"This email was sent to {alias} from {sender}"
    if not wrap(
        mail, "html", f'<div>{banner}<br>Click <a href="{link}">here</a> to deactivate this alias</div>'
    ):
        how = "To deactivate this alias copy and paste the url below into your web browser."
        wrap(mail, "plain", f"<!--banner-info-->\n{banner}.\n{how}\n\n{link}\n<!--banner-info-->\n\n")


def relay(mail, owner):
    mask, [(name, sender)] = "k3x9q2mfa@mozmail.com", people(mail, "from")
    fields = {
        "From": formataddr((f"{name} <{sender}> [via Relay]" if name else f"{sender} [via Relay]", mask)),
        "To": owner,
        "Reply-To": "replies@relay.firefox.com",
        "Resent-From": mail["from"],
        "Message-ID": f"<{random_word(mail['message-id'], 30)}@email.amazonses.com>",
        "Return-Path": "<0100018f3a7c91bc-000000@amazonses.com>",
        "Feedback-ID": "::1.us-east-1.q2mfa=:AmazonSES",
    }
    keep_only(mail)
    put(mail, fields)
    how = "To stop receiving emails sent to this alias, update the forwarding settings in your dashboard."
    wrap(mail, "plain", f"This email was sent to your alias {mask}. {how}\n---Begin Email---\n")
    table = '<table id="relay-email-{}"><tr><td>{}</td></tr></table>'.format
    header = table("header", f"Forwarded from {mask} by Firefox Relay<p>0 email trackers removed")
    wrap(mail, "html", header, table("footer", "Your dashboard"))


def forward_email(mail, owner):
    """As for a sender without an aligned signature. Other senders keep their From."""
    [(_, sender)] = people(mail, "from")
    fields = dict.fromkeys(("X-Report-Abuse", "X-Complaints-To"), "abuse@forwardemail.net")
    fields |= {"X-Original-From": mail["from"], "Reply-To": mail["reply-to"] or mail["from"]}
    fields |= {"From": f'"{sender}" <no-reply@forwardemail.net>', "X-ForwardEmail-Version": "1.0"}
    put(mail, fields | {"Return-Path": "<SRS0=ab=cd=example.org=bounces@forwardemail.net>"})


def apple(mail, owner, host="icloud.com"):
    alias, [(name, sender)] = f"quiet_otter.4k@{host}", people(mail, "from")
    spelled = sender.replace("@", "_at_").replace(".", "_")
    reverse = f"{spelled}_{random_word(alias, 14)}_{random_word(sender)}@{host}"
    fields = {"From": formataddr((name, reverse)), "Return-Path": f"<bounces+20216706-{reverse}>"}
    fields |= {"To": mail.get("to", "").replace(owner, alias), "Reply-To": ""}
    put(
        mail,
        fields | {"X-ICLOUD-HME": host == "icloud.com" and f"p={alias}; d=; f={owner}; r=to; s={sender}"},
    )


def duckduckgo(mail, owner):
    [(name, sender)] = people(mail, "from")
    fields = {f"Duck-Original-{f}": mail[f] for f in ("From", "To", "Cc", "Message-ID", "References")}
    fields |= {
        "From": formataddr((name, f"{sender.replace('@', '_at_')}_otter@duck.com")),
        "To": "otter@duck.com",
        "Reply-To": "",
        "Message-ID": f"<{random_word(mail['message-id'], 30)}.1@smtp-inbound1.duck.com>",
        "References": f"{mail.get('references', '')} {mail['message-id']}".strip(),
        "Return-Path": "<Bounce0=36428=19483=ypk5am@duck.com>",
    }
    put(mail, fields)
    banner = "<tr><td>DuckDuckGo removed 2 trackers. More</td></tr>"
    wrap(mail, "html", f'<table data-email-protection="duckduckgo-email-protection-banner">{banner}</table>')


def proton_bridge(mail, owner):
    own = f"<{random_word(mail['message-id'], 30)}==@protonmail.internalid>"
    put(mail, {"References": f"{mail.get('references', '')} {own}".strip()})


SERVICES = {
    "SimpleLogin": simplelogin,
    "SimpleLogin, no headers": partial(simplelogin, headers=False),
    "SimpleLogin, name only": partial(simplelogin, headers=False, style="{name}"),
    "addy.io": addy,
    "Firefox Relay": relay,
    "Forward Email": forward_email,
    "Hide My Email": apple,
    "Sign in with Apple": partial(apple, host="privaterelay.appleid.com"),
    "DuckDuckGo": duckduckgo,
    "Proton Bridge": proton_bridge,
}


def forwarded(service, raw, owner):
    mail = message_from_bytes(raw)
    service(mail, owner)
    put(mail, {"Delivered-To": owner})
    return mail.as_bytes()


def as_sent(service, raw, owner):
    """The owner's message, addressed as their mail client would answer each recipient's forwarded mail."""
    mail = message_from_bytes(raw)
    parent = mail["in-reply-to"]
    for field in ("To", "Cc"):
        addresses = []
        for person in people(mail, field):
            theirs = message_from_bytes(b"")
            put(theirs, {"From": formataddr(person), "To": owner, "Message-ID": parent or "<none@example>"})
            service(theirs, owner)
            addresses.append(theirs["reply-to"] or theirs["from"])
            if parent:
                chain = f"{theirs.get('references', '')} {theirs['message-id']}".strip()
                put(mail, {"In-Reply-To": theirs["message-id"], "References": chain})
        put(mail, {field: ", ".join(addresses)})
    return mail.as_bytes()
