"""Finds the held mail that the owner has deleted or archived without opening it."""

from collections.abc import Collection
from contextlib import suppress

from gspfolder.account.context import CycleContext
from gspfolder.filing.rules import SEEN
from gspfolder.imap.server import Refused
from gspfolder.store import mirror

NEWEST = 200  # messages of the Trash and of the Archive that are looked at


def discarded_unread(context: CycleContext, keys: Collection[int]) -> set[int]:
    """Those of these messages that lie unread in the Trash or the Archive.

    The mirror cannot tell, since a bill can be opened, paid and deleted between two cycles.
    """
    layout, server = context.layout, context.server
    wanted, found = {mirror.identity(context.db, key): key for key in keys}, set()
    trash = [name for name in sorted(layout.selectable) if layout.special(name) == "\\trash"]
    for name in (*trash[:1], *layout.archives()) if keys else ():
        with suppress(Refused):
            server.select(name)
            newest = server.summaries(sorted(server.all_uids(last=NEWEST)))
            unread = {one.identity for one in newest if SEEN not in one.flags}
            found |= {wanted[identity] for identity in wanted.keys() & unread}
    return found
