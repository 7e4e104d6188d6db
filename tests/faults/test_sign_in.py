"""Signing in as a user does it, with a real keyring, and a search for the secrets in all that is written."""

import base64
import io
import sys

import pytest
import tomlkit

from gspfolder.account.job import LOGIN_STAMP
from gspfolder.cli.main import invoke
from gspfolder.imap.auth import secrets
from tests.faults.daemon import command, running
from tests.faults.scenario import open_scenario
from tests.servers import quirks
from tests.servers.process import wait_for


def assert_nowhere(hidden, output, folder):
    written = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    assert len(written) >= 2
    for secret in map(str.encode, hidden):
        # In base64, a secret looks different at each of three offsets.
        forms = [secret, *(base64.b64encode(secret[start:])[:12] for start in range(3))]
        assert not [form for form in forms for text in (output.encode(), *written) if form in text]


def test_a_password_goes_from_a_pipe_to_the_keyring_and_nowhere_else(new_scenario, keyring):
    scenario = new_scenario(messages=[], password_command=None)
    config, password = scenario.config(), scenario.owner.password
    code, refused = command(config, "login", typed=f"not-{password}\n")
    assert (code, "refused the password" in refused) == (1, True)
    assert secrets.stored("test", scenario.job.account) is None
    code, accepted = command(config, "login", typed=f"{password}\r\n")
    assert code == 0
    code, ran = command(config, "run", "--once")
    assert code == 0
    with scenario.proxy.misbehaving(quirks.on(["LOGIN"], quirks.cut_within)):
        code, failed = command(config, "run", "--once")
    assert code == 1
    assert_nowhere([password], refused + accepted + ran + failed, scenario.folder)


def test_an_expired_token_and_a_dropped_link_need_no_restart(oauth_owner, keyring, tmp_path):
    server = oauth_owner.authorization
    settings = {"password_command": None, "oauth": server.settings("device"), "interval": "1s"}
    with open_scenario(oauth_owner.server, tmp_path, messages=[], **settings) as scenario:
        server.user, server.client_secret = scenario.owner.user, "the-secret-of-the-app"
        code, output = command(scenario.config(), "login", typed=f"{server.client_secret}\n")
        assert (code, "WDJB-MJHT" in output) == (0, True)
        with running(scenario.config()):
            wait_for(lambda: scenario.proxy.sent("IDLE"), 60)
            server.access.clear()
            scenario.proxy.hang_up()
            scenario.proxy.log.clear()
            wait_for(lambda: scenario.proxy.sent("IDLE") and "refresh_token" in server.grants, 60)
        assert_nowhere([*server.issued, server.client_secret], output, scenario.folder)


def test_the_daemon_waits_for_a_keyring_that_unlocks_after_it_starts(new_scenario, keyring):
    scenario = new_scenario(messages=[], password_command=None)
    secrets.store("test", scenario.job.account, scenario.owner.password)
    keyring.lock()
    with running(scenario.config()) as log:
        wait_for(lambda: "The keyring is locked" in log.read_text(), 60)
        keyring.unlock()
        wait_for(lambda: scenario.proxy.sent("IDLE"), 60)


def test_the_daemon_does_not_repeat_a_refused_password(new_scenario):
    scenario, other = (
        new_scenario(messages=[], password_command=["echo", "wrong"], interval="1s"),
        new_scenario(messages=[]),
    )
    config = tomlkit.parse((path := scenario.config()).read_text())
    config["accounts"]["other"] = other.owner.settings(interval="1s")
    path.write_text(tomlkit.dumps(config))
    with running(path) as log:
        wait_for(lambda: "refused the password" in log.read_text(), 60)
        polls = len(other.proxy.sent("LOGOUT"))
        wait_for(lambda: len(other.proxy.sent("LOGOUT")) >= polls + 3, 60)
    assert len(scenario.proxy.sent("LOGIN")) == 1


def test_login_wakes_a_daemon_whose_password_was_refused(new_scenario, keyring, monkeypatch):
    monkeypatch.setenv("WATCHDOG_USEC", "600000")  # the daemon looks round five times a second
    scenario = new_scenario(messages=[], password_command=None)
    secrets.store("test", scenario.job.account, "outdated")
    with running(scenario.config()) as log:
        wait_for(lambda: "refused the password" in log.read_text(), 60)
        scenario.job.stamp(LOGIN_STAMP)  # as if the daemon had its password from elsewhere
        wait_for(lambda: log.read_text().count("refused the password") == 2, 60)
        assert command(scenario.config(), "login", typed=f"{scenario.owner.password}\n")[0] == 0
        wait_for(lambda: scenario.proxy.sent("IDLE"), 60)
    assert sum(b"outdated" in login.arguments for login in scenario.proxy.sent("LOGIN")) == 2
    assert command(scenario.config(), "forget", "--yes")[0] == 0
    assert not scenario.job.state_dir.exists()


@pytest.mark.parametrize(
    ("accounts", "expected"), [(["a", "b"], "name one with --account"), (["a"], "No password for")]
)
def test_login_guesses_nothing(tmp_path, monkeypatch, capsys, accounts, expected):
    config = tmp_path / "config.toml"
    config.write_text(
        "".join(f'[accounts.{name}]\nhost = "localhost"\nusername = "{name}"\n' for name in accounts)
    )
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    assert invoke(["--config", str(config), "login"]) == 2
    assert expected in capsys.readouterr().err
