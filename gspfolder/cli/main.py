"""The entry point. A command imports the engine only as it runs, so `status` starts quickly."""

import os
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from gspfolder.account.errors import as_error
from gspfolder.cli.context import Invocation, flag, option
from gspfolder.cli.output import complain, say
from gspfolder.logs import guard_standard_streams, start_logging
from gspfolder.processes import collect_less_often

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # its tracebacks can show local variables, and so a password
    context_settings={"help_option_names": ["-h", "--help"]},
)

# Each is a function in the module of its name, unless the module is given.
_COMMANDS = """demo init login model check plan run status log digest senders explain report sieve
    undo pause pause.resume forget cluster evaluate words"""
for path in (name.split(".") for name in _COMMANDS.split()):
    app.command()(getattr(import_module(f"gspfolder.cli.{path[0]}"), path[-1]))


def _show_version(asked: bool) -> None:
    if asked:
        say(f"gspfolder {version('gspfolder')}")
        raise typer.Exit


@app.callback()
def _options(
    ctx: typer.Context,
    config: Annotated[Path | None, option("FILE", "The config file to use.")] = None,
    debug: Annotated[bool, flag("--debug", "Log more, with tracebacks.")] = False,
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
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
