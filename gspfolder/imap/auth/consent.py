"""Asking the owner for OAuth2 access: the device flow, and the browser flow with PKCE."""

import threading
import time
import webbrowser
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, SimpleQueue
from secrets import token_urlsafe
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from gspfolder.config import Account
from gspfolder.errors import GspfolderError
from gspfolder.imap.auth import oauth
from gspfolder.imap.failures import one_line
from gspfolder.imap.providers import Endpoints

PATIENCE = 900.0  # seconds the owner has to finish in the browser
_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"

Say = Callable[[str], None]


def obtain(account: Account, client_secret: str | None, say: Say) -> oauth.Grant:
    """Walk the owner through the provider's consent page. `say` shows them a line."""
    endpoints = oauth.endpoints(account)
    flow = _device if endpoints.flow == "device" else _browser
    grant = flow(account, endpoints, client_secret, say)
    if not grant.refresh_token:
        raise GspfolderError("The provider gave no lasting access; add offline_access to oauth.scope.")
    return grant


def _device(account: Account, endpoints: Endpoints, client_secret: str | None, say: Say) -> oauth.Grant:
    url, scope = str(endpoints.device_url), endpoints.scope or None
    with oauth.session(account, client_secret) as client:
        form = {"client_id": client.client_id, "client_secret": client_secret, "scope": scope}
        offer = oauth.ask(url, lambda: client.post(url, form, withhold_token=True).json(), "device_code")
        page, code = (one_line(str(offer.get(key))) for key in ("verification_uri", "user_code"))
        say(f"On any device, open {page} and enter the code {code}")
        interval = float(offer.get("interval", 5))
        deadline = time.monotonic() + float(offer.get("expires_in", PATIENCE))
        while time.monotonic() < deadline:
            time.sleep(interval)
            try:
                return _token(client, endpoints, grant_type=_DEVICE_GRANT, device_code=offer["device_code"])
            except oauth.Denied as error:
                if error.code == "slow_down":
                    interval += 5
                elif error.code != "authorization_pending":
                    raise
    raise GspfolderError("The code ran out before it was entered; sign in again.")


def _browser(account: Account, endpoints: Endpoints, client_secret: str | None, say: Say) -> oauth.Grant:
    state, verifier = token_urlsafe(32), token_urlsafe(64)
    replies: SimpleQueue[dict[str, str]] = SimpleQueue()

    class Redirect(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            reply = dict(parse_qsl(urlsplit(self.path).query))
            if reply.get("state") != state:  # a favicon, or a page that is not the provider's
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(b"You can close this tab and go back to gspfolder.\n")
            replies.put(reply)

        def log_message(self, format: str, *args: object) -> None:
            """The request line holds the authorization code."""

    listener = ThreadingHTTPServer(("127.0.0.1", 0), Redirect)
    with listener, oauth.session(account, client_secret) as client:
        client.redirect_uri = f"http://{endpoints.redirect_host}:{listener.server_port}/"
        client.scope, client.code_challenge_method = endpoints.scope or None, "S256"
        extras = dict(endpoints.authorize_with, login_hint=account.username)
        page, _ = client.create_authorization_url(endpoints.authorize_url, state, verifier, **extras)
        say(f"Sign in with a browser on this machine: {page}")
        threading.Thread(target=listener.serve_forever, args=(0.05,), daemon=True).start()
        threading.Thread(target=webbrowser.open, args=(page,), daemon=True).start()  # some browsers block
        try:
            reply = replies.get(timeout=PATIENCE)
        except Empty:
            raise GspfolderError("The browser never came back; try again, or use token_command.") from None
        finally:
            listener.shutdown()
        code = oauth.ask(page, lambda: reply, "code")["code"]
        return _token(client, endpoints, grant_type="authorization_code", code=code, code_verifier=verifier)


def _token(client: Any, endpoints: Endpoints, **form: str) -> oauth.Grant:
    url = endpoints.token_url
    return oauth.granted(oauth.ask(url, lambda: client.fetch_token(url, **form)), client.client_secret)
