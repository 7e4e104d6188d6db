"""Which old inbox mail is left alone: what predates a lost store, an upgrade or a higher max_folders.

Without the store, mail that the owner moved back to the inbox looks like mail that was never filed.
"""

import math
import time
from importlib.metadata import version

from gspfolder.account.context import CycleContext
from gspfolder.filing.folders import Mode, Origin
from gspfolder.store import backlog, folders, mailboxes, mirror


def leave_old_mail_alone(context: CycleContext) -> None:
    """Comes before learning, so that old mail gives rise to no folder either."""
    state, account = context.state, context.job.account
    with context.db as db:
        if state.was_sorted_before is None:
            state.was_sorted_before = _looks_sorted(context)
        if state.was_sorted_before and not state.first_sort_done:
            # Mail that is still within its wait cannot have been filed and moved back.
            wait = min([account.wait, *account.waits.values()]) if context.layout.mode is Mode.FOLDERS else 0
            backlog.mark_old(db, time.time() - wait if wait else math.inf, _filed_until(context))
        upgraded = state.learning_setup[1:2] not in ((), (version("gspfolder"),))
        roomier = state.max_folders is not None and account.max_folders > state.max_folders
        if (upgraded or roomier) and state.first_sort_done and state.last_good:
            backlog.mark_unfiled(db)
        if state.max_folders != account.max_folders:
            state.max_folders = account.max_folders


def _filed_until(context: CycleContext) -> float:
    """Mail that came later was never filed. That is known only if each folder still has its last message."""
    boxes = [mailbox for _, mailbox in folders.with_mailboxes(context.db) if mailbox.next_uid > 1]
    intact = all(mirror.uids(context.db, mailbox.id, mailbox.next_uid - 1) for mailbox in boxes)
    return (intact and context.mirror_is_whole and mirror.newest_filed(context.db)) or math.inf


def _looks_sorted(context: CycleContext) -> bool:
    """Whether our keywords or folders have had mail, or the parent exists and mail has left the inbox."""
    db, layout = context.db, context.layout
    if any(folder.keyword and folder.origin is Origin.ADOPTED for folder in folders.load(db).values()):
        return True
    listed = [mailbox for mailbox in mailboxes.by_name(db).values() if mailbox.listed]
    if any(layout.under_parent(mailbox.name) and mailbox.next_uid > 1 for mailbox in listed):
        return True
    has_parent = layout.parent in layout.listed and layout.can_have_children(layout.parent)
    return has_parent and any(m.watched and mirror.count(db, m.id) < m.next_uid - 1 for m in listed)
