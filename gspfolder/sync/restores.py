"""Recognises a restore, a migration or another mailbox, from the server's own evidence alone.

That evidence is a reset: a new UIDVALIDITY of a watched mailbox, or UIDs that went back. No mail client can
cause one, so without a reset every change is the owner's, however large.
"""

import logging

from gspfolder.account.context import CycleContext
from gspfolder.errors import AwaitsOwner
from gspfolder.store import backlog, folders, journal, mailboxes, mirror
from gspfolder.store.database import Database
from gspfolder.store.journal import Phase
from gspfolder.store.mailboxes import Reset
from gspfolder.store.state import Doubt

MIN_KNOWN = 8  # messages, below which their being gone proves nothing
SHARED = 0.1  # the share of its mail that one mailbox may have in common with another, such as list posts
QUESTION = (
    "This account seems to lead to another mailbox, since the mail that gspfolder knew is gone, so nothing "
    "is filed. To sort it as a new mailbox, run `gspfolder resume`. If it is the same one and you deleted "
    "its mail and folders, run `gspfolder resume --my-changes`."
)

log = logging.getLogger(__name__)


def follow_login(context: CycleContext) -> None:
    """Raises while the question is open. Only `resume`, or another host or user name, answers it."""
    login, before = " ".join(context.job.account.login), context.state.login
    if login != before:
        with context.db as db:
            # Under another login the stored UIDs prove nothing, even if UIDVALIDITY is the same.
            for mailbox in mailboxes.by_name(db).values() if before else ():
                mailboxes.forget_uids(db, mailbox.id, mailbox.validity)
                mailboxes.note_reset(db, mailbox.id, Reset.OTHER_LOGIN)
                context.state.doubt = None
            context.state.login = login
    if context.state.doubt is Doubt.OPEN:
        raise AwaitsOwner(QUESTION)


def check_for_restore(context: CycleContext) -> None:
    """Sets context.restored if the changes are not the owner's. Raises if this is another mailbox."""
    db, state = context.db, context.state
    reset = mailboxes.strongest_reset(db)
    if not reset or not context.mirror_is_whole:
        return
    if state.doubt is None and _is_another_mailbox(db, reset):
        with db:
            state.doubt = Doubt.OPEN
        raise AwaitsOwner(QUESTION)
    with db:
        if state.doubt is Doubt.OWNERS_DOING:
            mailboxes.clear_resets(db)
            return
        if state.doubt is Doubt.RESUMED:  # as good as a new account
            state.was_sorted_before, state.first_sort_done, state.needs_training = None, False, True
            state.last_look = None
        # Without its old UID, mail whose move was interrupted looks like mail that the owner has moved back.
        in_doubt = journal.messages_in_doubt(db, Phase.OPEN, Phase.DELETING, Phase.UNCONFIRMED)
        backlog.mark(db, in_doubt - mirror.back_under_old_uids(db))
    log.warning("%s: The mailbox was restored or renumbered; nothing is learned from that.", context.job.name)
    context.restored = True


def close_restore(context: CycleContext) -> None:
    """What changes from here on is the owner's doing again, unless some mail could not be reviewed yet."""
    context.restored = False
    if not journal.messages_in_doubt(context.db, Phase.OPEN, Phase.DELETING):
        with context.db as db:
            context.state.doubt = None
            mailboxes.clear_resets(db)


def _is_another_mailbox(db: Database, reset: Reset) -> bool:
    """Whether the known mail is gone and, unless the login is another, gspfolder's folders too."""
    known, remaining = mirror.count_known(db)
    has_folders = any(mailbox.listed for _, mailbox in folders.with_mailboxes(db))
    gone = known >= MIN_KNOWN and remaining < SHARED * known
    return gone and (reset is Reset.OTHER_LOGIN or not has_folders)
