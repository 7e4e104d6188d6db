"""The first step of a cycle and of an undo: bring the store up to date with the server."""

from gspfolder.service.mirror import mirror, read_sent
from gspfolder.service.review import refuse_a_wiped_server, review
from gspfolder.service.settle import await_the_server, settle_journal
from gspfolder.service.shelves import settle_mailboxes
from gspfolder.service.survey import close_vanished, survey
from gspfolder.service.work import Work
from gspfolder.store import mailboxes


def sync(work: Work) -> None:
    if work.server.writable:
        await_the_server(work)
        settle_mailboxes(work)
    statuses = survey(work)
    known = mailboxes.by_name(work.db)
    for name, status in statuses.items():
        work.progress("Looking for changes", 0, 0)
        with work.carrying_on():
            mirror(work, known[name], status)
    # Not carried on from: without the recipients, mail from the owner's correspondents would be moved.
    for name in work.layout.sent():
        read_sent(work, name)
    refuse_a_wiped_server(work)
    if work.server.writable:
        settle_journal(work)
    close_vanished(work)
    review(work)
