"""Signing in on an open connection, and telling a refused secret from a busy server."""

import base64
import imaplib
import re

from imapclient import IMAPClient

from gspfolder.config import Account
from gspfolder.errors import GspfolderError, SignInRefused, Throttled
from gspfolder.imap import internals, providers, quirks
from gspfolder.imap.auth.secrets import login_command
from gspfolder.imap.failures import one_line

_SECRET_PREFIX = 12  # an echo may be cut short, and this much of a secret is already too much


def sign_in(client: IMAPClient, name: str, account: Account, secret: str) -> None:
    if internals.signed_in(client):
        return
    user, key = account.username.encode(), secret.encode(errors="surrogateescape")
    mechanism, message = _mechanism(internals.offered(client), account, user, key)
    # A second challenge carries an error. imapclient's own OAuth calls would answer it with the secret again.
    answers, dummy = iter([message]), b"\1" if mechanism == "OAUTHBEARER" else b""
    try:
        if mechanism:
            client.sasl_login(mechanism, lambda _: next(answers, dummy))
        else:
            client.login('"' + re.sub(r'["\\]', r"\\\g<0>", account.username) + '"', secret)
        return
    except (OSError, imaplib.IMAP4.error) as error:
        answer, lost = str(error), isinstance(error.__context__ or error, OSError | imaplib.IMAP4.abort)
    # Raised out here so that no exception that saw the secret is chained to it. Servers may echo a command.
    forms = (form[:_SECRET_PREFIX].replace(b"\\", b"") for form in (base64.b64encode(message), key) if form)
    echoed = any(form in answer.replace("\\", "").encode() for form in forms)
    said = "its reply is withheld" if echoed else one_line(answer)
    raise _failure(not lost and "error: BAD" not in answer, answer, said, name, account)


def _mechanism(offered: tuple[str, ...], account: Account, user: bytes, key: bytes) -> tuple[str, bytes]:
    """A SASL mechanism and its one message, or "" for the LOGIN command."""
    if account.oauth or account.token_command:
        if "AUTH=XOAUTH2" in offered:
            return "XOAUTH2", b"user=%s\1auth=Bearer %s\1\1" % (user, key)
        if "AUTH=OAUTHBEARER" in offered:
            user = user.replace(b"=", b"=3D").replace(b",", b"=2C")
            return "OAUTHBEARER", b"n,a=%s,\1auth=Bearer %s\1\1" % (user, key)
        raise GspfolderError(f"{account.host} does not offer OAuth; use a password instead.")
    if re.search(rb"[^ -~]", user + key) or {"LOGINDISABLED", "AUTH=PLAIN"} <= set(offered):  # LOGIN is ASCII
        return "PLAIN", b"\0%s\0%s" % (user, key)
    if "LOGINDISABLED" in offered:
        otherwise = providers.advice(account.host) or "set up oauth"
        fix = 'set security = "starttls"' if "STARTTLS" in offered else otherwise
        raise GspfolderError(f"{account.host} takes no password on this connection; {fix}.")
    return "", b""


def _failure(refused: bool, answer: str, said: str, name: str, account: Account) -> GspfolderError:
    host = account.host
    if quirks.NOT_CONNECTED in answer:
        return GspfolderError(quirks.NOT_CONNECTED_ADVICE.format(said))
    if not (refused and quirks.SIGN_IN_REFUSED.search(answer)):
        if quirks.SIGN_IN_LIMITED.search(answer):
            return Throttled(
                f"{host} is limiting this account ({said}); wait a while, or close other mail programs.",
                quirks.suggested_wait(answer),
            )
        if "[PRIVACYREQUIRED]" in answer:
            return GspfolderError(f'{host} takes no password without encryption; set security = "starttls".')
        if not refused or quirks.SIGN_IN_TEMPORARY.search(answer):
            return GspfolderError(f"Signing in to {host} did not get through ({said}); try again later.")
    login = f"run `{login_command(name)}`"
    if account.token_command:
        what, fix = "token", "check username and what token_command prints"
    elif account.oauth:
        what, fix = "token", f"check that IMAP is turned on for this mailbox, then {login} as that user"
    elif account.password_command:
        what, fix = "password", "check username and what password_command prints"
    else:
        what, fix = "password", f"check username, then {login} or correct the systemd credential"
    if what == "password" and providers.advice(account.host):
        fix += f". Note that {providers.advice(account.host)}"
    return SignInRefused(f"{host} refused the {what} of {account.username} ({said}); {fix}.")
