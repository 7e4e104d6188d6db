"""gspfolder login: store a password in the keyring, or sign in with OAuth2."""

import getpass
import re
import sys

import typer

from gspfolder.account.job import LOGIN_STAMP, Job
from gspfolder.cli.context import AccountOption, each_job, jobs
from gspfolder.cli.output import say, tell
from gspfolder.config import Account
from gspfolder.errors import UsageError
from gspfolder.imap import providers
from gspfolder.imap.auth import consent, oauth, secrets
from gspfolder.imap.connect import connect


def login(ctx: typer.Context, account: AccountOption = None) -> None:
    """Store a password in the keyring, or sign in with OAuth2.

    The password is asked for, or read from a pipe.
    """
    chosen = jobs(ctx, account)
    if len(chosen) > 1 and not sys.stdin.isatty():
        # Guessing would show one server the password of another.
        raise UsageError("There are several accounts and no terminal to ask on; name one with --account.")
    each_job(ctx, chosen, _log_in)


def _log_in(job: Job) -> None:
    outcome = store_secret(job.name, job.account)
    job.stamp(LOGIN_STAMP)
    say(f"{job.name}: {outcome}")


def store_secret(name: str, account: Account) -> str:
    """Ask for the secret and keep it once the server has accepted it. Returns a line for the user."""

    if account.password_command or account.token_command:
        with connect(name, account):
            command = "password_command" if account.password_command else "token_command"
            return f"signed in. The secret comes from {command}, so nothing was stored."
    secrets.stored(name, account)  # fails now, before the owner has gone to any trouble, without a keyring
    if account.oauth:
        _authorize(name, account)
        return "signed in. The tokens are in the keyring and renew themselves."
    password = _password(account)
    with connect(name, account, password):
        secrets.store(name, account, password)
    return "signed in. The password is in the keyring."


def _password(account: Account) -> str:
    provider = providers.for_host(account.host)
    if provider and provider.sign_in == "oauth":
        raise UsageError(f"{provider.advice}.")
    if provider:
        tell(f"{provider.advice}.")
    password = _ask(f"password for {account.username} on {account.host}")
    if provider and re.fullmatch(r"\s*([a-z]{4}\s*){4}", password):
        return "".join(password.split())  # an app password, as copied from the provider's page
    return password


def _authorize(name: str, account: Account) -> None:

    question = "client secret of your OAuth app"
    client_secret = _ask(question).strip() if oauth.endpoints(account).needs_client_secret else None
    try:
        grant = consent.obtain(account, client_secret, tell)
    except oauth.Denied as error:
        if client_secret or error.code != "invalid_client":
            raise
        tell(str(error))
        grant = consent.obtain(account, _ask(question).strip(), tell)
    with connect(name, account, grant.access_token):
        oauth.save(name, account, grant)


def _ask(what: str) -> str:

    try:
        if sys.stdin.isatty():
            answer = getpass.getpass(f"Enter the {what}: ")
        else:
            answer = secrets.first_line(sys.stdin.buffer.readline())
    except EOFError:
        answer = ""
    if not answer:
        raise UsageError(f"No {what} was given; type it at the prompt, or pipe it in.")
    return answer
