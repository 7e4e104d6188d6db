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
            backlog.mark_arrived_before(db, time.time() - wait if wait else math.inf)
        upgraded = state.learning_setup[1:2] not in ((), (version("gspfolder"),))
        roomier = state.max_folders is not None and account.max_folders > state.max_folders
        if (upgraded or roomier) and state.first_sort_done and state.last_good:
            backlog.mark_unfiled(db)
        if state.max_folders != account.max_folders:
            state.max_folders = account.max_folders


def admit_new_mail(context: CycleContext) -> None:
    """After a lost store, mail is filed after all if it cannot be mail that the owner moved back.

    It must be newer than all filed mail, and its folder must still hold the last message put there.
    """
    db, state = context.db, context.state
    if not state.was_sorted_before or state.first_sort_done or not context.mirror_is_whole:
        return
    untouched = [folder.id for folder in folders.load(db).values() if folder.keyword]
    untouched += [
        folder.id
        for folder, mailbox in folders.with_mailboxes(db)
        if mirror.uids(db, mailbox.id, mailbox.next_uid - 1)
    ]
    with db:
        backlog.unmark_arrived_after(db, mirror.newest_filed(db), untouched)
        for mailbox in mailboxes.by_name(db).values():
            if mailbox.watched and context.layout.mode is not Mode.FOLDERS:
                backlog.unmark_after_last_filed(db, mailbox.id, untouched)
        backlog.end_first_sort(db)


def _looks_sorted(context: CycleContext) -> bool:
    """Whether our keywords or folders have had mail, or the parent exists and mail has left the inbox."""
    db, layout = context.db, context.layout
    if any(folder.keyword and folder.origin is Origin.ADOPTED for folder in folders.load(db).values()):
        return True
    listed = [mailbox for mailbox in mailboxes.by_name(db).values() if mailbox.listed]
    if any(layout.under_parent(mailbox.name) and mailbox.next_uid > 1 for mailbox in listed):
        return True
    parent = layout.listed.get(layout.parent)
    return (
        parent is not None
        and "\\noinferiors" not in parent.attributes
        and any(m.watched and mirror.count(db, m.id) < m.next_uid - 1 for m in listed)
    )
