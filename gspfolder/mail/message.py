"""What gspfolder keeps of one message."""

from dataclasses import dataclass
from enum import StrEnum

DAY = 86_400

FETCH_CAP = 256 * 1024
"""Bytes read of each message, from a server or from a file."""

MAX_TEXT = 3000
"""Characters kept of what the author wrote."""

VIA = " via "
"""In "Ann via talk", the name under which a list sends a post from its own address."""


class Sign(StrEnum):
    """What the headers and the MIME structure show about how a message was sent."""

    GENERATED = "generated"  # Auto-Submitted, or a request for no auto-replies
    PRECEDENCE = "precedence"  # Precedence: bulk, list or junk
    FEEDBACK = "feedback"  # Feedback-ID and its like, which mailing services add
    BOUNCE_ADDRESS = "bounce-address"  # the Return-Path is not the sender's, but one that collects bounces
    MAIL_CLIENT = "mail-client"  # User-Agent or X-Mailer
    INVITATION = "invitation"  # a calendar part that asks for an answer, or cancels
    BOUNCE = "bounce"  # a report that mail was not delivered
    ANSWERED = "answered"  # the owner has written to the sender; the store adds this, as no header shows it


@dataclass(frozen=True, slots=True)
class Message:
    """Plain values only, so that the store can keep them as JSON."""

    subject: str = ""
    sender: str = ""  # the real one, also behind a forwarder; in lower case like all addresses here
    sender_name: str = ""
    recipients: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # display names from From, To and Cc
    date: int | None = None  # the Date header, in seconds since 1970
    message_id: str = ""
    references: tuple[str, ...] = ()
    list_id: str = ""
    discussion: bool = False  # List-Id, and a List-Post that is a mail address
    bulk: bool = False  # List-Unsubscribe
    automatic: bool = False  # an auto-reply or a bounce
    dmarc_failed: bool = False  # the receiving server's result; lists often cause a failure
    text: str = ""  # what the author wrote
    quoted: str = ""  # what they quoted or forwarded
    attachments: tuple[str, ...] = ()
    list_name: str = ""  # the description in List-Id, before the id itself
    list_address: str = ""  # where List-Post says to post
    delivered_to: str = ""  # the owner's address as their server saw it: Delivered-To or X-Original-To
    reason: str = ""  # why a forge or tracker says it sent this, such as "mention" or "review_requested"
    signs: tuple[str, ...] = ()  # of how it was sent; each is a Sign
    readable: bool = True  # False if only the headers could be read
    forwarder: str = ""  # the service that passed it on and the host that it used; "" for direct mail
    reverse_alias: str = ""  # what the owner writes to, to reach the sender through the forwarder
    handle: str = ""  # the owner's user name, as a forge's header gives it
    ending: str = ""  # the last lines of a text that was cut short, where a log tells how the job went
    unsubscribe: str = ""  # an address from List-Unsubscribe, which is only ever shown

    @property
    def shown_sender(self) -> str:
        return self.sender_name.strip() or self.sender

    @property
    def source(self) -> str:
        return self.list_id or self.sender


@dataclass(frozen=True, slots=True)
class Summary:
    """What a server says of one copy, without its text."""

    uid: int
    identity: bytes
    size: int
    arrived: float
    flags: frozenset[str]
