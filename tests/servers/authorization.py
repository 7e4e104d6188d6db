"""A small OAuth2 authorization server: code flow with PKCE, device flow, rotating refresh, introspection."""

import base64
import hashlib
import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit


class Authorization:
    def __init__(self):
        self.issued = []  # every secret it ever handed out
        self.reset(None)

    def reset(self, user):
        """From now on, `user` is the one who consents."""
        self.user, self.client_secret, self.lifetime, self.refusal = user, None, 3600, None
        self.access, self.refresh, self.codes, self.grants = {}, {}, {}, []

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def settings(self, flow):
        """The account's oauth table."""
        start = "device" if flow == "device" else "authorize"
        urls = {f"{name}_url": f"{self.url}/{name}" for name in (start, "token")}
        return {"client_id": "app", "scope": "mail", **urls}

    def issue(self, table, value):
        self.issued.append(secret := secrets.token_urlsafe(24))
        table[secret] = value
        return secret

    def authorize(self, form):
        assert (form["response_type"], form["code_challenge_method"], form["scope"]) == (
            "code",
            "S256",
            "mail",
        )
        outcome = {"error": self.refusal} if self.refusal else {"code": self.issue(self.codes, form)}
        return f"{form['redirect_uri']}?{urlencode({'state': form['state'], **outcome})}"

    def device(self, form):
        assert (form["client_id"], form["scope"]) == ("app", "mail")
        code = self.issue(self.codes, ["authorization_pending", "authorization_pending", self.refusal])
        page = f"{self.url}/enter"
        return {"device_code": code, "user_code": "WDJB-MJHT", "verification_uri": page, "interval": 0}

    def token(self, form):
        self.grants.append(kind := form["grant_type"].rpartition(":")[2])
        if (form.get("client_id"), form.get("client_secret")) != ("app", self.client_secret):
            return {"error": "invalid_client"}
        if error := getattr(self, f"_check_{kind}")(form):
            return {"error": error, "error_description": f"Request was {form}"}
        access, refresh = self.issue(self.access, self.user), self.issue(self.refresh, self.user)
        return {
            "access_token": access,
            "refresh_token": refresh,
            "token_type": "Bearer",
            "expires_in": self.lifetime,
        }

    def _check_authorization_code(self, form):
        asked = self.codes.pop(form["code"])
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        matches = (proof.decode(), form["redirect_uri"]) == (asked["code_challenge"], asked["redirect_uri"])
        return None if matches else "invalid_grant"

    def _check_device_code(self, form):
        return self.codes[form["device_code"]].pop(0)

    def _check_refresh_token(self, form):
        return self.refusal or (None if self.refresh.pop(form["refresh_token"], None) else "invalid_grant")

    def introspect(self, form):
        user = self.access.get(form["token"])
        return {"active": True, "username": user} if user else {"active": False, "username": self.user}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(302)
        self.send_header("Location", self.server.owner.authorize(dict(parse_qsl(urlsplit(self.path).query))))
        self.end_headers()

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        answer = getattr(self.server.owner, self.path.strip("/"))(form)
        body = json.dumps(answer).encode()
        self.send_response(400 if "error" in answer else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
