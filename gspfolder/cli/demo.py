"""gspfolder demo: the real cycle, on a made-up mailbox behind a real IMAP server."""

import sys
import tempfile
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from gspfolder.account.job import Job
from gspfolder.cli.context import JsonOption, flag
from gspfolder.cli.output import count, emit_json, progress, say, show_branch, tell
from gspfolder.cli.status import show_staying
from gspfolder.config import Account
from gspfolder.progress import Stopped, no_progress, stoppable
from gspfolder.reports.status import Overview
from gspfolder.service.cycle import cycle, summary
from gspfolder.settings import Settings
from gspfolder.store import queries
from gspfolder.store.database import read_store

SERVE_INTERVAL = 5.0
ASKED_FOR = "Sorted/Lisbon"


def demo(
    serve: Annotated[bool, flag("--serve", "Keep the server up, for a mail client.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Watch it sort a made-up mailbox. Needs no account."""
    from gspfolder.demo import mail, server

    port = server.start()
    password = (sys.executable, "-c", f"print({server.PASSWORD!r})")
    account = Account(
        host=server.HOST, port=port, security="none", username=server.USER, password_command=password
    )
    with tempfile.TemporaryDirectory(prefix="gspfolder-demo-") as state:
        job = Job("demo", account, Settings(), Path(state))
        with progress() as report:
            report("Making up a mailbox", 0, 0)
            server.deliver(port, mail.generate(datetime.now(UTC)))
            cycle(job, report)
            server.deliver(port, (), ASKED_FOR)
            cycle(job, report)
        _show(job, as_json)
        if serve:
            _keep_serving(job, server.PASSWORD)


def _show(job: Job, as_json: bool) -> None:
    with read_store(job.database) as db:
        view = Overview(db, job)
        mail = {row: [line.subject for line in queries.lines_in(db, row.folder.id)] for row in view.folders}
    if as_json:
        listed = [
            {"name": row.title, "section": row.folder.section, "messages": row.size, "subjects": subjects}
            for row, subjects in mail.items()
        ]
        emit_json({"folders": listed, "staying": view.staying})
        return
    filed = sum(row.size for row in view.folders)
    total = count(filed + view.staying.total(), "made-up message")
    say(f"Sorted {filed:,} of {total} over IMAP, with no rules or training:")
    say()
    for label, row in view.tree(view.folders):
        show_branch(label, row.size if row and row.size else None, mail[row] if row else ())
    say(f"{ASKED_FOR} was made empty, as you would in a mail client, and filled itself.")
    show_staying(view)
    say()
    say("`gspfolder init` shows what it would do with your mail, before it changes any.")


def _keep_serving(job: Job, password: str) -> None:
    account = job.account
    tell("")
    tell(f"Open it in a mail client: server {account.host}, port {account.port}, no encryption,")
    tell(f"user {account.username}, password {password}. Ctrl-C stops it and leaves nothing behind.")
    with suppress(Stopped, KeyboardInterrupt), stoppable(no_progress) as report:
        while True:
            time.sleep(SERVE_INTERVAL)
            if line := summary(cycle(job, report)):
                tell(line)
