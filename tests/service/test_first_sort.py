"""The first run on a real server, and what is filed when."""

import stat
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from gspfolder.daemon.poll import nothing_to_do
from gspfolder.progress import RESUMABLE, Stopped
from gspfolder.service.cycle import cycle
from tests import letters
from tests.household import Household
from tests.servers import quirks
from tests.servers.owner import Letter
from tests.servers.proxy import Proxy


def test_each_kind_gets_a_subscribed_folder_and_nothing_else_changes(house):
    house.owner.seed(letters.inbox())
    before = house.owner.census()
    house.cycle()
    homes = {house.home(kind) for kind in letters.USUAL}
    assert homes == house.folders() and len(homes) == 4
    assert homes <= set(house.owner.subscribed())
    assert house.home("orders").startswith("Sorted/Transactions/") and "order" in house.home("orders")
    assert house.home("garden") == "Sorted/Lists/garden"
    assert house.home("chatter") == "INBOX"
    assert house.owner.census() == before


def test_namespace_and_delimiter_are_honoured(dotted_owner, tmp_path):
    house = Household(dotted_owner, tmp_path, parent="Mail/Sorted").sorted()
    on_server = {name for _, _, name in dotted_owner.client.list_folders()}
    assert "INBOX." + house.home("orders").replace("/", ".") in on_server
    assert house.home("orders").startswith("Mail/Sorted/")


def test_plan_changes_nothing_and_run_does_what_it_showed(house):
    house.owner.seed(letters.inbox())
    before = house.owner.snapshot()
    (planned,) = house.command("plan", "--json").json["accounts"]
    assert house.owner.snapshot() == before
    house.cycle()
    shown = {
        folder["name"]: sorted(one["subject"] for one in folder["messages"]) for folder in planned["folders"]
    }
    assert shown == {
        name: sorted(held.subject for held in house.owner.messages(name)) for name in house.folders()
    }


def test_a_second_cycle_does_nothing(settled):
    before = settled.owner.snapshot()
    stats = settled.cycle()
    assert (stats.fetched, stats.trained, stats.filed, stats.corrections) == (0, False, 0, 0)
    assert settled.owner.snapshot() == before


@pytest.mark.parametrize("orders", [0, 5])
def test_a_small_mailbox_gets_no_more_than_the_section_that_it_needs(house, orders):
    house.sorted(letters.letters("orders", orders) + letters.letters("chatter", orders))
    assert house.tree() == ({"Sorted/Transactions"} if orders else set())
    assert orders or house.owner.folders() == ["INBOX"]


def test_a_burst_of_one_day_gets_no_folder(house):
    same_day = {"Date": "Mon, 8 Jan 2024 09:00:00 +0000"}
    house.sorted(letters.inbox() + letters.letters("builds", 20, headers=same_day))
    assert house.home("builds") == "Sorted/Notifications"


def test_what_must_stay_in_sight_stays(house):
    house.configure(keep=["@bank.example"], wait=None)
    house.owner.deliver(letters.raw("chatter", 99, {"To": "Recruiting <talent@jobs.example>"}), "Sent")
    with time_machine.travel(datetime.now(UTC) - timedelta(days=60)):
        house.sorted(letters.aged(letters.inbox(), 10))
    now, old = datetime.now(UTC), datetime.now(UTC) - timedelta(days=50)
    forged = {"Authentication-Results": "mx.example.org; dmarc=fail header.from=shop.example"}
    bulk = {"List-Unsubscribe": "<https://shop.example/leave>"}
    stay = [
        Letter(letters.raw("orders", 50), (r"\Seen", r"\Flagged"), old),
        Letter(letters.raw("orders", 51), (r"\Seen", r"\Deleted"), old),
        Letter(letters.raw("orders", 52), (r"\Seen", r"\Draft"), old),
        Letter(letters.raw("orders", 53, forged), letters.SEEN, old),
        Letter(letters.raw("orders", 54), letters.SEEN, now - timedelta(hours=23)),
        Letter(letters.raw("orders", 55), (), now - timedelta(days=6)),
        Letter(letters.raw("interviews", 56), (), now - timedelta(days=6)),
        Letter(letters.raw("orders", 57, {"From": "Paper Lantern <orders@sh0p.example>"}), (), old),
    ]
    go = [
        Letter(letters.raw("orders", 60), letters.SEEN, now - timedelta(hours=25)),
        Letter(letters.raw("orders", 61), (), now - timedelta(days=8)),
        Letter(letters.raw("orders", 62, bulk), (), now - timedelta(days=2)),
        Letter(letters.raw("interviews", 63), letters.SEEN, old),
        Letter(letters.raw("garden", 64, forged), (), now),
    ]
    house.owner.seed(stay + go)
    house.cycle()
    inbox = {held.raw for held in house.owner.messages()}
    assert [n for n, letter in enumerate(stay) if letter.raw not in inbox] == []
    assert [n for n, letter in enumerate(go) if letter.raw in inbox] == []
    assert house.home("statements") == "INBOX"


