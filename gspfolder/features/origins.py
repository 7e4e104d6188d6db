"""The list or domain that mail comes from, and which folders take mail only from some."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

from gspfolder import parameters
from gspfolder.mail.domains import domain
from gspfolder.mail.message import DAY, Message
from gspfolder.text.hashes import hash64


def is_in_house(messages: Sequence[Message]) -> bool:
    """Whether most of the mail comes from the domain that it is addressed to."""
    inside = [domain(m.sender) == domain(to) for m in messages for to in m.recipients[:1]]
    return 2 * sum(inside) > len(inside)


def origin_keys(message: Message) -> tuple[int, int]:
    """Of its list and of its sender's domain. A domain by way of a forwarder is another origin."""
    home = f"domain {domain(message.sender)} {message.forwarder}".strip()
    return hash64(f"list {message.list_id}"), hash64(home)


def allowed_origins(messages: Sequence[Message], labelled: Sequence[bool]) -> set[int]:
    """The only lists or domains that a folder of one list's or one sender's mail takes. Empty for any.

    A lookalike that slipped in among the mail does not make its domain known: that takes mail on
    several days, by the folder's usual forwarder if by any, or a labelled example.
    """
    if not messages:
        return set()
    lists = Counter(message.list_id for message in messages if message.list_id)
    if sum(size for _, size in lists.most_common(2)) >= parameters.ONE_ORIGIN * len(messages):
        keys = [origin_keys(message)[not message.list_id] for message in messages]
    elif _from_one_sender(messages):
        keys = [origin_keys(message)[1] for message in messages]
    else:
        return set()
    routes = ("", Counter(message.forwarder for message in messages).most_common(1)[0][0])
    usual = ((key, m) for key, m in zip(keys, messages, strict=True) if m.forwarder in routes)
    days = Counter(key for key, _ in {(key, (message.date or 0) // DAY) for key, message in usual})
    lasting = (key for key in days if days[key] >= parameters.MIN_DAYS)
    return {Counter(keys).most_common(1)[0][0], *compress(keys, labelled), *lasting}


def _from_one_sender(messages: Sequence[Message]) -> bool:
    """A firm that writes from a few addresses, or from any number under one name, is one sender."""
    main = Counter(domain(message.sender) for message in messages).most_common(1)[0][0]
    home = Counter(message.sender for message in messages if domain(message.sender) == main)
    names = Counter(message.sender_name for message in messages if message.sender_name)
    addresses = sum(size for _, size in home.most_common(3))
    return max([addresses, *names.values()]) >= parameters.ONE_ORIGIN * len(messages)
