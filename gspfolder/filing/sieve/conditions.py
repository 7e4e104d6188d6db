"""Sieve tests, each paired with the same test on a stored message, so that a rule can be tried out."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from gspfolder.filing.rules import Rules, plain
from gspfolder.mail.message import Message, Sign

_ALWAYS = (
    'header :matches ["x-spam", "x-spam-flag", "x-spam-status"] ["yes*", "true*"]',
    'header :matches "x-spam-score" "spam*"',  # Stalwart adds X-Spam-Status only after the script has run
    'header :contains ["x-spam-action", "x-rspamd-action"] ["add header", "rewrite", "reject"]',
    'header :contains "subject" ["[spam]", "*spam*", "* spam *"]',
    'header :contains "authentication-results" "dmarc=fail"',
    'header :contains "auto-submitted" "auto-replied"',
    'header :contains "content-type" ["multipart/report", "text/calendar"]',
    'header :contains "from" ["mailer-daemon", "postmaster"]',
    'exists "x-failed-recipients"',
    'header :contains ["x-github-reason", "x-gitlab-notificationreason"] ["mention", "review", "assign"]',
)


class Condition(NamedTuple):
    text: str
    holds: Callable[[Message], bool]

    def __invert__(self) -> "Condition":
        return Condition(f"not {self.text}", lambda message: not self.holds(message))


def quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def strings(texts: Iterable[str]) -> str:
    some = list(map(quoted, texts))
    return some[0] if len(some) == 1 else f"[{', '.join(some)}]"


def glob_literal(text: str) -> str:
    """For :matches. The brace is escaped because ${ starts a variable in a script that requires those."""
    return re.sub(r"[*?\\]|(?<=\$)\{", r"\\\g<0>", text)


HAS_UNSUBSCRIBE = Condition('exists "list-unsubscribe"', lambda message: message.bulk)
HAS_LIST_ID = Condition('exists "list-id"', lambda message: bool(message.list_id))
IS_REPLY = Condition(
    'header :contains ["in-reply-to", "references"] "<"', lambda message: bool(message.references)
)
IS_GENERATED = Condition(
    'anyof (header :contains "auto-submitted" "auto", exists "x-auto-response-suppress")',
    lambda message: Sign.GENERATED in message.signs,
)


def sender_is(address: str) -> Condition:
    key = quoted(glob_literal(address))
    return Condition(f'address :matches "from" {key}', lambda message: message.sender == address)


def list_is(list_id: str) -> Condition:
    """The id comes last in the header. The description before it may name any list."""
    keys = strings([f"*<{glob_literal(list_id)}>", glob_literal(list_id)])
    return Condition(f'header :matches "list-id" {keys}', lambda message: message.list_id == list_id)


def addressed_to(addresses: Iterable[str]) -> Condition:
    """With or without a +detail."""
    parts = [address.rpartition("@") for address in sorted(set(addresses))]
    globs = (f"{glob_literal(a)}{detail}@{glob_literal(b)}" for a, _, b in parts for detail in ("", "+*"))
    pattern = re.compile("|".join(rf"{re.escape(a)}(\+.*)?@{re.escape(b)}" for a, _, b in parts))
    return Condition(
        f'address :matches ["to", "cc", "bcc"] {strings(globs)}',
        lambda message: any(map(pattern.fullmatch, message.recipients)),
    )


def replies_to(hosts: Iterable[str]) -> Condition:
    """Its parent's Message-ID was made at one of these hosts, or below one."""
    endings = tuple(mark + host for host in sorted(set(hosts)) for mark in "@.")
    keys = [f"*{glob_literal(ending)}>" for ending in endings]
    return Condition(
        f'anyof (header :matches "in-reply-to" {strings(key + "*" for key in keys)}, '
        f'header :matches "references" {strings(keys)})',
        lambda message: bool(message.references) and message.references[-1].lower().endswith(endings),
    )


def guards(rules: Rules) -> Iterator[str]:
    """Exempt from all rules what the config keeps, spam, forgeries, bounces, auto-replies and mentions.

    The daemon then decides, so a false match is harmless.
    """
    for entry in rules.keep:
        literal = glob_literal(entry)
        keys = [f"*{literal}", f"*.{literal[1:]}"] if entry[0] == "@" else [literal]
        yield f'address :matches "from" {strings(keys)}'
    for phrase in rules.keep_subjects:
        yield f'header :matches "subject" {strings(_subject_globs(phrase))}'
    yield from _ALWAYS


def _subject_globs(phrase: str) -> list[str]:
    """Sieve ignores the case of ASCII letters only, so the other usual spellings are written out."""
    unaccented = " ".join(map(plain, phrase.split()))
    spellings = (phrase, phrase.lower(), phrase.upper(), phrase.capitalize(), phrase.title(), unaccented)
    distinct = {spelling.encode().lower().decode() for spelling in spellings}
    return sorted(f"*{'*'.join(map(glob_literal, spelling.split()))}*" for spelling in distinct)
