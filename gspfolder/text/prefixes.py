"""Reply and forward prefixes. Light to import."""

import re

_WORDS = (
    "re|fwd?|aw|wg|antw(?:oord|ort)?|doorst|tr|r[ée]p|réf|rv|res|enc|rif|r|i|sv|vs|vb|vl|odp|pd|ynt|ilt"
    "|отв|ответ|пересл|απ|σχετ|πρθ|回复|回覆|答复|答覆|转发|轉發|轉寄|返信|転送|회신|답장|전달"
    "|ตอบกลับ|ตอบ|ส่งต่อ"
)
_PREFIX = re.compile(rf"(?:{_WORDS}) ?(?:\[\d+\]|\(\d+\)|[\^*]\d+)? ?[:：] ?", re.I)
_TAG = re.compile(r"\[[^\[\]]{1,60}\] ?")
_GATEWAY_TAG = re.compile(r"\[(?:ext|extern|external|externe|externo)\]:? ?", re.I)
_WRAPPED = re.compile(r"\[fwd?: ?(.*)\]|(.*?) ?\(fwd\)", re.I)


def strip_prefixes(subject: str) -> tuple[str, bool]:
    """The subject without "Re:", "AW:" and the like, and whether it had any. A list's tag stays, once."""
    rest = " ".join(subject.split())
    tags: dict[str, str] = {}
    reply = False
    while True:
        if found := _PREFIX.match(rest):
            reply, rest = True, rest[found.end() :]
        elif found := _WRAPPED.fullmatch(rest):
            reply, rest = True, found[1] or found[2] or ""
        elif found := _GATEWAY_TAG.match(rest):
            rest = rest[found.end() :]
        elif found := _TAG.match(rest):
            tags.setdefault(found[0].strip(), found[0])
            rest = rest[found.end() :]
        else:
            return ("".join(tags.values()) + rest).strip(), reply
