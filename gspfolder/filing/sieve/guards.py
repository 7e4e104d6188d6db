"""Tests that exempt a message from all Sieve rules.

It then reaches the inbox and the daemon decides, so a false match is harmless.
"""

from collections.abc import Iterator

from gspfolder.filing.rules import Rules, plain
from gspfolder.filing.sieve.conditions import glob_literal, strings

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


def tests(rules: Rules) -> Iterator[str]:
    """What the config keeps, spam, forgeries, bounces, auto-replies and mentions."""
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
