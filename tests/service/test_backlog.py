"""Old inbox mail is sorted once, and after that only on request."""

import shutil

import pytest

from gspfolder.service.cycle import cycle
from tests import letters
from tests.servers import quirks
from tests.servers.proxy import Proxy

pytestmark = pytest.mark.usefixtures("trainings_are_shared")


def test_a_higher_max_folders_leaves_old_mail_until_it_is_asked_for(house):
    house.configure(max_folders=0)
    house.sorted(letters.inbox() + letters.letters("wedding", 14))
    left = "wedding"  # people's mail, which no section takes
    house.configure()
    (folder,) = house.receive(left, 10)
    assert house.where(left) == {folder: 10, "INBOX": 14}
    assert "--backlog" in house.command("status").out
    assert "--backlog" in house.command("explain", letters.message_id(left, 0)).out
    before = house.owner.snapshot()
    (planned,) = house.command("plan", "--backlog", "--json").json["accounts"]
    shown = {one["name"]: len(one["messages"]) for one in planned["folders"]}
    assert sum(shown.values()) == 14
    assert house.cycle().filed == 0 and house.owner.snapshot() == before
    assert house.command("run", "--backlog").code == 2
    assert house.command("run", "--once", "--backlog").code == 0
    assert {name: len(house.owner.messages(name)) - len(before.get(name, ())) for name in shown} == shown
    assert "--backlog" not in house.command("status").out


def test_a_lost_store_does_not_undo_the_owners_refusals(settled):
    statements, orders = settled.home("statements"), settled.home("orders")
    settled.receive("orders", 3, first=50)
    settled.owner.move(settled.mail("statements") + settled.mail("orders")[-3:], "INBOX")
    settled.owner.delete_folder(statements)
    shutil.rmtree(settled.job.state_dir)
    before = settled.owner.snapshot()
    settled.command("plan")
    settled.cycle()
    assert settled.owner.snapshot() == before
    assert settled.receive("orders", 2) == {orders: 2}
    assert (settled.where("orders")["INBOX"], settled.home("statements")) == (3, "INBOX")


def test_a_lost_store_refiles_nothing_if_the_owner_had_deleted_every_folder(settled):
    settled.owner.move([held for held in settled.everything() if held.folder != "INBOX"], "INBOX")
    for folder in sorted(settled.tree(), reverse=True):
        settled.owner.delete_folder(folder)
    shutil.rmtree(settled.job.state_dir)
    assert settled.cycle().filed == 0
    assert cycle(settled.job, sort_backlog=True).stats.filed == 56


def test_an_empty_parent_made_by_hand_does_not_hold_up_the_first_sort(house):
    house.owner.create("Sorted/Mine")
    house.owner.seed(letters.inbox())
    assert house.cycle().filed == 56


@pytest.mark.parametrize("command", [("run", "--once"), ("init", "--account", "test", "--yes")])
def test_the_first_sort_survives_a_failed_download(house, command):
    def refuse_bodies(sent, forward):
        refused = sent.verb == "UID FETCH" and b"[]" in sent.arguments
        return quirks.answer("NO not now")(sent, forward) if refused else forward(sent)

    house.owner.seed(letters.inbox())
    with Proxy(house.owner, refuse_bodies):
        house.configure()
        assert house.command(*command).code == 1
    house.configure()
    assert house.cycle().filed == 56
