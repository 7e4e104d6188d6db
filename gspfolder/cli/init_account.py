"""The first part of `init`: finding out which server to use, and how to sign in."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import tomlkit
import typer

from gspfolder import config
from gspfolder.account.job import Job
from gspfolder.cli import config_edit
from gspfolder.cli.output import say
from gspfolder.errors import UsageError
from gspfolder.imap import providers


@dataclass(frozen=True)
class Given:
    address: str | None
    name: str | None
    host: str | None
    port: int | None
    security: str | None
    username: str | None
    ca_file: Path | None
    password_command: str | None
    client_id: str | None


def choose(path: Path, given: Given, ask: bool) -> tuple[Job, str | None]:
    """The account, and the config file's new text unless the account is in it already."""
    existing = _sound(config.read_text(path), path).accounts if path.exists() else {}
    if given.name in existing and not (given.address or given.host or given.username):
        return job_in(path, given.name or ""), None
    address = (given.address or given.username or _need("Your mail address", "--address", ask)).strip()
    settings = _settings(address, given, ask)
    alone = tomlkit.dumps({"accounts": {_free_name(address, set()): settings}})
    [wanted] = _sound(alone, path).accounts.values()
    for name, account in existing.items():
        if account.same_account(wanted):
            say(f"{name} is in {path} already, and its settings are kept.")
            return job_in(path, name), None
    if given.name in existing:
        raise UsageError(f"{path} has another account called {given.name}; choose another --account.")
    name = given.name or _free_name(address, set(existing))
    text = config_edit.with_account(path, name, settings)
    return Job.of(_sound(text, path), name), text


def job_in(path: Path, name: str) -> Job:
    return Job.of(_sound(config.read_text(path), path), name)


def _sound(text: str, path: Path) -> config.Config:
    parsed, mistakes = config.parse(text, path)
    if mistakes:
        raise UsageError("\n".join(mistakes))
    return parsed


def _need(question: str, option: str, ask: bool, default: str | None = None) -> str:
    if not ask:
        raise UsageError(f"{question} is needed; give it with {option}.")
    return str(typer.prompt(question, default=default)).strip()


def _settings(address: str, given: Given, ask: bool) -> dict[str, object]:
    provider = providers.for_host(given.host) if given.host else providers.for_address(address)
    host, port, security = given.host or (provider and provider.host), given.port, given.security
    if not host:
        host = _need("The IMAP server", "--host", ask, default=f"imap.{address.rpartition('@')[2]}")
        provider = providers.for_host(host)
    if written := re.fullmatch(r"([^:]+):(\d+)", host):
        host, port = written[1], port or int(written[2])
    if provider:
        port, security = port or provider.port, security or provider.security
    elif port == 143:
        security = security or "starttls"
    client_id, ca_file = given.client_id, given.ca_file
    if provider and provider.sign_in == "oauth" and not (client_id or given.password_command):
        say(f"{provider.advice}.")
        client_id = _need("Your app's client id", "--client-id", ask)
    if provider and provider.needs_ca_file and not ca_file:
        say(f"{provider.advice}.")
        ca_file = Path(_need("The certificate file", "--ca-file", ask))
    settings = {
        "host": host,
        "port": None if (port, security or "tls") == (993, "tls") else port,
        "security": None if security == "tls" else security,
        "username": given.username or address,
        "ca_file": ca_file and str(ca_file.expanduser().absolute()),
        "password_command": given.password_command and _words(given.password_command),
        "oauth": client_id and {"client_id": client_id},
    }
    return {key: value for key, value in settings.items() if value}


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise UsageError(f"--password-command: {str(error).lower()}; quote it as in a shell.") from None


def _free_name(address: str, taken: set[str]) -> str:
    stem = re.sub(r"\W+", "", address.rpartition("@")[2].partition(".")[0].lower())[:40] or "mail"
    names = (stem, *(f"{stem}{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)
