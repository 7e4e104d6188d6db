"""Where an account's secret comes from: a command, a systemd credential or the keyring."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import cast

from gspfolder.config import Account
from gspfolder.errors import GspfolderError

COMMAND_TIMEOUT = 60.0
KEYRING_TIMEOUT = 30.0

_WITHOUT_KEYRING = "set password_command or token_command in the config file"


def login_command(name: str) -> str:
    return f"gspfolder login --account {shlex.quote(name)}"


def lookup(name: str, account: Account) -> str:
    """The password, or the token that token_command prints."""
    if account.token_command:
        return _run("token_command", account.token_command).strip()
    if account.password_command:
        return _run("password_command", account.password_command)
    secret = _credential(name) or stored(name, account)
    if not secret:
        raise GspfolderError(f"No password is stored for {account.username}; run `{login_command(name)}`.")
    return secret


def stored(name: str, account: Account) -> str | None:
    return _keyring("get", _entry(name, account))


def store(name: str, account: Account, secret: str) -> None:
    # Read back, because some keyring backends accept anything and keep nothing.
    if _keyring("set", _entry(name, account), secret) != secret:
        raise GspfolderError(f"The keyring did not keep the secret; use a real one, or {_WITHOUT_KEYRING}.")


def forget(name: str, account: Account) -> bool:
    """Remove the account's password and tokens from the keyring. True if there were any."""
    try:
        removed = [_keyring("delete", _entry(name, account, kind)) for kind in ("password", "tokens")]
    except NoKeyring:
        return False
    return any(removed)


def first_line(text: bytes) -> str:
    """The secret in a file or a command's output. Spaces are part of it; further lines are not."""
    return text.decode("utf-8-sig", "surrogateescape").partition("\n")[0].removesuffix("\r")


class NoKeyring(GspfolderError):
    """This machine or session has none, as opposed to one that is locked."""


def _entry(name: str, account: Account, kind: str | None = None) -> str:
    """Holds the host, so that a secret is never sent to another server after the config changes."""
    kind = kind or ("tokens" if account.oauth else "password")
    return f"{name}: {kind} of {account.username} on {account.host}"


def _run(key: str, command: tuple[str, ...]) -> str:
    # Neither the arguments nor the command's own errors are repeated: they may hold the secret.
    label = f"{key} ({''.join(command[0].split()[:1])})"
    words = [str(Path.home()) + word[1:] if word.startswith("~/") else word for word in command]
    try:
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, timeout=COMMAND_TIMEOUT)
    except subprocess.TimeoutExpired:
        fault = f"gave no answer in {COMMAND_TIMEOUT:g} s; unlock what it reads from, as it cannot ask you"
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", "not a valid command")
        fault = f'cannot be run: {why}; give the program and each argument apart, like ["pass", "mail/work"]'
    else:
        secret = first_line(done.stdout)
        if done.returncode == 0 and secret.strip():
            return secret
        outcome = f"failed with exit code {done.returncode}" if done.returncode else "printed no secret"
        fault = f"{outcome}; run it in a terminal to see why"
    raise GspfolderError(f"{label} {fault}.")


def _credential(name: str) -> str | None:
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    try:
        return first_line(Path(folder, name).read_bytes()) if folder else None
    except FileNotFoundError:
        return None
    except OSError as error:
        why = f"Cannot read the systemd credential {name}: {error.strerror}"
        raise GspfolderError(f"{why}; check LoadCredential= in the unit.") from None


def _keyring(action: str, entry: str, secret: str | None = None) -> str | None:
    """Asks in a process of its own: keyring picks its backend only once, and its prompts never time out."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("keyring_call.py"))]
    request = json.dumps([action, entry, secret]).encode()
    try:
        done = subprocess.run(command, input=request, capture_output=True, timeout=KEYRING_TIMEOUT)
        reply = json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        reply = {"error": "KeyringLocked"}
    except ValueError:
        reply = {"error": "no answer"}
    if (error := reply.get("error")) == "NoKeyringError":
        raise NoKeyring(f"No keyring is running to hold the secret; start one, or {_WITHOUT_KEYRING}.")
    if error in ("KeyringLocked", "InitError"):
        raise GspfolderError(f"The keyring is locked; unlock it, or {_WITHOUT_KEYRING}.")
    if error:
        raise GspfolderError(f"The keyring failed ({error}); see `keyring diagnose`, or {_WITHOUT_KEYRING}.")
    return cast(str | None, reply["secret"])
