"""Without the server's evidence of a restore, every change is the owner's, and tidying teaches nothing."""

import shutil

import pytest

from gspfolder.service import cycle as cycle_module
from gspfolder.service.cycle import cycle
from tests import letters
from tests.letters import adverts, aged
from tests.servers.owner import Letter

pytestmark = pytest.mark.usefixtures("trainings_are_shared")

TRADES = ("plumber", "tiler", "joiner", "painter", "electrician", "architect", "glazier")
JOBS = (
    "We can start on the renovation as soon as the skip has been delivered.",
    "The estimate for the renovation is attached, with labour and materials.",
    "Could somebody let us in on Tuesday morning to take measurements?",
)


def status(house):
    return house.command("status", "--json").json["accounts"][0]


def renovation(count, first=0):
    """From seven people, under subjects that have no word in common."""
    found = []
    for number in range(first, first + count):
        trade = TRADES[number % len(TRADES)]
        headers = {"From": f"{trade}@{trade}s.example", "To": "sam@example.org"}
        raw = letters.raw("chatter", 300 + number, headers, JOBS[number % len(JOBS)])
        found.append(Letter(raw, letters.SEEN, letters.lately(number)))
    return found


def held(house, mail):
    raws = {letter.raw for letter in mail}
    return [one for one in house.everything() if one.raw in raws]


@pytest.mark.parametrize("interrupted", [False, True])
def test_what_the_last_cycle_filed_stays_in_the_inbox_once_it_is_dragged_back(
    settled, monkeypatch, interrupted
):
    latest = letters.letters("orders", 4, 100) + letters.letters("garden", 4, 100)
    settled.sorted(latest).owner.move(held(settled, latest), "INBOX")
    if interrupted:  # between the sync and the review
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(cycle_module, "review", lambda _: 1 / 0)
            settled.cycle()
    assert settled.cycle().corrections == 8
    assert settled.receive("statements", 1) == {settled.home("statements"): 1}
    assert {one.folder for one in held(settled, latest)} == {"INBOX"}


def test_dragging_three_folders_back_teaches_nothing(settled):
    kinds = ("orders", "garden", "statements")
    settled.owner.move([one for kind in kinds for one in settled.mail(kind)], "INBOX")
    assert settled.cycle().corrections == 0
    assert "INBOX" not in settled.receive("orders", 1)


@pytest.mark.parametrize("elsewhere", ["Junk", "Trash", "Snoozed"])
def test_mail_that_is_moved_into_the_inbox_stays_and_counts_against_no_folder(settled, elsewhere):
    orders = settled.home("orders")
    settled.owner.seed(aged(letters.letters("orders", 4, 100), 2), elsewhere)
    settled.cycle()
    settled.owner.move(settled.owner.messages(elsewhere), "INBOX")
    assert settled.receive("orders", 2, first=200) == {orders: 2}
    assert cycle(settled.job, sort_backlog=True).stats.filed == 0
    assert "old date" in settled.command("explain", letters.message_id("orders", 100)).out


def test_the_last_batch_of_a_select_all_teaches_nothing_either(settled, days_pass):
    mail = settled.everything()[::-1]
    settled.owner.create("Sorted/Old")
    for batch, days, corrections in ((mail[3:], 0, 0), (mail[1:3], 0, 0), (mail[:1], 1, 1)):
        days_pass(days)
        settled.owner.move(batch, "Sorted/Old")
        assert settled.cycle().corrections == corrections


def test_mail_that_came_while_no_cycle_ran_or_some_hours_late_is_filed(settled, days_pass):
    days_pass(-30)
    settled.cycle()
    late = aged(letters.letters("orders", 1, 100), 0.9)
    days_pass(30)
    settled.owner.seed(late + aged(letters.letters("orders", 1, 101), 20))
    assert settled.cycle().filed == 2


def test_an_import_waits_for_the_backlog_and_founds_no_folder(settled):
    before = settled.tree()
    settled.owner.seed(aged(letters.letters("orders", 10, 100) + letters.letters("invoices", 10), 300))
    assert (settled.cycle().filed, settled.tree()) == (0, before)
    assert cycle(settled.job, sort_backlog=True).stats.filed == 20


def test_the_old_mail_of_a_folder_that_is_newly_watched_is_sorted(settled):
    settled.owner.seed(aged(letters.letters("orders", 3, 100), 300), "Second")
    settled.cycle()
    settled.configure(watch=["INBOX", "Second"])
    assert settled.cycle().filed == 3


@pytest.mark.parametrize("tidying", ["trash everything", "trash the tree", "trash and back"])
def test_no_tidying_stops_the_filing(settled, tidying):
    owner, orders = settled.owner, settled.home("orders")
    owner.create("Trash")
    if tidying == "trash the tree":
        owner.move(owner.messages(), "Trash")
        owner.rename("Sorted", "Trash/Sorted")
        settled.cycle()
        owner.rename("Trash/Sorted", "Sorted")
    elif tidying == "trash and back":
        owner.move(owner.messages(), "Trash")
        owner.move(owner.messages("Trash"), "INBOX")
        owner.delete_folder(settled.home("statements"))
    else:
        owner.move(settled.everything(), "Trash")
    assert settled.cycle().corrections == 0
    assert settled.receive("orders", 2) == {orders: 2} and status(settled)["health"] == "healthy"


@pytest.mark.parametrize("source", ["the inbox", "every folder", "unseen mail", "a lost store"])
def test_select_all_into_a_new_folder_teaches_nothing(settled, source):
    owner, homes = settled.owner, {kind: settled.home(kind) for kind in letters.USUAL}
    owner.create("Sorted/Old inbox")
    flagged = [one for kind in homes for one in letters.letters(kind, 4, 50, (r"\Flagged",))]
    if source == "unseen mail":
        owner.seed(flagged + letters.letters("chatter", 14, 50), "Sorted/Old inbox")
    else:
        settled.sorted(flagged)
        owner.move(settled.everything() if source == "every folder" else owner.messages(), "Sorted/Old inbox")
    if source == "a lost store":
        shutil.rmtree(settled.job.state_dir)
    assert settled.cycle().corrections == 0
    assert settled.receive("chatter", 10) == {"INBOX": 10}
    assert all(settled.receive(kind, 2) == {home: 2} for kind, home in homes.items())


def test_twenty_messages_about_one_matter_teach_whoever_sent_them(settled):
    settled.command("pause")
    settled.sorted(renovation(20)).owner.create("Sorted/House")
    settled.owner.move(held(settled, renovation(20)), "Sorted/House")
    settled.command("resume")
    assert settled.cycle().corrections == 20
    later = renovation(4, first=30)
    assert {one.folder for one in held(settled.sorted(later), later)} == {"Sorted/House"}


def test_silent_senders_hold_no_place_and_status_names_the_limit(house):
    house.configure(max_folders=2)
    house.sorted(aged(adverts("Larkspur", 10) + adverts("Quince", 10) + adverts("Tansy", 10), 1000))
    assert len(house.folders()) == 2 and status(house)["folder_limit"] is None
    for kind in ("orders", "statements", "invoices"):
        house.receive(kind, 10)
    assert len(house.folders()) == 4 and house.home("invoices") == "Sorted/Transactions"
    assert "max_folders = 2 is reached" in house.command("status").out
