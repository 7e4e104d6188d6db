"""systemd: the user unit, and the notifications of readiness and to the watchdog."""

import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import platformdirs

from gspfolder.errors import GspfolderError

NAME = "gspfolder.service"
# Where gspfolder and common password commands find their files. A unit does not see the shell's values.
LOCATIONS = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "GNUPGHOME", "PASSWORD_STORE_DIR")


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(message.encode(), "\0" + address[1:] if address.startswith("@") else address)


def watchdog_period() -> float:
    """Seconds between watchdog messages: a third of what systemd allows, and at least every ten seconds."""
    allowed = int(os.environ.get("WATCHDOG_USEC") or 0) / 1e6
    return min(allowed / 3, 10.0) or 10.0


def available() -> bool:
    return shutil.which("systemctl") is not None


def unit_text(config: Path) -> str:
    """The shipped unit, starting this installation with this config file and the caller's PATH."""
    shipped = files(__package__).joinpath("units", NAME).read_text(encoding="utf-8")
    words = (sys.executable, "-P", "-m", "gspfolder", "--config", str(config.absolute()), "run")
    path = dict.fromkeys(folder for folder in os.get_exec_path() if Path(folder).is_absolute())
    variables = {name: value for name in LOCATIONS if (value := os.environ.get(name))}
    variables = {"PATH": os.pathsep.join(path)} | variables
    settings = {
        "ExecStart": [word.replace("$", "$$") for word in words],  # only a command line expands variables
        "Environment": [f"{name}={value}" for name, value in variables.items()],
    }
    lines = {key: f"{key}={' '.join(map(_quoted, values))}" for key, values in settings.items()}
    return re.sub(r"(?m)^(ExecStart|Environment)=.*$", lambda line: lines[line[1]], shipped)


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w./:=-]+", word):
        return word
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("%", "%%")
    return f'"{escaped}"'


def install(config: Path) -> Path:
    path = platformdirs.user_config_path("systemd") / "user" / NAME
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(unit_text(config), encoding="utf-8")
    # restart, not start: a daemon that is already running has to read the new account.
    for arguments in (["daemon-reload"], ["enable", NAME], ["restart", NAME]):
        command = ["systemctl", "--user", *arguments]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
            cause = done.stderr.strip() if done.returncode else None
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = str(error)
        if cause is not None:
            raise GspfolderError(
                f"Wrote {path}, but `{' '.join(command)}` failed ({cause}); "
                "run `systemctl --user enable --now gspfolder` in a login session."
            )
    return path
