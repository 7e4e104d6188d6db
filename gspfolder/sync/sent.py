"""Learns whom the owner has written to, and which messages, from the headers in Sent."""

from collections.abc import Iterable

from gspfolder.account.context import CycleContext
from gspfolder.imap import wire
from gspfolder.store import mailboxes, messages, sent
from gspfolder.store.database import Database
from gspfolder.sync.messages import reopen


def read_sent(context: CycleContext, name: str) -> None:
    db, server = context.db, context.server
    mailbox, status = mailboxes.by_name(db)[name], server.status(name)
    if mailbox.status == repr(status):
        return
    mailbox, _ = reopen(context, mailbox.id)
    uids = server.uids_from(mailbox.next_uid)
    for number, window in enumerate(wire.windows(uids, server.window)):
        context.progress(f"Reading the recipients in {mailbox.path}", number * server.window, len(uids))
        headers = server.recipient_headers(window)
        with db:
            _note(db, headers)
            mailboxes.update(db, mailbox.id, next_uid=window[-1] + 1)
    with db:
        mailboxes.update(db, mailbox.id, status=repr(status))


def _note(db: Database, headers: Iterable[bytes]) -> None:
    """Mail that is fetched later has its reverse alias looked up when it is stored."""
    from gspfolder.mail.forwarders import RELAY_REPLIES, thread_id
    from gspfolder.mail.headers import addresses_in, message_id, references
    from gspfolder.mail.mime import Mime

    recipients, parents = set[str](), set[str]()
    for header in headers:
        mime = Mime(header)
        addresses = addresses_in(mime, "to", "cc", "bcc")
        parent = references(mime)[-1:]
        relayed = RELAY_REPLIES in addresses
        recipients.update(addresses, (f"<{one}>" for one in parent if relayed))
        parents.update(parent)
        sent.add(db, addresses_in(mime, "from"), [message_id(mime), thread_id(mime) if relayed else ""])
    new = sent.add_correspondents(db, recipients)
    answered = [one.example.message for one in messages.load(db, sent.note_answered(db, parents))]
    messages.predict_again(db, new | sent.add_real_senders(db, answered))
