"""gspfolder digest: print the digest, from the store alone."""

import time
from dataclasses import asdict

import typer

from gspfolder.account.job import Job
from gspfolder.cli.context import AccountOption, JsonOption, SinceOption, each_store
from gspfolder.cli.log import mail_json
from gspfolder.cli.output import emit_json, say, spaced
from gspfolder.reports.digest import Digest, gather
from gspfolder.reports.digest_mail import headline, text_lines
from gspfolder.service.digest import period_length
from gspfolder.store.database import Database
from gspfolder.store.queries import Span


def digest(
    ctx: typer.Context, since: SinceOption = None, account: AccountOption = None, as_json: JsonOption = False
) -> None:
    """Show what needs you, and what was filed unread.

    Covers the last day, or the last week with digest = "weekly". Sends nothing.
    """

    def one(db: Database, job: Job) -> Digest:
        usual = time.time() - period_length(job.account.digest)
        return gather(db, job, Span(usual if since is None else since))

    digests = list(each_store(ctx, account, one).values())
    if as_json:
        emit_json({"accounts": [_as_json(found) for found in digests]})
        return
    for found in spaced(digests):
        say(f"{found.account}: {headline(found)}")
        say()
        for line in text_lines(found):
            lead = line[:2] if line[:2] in ("- ", "  ") else ""
            say(line.removeprefix(lead), lead)


def _as_json(found: Digest) -> dict[str, object]:
    return {
        "name": found.account,
        "since": found.since,
        "held": [{**mail_json(c.mail), "arrived": c.arrived, "reason": h.reason} for c, h in found.held],
        "problems": found.problems,
        "choices": found.choices,
        "never_read": list(map(asdict, found.never_read)),
        "filed": found.filed,
        "unread": [{"folder": f.title, "messages": list(map(mail_json, f.mail))} for f in found.unread],
        "new_folders": found.new_folders,
        "learned": [asdict(lesson) for lesson in found.lessons],
    }
