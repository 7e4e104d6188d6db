"""The names of lists, publications and organisations, spelled as their own mail spells them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from gspfolder import parameters
from gspfolder.features.documents import Document
from gspfolder.mail.domains import domain
from gspfolder.mail.message import Message
from gspfolder.naming.validate import MAX_LENGTH, safe, tolerating_errors
from gspfolder.sections.authors import is_personal_name, list_key
from gspfolder.text.lexicon import given_names, is_ordinary, zipf
from gspfolder.text.tokens import is_stop, words

MAX_SHOWN = 100  # characters that are read of a display name
_LIST_ROLE = re.compile(
    r"users?|dev|devel|announce|discuss(?:ion)?|general|lists?|talk|help|news|commits|all|docs"
)
_DEPARTMENT = (
    r"(?:teams?|[eé]quipe|equipo|hq|staff|support|service|servi[cz]io|kundenservice|klantenservice|clients?"
    r"|customer|care|no-?reply|info|notifications?|alerts?|receipts?|billing|orders?|newsletters?|e?mail(?:ing)?)"
)
_AROUND = re.compile(
    rf"^(?:(?:the|das|dein|ihr|l'|la|el|il|het|a|your|votre|ton)\s?)?{_DEPARTMENT}"
    r"(?: (?:de|di|da|do|von|van|at))? "
    rf"|^(?:the|das|dein|ihr|your) (?=.*{_DEPARTMENT}$)|(?:[ -]{_DEPARTMENT})+$"
    r"|\.[a-z]{2,3}(?:\.[a-z]{2})?$",
    re.I,
)
_VIA = re.compile(r"\s\(?(?:via|über|vía|tramite)\s.*", re.I)
_PARTS = re.compile(
    r"\s(?:via|über|from|at|by|von|vom|bei|de|chez|di|da|do|van|bij|[-–|@·])\s|,\s|\((?:via )?|\)"
)


def list_names(documents: Sequence[Document]) -> Iterator[str]:
    """ceph-devel for ceph-devel.vger.kernel.org, "httpd users" for users.httpd.apache.org, and
    "transit core" for a forge's project transit/core."""
    keys = Counter(list_key(document.message, document.subject) for document in documents)
    [(key, listed)] = keys.most_common(1)
    if not key or listed < parameters.ONE_ORIGIN * len(documents):
        return
    tags = Counter(found[1] for d in documents if (found := re.match(r"\[([^\[\]]+)\]", d.subject.text)))
    tag = next((tag for tag, size in tags.most_common(1) if 2 * size > len(documents)), "")
    owner, slash, project = documents[0].message.list_name.rpartition("/")
    if slash and " " not in documents[0].message.list_name:
        if not _LIST_ROLE.fullmatch(project) and zipf(project.casefold()) < parameters.EVERYDAY_ZIPF:
            yield project
        yield f"{owner} {project}"
    first, *rest = re.split(r"[.@]", key)
    if key.startswith("[") or _is_opaque(first):
        yield from (tag, documents[0].message.list_name)
        return
    if is_ordinary(first) and first in words(tag)[1:] and "/" not in tag:
        yield tag  # "ILUG-Social" says more than "social"
    if not _LIST_ROLE.fullmatch(first):
        yield first
    home = next((label for label in rest[:-1] if not re.fullmatch(r"lists?|mail(?:man)?|www", label)), "")
    yield f"{home} {first}"


def person_name(address: str, messages: Sequence[Message]) -> str:
    """What someone mostly calls themselves, or what their address spells; "" if that is only one word."""
    shown = _shown([message for message in messages if message.sender == address and message.sender_name])
    name = next((name for name, _ in shown.most_common(1) if "@" not in name), "")
    name = " ".join(reversed(name.split(", "))) if re.fullmatch(r"\w+, \w+", name) else name
    local = re.sub(r"\d", "", address.partition("@")[0])
    name = name or " ".join(part for part in words(local) if len(part) > 1).title()
    return name if re.search(" |[\u3400-\u9fff가-힣]{2}", name) else ""  # East Asian names need no space


