"""Learns whom the owner has written to, and which messages, from the headers in Sent."""

import time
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
            mailboxes.advance(db, mailbox.id, window[-1] + 1)
    with db:
        mailboxes.note_mirrored(db, mailbox.id, repr(status), None, time.time())


def _note(db: Database, headers: Iterable[bytes]) -> None:
    """Mail that is fetched later has its reverse alias looked up when it is stored."""
    from gspfolder.mail.forwarders import RELAY_REPLIES, thread_id
    from gspfolder.mail.headers import references
    from gspfolder.mail.mime import Mime

    recipients, parents = set[str](), set[str]()
    for header in headers:
        mime, addresses = Mime(header), wire.addresses(header, "to", "cc", "bcc")
        parent = references(mime)[-1:]
        if RELAY_REPLIES in addresses:
            addresses.update(f"<{one}>" for one in parent)
            sent.add_message_ids(db, [thread_id(mime)])
        recipients.update(addresses)
        parents.update(parent)
        sent.add_own_addresses(db, wire.addresses(header, "from"))
        sent.add_message_ids(db, [wire.message_id(header)])
    new = sent.add_correspondents(db, recipients)
    answered = [one.example.message for one in messages.load(db, sent.answered(db, parents))]
    messages.predict_again(db, new | sent.add_real_senders(db, answered))
