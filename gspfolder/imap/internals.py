"""Every use of imapclient's and imaplib's private parts, each with the reason why no public call will do."""

import imaplib
import re
import selectors
import socket
from typing import Any

from imapclient import IMAPClient

Untagged = dict[str, list[Any]]  # responses and response codes by name; a literal is (line, bytes)


def stop_tracing(client: IMAPClient) -> None:
    """imapclient has imaplib format every line for a debug log, which is slow and holds the text of mail."""
    client._imap.debug = 0


def signed_in(client: IMAPClient) -> bool:
    """imapclient does not tell whether the greeting was PREAUTH."""
    return bool(client._imap.state != "NONAUTH")


def offered(client: IMAPClient) -> tuple[str, ...]:
    """The capabilities before sign-in. imapclient's own call would cache them past STARTTLS."""
    return tuple(client._imap.capabilities)


def untagged(client: IMAPClient) -> Untagged:
    """What the last command brought, even if it failed. imapclient hides response codes and BYE."""
    responses: Untagged = client._imap.untagged_responses
    return responses


def command(client: IMAPClient, *words: str) -> Untagged:
    """Run a command and return its responses unparsed.

    imapclient fails a whole LIST or FETCH for one odd entry, takes no UID ranges, and leaves the responses
    of a failed command to the next one.
    """
    untagged(client).clear()
    status, text = client._imap._simple_command(*words)
    if status != "OK":
        raise imaplib.IMAP4.error((text[-1] or b"").decode(errors="replace"))
    return untagged(client)


def idle(client: IMAPClient, seconds: float) -> None:
    """IDLE until the server says anything at all, or the time is up.

    Works on the socket itself: imapclient's idle_check spins on a dead link, and news that comes in one
    packet with the server's go-ahead would lie unnoticed in imaplib's buffer.
    """
    link = client.socket()
    link.sendall(b"idle IDLE\r\n")
    heard = _read_until(link, rb"\+|idle ")
    if refusal := re.search(rb"^idle (.*)", heard, re.MULTILINE):
        raise imaplib.IMAP4.error(refusal[1].decode(errors="replace"))
    if heard.count(b"\n") == 1:
        with selectors.DefaultSelector() as selector:
            selector.register(link, selectors.EVENT_READ)
            selector.select(seconds)
    link.sendall(b"DONE\r\n")
    _read_until(link, rb"idle ")


def _read_until(link: socket.socket, start: bytes) -> bytes:
    """Whole lines, up to one that starts like this."""
    heard = b""
    while not (heard.endswith(b"\n") and re.search(rb"^(?:%s)" % start, heard, re.MULTILINE)):
        if not (more := link.recv(65536)):
            raise ConnectionError
        heard = heard[-65536:] + more
    return heard
