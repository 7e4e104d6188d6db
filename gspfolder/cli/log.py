"""gspfolder log: what was filed, message by message, from the store alone."""

from typing import Annotated, NamedTuple

import typer

from gspfolder.account.folder_names import folders_named
from gspfolder.account.job import Job
from gspfolder.cli.context import AccountOption, JsonOption, SinceOption, each_account, parse_since
from gspfolder.cli.output import count, emit_json, iso, moment, say
from gspfolder.mail.message import Message
from gspfolder.reports.log import Move, filing_moves, owners_moves, sender_of
from gspfolder.store import history
from gspfolder.store.database import read_store

NEWEST = 200  # printed without --since


class _Log(NamedTuple):
    filed: list[Move]
    corrections: list[Move]
    total: int


def log(
    ctx: typer.Context,
    since: SinceOption = None,
    folder: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this folder, or this section with its folders.")
    ] = None,
    unread: Annotated[bool, typer.Option("--unread", help="Only mail that is filed and unread.")] = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what was filed, with sender, subject and folder."""
    span = history.Span(0.0 if since is None else parse_since(since))
    most = NEWEST if since is None and not as_json else None

    def one(job: Job) -> _Log:
        with read_store(job.database) as db:
            filed, moved = history.filed(db, span), history.corrections(db, span)
            if folder is not None:
                named = {one.id for meant in folders_named(db, job, folder).values() for one in meant}
                filed = [each for each in filed if each.folder in named]
                moved = [each for each in moved if named & {each.out_of, each.into}]
            if unread:
                filed = [each for each in filed if each.unread and each.folder_now and not each.undone]
                moved = [each for each in moved if each.unread and each.into]
            moves = filing_moves(db, job, filed[:most]), owners_moves(db, job, moved[:most])
            return _Log(list(moves[0]), list(moves[1]), len(filed))

    logs = each_account(ctx, account, one)
    if as_json:
        emit_json({"accounts": [_as_json(name, found) for name, found in logs.items()]})
        return
    for name, found in logs.items():
        cut = f"; the newest {NEWEST} follow, and --since shows more" * (found.total > len(found.filed))
        say(f"{name}: filed {count(found.total, 'message')}{cut}")
        _show(found.filed)
        if found.corrections:
            say()
            say(f"{name}: moved by you")
            _show(found.corrections)


def _show(moves: list[Move]) -> None:
    """The oldest first, under one heading for each run of messages that went the same way."""
    last = None
    for move in reversed(moves):
        if (heading := (move.route, f"{moment(move.time)}  ")) != last:
            say()
            say(*heading)
        last = heading
        words = ": ".join(filter(None, (sender_of(move.mail), move.mail.subject or "(no subject)")))
        say(words, "  unread  " if move.unread else " " * 10)


def mail_json(mail: Message) -> dict[str, object]:
    return {
        "sender": mail.sender,
        "sender_name": mail.sender_name,
        "subject": mail.subject,
        "message_id": mail.message_id,
    }


def _as_json(name: str, found: _Log) -> dict[str, object]:
    def plain(move: Move) -> dict[str, object]:
        ends = {"source": move.source, "folder": move.target}
        return {"time": iso(move.time), **mail_json(move.mail), **ends, "unread": move.unread}

    filed = [{**plain(move), "undone": move.undone, "now_in": move.now_in} for move in found.filed]
    return {"name": name, "filed": filed, "corrections": [plain(move) for move in found.corrections]}
