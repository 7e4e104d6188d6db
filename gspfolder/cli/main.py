"""The entry point. A command imports the engine or the IMAP client as it runs, so `status` loads neither."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from gspfolder.account.errors import as_error
from gspfolder.cli import (
    check,
    cluster,
    demo,
    digest,
    evaluate,
    explain,
    forget,
    init,
    log,
    login,
    pause,
    plan,
    report,
    run,
    sieve,
    status,
    undo,
    words,
)
from gspfolder.cli.context import Invocation
from gspfolder.cli.output import complain, say
from gspfolder.collector import collect_less_often
from gspfolder.logs import guard_standard_streams, start_logging

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # its tracebacks can show local variables, and so a password
    context_settings={"help_option_names": ["-h", "--help"]},
)

_COMMANDS = (
    demo.demo,
    init.init,
    login.login,
    check.check,
    plan.plan,
    run.run,
    status.status,
    log.log,
    digest.digest,
    explain.explain,
    report.report,
    sieve.sieve,
    undo.undo,
    pause.pause,
    pause.resume,
    forget.forget,
    cluster.cluster,
    evaluate.evaluate,
    words.words,
)
for command in _COMMANDS:
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"gspfolder {version('gspfolder')}")
        raise typer.Exit


@app.callback()
def _options(
    ctx: typer.Context,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="The config file to use.")] = None,
    debug: Annotated[bool, typer.Option("--debug", help="Log more, with tracebacks.")] = False,
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Sorts your IMAP mail into sections, and into folders that it finds and names.

    Try `gspfolder demo`, then set up your own account with `gspfolder init`.
    """
    ctx.obj.config = config
    start_logging(debug)


def invoke(arguments: list[str]) -> int:
    """Run one command line and return its exit code."""
    invocation = Invocation()
    try:
        app(arguments, prog_name="gspfolder", obj=invocation)
    except SystemExit as ending:
        return int(ending.code or invocation.exit_code)
    except Exception as error:
        problem = as_error(error)
        for line in str(problem).split("\n"):
            complain(line)
        return problem.exit_code
    return invocation.exit_code


def main() -> None:
    guard_standard_streams()
    collect_less_often()
    # Its threads spin while they wait, which costs more than they save on matrices of this size.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.umask(0o077)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    sys.exit(invoke(sys.argv[1:]))
