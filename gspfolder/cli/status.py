"""gspfolder status: health and folders, from the store alone."""

from dataclasses import asdict
from typing import Annotated

import typer

from gspfolder.cli.context import AccountOption, JsonOption, each_store, flag, invocation
from gspfolder.cli.model import model_advice
from gspfolder.cli.output import count, emit_json, moment, say, spaced, table
from gspfolder.reports.status import Health, Overview

_HEADLINES = {
    "stale": "stale, no cycle has run lately; start the service or `gspfolder run`",
    "paused": "paused until `gspfolder resume`",
    "stuck": "stuck, cycles are failing",
}


def status(
    ctx: typer.Context,
    check: Annotated[bool, flag("--check", "Exit 1 unless every account is healthy.")] = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the health, the folders and the waiting mail."""
    views = list(each_store(ctx, account, Overview).values())
    if check and any(view.health is not Health.HEALTHY for view in views):
        invocation(ctx).exit_code = max(invocation(ctx).exit_code, 1)
    advice = model_advice(ctx)
    if as_json:
        emit_json({"accounts": [_as_json(view) for view in views], "model_advice": advice})
        return
    for view in spaced(views):
        _show(view)
    if views and advice:
        say()
        say(advice)


def _show(view: Overview) -> None:
    also_paused = f"; {_HEADLINES['paused']}" if view.paused and view.health != "paused" else ""
    say(f"{view.name}: {_HEADLINES.get(view.health, view.health)}{also_paused}")
    say(f"Last good cycle: {moment(view.last_good)}")
    if view.last_error:
        say(f"{moment(view.last_error.time)}  {view.last_error.text}", "Last error:      ")
    if view.doubled:
        doubled = count(view.doubled, "message")
        say(f"{doubled}, by another client or a restore. Both copies are kept.", "In two folders:  ")
    if view.folders:
        say()
        rows = ((r.size, r.waiting, label) if r else (0, 0, label) for label, r in view.tree(view.folders))
        table(("  Filed", "Waiting", view.mode.removesuffix("s").capitalize()), rows)
    if view.switched_off or view.limit:
        say()
    if view.limit:
        say(f"No new folder is made, because {view.limit}.")
    for off in view.switched_off:
        say(f"{off.name} takes no new mail, because {off.reason}. {off.advice}")
    show_staying(view)


def show_staying(view: Overview) -> None:
    if view.plan.coming_back:
        say(f"The next cycle brings back {count(len(view.plan.coming_back), 'message')} that Sieve filed.")
    if view.plan.archiving:
        say(f"The next cycle moves {count(len(view.plan.archiving), 'read message')} to the Archive.")
    if view.staying:
        say()
        table(("Staying", "Because"), ((size, reason) for reason, size in view.staying.most_common()))


def _as_json(view: Overview) -> dict[str, object]:
    return {
        "name": view.name,
        "mode": view.mode,
        "health": view.health,
        "paused": view.paused,
        "last_good_cycle": view.last_good,
        "last_error": view.last_error and view.last_error._asdict(),
        "folders": [
            {
                "name": s.title,
                "section": s.folder.section,
                "messages": s.size,
                "waiting": s.waiting,
                "patterns": s.folder.patterns,
                "outside_parent": s.folder.out_of_reach(view.mode),
            }
            for s in view.folders
        ],
        "switched_off": list(map(asdict, view.switched_off)),
        "folder_limit": view.limit,
        "staying": view.staying,
        "in_two_folders": view.doubled,
    }
