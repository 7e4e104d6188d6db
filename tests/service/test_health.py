"""Damage, steps of the clock and twin accounts do not stop filing, or `status` says that they have."""

import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import pytest

from gspfolder import config
from gspfolder.account import locks
from gspfolder.account.context import open_context
from gspfolder.account.errors import as_error, record_failure
from gspfolder.daemon.poll import nothing_to_do
from gspfolder.errors import GspfolderError
from gspfolder.progress import no_progress
from gspfolder.service.cycle import cycle
from gspfolder.store.database import open_store
from gspfolder.store.state import AccountState
from tests import letters
from tests.servers.proxy import Proxy

DAY = 86400


def health(account):
    ran = account.command("status", "--check", "--json")
    found = ran.json["accounts"][0]["health"]
    assert ran.code == (found != "healthy") and account.command("status").out.startswith(f"test: {found}")
    return found


def step_clock(monkeypatch, seconds):
    before = time.time
    monkeypatch.setattr(time, "time", lambda: before() + seconds)


def test_status_tells_healthy_from_stale_paused_and_stuck(house, monkeypatch):
    assert health(house) == "not run yet"
    house.cycle()
    assert health(house) == "healthy"
    house.command("pause")
    house.cycle()
    assert health(house) == "paused"
    house.command("resume")
    step_clock(monkeypatch, 60 * DAY)
    assert health(house) == "stale"
    house.configure(password_command=["false"])
    house.command("run", "--once")
    assert health(house) == "stuck"


def test_health_follows_the_last_cycle_after_the_clock_is_set_back(house, monkeypatch):
    house.cycle()
    step_clock(monkeypatch, -DAY)
    assert health(house) == "stale" and not nothing_to_do(house.job)
    record_failure(house.job, "No.")
    assert health(house) == "stuck"
    step_clock(monkeypatch, -DAY)
    house.cycle()
    assert health(house) == "healthy"


def test_no_stored_time_stays_in_the_future(settled, monkeypatch):
    with open_store(settled.job.database) as db, db:
        AccountState(db).downloaded = (time.time(), 5)
    step_clock(monkeypatch, -30 * DAY)
    settled.cycle()
    with open_store(settled.job.database) as db:
        state = AccountState(db)
        assert max(state.downloaded[0], state.growth.trained_at) <= time.time()
        assert state.downloaded[1] == 5


def test_status_and_the_log_name_the_folders_that_are_switched_off(settled, caplog):
    deleted, undone = "Sorted/Notifications", settled.home("garden")
    settled.owner.delete_folder(settled.home("interviews"))
    settled.owner.delete_folder(deleted)
    settled.owner.rename(settled.home("statements"), "Bank")
    settled.cycle()
    assert f"{deleted} was deleted" in caplog.text and "Bank takes no new mail" in caplog.text
    settled.command("undo", "--folder", undone, "--yes")
    (status,) = settled.command("status", "--json").json["accounts"]
    assert {off["name"] for off in status["switched_off"]} == {deleted, undone, "Bank"}


@pytest.mark.parametrize("table", ["models", "memories", "texts"])
def test_a_damaged_byte_is_repaired(settled, table):
    orders = settled.home("orders")
    with open_store(settled.job.database) as db, db:
        for rowid, data in db.execute(f"SELECT rowid, data FROM {table} LIMIT 4").fetchall():
            damaged = data[:20] + bytes([data[20] ^ 0x55]) + data[21:]
            db.execute(f"UPDATE {table} SET data = ? WHERE rowid = ?", (damaged, rowid))
        AccountState(db).needs_training = table != "models"
    assert settled.receive("orders", 2) == {orders: 2}
    assert f"filed in {orders}" in settled.command("explain", letters.message_id("orders", 0)).out


def test_the_time_of_arrival_serves_where_there_is_no_date(house):
    undated = letters.letters("builds", 12, headers={"Date": None})
    house.sorted([aged for days, one in enumerate(undated) for aged in letters.aged([one], days + 1)])
    assert house.home("builds") in house.folders()


def test_one_fetch_is_bounded_by_bytes(house, monkeypatch):
    mail = letters.letters("chatter", 10)
    monkeypatch.setattr("gspfolder.imap.server.FETCH_BYTES", 2 * max(len(one.raw) for one in mail))
    with Proxy(house.owner) as proxy:
        house.configure()
        house.sorted(mail)
        assert len(proxy.body_fetches()) == 5


def test_errors_are_named_for_their_cause():
    with closing(sqlite3.connect(":memory:")) as db, pytest.raises(sqlite3.Error) as caught:
        db.execute("NONSENSE")
    assert "disk" not in str(as_error(caught.value))
    assert str(as_error(MemoryError())).startswith("Out of memory")


@pytest.mark.parametrize(
    ("second", "twin"),
    [
        ('host = "IMAP.example.org."\nusername = "Sam"', True),
        ('host = "imap.example.org"\nusername = "sam"\nsecurity = "starttls"', True),
        ('host = "imap.example.org"\nusername = "sam"\nport = 1993', False),
        ('host = "imap.example.org"\nusername = "ann"', False),
    ],
)
def test_one_mailbox_entered_twice_is_a_mistake(tmp_path, second, twin):
    text = f'[accounts.a]\nhost = "imap.example.org"\nusername = "sam"\n[accounts.b]\n{second}'
    parsed, mistakes = config.parse(text, tmp_path / "config.toml")
    assert list(parsed.accounts) == (["a"] if twin else ["a", "b"])
    assert ["same mailbox as accounts.a" in line for line in mistakes] == [True] * twin


def test_init_adds_no_twin(house):
    before, owner = house.config.read_text(), house.owner
    options = ("--host", "localhost", "--port", owner.port, "--security", "none")
    assert "already" in house.command("init", "--yes", "--address", owner.user.upper(), *options).out
    assert house.config.read_text() == before


def test_the_lock_is_on_the_mailbox_whatever_the_name_and_the_state_folder(dovecot, house, monkeypatch):
    monkeypatch.setattr(locks, "LOCK_PATIENCE", 0)
    account = house.owner.account(host="localhost", username=house.owner.user.upper())
    twin = replace(house.job, name="twin", account=account, state_dir=house.folder / "elsewhere")
    with open_context(house.job, no_progress, writable=True):
        with pytest.raises(GspfolderError, match="Another gspfolder"):
            cycle(twin)
        assert not cycle(replace(twin, account=dovecot.owner().account())).stats.problems
    assert not cycle(twin).stats.problems
