"""Puts a digest into the inbox, at most once.

After a crash nothing can tell a digest that never arrived from one that the owner has deleted. So it counts
as sent before the server hears of it, and only the server's refusal takes that back.
"""

import time

from gspfolder.account.context import CycleContext
from gspfolder.imap import writers
from gspfolder.imap.failures import Refused, Unavailable
from gspfolder.store import journal
from gspfolder.store.journal import Action, Entry, Phase
from gspfolder.store.state import DigestState


def append_digest(context: CycleContext, raw: bytes, sent: DigestState, refused: DigestState) -> str | None:
    """Stores one of the two states. Returns the server's refusal, if there is one."""
    db, state = context.db, context.state
    entry = Entry(0, context.began, time.time(), Action.DIGEST, name="INBOX", phase=Phase.SETTLED)
    state.digest = sent
    entry = journal.write(db, entry)  # commits the state with it
    try:
        writers.append(context.server, "INBOX", raw)
    except (Refused, Unavailable) as refusal:
        state.digest = refused
        journal.abandon(db, entry)
        return str(refusal)
    with db:
        state.digest = sent._replace(unconfirmed=None)
    return None
