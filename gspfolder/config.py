"""The TOML config file: its schema, and errors that name the key and the fix."""

import difflib
import ipaddress
import os
import re
import tomllib
import unicodedata
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
import pydantic
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints, ValidationInfo
from pydantic_core import ErrorDetails

from gspfolder.errors import UsageError
from gspfolder.filing.waits import normal_key
from gspfolder.settings import MAX_FOLDERS, Settings

_PORTS: dict[object, int] = {"tls": 993}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_DURATION_PART = re.compile(
    r"\s*(\d{1,9}(?:\.\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)\s*"
)


def parse_duration(value: object) -> float:
    """Seconds in a text such as "90s", "5m" or "1d 12h"."""
    text = str(value).strip().lower()
    if text == "0":
        return 0.0
    if not text or _DURATION_PART.sub("", text):
        raise ValueError(f'{value!r} is not a duration; write it like "90s", "5m", "2h" or "1d"')
    return sum(float(count) * _SECONDS[unit[0]] for count, unit in _DURATION_PART.findall(text))


def parse_age(value: object) -> float | None:
    """For archive_after. "3m" would be minutes where months were meant, so it starts at a day."""
    if _lower(value) in ("off", "never", "no", "n") or value is False:
        return None
    if (seconds := parse_duration(value)) < _SECONDS["d"]:
        raise ValueError(f'{value!r} is less than a day; write it like "30d" or "4w", or "off"')
    return seconds


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _no_control_characters(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f]", text):
        raise ValueError("must not hold control characters or line breaks")
    return text.replace("\xa0", " ")  # as in text copied from a web page


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    """A relative path starts at the config file, since a service has no useful working directory."""
    expanded = os.path.expanduser(os.path.expandvars(path))  # noqa: PTH111 - Path's version raises
    if expanded.startswith(("~", "$")):
        raise ValueError(f"{Path(expanded).parts[0]} means nothing here; write the full path")
    return Path((info.context or {}).get("folder", "")) / expanded


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _bare_host(host: str) -> str:
    if re.search(r"[/@\s]|^[^:]*:\d*$", host):
        raise ValueError('give only the name, like "imap.example.org"; the port has its own key')
    return host.lower()


def _encrypted(security: str, info: ValidationInfo) -> str:
    if security == "none" and not is_loopback(info.data.get("host", "localhost")):
        raise ValueError('"none" is accepted only for a loopback host; use "tls" or "starttls"')
    return security


def _plain_parent(parent: str) -> str:
    parent = parent.strip("/ ")
    if parent.upper() in ("", "INBOX") or re.search(r'[*%"\\]|//', parent):
        raise ValueError('name a folder of its own, like "Sorted", without * % " or \\')
    return parent


def _sender(entry: str) -> str:
    if not re.fullmatch(r"[^\s@<>,;*]*@[^\s@<>,;*]+", entry):
        raise ValueError(f'{entry!r} is neither an address ("ann@example.org") nor a domain ("@example.org")')
    return entry.lower()


def _phrase(phrase: str) -> str:
    if not any(unicodedata.category(c)[0] in "LNS" for c in phrase):
        raise ValueError(f'{phrase!r} has no words; give a phrase such as "past due"')
    if phrase.startswith("*") != phrase.startswith("**") or phrase.endswith("*") != phrase.endswith("**"):
        raise ValueError(f"{phrase!r} needs no *; a phrase is found anywhere in the subject")
    return phrase


def _one_wait_each(waits: object) -> object:
    if not isinstance(waits, dict):
        raise ValueError('must be a table, such as [accounts.work.waits] with Offers = "0s" below it')
    spellings: dict[str, str] = {}
    for key, value in waits.items():
        is_duration = str(value)[:1].isdigit()
        if key in ("wait", "interval", "archive_after") or (key in Account.model_fields and not is_duration):
            raise ValueError(f"{key} is a key of the account; move it above the line that ends in .waits]")
        if isinstance(value, dict):
            raise ValueError(f'write a name that has a dot in quotes, like "{key}.{next(iter(value), "")}"')
        if (other := spellings.setdefault(normal_key(key), key)) != key:
            raise ValueError(f"{other} and {key} name the same folder; remove one of the two")
    return waits


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), AfterValidator(_no_control_characters)
]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed)]
Phrase = Annotated[Text, AfterValidator(_phrase)]
Security = Annotated[Literal["tls", "starttls", "none"], BeforeValidator(_lower)]
Number = Annotated[int, BeforeValidator(_not_boolean)]
Duration = Annotated[float, BeforeValidator(parse_duration)]
FilePath = Annotated[Path, AfterValidator(_beside_config)]
Command = Annotated[tuple[str, ...], Field(min_length=1)]


