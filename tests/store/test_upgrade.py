"""An account that release 0.1.0 sorted, with schema version 2.

The fixture holds that release's store as an SQL dump, and the server's mail at the same moment. It sorted
the made-up mail with max_folders = 4, which left 10 invoices in the inbox. The owner then moved an order to
the interviews, moved an interview back and deleted the statements' folder. Last came 3 statements, and 2
orders that are still waiting.
"""

import json
import lzma
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from gspfolder.store import folders
from gspfolder.store.database import model, open_store
from tests import letters
from tests.household import Household
from tests.servers.owner import Letter

RELEASED = json.loads(lzma.decompress(Path(__file__).with_name("account-0.1.0.json.xz").read_bytes()))
HOMES = RELEASED["homes"]


def write_store(path, sql=RELEASED["sql"]):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(sql)


def rebuild(owner, folder, validity, next_uid, modseq, mail):
    """With the same UIDs: the gaps are filled with mail that is then deleted."""
    kept = {
        uid: Letter(raw.encode(), tuple(flags), datetime.fromtimestamp(at, UTC))
        for uid, raw, flags, at in mail
    }
    owner.seed([kept.get(uid, b"Subject: gap\n\n") for uid in range(1, next_uid)], folder)
    owner.delete([held for held in owner.messages(folder) if held.uid not in kept])
    owner.close()
    options = ("--uid-validity", validity, "--min-highest-modseq", modseq)
    owner.server.doveadm("mailbox", "update", "-u", owner.user, *options, folder)


@pytest.fixture
def upgraded(dovecot, tmp_path, monkeypatch):
    with closing(dovecot.owner()) as owner:
        for folder, contents in RELEASED["server"].items():
            rebuild(owner, folder, **contents)
        account = Household(owner, tmp_path, wait=None)
        write_store(account.job.database)
        monkeypatch.setattr(time, "time", lambda: RELEASED["written"] + 60)
        yield account


def counts(db, *tables):
    return [db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables]


def test_the_store_opens_whole_and_its_model_is_not_used(tmp_path):
    write_store(tmp_path / "store")
    same = ("messages", "headers", "texts", "folders", "mailboxes", "journal", "journal_items")
    with closing(sqlite3.connect(tmp_path / "store")) as db:
        before = counts(db, *same, "profiles", "places")
    with open_store(tmp_path / "store") as db:
        after = counts(db, *same, "memories", "copies")
        assert after == before and all(before)
        assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
        assert folders.memories(db).keys() == folders.load(db).keys()
        assert model(db, "model") is None


def test_nothing_moves_and_the_folders_go_on_taking_their_mail(upgraded, monkeypatch):
    before = upgraded.owner.snapshot()
    assert HOMES["statements"] + " takes no new mail" in upgraded.command("status").out
    assert HOMES["interviews"] in upgraded.command("explain", letters.message_id("orders", 0)).out
    stats = upgraded.cycle()
    assert (stats.trained, stats.corrections, stats.folder_changes) == (True, 0, 0)
    assert upgraded.owner.snapshot() == before
    monkeypatch.setattr(time, "time", lambda: RELEASED["written"] + 86400 + 120)
    upgraded.configure()
    assert upgraded.cycle().filed == 2 and "INBOX" not in upgraded.where("orders")
    for kind in ("orders", "interviews", "garden"):
        assert upgraded.receive(kind, 2, first=200) == {HOMES[kind]: 2}
    assert upgraded.receive("statements", 2, first=200) == {"INBOX": 2}
    assert upgraded.home("invoices") == "INBOX"
    assert upgraded.command("run", "--once", "--backlog").code == 0
    assert upgraded.home("invoices") != "INBOX"
    assert (upgraded.home("statements"), upgraded.where("interviews")["INBOX"]) == ("INBOX", 1)


def test_mail_that_came_since_the_last_cycle_is_filed_and_undo_is_whole(upgraded):
    upgraded.configure()
    assert upgraded.receive("orders", 2, first=200) == {HOMES["orders"]: 2}
    before = upgraded.owner.census()
    assert upgraded.command("undo", "--all", "--yes").code == 0
    assert upgraded.owner.census() == before
    assert [letters.kind_of(held) for held in upgraded.everything() if held.folder != "INBOX"] == ["orders"]
    assert upgraded.folders() == {HOMES["interviews"]}


def test_a_released_folder_with_the_name_of_a_section_gets_no_twin_and_keeps_its_mail(upgraded):
    upgraded.configure()
    upgraded.owner.rename(HOMES["orders"], "Sorted/Lists")
    assert upgraded.receive("orders", 10, first=200) == {"Sorted/Lists": 10}
    bees = {"List-Id": "<bees.lists.example>", "To": "bees@lists.example", "Subject": "[bees] hives"}
    assert upgraded.receive("chatter", 1, headers=bees | {"List-Post": "<mailto:bees@lists.example>"}) == {
        "Sorted/Lists": 1
    }
    (status,) = upgraded.command("status", "--json").json["accounts"]
    assert [folder["name"] for folder in status["folders"]].count("Sorted/Lists") == 1
