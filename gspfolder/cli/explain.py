"""gspfolder explain: why a message went where it did."""

from typing import Annotated

import typer

from gspfolder.account.job import Job
from gspfolder.cli.context import AccountOption, JsonOption, each_account, invocation
from gspfolder.cli.output import emit_json, iso, moment, say
from gspfolder.errors import GspfolderError, UsageError
from gspfolder.reports.explain import Explanation
from gspfolder.reports.explain import explain as explain_messages
from gspfolder.store import queries
from gspfolder.store.database import read_store

MOST = 5


def explain(
    ctx: typer.Context,
    words: Annotated[
        list[str], typer.Argument(metavar="QUERY", help="A Message-ID, or words of the subject.")
    ],
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say why a message was filed, or why it stayed."""
    query = " ".join(words)
    if not query.strip():
        raise UsageError("Give a Message-ID, or words of the subject.")

    def one(job: Job) -> tuple[int, list[Explanation]]:
        with read_store(job.database) as db:
            found = queries.find(db, query)
            return len(found), explain_messages(db, job, found[:MOST]) if found else []

    results = each_account(ctx, account, one)
    matches = sum(number for number, _ in results.values())
    explained = [(name, one) for name, (_, some) in results.items() for one in some]
    if not matches and not invocation(ctx).exit_code:
        raise GspfolderError(
            f'No message matches "{query}"; try fewer words. Only watched and filed mail is known.'
        )
    if as_json:
        emit_json({"matches": matches, "messages": [_as_json(name, one) for name, one in explained]})
        return
    for number, (name, why) in enumerate(explained):
        if number:
            say()
        _show(name, why)
    if matches > len(explained):
        say()
        say(f"These are the newest of {matches:,} matches.")


def _show(account: str, why: Explanation) -> None:
    say(why.line.subject or "(no subject)")
    rows = [
        ("From", [f"{why.line.sender}, {moment(why.line.arrived)}"]),
        ("Message-ID", [why.line.message_id]),
        ("Now in", [f"{', '.join(why.where)} ({account})"]),
        ("Outcome", [why.outcome + (f", until {moment(why.until)}" if why.until else "")]),
        ("Best folder", [why.folder if why.folder and why.folder not in why.outcome else ""]),
        ("Section", [why.section or ""]),
        ("Confidence", [f"{why.confidence:.2f}" if why.confidence is not None and why.folder else ""]),
        ("Pattern", [why.evidence.pattern]),
        ("Evidence", list(why.evidence.clues)),
        ("Journal", [f"{moment(time)} {text}" for time, text in why.history]),
    ]
    for label, values in rows:
        for number, value in enumerate(filter(None, values)):
            say(value, f"  {'' if number else label:<12} ")


def _as_json(account: str, why: Explanation) -> dict[str, object]:
    return {
        "account": account,
        "message_id": why.line.message_id,
        "subject": why.line.subject,
        "sender": why.line.sender,
        "in": why.where,
        "outcome": why.outcome,
        "until": iso(why.until),
        "folder": why.folder,
        "section": why.section,
        "confidence": why.confidence,
        "pattern": why.evidence.pattern,
        "evidence": why.evidence.clues,
        "journal": [{"time": iso(time), "text": text} for time, text in why.history],
    }
