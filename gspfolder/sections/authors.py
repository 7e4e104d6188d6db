"""The one definition of who wrote a message: a person, a machine, or a person through a mailing list."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from pathlib import Path
from typing import Self

from gspfolder import parameters
from gspfolder.mail.message import VIA, Message, Sign
from gspfolder.sections import logits, wording
from gspfolder.text.hashes import hash64
from gspfolder.text.lexicon import given_names, is_ordinary, zipf
from gspfolder.text.subjects import Subject
from gspfolder.text.tokens import unaccented, words

_ROBOT_ADDRESS = re.compile(
    r"n(?:o|ot|e|on|ao|iet|icht)[._-]?(?:pas[._-]?)?(?:repl|r[ei]spo|repond|(?:be)?antwo)|keine[._-]?antwort"
    r"|notif|newslet|nieuwsbrief|auto[._-]|automat|mailer|daemon|robot|^bot\b|^alert|^cron|^root$"
    r"|^notices?$|powiadomieni|oznameni|uvedomlen|bildirim|ertesit|ikke.?svar|svar.?(?:ej|ikke)|n[ie]+.?odpo[vw]"
)
_NAME_AND_NUMBER = re.compile(r"[a-z._-]*(?:\d[._-]?){8,13}[a-z._-]*")
_TAG = re.compile(r"\[([^\W\d_][\w .:/&'-]{1,38}\w)\]")
# Tags that anyone may write, which mark no list.
_PLAIN_TAG = re.compile(
    r"(?:patch|rfc|pull|bug|ot|spam|ext|urgent|dringend|important|wichtig|action|fyi|info|secure|reminder"
    r"|confidential|update|solved|caution|warning|suspected|bulk)(?:e|ed|ernal)?\b(?!-)"
)


class Author(IntEnum):
    PERSON = 0
    MACHINE = 1
    LIST = 2


@dataclass(frozen=True)
class Authors:
    """What a mailbox shows beyond any one message, as hashes."""

    robots: frozenset[int] = frozenset()  # senders whose mail as a whole looks like a machine's
    lists: frozenset[int] = frozenset()  # list ids and subject tags that many people post under

    @classmethod
    def learn(cls, messages: Sequence[Message], subjects: Sequence[Subject], known_lists: Set[int]) -> Self:
        sent, posted, tagged = defaultdict(list), defaultdict(list), Counter[str]()
        for message, subject in zip(messages, subjects, strict=True):
            sent[sender_key(message)].append((message, subject))
            if not _is_robot_address(message.sender) and (message.list_id or not message.bulk):
                posted[list_key(message, subject)].append(message)
            tagged[_tag(subject)] += bool(message.list_id)
        robots = (sender for sender, some in sent.items() if sender and _is_a_robot(some))
        # Mail that has a list's tag but not its id was sent off the list.
        lists = [k for k, some in posted.items() if k and _has_many_posters(some) and len(some) > tagged[k]]
        return cls(frozenset(map(hash64, robots)), frozenset(map(list_hash, lists)).union(known_lists))

    def of(self, message: Message, subject: Subject, model: Path | None = None) -> Author:
        key = list_key(message, subject)
        listed = key and (list_hash(key) in self.lists or _is_addressed_to_its_list(message))
        if listed and not message.reason:
            return Author.LIST
        if message.automatic:  # answers the owner's own mail, whatever wrote it
            return Author.PERSON
        is_robot = hash64(sender_key(message)) in self.robots
        evidence = _header_evidence(message, subject) + parameters.ROBOT_SENDER * is_robot
        if abs(evidence) < parameters.WORDING_EVIDENCE:
            evidence += parameters.FOOTER_EVIDENCE * wording.opening(message).has_footer
            evidence += parameters.TRACKING_EVIDENCE * logits.has_a_tracking_number(message)
            reader = None if wording.is_legible(message) else model
            most = parameters.MAX_IMPERSONAL_ABROAD if reader else parameters.MAX_IMPERSONAL
            if evidence + most > 0:
                reader = reader if wording.score(message)[wording.PERSON] < 0 else None  # since it is slow
                personal = logits.of_wording(message, reader)[wording.PERSON]
                evidence += min(parameters.WORDING_NEUTRAL - personal, most)
        return Author.MACHINE if evidence > 0 else Author.PERSON


def _header_evidence(message: Message, subject: Subject) -> float:
    sender = _sender_evidence(message.sender, message.sender_name)
    found = {
        "unsubscribe header": message.bulk,
        "list header": bool(message.list_id),
        "mailing service": Sign.FEEDBACK in message.signs,
        "generated": Sign.GENERATED in message.signs,
        "precedence": Sign.PRECEDENCE in message.signs,
        "bounce address": Sign.BOUNCE_ADDRESS in message.signs,
        "mail client": Sign.MAIL_CLIENT in message.signs and not message.bulk,
        "reply": subject.reply,
        "answered": Sign.ANSWERED in message.signs,
    }
    return sender + sum(parameters.MACHINE_EVIDENCE[name] for name in found if found[name])


@lru_cache(maxsize=20_000)
def _sender_evidence(address: str, name: str) -> float:
    local, _, host = address.partition("@")
    personal, parts = is_personal_name(name or local), [w for w in words(unaccented(name)) if len(w) > 2]
    own_address = personal and (not name or any(part[:4] in local for part in parts))
    found = {
        "prior": True,
        "robot address": _is_robot_address(address),
        "role address": not own_address and _is_role_address(address),
        "firm's name": not personal and any(part in host.rpartition(".")[0] for part in parts),
        "personal name": personal,
        "personal address": own_address,
    }
    return sum(parameters.MACHINE_EVIDENCE[name] for name in found if found[name])


def sender_key(message: Message) -> str:
    """The sender's address or, if that is new for each message, their name and host; and the forwarder."""
    local, _, host = message.sender.partition("@")
    sender = f"{message.sender_name} at {host}" if _is_made_for_one_message(local) else message.sender
    return f"{sender} via {message.forwarder}" if message.forwarder else sender


