"""gspfolder senders: whose mail is never opened, from the store alone."""

from dataclasses import asdict

import typer

from gspfolder.cli.context import AccountOption, JsonOption, each_store
from gspfolder.cli.output import count, emit_json, moment, say, spaced
from gspfolder.reports import senders as report

MOST = 20  # without --json


def senders(ctx: typer.Context, account: AccountOption = None, as_json: JsonOption = False) -> None:
    """List who sends the most mail that you never open. Contacts nobody."""
    found = each_store(ctx, account, report.senders)
    if as_json:
        emit_json({"accounts": [{"name": name, "senders": list(map(asdict, found[name]))} for name in found]})
        return
    for name, every in spaced(found.items()):
        cut = f"; these {MOST} sent the most, and --json lists all" * (len(every) > MOST)
        say(f"{name}: unread mail from {count(len(every), 'sender')}{cut}")
        for who in spaced(every[:MOST]):
            say(f"{who.name} <{who.sender}>".lstrip(), f"{who.unread:>5,} of {who.messages:<5,} ")
            say(f"last on {moment(who.last)[:10]}, in {who.folder or 'the inbox'}", " " * 15)
            if who.unsubscribe:
                say(f"unsubscribe: {who.unsubscribe}", " " * 15)
