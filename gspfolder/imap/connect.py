"""A verified, signed-in connection, or one line that says why there is none."""

import contextlib
import logging
import socket
import ssl

from imapclient import IMAPClient

from gspfolder.config import Account
from gspfolder.errors import GspfolderError, SignInRefused, UsageError
from gspfolder.imap import internals
from gspfolder.imap.auth import oauth, secrets
from gspfolder.imap.auth.signin import sign_in
from gspfolder.imap.failures import one_line

TIMEOUT = 60.0  # seconds for each read or write
CONNECT_TIMEOUT = 15.0  # seconds for each step up to the server's greeting

# Its debug output holds the text of mail, and some of its warnings hold a command's arguments.
logging.getLogger("imapclient").setLevel(logging.ERROR)


def connect(name: str, account: Account, secret: str | None = None) -> IMAPClient:
    """Sign in as the account called `name`, with `secret` if given and otherwise with its stored one."""
    if secret is not None:
        return _signed_in(name, account, secret)
    if account.oauth is None:
        return _signed_in(name, account, secrets.lookup(name, account))
    token, fresh = oauth.access_token(name, account)
    if not fresh:
        # A saved token can lapse early: it was revoked, or this machine's clock is off.
        with contextlib.suppress(SignInRefused):
            return _signed_in(name, account, token)
        token, _ = oauth.access_token(name, account, refused=token)
    return _signed_in(name, account, token)


def _signed_in(name: str, account: Account, secret: str) -> IMAPClient:
    client = _open(account)
    try:
        sign_in(client, name, account, secret)
    except BaseException:
        hang_up(client)
        raise
    return client


def _open(account: Account) -> IMAPClient:
    context = None if account.security == "none" else tls_context(account)
    client = None
    try:
        tls, timeout = account.security == "tls", min(CONNECT_TIMEOUT, TIMEOUT)
        client = IMAPClient(account.host, account.port, ssl=tls, ssl_context=context, timeout=timeout)
        client.normalise_times = False
        internals.stop_tracing(client)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if account.security == "starttls":
            _start_tls(client, account, context)
        client.socket().settimeout(TIMEOUT)
    except (OSError, UnicodeError, IMAPClient.Error, GspfolderError) as error:
        if client is not None:
            hang_up(client)
        raise GspfolderError(_explain(error, account)) from None
    return client


def tls_context(account: Account) -> ssl.SSLContext:
    """Trusts the account's ca_file alone if it has one, and otherwise the system's authorities."""
    try:
        context = ssl.create_default_context(cafile=account.ca_file)
    except OSError as error:
        fault = f"Cannot read ca_file {account.ca_file}: {error.strerror}; check the path and permissions."
        if isinstance(error, ssl.SSLError):
            fault = f"ca_file {account.ca_file} holds no certificate; it needs a PEM file."
        raise UsageError(fault) from None
    if account.ca_file:
        # The owner vouches for this very file. Python 3.13 would refuse most home-made authorities for
        # missing extensions, and 3.11 a file that holds the server's own certificate.
        context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def _start_tls(client: IMAPClient, account: Account, context: ssl.SSLContext | None) -> None:
    # A PREAUTH greeting is a known way to talk a client out of STARTTLS.
    if internals.signed_in(client) or "STARTTLS" not in internals.offered(client):
        raise GspfolderError(
            f"{account.host}:{account.port} does not offer STARTTLS, so nothing was sent to it; "
            'try security = "tls" with port 993, or a network you trust.'
        )
    client.starttls(context)
    internals.untagged(client).clear()  # anyone on the way could have written these


def _explain(error: Exception, account: Account) -> str:
    address = f"{account.host}:{account.port}"
    if isinstance(error, GspfolderError):
        return str(error)
    if isinstance(error, ssl.SSLCertVerificationError):
        why = error.verify_message.rstrip(".")
        if "mismatch" in why:
            fix = "set host to the name on the server's certificate"
        elif "expired" in why or "not yet valid" in why:
            fix = "check this machine's clock, or have the certificate renewed"
        else:
            fix = "if the server has its own certificate or authority, point ca_file at that PEM file"
        return f"The certificate of {address} is not trusted ({why}); {fix}."
    if isinstance(error, ssl.SSLError) and not isinstance(error, ssl.SSLEOFError):
        return (
            f"{address} did not complete a TLS handshake ({error.reason}); "
            'port 993 usually goes with security = "tls" and port 143 with "starttls".'
        )
    if isinstance(error, socket.gaierror | UnicodeError):
        return f"Cannot find the host {account.host}; check its spelling and this machine's network."
    if isinstance(error, TimeoutError):
        also = "" if account.security == "tls" else ', or whether this port needs security = "tls"'
        return f"{address} did not answer in time; check host, port and the network{also}."
    if isinstance(error, OSError):
        why = error.strerror or "connection closed"
        return f"Cannot connect to {address} ({why}); check host and port, and that the server is up."
    why = one_line(str(error))
    return f"{address} did not open an IMAP session ({why}); check port and security, or try again later."


def hang_up(client: IMAPClient) -> None:
    with contextlib.suppress(OSError):
        client.shutdown()
