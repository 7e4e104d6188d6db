"""The people and organisations that a mailbox's own headers name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from gspfolder.mail.message import Message
from gspfolder.text.hashes import hash64
from gspfolder.text.lexicon import everyday_given_names, family_names, given_names, is_ordinary, zipf

_RARE_ZIPF, _COMMON_ZIPF = 3.5, 4.5  # word frequencies, on the Zipf scale
_NAME_WORD = re.compile(r"[^\W\d_][^\W\d_]+(?:['-][^\W\d_]+)?")
_ASIDE = re.compile(r"\(.*|\[.*| via .*| - .*|\b(?:dr|prof|mrs?|ms|jr)\b")
_DOTTED = re.compile(r"([a-z]{2,})[._](?:[a-z]?\.)?([a-z]{2,})@")
_ORGANISATION = re.compile(r"[@.]([a-z]{3,})\.(?:(?:com?|org|ac|gov|net)\.[a-z]{2}|[a-z]+)$")


@dataclass(frozen=True)
class Names:
    hashes: frozenset[int] = frozenset()

    @classmethod
    def learn(cls, messages: Sequence[Message]) -> Self:
        """From display names, from addresses like ann.lee@, and from the senders' domains."""
        shown, senders = {name for m in messages for name in m.names}, {m.sender for m in messages}
        recipients = {address for message in messages for address in message.recipients}
        pairs = {pair for name in shown if (pair := _given_and_family(name))}
        pairs |= {(found[1], found[2]) for found in map(_DOTTED.match, senders | recipients) if found}
        domains = {found[1] for found in map(_ORGANISATION.search, senders) if found}
        entries = {f"organisation {domain}" for domain in domains if not is_ordinary(domain)}
        for given, family in pairs:
            if _is_person(given, family) and (given in given_names() or given not in domains):
                entries |= {f"person {given} {family}", f"given {given}", f"family {family}"}
        return cls(frozenset(map(hash64, entries)))

    def has(self, role: str, words: str) -> bool:
        """role is "person", "given", "family" or "organisation"; words are case-folded."""
        return hash64(f"{role} {words}") in self.hashes


def _given_and_family(name: str) -> tuple[str, str] | None:
    family, comma, given = _ASIDE.sub("", name.casefold()).partition(",")
    words = _NAME_WORD.findall(f"{given} {family}" if comma else family)
    return (words[0], words[-1]) if 2 <= len(words) <= 4 and "@" not in name else None


def _is_person(given: str, family: str) -> bool:
    """As against "Customer Service" and "Acme Orders"."""
    if given in everyday_given_names() and not is_ordinary(given):
        return family in family_names() or zipf(family) < _COMMON_ZIPF
    if given in given_names():
        return family in family_names() or _is_strange(family)
    plain_family = family in family_names() and not is_ordinary(family)
    return _is_strange(given) and (_is_strange(family) or plain_family)


def _is_strange(word: str) -> bool:
    return zipf(word) < _RARE_ZIPF and not is_ordinary(word)
