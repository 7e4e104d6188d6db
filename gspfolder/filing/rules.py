"""What gets filed, and when. learning/verdict.py decides which mail needs the owner by what it says."""

import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from gspfolder.filing.folders import Mode
from gspfolder.learning.reasons import NO_SECTION
from gspfolder.learning.types import Attention
from gspfolder.mail.message import DAY, Message, Sign

# The digest is known by its sender alone, so also after a lost store. An imitation only stays in the inbox.
DIGEST_SENDER = "digest@gspfolder.invalid"
LONG_WAIT = 7  # times the wait, for unread mail and for opened mail that needs the owner
NOTICE_HOLD = 30 * DAY
SEEN, FLAGGED, DRAFT, DELETED = "\\seen", "\\flagged", "\\draft", "\\deleted"
ANSWERED = "\\answered"
FROM_A_PERSON = "from a person"

# Keywords that say what a flag says: Thunderbird's Important, To Do and Later, and words for those.
_TAG = re.compile(
    r"^label[145]$|^(?!not|non|un|nicht)(?:important|wichtig|belangrijk|urgen|dringend|priorit)"
    r"|to ?do\b|follow ?up|later\b|remind|snooze|\b(?:action|reply|respond|waiting|pending|tasks?|pinned)\b"
    r"|erledigen|spaeter|spater|wiedervorlage|a faire|plus tard|pendiente|por hacer|da fare|te doen|a fazer"
)


@dataclass(frozen=True, slots=True)
class Candidate:
    """One copy of a message, with the folder that it is bound for."""

    mail: Message  # without its text
    copy_id: int = 0
    message: int = 0
    mailbox: int = 0
    folder: int = 0  # or NO_FOLDER
    confidence: float = 0
    arrived: float = 0
    flags: frozenset[str] = frozenset()  # in lower case
    read_at: float | None = None  # when first seen read; None if it is unread, or was read from the start
    attention: Attention | None = None  # this and the next two are the Prediction's
    machine: bool = False
    own_list: bool = False  # its folder is that of the list it came through
    replies_to_owner: bool = False  # its parent is in Sent
    addressed_to_owner: bool = False  # a list post whose author put the owner into To or Cc
    sieved: bool = False  # instead it lies in `folder` already, where the Sieve script has put it
    likelihood: float | None = None  # that it needs the owner
    doubt: str | None = None  # why its folder is only a guess
    personal: bool = False  # a person wrote it, and not to a list
    answered: bool = False  # a reply to it is in Sent
    requested: bool = False  # it is an old digest, or a folder of the owner's making asks for it
    filed: bool = False  # it has another folder already


@dataclass(frozen=True, slots=True)
class Rules:
    mode: Mode
    wait: float
    keep: tuple[str, ...] = ()
    keep_subjects: tuple[str, ...] = ()
    waits: Mapping[int, float] = field(default_factory=dict)  # by folder, where the config gives one
    muted: int | None = None  # the folder
    archive_after: float | None = None


@dataclass(frozen=True, slots=True)
class Hold:
    reason: str
    until: float = math.inf
    need: str = ""  # why it needs the owner, in short, if it does

    @property
    def needs_owner(self) -> bool:
        return bool(self.need)

    @property
    def is_temporary(self) -> bool:
        return self.until < math.inf


class Exclusion(NamedTuple):
    reason: str
    applies: Callable[[Message, Set[str], Rules], bool]


class Need(NamedTuple):
    reason: str
    applies: Callable[[Candidate], bool]
    for_good: bool = False  # unless a machine wrote it; other holds end NOTICE_HOLD after arrival
    lead: str = ""  # what comes before the reason in a sentence


# Mail that is neither filed nor learned from, in any mode. The first row that applies gives the reason.
EXCLUSIONS = (
    Exclusion("it is a digest", lambda mail, *_: mail.sender == DIGEST_SENDER),
    Exclusion("its sender is in keep", lambda mail, _, rules: _is_listed(mail.sender, rules.keep)),
    Exclusion("its subject matches keep_subjects", lambda mail, _, rules: _has_phrase(mail.subject, rules)),
    Exclusion("it is marked as junk", lambda _, flags, __: _is_junk(flags)),
    Exclusion("it failed DMARC", lambda mail, *_: mail.dmarc_failed),
    Exclusion("it is a draft", lambda _, flags, __: DRAFT in flags),
    Exclusion("it is marked as deleted", lambda _, flags, __: DELETED in flags),
)

# Mail that needs the owner, and is not moved while unread. The first row that applies gives the reason.
NEEDS = (
    Need("replies to a message of yours", lambda one: one.replies_to_owner, for_good=True),
    Need("author put you into To or Cc", lambda one: one.addressed_to_owner, for_good=True, lead="its "),
    Need(
        "from someone you have written to",
        lambda one: Sign.ANSWERED in one.mail.signs and not (one.machine or one.own_list),
        for_good=True,
    ),
    Need("mentions you or asks for your review or work", lambda one: one.attention == Attention.MENTION),
    Need("an invitation", lambda one: one.attention == Attention.INVITATION, lead="is "),
    Need("says that your mail was not delivered", lambda one: one.attention == Attention.BOUNCE),
    Need("seems to ask you to act", lambda one: one.attention == Attention.ACTION),
    Need("not this sender's routine mail", lambda one: one.attention == Attention.UNUSUAL),
    Need("from a person who is trying to reach you", lambda one: one.attention == Attention.PERSON),
    Need("like mail that you moved back to the inbox", lambda one: one.attention == Attention.TAKEN_BACK),
    Need(FROM_A_PERSON, lambda one: one.personal and one.requested and not one.filed, for_good=True),
)