class _Table(BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", frozen=True)


class OAuth(_Table):
    """Only client_id is needed for Google and Microsoft; the rest follows from the host."""

    client_id: Text
    flow: Literal["browser", "device"] | None = None
    authorize_url: Text | None = None
    device_url: Text | None = None
    token_url: Text | None = None
    scope: Text | None = None


class Account(_Table):
    host: Annotated[Text, AfterValidator(_bare_host)]
    username: Text
    security: Annotated[Security, AfterValidator(_encrypted)] = "tls"
    port: Number = Field(default_factory=lambda seen: _PORTS.get(seen.get("security"), 143), ge=1, le=65535)
    ca_file: FilePath | None = None
    password_command: Command | None = None
    token_command: Command | None = None
    oauth: OAuth | None = None
    mode: Annotated[Literal["auto", "folders", "labels", "keywords"], BeforeValidator(_lower)] = "auto"
    watch: Texts = Field(default=("INBOX",), min_length=1)
    parent: Annotated[Text, AfterValidator(_plain_parent)] = "Sorted"
    interval: Duration = Field(default=300.0, ge=1)
    wait: Duration = 86400.0
    waits: Annotated[dict[Text, Duration], BeforeValidator(_one_wait_each)] = Field(default_factory=dict)
    max_folders: Number = Field(default=MAX_FOLDERS, ge=0, le=500)
    keep: Annotated[tuple[Annotated[Text, AfterValidator(_sender)], ...], BeforeValidator(_listed)] = ()
    keep_subjects: Annotated[tuple[Phrase, ...], BeforeValidator(_listed)] = ()
    use_folders: Texts = ()
    digest: Annotated[Literal["off", "daily", "weekly"], BeforeValidator(_lower)] = "off"
    archive_after: Annotated[float | None, BeforeValidator(parse_age)] = None

    @property
    def login(self) -> tuple[str, str]:
        """The host and the user name, without the differences in spelling that servers ignore."""
        return "localhost" if is_loopback(self.host) else self.host.rstrip("."), self.username.casefold()

    def same_account(self, other: "Account") -> bool:
        """Other ports than IMAP's two can be tunnels to different servers."""
        ports = {self.port, other.port}
        return self.login == other.login and (len(ports) == 1 or ports == {143, 993})

    @pydantic.model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if sum(way is not None for way in (self.password_command, self.token_command, self.oauth)) > 1:
            raise ValueError("set only one of password_command, token_command and oauth")
        return self


def _account_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.@+ -]{0,63}", name):
        raise ValueError("an account's name may hold only letters, digits, spaces and . @ + - _")
    return name


def _no_model_dir(table: object) -> object:
    if isinstance(table, dict) and "model_dir" in table:
        raise ValueError("model_dir belongs at the top of the file, above the first [table]")
    return table


class Config(_Table):
    state_dir: FilePath = Field(default_factory=lambda: platformdirs.user_state_path("gspfolder"))
    model_dir: FilePath = Field(default_factory=lambda: platformdirs.user_data_path("gspfolder") / "model")
    accounts: dict[Annotated[str, AfterValidator(_account_name)], Account] = Field(default_factory=dict)
    engine: Annotated[Settings, BeforeValidator(_no_model_dir)] = Settings()


def default_path() -> Path:
    return platformdirs.user_config_path("gspfolder") / "config.toml"


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise UsageError(f"There is no config file at {path}; run `gspfolder init` to make one.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}; check its permissions.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8; save it again as UTF-8.") from None


def load(path: Path) -> tuple[Config, list[str]]:
    return parse(read_text(path), path)