def test_held_mail_is_filed_once_its_flag_is_cleared(settled):
    assert settled.receive("orders", 1, flags=(r"\Seen", r"\Flagged")) == {"INBOX": 1}
    settled.owner.unflag(settled.owner.messages(subject="Your order"), r"\Flagged")
    assert settled.cycle().filed == 1


def test_mail_flagged_while_the_cycle_runs_is_not_moved(house):
    house.owner.seed(letters.inbox())
    first = house.owner.messages(subject="Your order")[0]
    cycle(
        house.job,
        lambda stage, done, _: stage == "Filing" and not done and house.owner.flag(first, r"\Flagged"),
    )
    assert [held.raw for held in house.owner.messages(subject="Your order")] == [first.raw]


def test_max_folders_is_a_cap(house):
    house.configure(max_folders=2)
    house.sorted()
    assert house.receive("invoices", 12) == {"Sorted/Transactions": 12}
    assert len(house.folders()) == 2


def test_an_interrupted_first_sort_fetches_nothing_twice(house, monkeypatch):
    monkeypatch.setattr("gspfolder.sync.download.SAVE_BATCH", 200)
    house.owner.seed(letters.inbox(each=50))

    def stop_while_reading(stage, done, total):
        if stage == "Reading mail":
            raise Stopped

    with pytest.raises(Stopped):
        cycle(house.job, stop_while_reading)
    assert house.cycle().fetched == 50


def test_pause_holds_mail_until_resume(settled):
    assert settled.command("pause").code == 0
    assert settled.receive("orders", 2) == {"INBOX": 2}
    assert settled.command("resume").code == 0
    assert settled.cycle().filed == 2


def test_a_poll_sees_every_kind_of_change(dovecot, settled):
    owner = settled.owner
    changes = [
        lambda: owner.deliver(letters.raw("chatter", 70)),
        lambda: owner.flag(owner.messages()[0], r"\Flagged"),
        lambda: owner.move(settled.mail("orders")[0], "INBOX"),
        lambda: owner.create("Sorted/Mine"),
        lambda: settled.command("resume"),
        lambda: settled.configure(wait="2d"),
    ]
    settled.cycle()
    for change in changes:
        assert nothing_to_do(settled.job)
        change()
        assert not nothing_to_do(settled.job)
        settled.cycle()


def test_the_state_is_private(settled):
    paths = [settled.job.state_dir, *settled.job.state_dir.iterdir()]
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths} == {0}


@pytest.mark.parametrize("hidden", [(), ("MOVE",)], ids=["move", "copy"])
def test_a_batch_of_several_commands_is_filed_and_undone_whole(house, monkeypatch, hidden):
    monkeypatch.setattr("gspfolder.imap.server.WINDOW", 4)
    monkeypatch.setattr("gspfolder.apply.execute.BATCH", 10)
    house.owner.seed(letters.inbox())
    before = house.owner.census()
    with Proxy(house.owner, quirks.capabilities(hide=hidden)) as proxy:
        house.configure()
        assert house.cycle().filed == 56
        assert len(proxy.sent("UID MOVE", "UID COPY")) == 4 * 4
        assert "put back 56" in house.command("undo", "--all", "--yes").out
    assert house.owner.census() == before


def test_a_cycle_reports_each_stage_at_which_the_daemon_may_interrupt_it(settled):
    settled.owner.seed(letters.letters("orders", 1, 100))
    settled.owner.seed(letters.letters("orders", 1, 101), "Archive")
    stages = []
    cycle(settled.job, lambda stage, *_: stages.append(stage))
    assert {name for name in RESUMABLE for stage in stages if stage.startswith(name)} == set(RESUMABLE)
