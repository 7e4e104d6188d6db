"""What the commands share: common options, the config, and acting on each account in turn."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from gspfolder import language_model
from gspfolder.account.errors import as_error
from gspfolder.account.job import Job
from gspfolder.cli.output import complain
from gspfolder.config import Config, default_path, load, parse_duration
from gspfolder.errors import NoSuchFolder, UsageError
from gspfolder.settings import Settings
from gspfolder.store.database import Database, read_store

T = TypeVar("T")


def option(metavar: str, meaning: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=meaning, **limits)


def flag(name: str, meaning: str) -> Any:
    return typer.Option(name, help=meaning)


def _parse_since(text: str) -> float:
    """The time that --since names, given as a time or as an age."""
    with suppress(ValueError):
        return max(time.time() - parse_duration(text.removesuffix("ago")), 0)
    with suppress(ValueError, OverflowError):
        return max(datetime.fromisoformat(text.strip()).timestamp(), 0)
    raise UsageError(f'--since {text}: give a time like "2026-05-31 14:00", or an age like "2h".')


AccountOption = Annotated[str | None, option("NAME", "Only this account.")]
JsonOption = Annotated[bool, flag("--json", "Print the result as JSON.")]
_SINCE = "Since a time (2026-05-31 14:00) or age (2h)."
SinceOption = Annotated[float | None, option("TIME", _SINCE, parser=_parse_since)]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


@dataclass
class Invocation:
    """The --config option, and the exit code so far."""

    config: Path | None = None
    exit_code: int = 0

    def config_path(self) -> Path:
        return self.config.expanduser() if self.config else default_path()

    def fail(self, line: str, exit_code: int) -> None:
        """Report a problem that does not stop the other accounts."""
        complain(line)
        self.exit_code = max(self.exit_code, exit_code)


def invocation(ctx: typer.Context) -> Invocation:
    return ctx.ensure_object(Invocation)


def jobs(ctx: typer.Context, only: str | None) -> list[Job]:
    """The chosen accounts. Mistakes in the config of others are reported and stop nothing."""
    path = invocation(ctx).config_path()
    config, mistakes = load(path)
    found = [Job.of(config, name) for name in config.accounts if only in (None, name)]
    if not found and mistakes:
        raise UsageError("\n".join(mistakes))
    if not config.accounts:
        raise UsageError(f"{path} has no accounts; run `gspfolder init` to add one.")
    if not found:
        raise UsageError(f"{path} has no account {only!r}; it has {', '.join(config.accounts)}.")
    for mistake in mistakes if only is None else ():
        invocation(ctx).fail(mistake, UsageError.exit_code)
    return found


def each_account(ctx: typer.Context, only: str | None, act: Callable[[Job], T]) -> dict[str, T]:
    return each_job(ctx, jobs(ctx, only), act)


def each_store(ctx: typer.Context, only: str | None, read: Callable[[Database, Job], T]) -> dict[str, T]:
    """For commands that only look at the store."""

    def act(job: Job) -> T:
        with read_store(job.database) as db:
            return read(db, job)

    return each_account(ctx, only, act)


def each_job(ctx: typer.Context, chosen: list[Job], act: Callable[[Job], T]) -> dict[str, T]:
    """The results by account name. An account that fails gets one line, and the others go on."""
    results, unknown = {}, []
    for job in chosen:
        try:
            results[job.name] = act(job)
        except (typer.Abort, typer.Exit):
            raise
        except NoSuchFolder as error:
            unknown.append(f"{job.name}: {error}")
        except Exception as error:
            problem = as_error(error)
            invocation(ctx).fail(f"{job.name}: {problem}", problem.exit_code)
    if unknown and not results:  # one account that has the folder is enough
        raise UsageError("\n".join(unknown))
    return results


def optional_config(ctx: typer.Context) -> Config:
    """For commands that need no config file."""
    path = invocation(ctx).config_path()
    return load(path)[0] if invocation(ctx).config or path.exists() else Config()


def engine_settings(ctx: typer.Context) -> Settings:
    """For commands on local files."""
    config = optional_config(ctx)
    return replace(config.engine, model_dir=language_model.usable(config.model_dir))


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise UsageError(f"{question} There is no terminal to ask on; add --yes to go ahead.")
    typer.confirm(question, abort=True, err=True)