def parse(text: str, path: Path) -> tuple[Config, list[str]]:
    """The config with its sound accounts, and a line for each mistake in the others.

    A mistake outside the accounts raises UsageError, which then lists every mistake.
    """
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = 'Write each line as key = "text", with straight quotes and plain spaces.'
        raise UsageError(f"{path} is not valid TOML: {error}. {hint}") from None
    context = {"folder": path.absolute().parent}
    try:
        return _without_twins(Config.model_validate(data, context=context), [], path)
    except pydantic.ValidationError as error:
        found = [e for e in error.errors() if e["type"] != "default_factory_not_called"]
    mistakes = [f"{path}: {line}" for line in _describe(found)]
    if any(e["loc"][0] != "accounts" or len(e["loc"]) < 2 for e in found):
        raise UsageError("\n".join(mistakes))
    for name in {e["loc"][1] for e in found}:
        del data["accounts"][name]
    return _without_twins(Config.model_validate(data, context=context), mistakes, path)


def _without_twins(config: Config, mistakes: list[str], path: Path) -> tuple[Config, list[str]]:
    """Two accounts on one mailbox would take each other's moves for the owner's. The first one is kept."""
    kept: dict[str, Account] = {}
    for name, account in config.accounts.items():
        if twin := next((other for other in kept if kept[other].same_account(account)), None):
            mistakes.append(
                f"{path}: accounts.{name}: is the same mailbox as accounts.{twin}; remove one of the two "
                "(one account can watch several folders)"
            )
        else:
            kept[name] = account
    return config.model_copy(update={"accounts": kept}), mistakes


def _describe(found: list[ErrorDetails]) -> list[str]:
    meant = {e["loc"]: _meant(e["loc"]) for e in found if e["type"] in _UNKNOWN_KEY}
    mistyped = {(*location[:-1], key) for location, key in meant.items()}
    lines = []
    for error in found:
        location = error["loc"]
        if location in meant:
            text = _unknown_key(location, meant[location])
        elif error["type"] == "missing":
            if location in mistyped:
                continue
            text = f'is missing; add {location[-1]} = "..."'
        elif location[-1] == "wait" and isinstance(error["input"], dict):
            text = "is one duration; the table for sections and folders is called waits"
        else:
            usual = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
            text = next((text for kinds, text in _WORDINGS.items() if error["type"] in kinds), usual)
        lines.append(f"{'.'.join(str(part) for part in location if part != '[key]')}: {text}")
    return lines


_UNKNOWN_KEY = ("extra_forbidden", "unexpected_keyword_argument")
_WORDINGS = {
    ("string_too_short", "too_short"): "must not be empty",
    ("tuple_type",): 'must be a list, like ["pass", "mail/work"]',
    ("model_type", "dict_type"): "must be a table, such as [accounts.work] with its keys below it",
}
_OTHER_WORDS = {"server": "host", "ssl": "security"} | dict.fromkeys(("user", "login", "email"), "username")


def _keys_beside(location: tuple[Any, ...]) -> list[str]:
    if location[:-1] == ("engine",):
        return [field.name for field in fields(Settings) if field.name not in Config.model_fields]
    tables: dict[int, type[BaseModel]] = {1: Config, 3: Account}
    return list(tables.get(len(location), OAuth).model_fields)


def _meant(location: tuple[Any, ...]) -> str | None:
    key = str(location[-1]).lower()
    close = difflib.get_close_matches(_OTHER_WORDS.get(key, key), _keys_beside(location), n=1)
    return close[0] if close else None


def _unknown_key(location: tuple[Any, ...], meant: str | None) -> str:
    key = location[-1]
    if key in ("password", "token", "client_secret"):
        return "secrets do not go in this file; remove the line and run `gspfolder login`"
    if len(location) == 1 and key in Account.model_fields and key != "waits":
        return "belongs to an account; put it under a line such as [accounts.work]"
    if location == ("waits",):
        return "belongs to an account; write it as [accounts.work.waits]"
    if len(location) > 1 and key in Config.model_fields:
        return "belongs at the top of the file, above the first [table]"
    if meant:
        return f"unknown key; did you mean {meant}?"
    return f"unknown key; the keys here are {', '.join(_keys_beside(location))}"
