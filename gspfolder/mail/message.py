"""What gspfolder keeps of one message."""

from dataclasses import dataclass

FETCH_CAP = 64 * 1024
"""Bytes read of each message, from a server or from a file."""

MAX_TEXT = 3000
"""Characters kept of what the author wrote."""


@dataclass(frozen=True, slots=True)
class Message:
    """Plain values only, so that the store can keep them as JSON."""

    subject: str = ""
    sender: str = ""  # the From address, in lower case like all addresses here
    sender_name: str = ""
    recipients: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # display names from From, To and Cc
    date: int | None = None  # the Date header, in seconds since 1970
    message_id: str = ""
    references: tuple[str, ...] = ()
    list_id: str = ""
    discussion: bool = False  # List-Id with List-Post
    bulk: bool = False  # List-Unsubscribe
    automatic: bool = False  # an auto-reply or a bounce
    dmarc_failed: bool = False  # never for discussion lists, which often break DMARC
    text: str = ""  # what the author wrote
    quoted: str = ""  # what they quoted or forwarded
    attachments: tuple[str, ...] = ()
    readable: bool = True  # False if only the headers could be read
