"""OAuth2 tokens: kept in the keyring, and renewed when they run out. consent.py gets the first ones."""

import dataclasses
import json
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import platformdirs
from filelock import FileLock

from gspfolder.config import Account, is_loopback
from gspfolder.errors import GspfolderError, SignInRefused, UsageError
from gspfolder.imap import providers
from gspfolder.imap.auth import secrets
from gspfolder.imap.failures import one_line

TIMEOUT = 30.0
_MARGIN = 300  # a token must outlast the sign-in it is used for
_LIFETIME = 3600  # assumed where the provider states none

# Authlib's debug output holds whole requests.
logging.getLogger("authlib").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Grant:
    access_token: str = field(repr=False)
    expires_at: float
    refresh_token: str | None = field(repr=False)
    client_secret: str | None = field(repr=False)


class Denied(GspfolderError):
    """The provider answered with an OAuth error, whose name is `code`."""

    def __init__(self, text: str, code: str) -> None:
        super().__init__(text)
        self.code = code


def endpoints(account: Account) -> providers.Endpoints:
    """The provider's endpoints, overridden by the account's oauth table."""
    assert account.oauth
    given = account.oauth.model_dump(exclude={"client_id"}, exclude_none=True)
    provider = providers.for_host(account.host)
    flow: Any = "device" if "device_url" in given and "authorize_url" not in given else "browser"
    found = dataclasses.replace((provider and provider.oauth) or providers.Endpoints(flow, "", ""), **given)
    for key in ("token_url", "device_url" if found.flow == "device" else "authorize_url"):
        if not getattr(found, key):
            raise UsageError(
                f"oauth.{key} is not known for the {found.flow} flow at {account.host}; "
                "set it from the provider's documentation, or use the other oauth.flow."
            )
        if not _private(getattr(found, key)):
            raise UsageError(f"oauth.{key} must be an address that starts with https://.")
    return found


def access_token(name: str, account: Account, refused: str | None = None) -> tuple[str, bool]:
    """A token other than `refused`, and whether it is brand new."""
    # Some providers revoke everything when a refresh token is used twice, so processes take turns.
    with FileLock(platformdirs.user_runtime_path("gspfolder", ensure_exists=True) / "oauth.lock"):
        grant = _load(name, account)
        if grant.access_token != refused and time.time() < grant.expires_at - _MARGIN:
            return grant.access_token, False
        grant = _renew(name, account, grant)
        save(name, account, grant)
        return grant.access_token, True


def save(name: str, account: Account, grant: Grant) -> None:
    secrets.store(name, account, json.dumps(dataclasses.asdict(grant)))


def session(account: Account, client_secret: str | None) -> Any:
    from authlib.integrations.requests_client import OAuth2Session

    assert account.oauth
    client_id, method = account.oauth.client_id, "client_secret_post" if client_secret else "none"
    return OAuth2Session(client_id, client_secret, token_endpoint_auth_method=method, default_timeout=TIMEOUT)


def ask(url: str, request: Callable[[], Any], needed: str = "access_token") -> dict[str, Any]:
    """The provider's answer to a request. Errors are made anew, as the libraries' own hold the request."""
    from authlib.common.errors import AuthlibBaseError

    host = urlsplit(url).hostname
    try:
        answer = dict(request())
    except AuthlibBaseError as error:
        answer = {"error": error.error}
    except (OSError, ValueError, TypeError) as error:  # the errors of requests are OSErrors
        answer = {"failure": type(error).__name__}
    if "error" in answer:
        code = one_line(str(answer["error"]))[:40]
        raise Denied(f"{host} turned the request down ({code}); {_FIXES.get(code, _CHECK_CLIENT)}.", code)
    if not isinstance(answer.get(needed), str):
        why = answer.get("failure", f"no {needed}")
        raise GspfolderError(f"No usable answer from {host} ({why}); check the network and the oauth table.")
    return answer


def granted(answer: dict[str, Any], secret: str | None, refresh_token: str | None = None) -> Grant:
    expires_at = float(answer.get("expires_at") or time.time() + _LIFETIME)
    return Grant(answer["access_token"], expires_at, answer.get("refresh_token") or refresh_token, secret)


_CHECK_CLIENT = "check oauth.client_id, the client secret and the app's registration with the provider"
_FIXES = {
    "access_denied": "sign in again and allow access",
    "authorization_declined": "sign in again and allow access",
    "expired_token": "sign in again and enter the code sooner",
    "invalid_scope": "check oauth.scope",
    "server_error": "try again later",
    "temporarily_unavailable": "try again later",
}


def _private(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname or ""))


def _load(name: str, account: Account) -> Grant:
    if saved := secrets.stored(name, account):
        return Grant(**json.loads(saved))
    raise GspfolderError(f"{account.username} has not signed in yet; run `{secrets.login_command(name)}`.")


def _renew(name: str, account: Account, old: Grant) -> Grant:
    if old.refresh_token:
        url = endpoints(account).token_url
        try:
            with session(account, old.client_secret) as client:
                answer = ask(url, lambda: client.refresh_token(url, old.refresh_token))
            return granted(answer, old.client_secret, old.refresh_token)
        except Denied as error:
            if error.code not in ("invalid_grant", "interaction_required"):
                raise
    raise SignInRefused(
        f"The sign-in of {account.username} has expired or was revoked; run `{secrets.login_command(name)}`."
    )
