"""gspfolder log: what was filed, message by message, from the store alone."""

from typing import Annotated

import typer

from gspfolder.account.job import Job
from gspfolder.account.plan import folders_named, titles
from gspfolder.cli.context import AccountOption, JsonOption, SinceOption, each_store, flag, option
from gspfolder.cli.output import count, emit_json, moment, say
from gspfolder.mail.message import Message
from gspfolder.store import queries
from gspfolder.store.database import Database
from gspfolder.store.queries import Move

NEWEST = 200  # printed without --since


def log(
    ctx: typer.Context,
    since: SinceOption = None,
    folder: Annotated[
        str | None, option("NAME", "Only this folder, or this section with its folders.")
    ] = None,
    unread: Annotated[bool, flag("--unread", "Only mail that is filed and unread.")] = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what was filed, with sender, subject and folder."""
    span = queries.Span(since or 0.0)
    most = NEWEST if since is None and not as_json else None

    def one(db: Database, job: Job) -> tuple[list[Move], list[Move], int]:
        filed, moved = queries.filed(db, span), queries.corrections(db, span)
        if folder is not None:
            named = {one.id for meant in folders_named(db, job, folder).values() for one in meant}
            filed = [each for each in filed if each.into in named]
            moved = [each for each in moved if named & {each.out_of, each.into}]
        if unread:
            filed = [each for each in filed if each.unread and each.folder_now and not each.undone]
            moved = [each for each in moved if each.unread and each.into]
        shown = (list(queries.described(db, some[:most], titles(db, job))) for some in (filed, moved))
        return next(shown), next(shown), len(filed)

    logs = each_store(ctx, account, one)
    if as_json:
        emit_json({"accounts": [_as_json(name, filed, moved) for name, (filed, moved, _) in logs.items()]})
        return
    for name, (filed, moved, total) in logs.items():
        cut = f"; the newest {NEWEST} follow, and --since shows more" * (total > len(filed))
        say(f"{name}: filed {count(total, 'message')}{cut}")
        _show(filed)
        if moved:
            say()
            say(f"{name}: moved by you")
            _show(moved)


def _show(moves: list[Move]) -> None:
    """The oldest first, under one heading for each run of messages that went the same way."""
    last = None
    for move in reversed(moves):
        if (heading := (move.route, f"{moment(move.time)}  ")) != last:
            say()
            say(*heading)
        last = heading
        words = ": ".join(filter(None, (move.mail.shown_sender, move.mail.subject or "(no subject)")))
        say(words, "  unread  " if move.unread else " " * 10)


def mail_json(mail: Message) -> dict[str, object]:
    return {field: getattr(mail, field) for field in ("sender", "sender_name", "subject", "message_id")}


def _as_json(name: str, filed: list[Move], moved: list[Move]) -> dict[str, object]:
    def plain(move: Move) -> dict[str, object]:
        ends = {"source": move.source, "folder": move.target}
        return {"time": move.time, **mail_json(move.mail), **ends, "unread": bool(move.unread)}

    listed = [{**plain(move), "undone": bool(move.undone), "now_in": move.now_in} for move in filed]
    return {"name": name, "filed": listed, "corrections": list(map(plain, moved))}
