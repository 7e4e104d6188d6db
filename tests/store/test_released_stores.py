"""Accounts as the releases 0.1.0 and 0.2.0 left them, each an SQL dump of the store and the server's mail.

All sorted the made-up mail first. In "running" the owner then moved an interview to the orders and a post
back, deleted the statements' folder and all orders, and got two posts that they flagged. In the others that
release has stopped with a question: the owner dragged back the last cycle's 8 messages, or deleted all mail,
or the account leads to another mailbox.
"""

import json
import lzma
import re
import sqlite3
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from gspfolder.store.database import open_store
from tests import letters
from tests.household import Household
from tests.store.test_upgrade import counts, rebuild, write_store

ACCOUNTS = json.loads(lzma.decompress(Path(__file__).with_name("accounts.json.xz").read_bytes()))


@pytest.fixture
def upgrade(dovecot, tmp_path, monkeypatch):
    def upgrade(name):
        released = ACCOUNTS[name]
        owner = owners.enter_context(closing(dovecot.owner()))
        for folder, contents in released["server"].items():
            rebuild(owner, folder, **contents)
        account = Household(owner, tmp_path, wait="1h")
        account.homes = released["homes"]
        write_store(account.job.database, released["sql"].replace(released["user"], owner.user))
        monkeypatch.setattr(time, "time", lambda: released["written"] + 60)
        return account

    with ExitStack() as owners:
        yield upgrade


@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize("name", ACCOUNTS)
def test_every_row_is_kept_even_if_the_store_has_lost_its_version_number(tmp_path, name, numbered):
    sql = ACCOUNTS[name]["sql"]
    write_store(tmp_path / "store", sql if numbered else re.sub(r"PRAGMA user_version.*", "", sql))
    same = ("messages", "headers", "texts", "folders", "mailboxes", "journal", "journal_items")
    with closing(sqlite3.connect(tmp_path / "store")) as db:
        before = counts(db, *same, *(("profiles", "places") if "0.1.0" in name else ("memories", "copies")))
    with open_store(tmp_path / "store") as db:
        assert counts(db, *same, "memories", "copies") == before and all(before)
        assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"


def test_a_running_account_keeps_what_it_was_taught_and_its_undo(upgrade):
    account = upgrade("0.2.0 running")
    before, homes = account.owner.snapshot(), account.homes
    for command in ("status", "log", "digest", f"explain {letters.message_id('garden', 1)}"):
        assert account.command(*command.split()).code == 0
    assert account.cycle().corrections == 0 and account.owner.snapshot() == before
    expected = homes | {"interviews": homes["orders"], "statements": "INBOX"}
    assert {kind: set(account.receive(kind, 2)) for kind in homes} == {k: {v} for k, v in expected.items()}
    assert account.command("undo", "--all", "--yes").code == 0
    assert [letters.kind_of(held) for held in account.everything() if held.folder != "INBOX"] == [
        "interviews"
    ]


def test_mail_that_was_dragged_back_stays_and_filing_goes_on(upgrade):
    account = upgrade("0.2.0 dragged back")
    assert account.receive("statements", 2) == {account.homes["statements"]: 2}
    assert account.where("orders")["INBOX"] == account.where("garden")["INBOX"] == 4


@pytest.mark.parametrize("name", ["0.1.0 emptied", "0.2.0 emptied"])
def test_an_account_that_was_only_emptied_goes_on_unasked(upgrade, name):
    account = upgrade(name)
    for kind, home in account.homes.items():
        assert account.receive(kind, 8) == {home: 8}


def test_another_mailbox_is_still_asked_about(upgrade):
    account = upgrade("0.2.0 another mailbox")
    assert "`gspfolder resume`" in account.command("run", "--once").err and not account.tree()
    account.command("resume")
    assert account.cycle().filed == 12
