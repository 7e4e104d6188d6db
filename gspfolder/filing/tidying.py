"""Tells tidying from teaching, when the owner has moved much mail to one place at once.

Tidying is a move of many senders' mail that has nothing in common, such as "select all". It teaches nothing.
"""

from collections import Counter
from collections.abc import Sequence
from math import sqrt

from gspfolder.mail.message import Message
from gspfolder.text.tokens import Stems

MANY_SENDERS = 4
ONE_SENDER = 0.8  # the share of the mail from which a move is about one sender
# A word is in common if more of the moved senders use it than of all senders, by a share of
# LEAD + NOISE / sqrt(senders). Random picks from real mailboxes stay below that.
LEAD, NOISE = 0.13, 0.55
_SHORT_LINE = 25  # characters; greetings and signatures are no topic


def has_many_senders(moved: Sequence[Message]) -> bool:
    senders = Counter(one.source for one in moved)
    return len(senders) >= MANY_SENDERS and max(senders.values()) < ONE_SENDER * len(moved)


def has_a_word_in_common(moved: Sequence[Message], mailbox: Sequence[Message]) -> bool:
    """For mail of many senders. `mailbox` is a sample of all the account's mail."""
    senders, anywhere = len({one.source for one in moved}), _shares(mailbox)
    # The first sender who uses a word does not count, since it takes two to have it in common.
    leads = ((share * senders - 1) / (senders - 1) - anywhere[word] for word, share in _shares(moved).items())
    return max(leads, default=0) >= LEAD + NOISE / sqrt(senders)


def _shares(mail: Sequence[Message]) -> Counter[str]:
    """The share of the mail that has each word, with each sender counting the same."""
    stems, sizes, shares = Stems(), Counter(one.source for one in mail), Counter[str]()
    for message in mail:
        lines = (line for line in message.text[:1000].split("\n") if len(line) > _SHORT_LINE)
        weight = 1 / sizes[message.source] / len(sizes)
        shares.update(dict.fromkeys(stems("\n".join((message.subject, *lines))), weight))
    return shares
