"""gspfolder explain: why a message went where it did."""

from typing import Annotated, Any

import typer

from gspfolder.account.job import Job
from gspfolder.cli.context import AccountOption, JsonOption, each_store, invocation
from gspfolder.cli.output import count, emit_json, moment, say, show_rows, spaced
from gspfolder.errors import GspfolderError, UsageError
from gspfolder.reports.explain import Explainer, explain_folders
from gspfolder.store import queries
from gspfolder.store.database import Database

MOST = 5


def explain(
    ctx: typer.Context,
    words: Annotated[
        list[str], typer.Argument(metavar="QUERY", help="A Message-ID, a subject, a sender or a folder.")
    ],
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say why a message was filed or stayed, or what a folder takes."""
    if not (query := " ".join(words)).strip():
        raise UsageError("Give a Message-ID, words of the subject, a sender or a folder.")
    explained: list[dict[str, Any]] = []
    folders: list[dict[str, Any]] = []

    def one(db: Database, job: Job) -> int:
        folders.extend(explain_folders(db, job, query))
        if found := queries.find(db, query):
            explained.extend(map(Explainer(db, job).explain, found[:MOST]))
        return len(found)

    matches = sum(each_store(ctx, account, one).values())
    if not (matches or folders) and not invocation(ctx).exit_code:
        raise GspfolderError(f'No message matches "{query}"; only watched and filed mail is known.')
    if as_json:
        emit_json({"matches": matches, "messages": explained, "folders": folders})
        return
    for folder in folders:
        say(f"{folder['name']} {folder['meaning']}.")
        show_rows({"Holds": [count(folder["messages"], "message")], "Patterns": folder["patterns"]})
    if folders and explained:
        say()
    for why in spaced(explained):
        _show(why)
    if matches > len(explained):
        say()
        say(f"These are the newest of {matches:,} matches.")


def _show(why: dict[str, Any]) -> None:
    say(why["subject"] or "(no subject)")
    folder, confidence = why["folder"], why["confidence"]
    rows = {
        "From": [f"{why['sender']}, {moment(why['arrived'])}"],
        "Message-ID": [why["message_id"]],
        "Now in": [f"{', '.join(why['in'])} ({why['account']})"],
        "Outcome": [why["outcome"] + (f", until {moment(why['until'])}" if why["until"] else "")],
        "Best folder": [folder if folder and folder not in why["outcome"] else ""],
        "Section": [why["section"]],
        "Kind": [why["kind"]],
        "Needs you": [f"{why['need']:.0%} likely" if (why["need"] or 0) >= 0.01 else ""],
        "Confidence": [f"{confidence:.2f}" if confidence is not None and folder else ""],
        "Pattern": [why["pattern"]],
        "Evidence": why["evidence"],
        "Journal": [f"{moment(write['time'])} {write['text']}" for write in why["journal"]],
    }
    show_rows(rows)