class Organisations:
    """Who stands behind each sender of machine mail.

    That is its domain's owner, unless the domain is a platform that sends for others, such as a newsletter
    host or a payment processor. Then it is whoever the sender's address and display name stand for.
    """

    def __init__(self, messages: Sequence[Message]) -> None:
        self._mail: defaultdict[str, defaultdict[str, list[Message]]] = defaultdict(lambda: defaultdict(list))
        for message in messages:
            self._mail[domain(message.sender)][message.sender].append(message)
        self.name, self.of_domain = cache(self._name), cache(self._of_domain)
        self._is_platform = cache(self._sends_for_others)

    def _name(self, sender: str) -> str:
        with tolerating_errors():
            home = domain(sender)
            mail, local = self._mail[home][sender], re.split(r"[+@]", sender)[0]
            if stranger := _stranger(home, mail):
                own = _displayed(local, mail) or _spelled(local, mail)
                if own and not is_personal_name(own) and (" " in own or not is_ordinary(local)):
                    return own  # a publication that is named in its address
                if self._is_platform(home):
                    return own or stranger
            return self.of_domain(home)
        return ""

    def _sends_for_others(self, home: str) -> bool:
        """Whether most of its addresses have names of their own that have nothing to do with the domain."""
        others = [name for mail in self._mail[home].values() if (name := _stranger(home, mail))]
        return len(set(others)) > 1 and 2 * len(others) > len(self._mail[home])

    def _of_domain(self, home: str) -> str:
        mail = [message for some in self._mail[home].values() for message in some]
        label, usual = home.partition(".")[0], _usual(mail)
        plain = "" if _is_opaque(label) else label.replace("-", " ").title()
        firm = "" if is_personal_name(usual) else usual
        return _displayed(label, mail) or firm or _spelled(label, mail) or plain or usual


def _stranger(home: str, mail: Sequence[Message]) -> str:
    """The usual display name, if it has nothing to do with the domain."""
    return "" if _displayed(home.partition(".")[0], mail) else _usual(mail)


def _squashed(text: str) -> str:
    """As a domain would spell it: "Grün & Co" and "gruen-and-co" come out the same."""
    plain = text.casefold().replace("ø", "o").replace("&", "and")
    return re.sub(r"(?<=[aou])e", "", "".join(filter(str.isalnum, unicodedata.normalize("NFKD", plain))))


def _cleaned(name: str) -> str:
    name = "" if "@" in name else safe(_AROUND.sub("", _AROUND.sub("", name.strip())), MAX_SHOWN)
    return name if len(name) <= MAX_LENGTH else ""


def _parts(shown: str) -> list[str]:
    """A display name's parts, after the whole unless that starts with a person, as "Ann from Acme" does."""
    parts = _PARTS.split(shown)
    whole = [] if len(parts) > 1 and is_personal_name(parts[0]) else [_VIA.sub("", shown)]
    return list(dict.fromkeys(filter(None, map(_cleaned, (*whole, *parts[1:], parts[0])))))


def _shown(mail: Sequence[Message]) -> Counter[str]:
    return Counter(message.sender_name[:MAX_SHOWN] for message in mail)


def _usual(mail: Sequence[Message]) -> str:
    """The display name of over half of the mail."""
    shown = _shown(mail[: parameters.NAME_SAMPLE]).elements()
    names = Counter(name for one in shown for name in _parts(_VIA.sub("", one))[:1] or [""])
    return next((name for name, size in names.most_common(1) if 2 * size > names.total()), "")


def _displayed(label: str, mail: Sequence[Message]) -> str:
    """The best display name, or part of one, that a domain's label or a local part has a word of."""
    label, ranks = _squashed(label), Counter[str]()
    for shown, size in _shown(mail).most_common(parameters.NAME_SAMPLE):
        for name in _parts(shown):
            keys = (_squashed(word) for word in words(name) if word.isalpha() and not is_stop(word, "en"))
            ends = (label.startswith(key) or label.endswith(key) for key in keys if len(key) > 2)
            shares = any(ends) and name.casefold() not in given_names()
            exact = _squashed(name) == label
            if exact or shares:
                # "Ann Lee" is a better name than "Lee", which is what is left of "Team Lee".
                spaced = " " in name and not name[-1].isdigit()
                ranks[name] += size * (9 if exact and label.isalpha() else 4 if spaced else 1)
    best = _squashed(max(ranks, key=lambda name: (ranks[name], name), default=""))
    spellings = (name for name in ranks if _squashed(name) == best)
    return max(spellings, key=lambda name: (" " in name, ranks[name]), default="")


def _spelled(label: str, mail: Sequence[Message]) -> str:
    """The capitalised words that the mail mostly writes for the label: "Water Works" for waterworks."""
    spaced = re.compile(rf"\b{' ?'.join(filter(str.isalnum, label[:MAX_LENGTH]))}\b(?![.@]\w)", re.I)
    texts = (f"{m.list_name} {m.subject} {m.text}" for m in mail[: parameters.NAME_SAMPLE // 4])
    found = Counter(name for text in texts for name in spaced.findall(text) if name[:1].isupper())
    return max(found, key=lambda name: (not name.isupper(), found[name]), default="")


def _is_opaque(label: str) -> bool:
    """Whether it looks like the ids that mailing services give out."""
    return sum(map(str.isdigit, label)) > 4 or len(label) > MAX_LENGTH