def exclusion_reason(mail: Message, flags: Set[str], rules: Rules) -> str | None:
    return next((row.reason for row in EXCLUSIONS if row.applies(mail, flags, rules)), None)


def hold(one: Candidate, mode: Mode, rules: Rules, now: float) -> Hold | None:
    """Why the message stays for now, or None if it is filed."""
    # Lists break signatures, so a post that failed DMARC may still go to its list's folder.
    excused, old_digest = one.mail.dmarc_failed and one.own_list, one.mail.sender == DIGEST_SENDER
    mail = Message() if old_digest else replace(one.mail, dmarc_failed=False) if excused else one.mail
    if reason := exclusion_reason(mail, one.flags, rules):
        return Hold(reason)
    muted = one.folder == rules.muted
    until = one.arrived + NOTICE_HOLD if one.doubt == NO_SECTION else math.inf  # an imitation stays for good
    unsure = one.doubt and now < until and SEEN not in one.flags and not (muted or one.requested)
    doubt = Hold(f"it is unread and {one.doubt}", until) if unsure else None
    if mode is not Mode.FOLDERS:
        return doubt  # labels and keywords hide nothing
    if FLAGGED in one.flags:
        return Hold("it is flagged")
    if any(map(_is_tag, one.flags)):
        return Hold("you tagged it as important or to do")
    if old_digest or (muted and one.personal):
        return None
    return _while_needed(one, now) or doubt or (None if muted else _wait(one, rules, now))


def hold_from_archive(one: Candidate, rules: Rules, now: float) -> Hold | None:
    """For mail that has no folder."""
    if SEEN not in one.flags:
        return Hold("it is unread")
    due = one.arrived + (rules.archive_after or 0)
    young = Hold("no folder fits it, and it is not old enough for the Archive", due) if due > now else None
    return hold(one, Mode.FOLDERS, rules, now) or young


def attention(one: Candidate, rules: Rules, now: float) -> Hold | None:
    """Why unread inbox mail is worth the owner's look, in any mode and whether or not it is held."""
    if DELETED in one.flags or _is_junk(one.flags) or (one.folder == rules.muted and one.personal):
        return None
    recent = one.personal and not one.mail.dmarc_failed and now < one.arrived + NOTICE_HOLD
    letter = Hold(f"it is unread and {FROM_A_PERSON}", need=FROM_A_PERSON) if recent else None
    return _while_needed(one, now) or letter


def comes_back(one: Candidate, rules: Rules, now: float) -> bool:
    """Whether the Sieve script, which cannot read, has filed unread mail that belongs in the inbox."""
    kept = _is_listed(one.mail.sender, rules.keep) or _has_phrase(one.mail.subject, rules)
    untouched = one.flags.isdisjoint((SEEN, DELETED)) and not _is_junk(one.flags)
    return untouched and (kept or _while_needed(one, now) is not None)


def need(one: Candidate) -> Need | None:
    return next((row for row in NEEDS if row.applies(one)), None)


def _while_needed(one: Candidate, now: float) -> Hold | None:
    if SEEN in one.flags or not (row := need(one)):
        return None
    until = math.inf if row.for_good and not one.machine else one.arrived + NOTICE_HOLD
    return Hold(f"it is unread and {row.lead}{row.reason}", until, row.reason) if until > now else None


def _wait(one: Candidate, rules: Rules, now: float) -> Hold | None:
    wait, since = rules.waits.get(one.folder, rules.wait), one.arrived
    answered = one.answered or ANSWERED in one.flags
    if SEEN in one.flags and need(replace(one, requested=False)) and not answered:
        reason, wait = "it needed you, and you opened it only recently", wait * LONG_WAIT
        since = min(one.read_at or since, now)
    elif SEEN in one.flags and one.read_at is not None:
        reason, since = "you read it only recently", min(one.read_at, now)
    elif one.own_list and one.folder not in rules.waits:
        return None
    elif SEEN in one.flags or one.mail.bulk or one.own_list:
        reason = "it is still recent"
    else:
        reason, wait = "it is unread and still recent", wait * LONG_WAIT
    return Hold(reason, since + wait) if wait and since + wait > now else None


@lru_cache(maxsize=1000)
def _is_tag(flag: str) -> bool:
    return bool(_TAG.search(" ".join(map(plain, re.findall(r"[^\W_]+", flag)))))


def _is_listed(sender: str, keep: tuple[str, ...]) -> bool:
    domain = "." + sender.rpartition("@")[2]
    return any(entry == sender or (entry[0] == "@" and domain.endswith("." + entry[1:])) for entry in keep)


def _has_phrase(subject: str, rules: Rules) -> bool:
    return any(plain(phrase) in plain(subject) for phrase in rules.keep_subjects)


def _is_junk(flags: Set[str]) -> bool:
    """A message marked both as junk and as not junk is neither (RFC 9051, 2.3.2)."""
    marks = ("$junk", {"$notjunk"}), ("junk", {"nonjunk", "notjunk"})
    return "$phishing" in flags or any(junk in flags and not flags & denials for junk, denials in marks)


@lru_cache(maxsize=1000)
def plain(text: str) -> str:
    """Without case, accents, spacing and invisible characters, and with one sort of apostrophe."""
    letters = unicodedata.normalize("NFKD", text).casefold().replace("\u2019", "'")
    return "".join(c for c in letters if not c.isspace() and unicodedata.category(c) not in ("Mn", "Cf"))
