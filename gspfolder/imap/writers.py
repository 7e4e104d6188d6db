"""Every command that changes the server: moves, labels, keywords, mailboxes and the digest.

Those on messages act on the open mailbox. Callers journal first and check the outcome afterwards.
"""

import re
from collections.abc import Collection

from gspfolder.imap import quirks, wire
from gspfolder.imap.server import Refused, Server


def move(server: Server, uids: Collection[int], target: str) -> None:
    """Without MOVE this only copies. The originals are expunged once the copies have been seen.

    Neither command is safe to repeat, so OverLimit is left to the caller.
    """
    verb = "MOVE" if "MOVE" in server.capabilities else "COPY"
    for window in wire.windows(uids, server.window):
        _write(server, f"moving mail to {target}", "UID", verb, wire.uid_set(window), wire.quoted(target))


def expunge_copied(server: Server, uids: Collection[int]) -> None:
    """Only for messages that were just seen to have another copy."""
    assert quirks.can_expunge(server.capabilities)
    _store(server, uids, "+FLAGS.SILENT", "\\Deleted")
    server.in_windows(uids, lambda these: _write(server, "removing the originals", "UID", "EXPUNGE", these))


def undelete(server: Server, uids: Collection[int]) -> None:
    _store(server, uids, "-FLAGS.SILENT", "\\Deleted")


def label(server: Server, uids: Collection[int], name: str, remove: bool) -> None:
    _store(server, uids, "-X-GM-LABELS" if remove else "+X-GM-LABELS", wire.quoted(name))


def keyword(server: Server, uids: Collection[int], name: str, remove: bool) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
        raise ValueError("a keyword with characters that cannot go on the wire")
    try:
        _store(server, uids, "-FLAGS.SILENT" if remove else "+FLAGS.SILENT", name)
    except Refused as refusal:
        if not quirks.NO_MORE_KEYWORDS.search(refusal.reply):
            raise
        raise Refused(f'The server takes no more keywords ({refusal.reply}); set mode = "folders".') from None


def append(server: Server, name: str, raw: bytes) -> None:
    """Without flags, so unread. Not safe to repeat."""
    server.require_writable()
    server.call("the digest", server.client.append, name, raw)


def create(server: Server, name: str) -> None:
    _write(server, f"creating {name}", "CREATE", wire.quoted(name))


def subscribe(server: Server, name: str, remove: bool = False) -> None:
    _write(server, f"subscribing {name}", "UNSUBSCRIBE" if remove else "SUBSCRIBE", wire.quoted(name))


def rename(server: Server, name: str, new_name: str) -> None:
    _write(server, f"renaming {name}", "RENAME", wire.quoted(name), wire.quoted(new_name))


def delete_if_empty(server: Server, mailbox: wire.Listed) -> bool:
    """DELETE destroys mail, so this is only for a mailbox under a name that no other client knows."""
    if mailbox.selectable and server.status(mailbox.name).messages:
        return False
    _write(server, f"deleting {mailbox.name}", "DELETE", wire.quoted(mailbox.name))
    return True


def _store(server: Server, uids: Collection[int], change: str, value: str) -> None:
    doing = f"setting {value}"
    server.in_windows(uids, lambda these: _write(server, doing, "UID", "STORE", these, change, f"({value})"))


def _write(server: Server, doing: str, *words: str) -> None:
    server.require_writable()
    server.command(doing, *words)
