"""Adds to the config file, keeping whatever the owner has written in it."""

from collections.abc import Mapping
from pathlib import Path

import tomlkit

from gspfolder import config

_HEADING = "# gspfolder's accounts. After a change, run `gspfolder check` and restart the service.\n"
_OPTIONAL = """
# Optional, shown with their defaults:
# mode = "auto"       # "folders", "labels" or "keywords"; auto is labels on Gmail, else folders
# watch = ["INBOX"]   # where mail is taken from
# parent = "Sorted"   # where the new folders go
# wait = "1d"         # how long mail stays in sight before it is moved
# max_folders = 30    # besides the sections
# digest = "off"      # "daily" or "weekly" puts a summary into the inbox
# archive_after = "off"   # with "30d", read mail that has no folder goes to the Archive at that age
# keep = []           # senders that are never filed: "boss@example.org", "@school.example"
# use_folders = []    # your own folders that may be filed into: "Projects/*"
"""


def with_account(path: Path, name: str, settings: Mapping[str, object]) -> str:
    """The file's text with a new account at its end."""
    text = config.read_text(path) if path.exists() else _HEADING
    keys = {key: value for key, value in settings.items() if key != "oauth"}
    oauth = "oauth." + tomlkit.dumps(app) if isinstance(app := settings.get("oauth"), dict) else ""
    unset = (line for line in _OPTIONAL.splitlines(True) if line[2:].partition(" ")[0] not in settings)
    return f"{text.rstrip()}\n\n{tomlkit.dumps({'accounts': {name: keys}})}{oauth}{''.join(unset)}"


def with_setting(path: Path, name: str, key: str, value: object) -> str:
    document = tomlkit.parse(config.read_text(path))
    document["accounts"][name][key] = value
    return document.as_string()


def save(path: Path, text: str) -> None:
    """Whole or not at all, and through a symbolic link if the file is one."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.new")
    draft.write_text(text, encoding="utf-8")
    draft.chmod(target.stat().st_mode if target.exists() else 0o600)
    draft.replace(target)
