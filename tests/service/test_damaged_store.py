"""A store whose file is damaged is repaired if nothing is lost by that, and otherwise waits for the owner."""

import sqlite3
from contextlib import closing

import pytest

from gspfolder.daemon.poll import nothing_to_do
from gspfolder.store.salvage import is_damaged
from tests import letters


def overwrite_first_page(account, name):
    with closing(sqlite3.connect(account.job.database)) as db:
        query = "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = ?"
        page, size = db.execute(query, (name,)).fetchone()
    with account.job.database.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert is_damaged(account.job.database)


@pytest.mark.parametrize("name", ["journal_unsettled", "copies_by_uid", "models", "texts", "archive"])
def test_a_cycle_repairs_it_and_keeps_the_journal_and_the_owners_refusals(house, name):
    house.owner.seed(letters.letters("chatter", 2, 70), "Archive")
    orders = house.sorted().home("orders")
    house.owner.delete_folder(house.home("statements"))
    house.cycle()
    overwrite_first_page(house, name)
    house.owner.seed(letters.letters("chatter", 1, 80))
    assert not nothing_to_do(house.job)
    assert house.receive("orders", 2) == {orders: 2}
    assert not is_damaged(house.job.database)
    assert house.receive("statements", 9) == {"Sorted/Transactions": 9}
    house.command("undo", "--all", "--yes")
    assert house.owner.folders() == ["Archive", "INBOX"]


def test_resume_repairs_text_that_is_no_longer_utf8(settled):
    with closing(sqlite3.connect(settled.job.database)) as db, db:
        db.execute("UPDATE headers SET subject = CAST(x'ff' AS TEXT)")
    assert "`gspfolder resume`" in settled.command("explain", "order").err
    settled.command("resume")
    assert settled.cycle().corrections == 0
    assert settled.mail("orders")[0].subject[:12] in settled.command("log").out


def test_a_damaged_journal_is_given_up_only_on_resume(settled):
    orders = settled.home("orders")
    overwrite_first_page(settled, "journal")
    settled.owner.seed(letters.letters("orders", 1, 50))
    assert "`gspfolder resume`" in settled.command("run", "--once").err
    assert is_damaged(settled.job.database)
    settled.command("resume")
    settled.cycle()
    assert settled.receive("orders", 2) == {orders: 2}
