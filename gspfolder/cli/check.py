"""gspfolder check: test the config, the connection and the server's abilities."""

import typer

from gspfolder.cli.context import AccountOption, JsonOption, each_account
from gspfolder.cli.model import model_advice
from gspfolder.cli.output import count, emit_json, say, show_rows
from gspfolder.service import check as service


def check(ctx: typer.Context, account: AccountOption = None, as_json: JsonOption = False) -> None:
    """Test the config, the connection and the server."""
    results = each_account(ctx, account, service.check).values()
    advice = model_advice(ctx)
    if as_json:
        emit_json({"accounts": list(results), "model_advice": advice})
        return
    for result in results:
        say(f"{result['name']}: signed in and ready")
        watched = (f"{path} ({count(size, 'message')})" for path, size in result["watched"].items())
        rows = {
            "Watching": [", ".join(watched)],
            "Filing": [result["filing"]],
            "Under": [result["parent"]],
            "Own folders": [", ".join(result["own"])],
            "Sent folder": [", ".join(result["sent"])],
            "New mail": ["noticed at once (IDLE)" if result["push"] else "noticed by polling (no IDLE)"],
            "Note": result["warnings"],
        }
        show_rows(rows)
    if results and advice:
        say(advice)