def list_key(message: Message, subject: Subject) -> str:
    """The list's id or, without one, the subject's tag in brackets; "" if there is neither."""
    return message.list_id or _tag(subject)


def list_hash(key: str) -> int:
    return hash64(f"list {key}")


def _tag(subject: Subject) -> str:
    tag = _TAG.match(subject.text)
    return tag[0].casefold() if tag and not _PLAIN_TAG.match(tag[1].casefold()) else ""


@lru_cache(maxsize=20_000)
def is_personal_name(name: str) -> bool:
    """True for "Ann Lee", "Lee, Ann", "Ann" and "ann.lee"; false for "Acme Orders" and "Ann from Acme"."""
    parts = [word for word in words(re.sub(r"\d", " ", name)) if len(word) > 1]
    given = [word for word in parts if word in given_names() and not is_ordinary(word)]
    common = [word for word in parts if word not in given and is_ordinary(word) and zipf(word) > 4]
    if given:
        return len(parts) <= 3 and len(common) <= (len(parts) == 2)
    return len(parts) == 2 and not common and "." in name and name.islower()


def _is_role_address(address: str) -> bool:
    """Like orders@ or shipment-tracking@, or at a host for mailings, like news.acme.example."""
    local, _, host = address.partition("@")
    named = [word for word in words(f"{local} {' '.join(host.split('.')[:-2])}") if len(word) > 3]
    return any(wording.has_a_meaning(word) and word not in given_names() for word in named)


def _is_robot_address(address: str) -> bool:
    local = address.partition("@")[0]
    return _ROBOT_ADDRESS.search(local) is not None or _is_made_for_one_message(local)


def _is_made_for_one_message(local: str) -> bool:
    """Many digits, unless they are a date of birth or a telephone number beside a name."""
    if len(local) <= 15 or sum(map(str.isdigit, local)) <= 7:
        return False
    personal = _NAME_AND_NUMBER.fullmatch(local)
    return not personal or any(len(w) > 3 and wording.has_a_meaning(w) for w in re.findall("[a-z]+", local))


def _is_addressed_to_its_list(message: Message) -> bool:
    """A newsletter is addressed to its reader, and a list's own mail to the list."""
    if not message.list_id or _is_robot_address(message.sender):
        return False
    dotted = (address.replace("@", ".") for address in message.recipients)
    names = (address.partition("@")[0] for address in message.recipients)  # a list may have several hosts
    to_its_id = message.list_id in dotted and message.list_id != _poster(message).replace("@", ".")
    return to_its_id or message.list_address.partition("@")[0] in names


def _poster(message: Message) -> str:
    return message.sender_name if VIA in message.sender_name else message.sender


def _is_a_robot(mail: Sequence[tuple[Message, Subject]]) -> bool:
    """Its headers mostly say so, or it writes a lot and never replies, or always in the same words."""
    if 2 * sum(_header_evidence(*one) > 0 for one in mail) > len(mail) > 1:
        return True
    if sum(subject.reply for _, subject in mail) > parameters.ROBOT_REPLIES * len(mail):
        return False
    wordings = Counter(tuple(term.key for term in subject.terms) for _, subject in mail)
    repeated = sum(size for keys, size in wordings.items() if keys and size > 1)
    templated = len(mail) >= parameters.MIN_MESSAGES and repeated >= parameters.ROBOT_REPETITION * len(mail)
    return templated or len(mail) >= parameters.ROBOT_MESSAGES


def _has_many_posters(messages: Sequence[Message]) -> bool:
    """A mailing service may give one list id to all its customers, but they send through it as a service."""
    posters = {_poster(message) for message in messages if Sign.FEEDBACK not in message.signs}
    return len(messages) >= parameters.MIN_MESSAGES and len(posters) >= parameters.TAGGED_LIST_POSTERS
