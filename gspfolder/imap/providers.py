"""How to reach and sign in to the large mail providers. How their servers behave is in quirks.py."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal


@dataclass(frozen=True)
class Endpoints:
    """What OAuth needs besides the owner's client id."""

    flow: Literal["browser", "device"]
    scope: str
    token_url: str
    authorize_url: str | None = None
    device_url: str | None = None
    needs_client_secret: bool = False
    redirect_host: str = "127.0.0.1"
    authorize_with: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Provider:
    """`advice` is a clause without a full stop. `domains` may hold `?`, which stands for one character."""

    name: str
    host: str
    domains: tuple[str, ...]
    advice: str
    sign_in: Literal["password", "oauth"] = "password"
    port: int = 993
    security: Literal["tls", "starttls"] = "tls"
    needs_ca_file: bool = False
    keeps_keywords: bool = True  # False if it offers to and then drops them, which only a write would show
    other_hosts: tuple[str, ...] = ()
    oauth: Endpoints | None = None


def _worldwide(*names: str) -> tuple[str, ...]:
    return tuple(f"{name}.{end}" for name in names for end in ("com", "??", "co.??", "com.??"))


def _with_app_password(name: str, host: str, domains: tuple[str, ...], where: str) -> Provider:
    advice = f"{name} takes an app password, not your usual one: make one {where}"
    return Provider(name, host, domains, advice)


_YAHOO = (*_worldwide("yahoo"), "ymail.com", "rocketmail.com")
_AOL, _FASTMAIL = (*_worldwide("aol"), "aim.com"), ("fastmail.com", "fastmail.fm")
_MICROSOFT = "https://login.microsoftonline.com/common/oauth2/v2.0"

PROVIDERS = (
    Provider(
        "Gmail",
        "imap.gmail.com",
        ("gmail.com", "googlemail.com"),
        "Gmail takes an app password, not your usual one: turn on 2-step verification and make one at "
        "https://myaccount.google.com/apppasswords",
        other_hosts=("imap.googlemail.com",),
        oauth=Endpoints(
            "browser",  # Google's device flow refuses the mail scope
            "https://mail.google.com/",
            "https://oauth2.googleapis.com/token",
            "https://accounts.google.com/o/oauth2/v2/auth",
            needs_client_secret=True,
            authorize_with=(("access_type", "offline"), ("prompt", "consent")),
        ),
    ),
    Provider(
        "Microsoft",
        "outlook.office365.com",
        (*_worldwide("outlook", "hotmail", "live"), "msn.com", "*.onmicrosoft.com"),
        "Microsoft takes no passwords: register an app at https://entra.microsoft.com (a personal account "
        "must sign up for Azure first), set its id as oauth.client_id, and turn IMAP on in Outlook",
        sign_in="oauth",
        other_hosts=("imap-mail.outlook.com", "outlook.office.com"),
        oauth=Endpoints(
            "device",
            "https://outlook.office.com/IMAP.AccessAsUser.All offline_access",
            f"{_MICROSOFT}/token",
            f"{_MICROSOFT}/authorize",
            f"{_MICROSOFT}/devicecode",
            redirect_host="localhost",
        ),
    ),
    Provider(
        "iCloud",
        "imap.mail.me.com",
        ("icloud.com", "me.com", "mac.com"),
        "iCloud takes an app-specific password, not your usual one: make one at https://account.apple.com; "
        "if the whole address is refused as username, give only the part before the @",
        keeps_keywords=False,
    ),
    _with_app_password("Yahoo", "imap.mail.yahoo.com", _YAHOO, "at https://login.yahoo.com/account/security"),
    _with_app_password("AOL", "imap.aol.com", _AOL, "at https://login.aol.com/account/security"),
    _with_app_password("Fastmail", "imap.fastmail.com", _FASTMAIL, "under Settings, Privacy & Security"),
    Provider(
        "Proton Mail Bridge",
        "127.0.0.1",
        ("proton.me", "protonmail.com", "protonmail.ch", "pm.me"),
        "Proton needs its Bridge running: use the password that Bridge shows, export its TLS certificate "
        "under Advanced settings and point ca_file at cert.pem",
        port=1143,
        security="starttls",
        needs_ca_file=True,
    ),
)


def for_address(address: str) -> Provider | None:
    domain = address.strip().lower().rpartition("@")[2]
    if domain == "yahoo.co.jp":  # a separate company, with its own servers
        return None
    return next((p for p in PROVIDERS if any(fnmatchcase(domain, glob) for glob in p.domains)), None)


def for_host(host: str) -> Provider | None:
    """Loopback says nothing about who is behind it, so this never finds Proton Mail Bridge."""
    host = host.lower().rstrip(".")
    return next((p for p in PROVIDERS if host in (p.host, *p.other_hosts) and host != "127.0.0.1"), None)


def advice(host: str) -> str:
    return provider.advice if (provider := for_host(host)) else ""
