"""The three ways a command fails: refused, throttled, or lost with its outcome unknown."""

import imaplib
import re

from gspfolder.errors import GspfolderError, Throttled
from gspfolder.imap import quirks

_FIXES = (
    ("quota", "free some space in the mailbox"),
    (r"NOPERM|permission|READ-ONLY", "check the folder's access rights"),
    (r"TRYCREATE|NONEXISTENT", "the folder has gone, and the next cycle will catch up"),
    (r"\[CANNOT\]", "if it is about the name, choose a parent of plain letters"),
    ("", "it will be tried again"),
)


class Refused(GspfolderError):
    """The server finished a command by turning it down. The connection is still good."""

    def __init__(self, text: str, reply: str = "") -> None:
        super().__init__(text)
        self.reply = reply  # the server's own words

    @property
    def mailbox_is_missing(self) -> bool:
        return quirks.NO_SUCH_MAILBOX.search(self.reply) is not None


class OverLimit(Refused):
    """The command named more messages than the server takes at once, and may be done in part (RFC 9738)."""


class Unavailable(Throttled):
    """The server is busy, or cannot read one of the messages."""


class ConnectionLost(GspfolderError):
    """The connection failed, so the outcome of the command is unknown."""


class ServerBye(ConnectionLost):
    """The server said BYE, as Dovecot does when it cannot read a message."""


def classify(error: Exception, doing: str, bye: bytes | None) -> GspfolderError:
    """Turn an error of the libraries into one of the above. `bye` is the text of the server's BYE."""
    if isinstance(error, imaplib.IMAP4.readonly):
        return Refused(f"The server refused {doing}: the folder is read-only; check its access rights.")
    refused = isinstance(error, imaplib.IMAP4.error) and not isinstance(error, imaplib.IMAP4.abort)
    if not refused and bye is None:
        cause = "timed out" if isinstance(error, TimeoutError) else "broke"
        return ConnectionLost(f"The connection {cause} during {doing}; nothing is lost, try again.")
    reply = one_line(str(error) if bye is None else bye.decode(errors="replace"))
    if quirks.NOT_CONNECTED in reply:
        return GspfolderError(quirks.NOT_CONNECTED_ADVICE.format(reply))
    if quirks.BUSY.search(reply):
        failure = Unavailable if quirks.PERHAPS_ONE_MESSAGE in reply and bye is None else Throttled
        text = f"The server is busy or throttling ({reply}); try again later."
        return failure(text, quirks.suggested_wait(reply))
    if bye is not None:
        return ServerBye(f"The server hung up during {doing} ({reply}); nothing is lost, try again.")
    fix = next(fix for sign, fix in _FIXES if re.search(sign, reply, re.I))
    return Refused(f"The server refused {doing} ({reply}); {fix}.", reply)


def one_line(text: str) -> str:
    """A server's words, fit for one line on a terminal."""
    text = re.sub(r"""\[?\bb(['"])(.*?)\1]?""", r"\2", text)  # imaplib formats bytes with repr
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:200].rstrip(".")
