"""Changes on the server that are not the owner's doing teach nothing, and the owner's are still obeyed."""

import itertools
import shutil
import subprocess
from contextlib import closing, suppress

import pytest

from gspfolder.errors import GspfolderError
from gspfolder.service.cycle import cycle
from tests import letters
from tests.household import Household
from tests.servers import quirks
from tests.servers.owner import Letter
from tests.servers.proxy import Proxy

pytestmark = pytest.mark.usefixtures("dovecot", "trainings_are_shared")
_validities = itertools.count(5000)


def back_up(account):
    account.owner.close()
    subprocess.run(["cp", "-a", account.owner.home, account.folder / "backup"], check=True)  # with its owner
    return account.folder / "backup"


def restore(account, backup):
    account.owner.close()
    shutil.rmtree(account.owner.home)
    subprocess.run(["cp", "-a", backup, account.owner.home], check=True)


def set_validity(owner, validity=None):
    """Of every folder: a new one each, or the same for all."""
    names = owner.folders()
    owner.close()
    for name in names:
        number = validity or next(_validities)
        owner.server.doveadm(
            "mailbox", "update", "-u", owner.user, "--uid-validity", number, owner.path(name)
        )


def status(account):
    return account.command("status", "--json").json["accounts"][0]


def stops_until_resume(account, *options):
    """Neither new mail nor more cycles answer the question."""
    for number in (500, 501):
        account.owner.seed(letters.letters("chatter", 1, number))
        before = account.owner.snapshot()
        ran = account.command("run", "--once")
        assert ran.code == 1 and "`gspfolder resume`" in ran.err
        assert status(account)["health"] == "stuck" and account.owner.snapshot() == before
    account.command("resume", *options)


def sort_backlog(account):
    assert any("--backlog" in reason for reason in status(account)["staying"])
    return cycle(account.job, sort_backlog=True).stats


@pytest.mark.parametrize("renumbered", [False, True])
@pytest.mark.parametrize("older_than_the_folders", [False, True])
def test_a_restore_is_no_correction_and_filing_goes_on(house, renumbered, older_than_the_folders):
    house.owner.seed(letters.inbox())
    backup = back_up(house) if older_than_the_folders else None
    house.cycle()
    homes = {kind: house.home(kind) for kind in letters.USUAL}
    house.owner.seed(letters.letters("orders", 5, 50) + letters.letters("garden", 5, 50))
    backup = backup or back_up(house)
    house.cycle()
    restore(house, backup)
    if renumbered:
        set_validity(house.owner)
    stats = house.cycle()
    assert stats.corrections == 0
    if renumbered:  # the owner's moves would look the same
        assert stats.filed == 0 and house.receive("statements", 1) == {homes["statements"]: 1}
        sort_backlog(house)
    assert {kind: house.home(kind) for kind in letters.USUAL} == homes
    assert house.receive("orders", 3) == {homes["orders"]: 3}
    assert (status(house)["health"], status(house)["switched_off"]) == ("healthy", [])
    house.owner.move(house.mail("orders")[-3:], "INBOX")
    assert house.cycle().corrections == 3
    house.command("undo", "--all", "--yes")
    assert house.owner.folders() == ["INBOX"]


def test_new_mail_under_uids_that_a_restore_has_freed_is_filed(settled):
    backup, orders = back_up(settled), settled.home("orders")
    settled.owner.seed(letters.letters("chatter", 3, 50))
    settled.receive("orders", 3, first=50)
    restore(settled, backup)
    assert settled.receive("orders", 8) == {orders: 8}


@pytest.mark.parametrize("modseq_catches_up", [False, True])
def test_a_restore_that_drops_keywords_is_no_correction(house, modseq_catches_up):
    house.configure(mode="keywords")
    house.owner.seed(letters.inbox())
    house.owner.close()
    house.owner.client.enable("CONDSTORE")
    house.owner.flag(house.mail("chatter")[0], r"\Answered")  # from here on Dovecot keeps each one's modseq
    backup = back_up(house)
    house.cycle()
    restore(house, backup)
    if modseq_catches_up:
        for held in house.mail("orders"):
            house.owner.flag(held, r"\Answered")
    assert house.cycle().corrections == 0
    assert sort_backlog(house).filed == 56


def test_new_mail_under_the_uids_of_mail_that_had_keywords_is_no_correction(house):
    house.configure(mode="keywords")
    backup = back_up(house.sorted())
    house.receive("orders", 3, first=50)
    restore(house, backup)
    house.owner.seed(letters.letters("statements", 3, 50))
    for held in house.mail("chatter"):  # so that the modseq does not give the restore away
        house.owner.flag(held, r"\Answered")
    stats = house.cycle()
    assert (stats.corrections, stats.filed) == (0, 3)


def test_a_restore_does_not_take_back_what_the_owner_taught(settled):
    backup, statements = back_up(settled), settled.home("statements")
    settled.owner.move(settled.mail("orders")[:3], "INBOX")
    settled.owner.delete_folder(statements)
    settled.cycle()
    restore(settled, backup)
    assert settled.cycle().corrections == 0
    assert settled.receive("orders", 2) == settled.receive("statements", 2) == {"INBOX": 2}
    assert [off["name"] for off in status(settled)["switched_off"]] == [statements]


@pytest.mark.parametrize("renumbered", [False, True])
def test_a_restore_may_take_back_renames_and_the_owners_later_moves_stand(settled, renumbered):
    owner, orders = settled.owner, settled.home("orders")
    owner.seed(letters.letters("orders", 5, 50))
    backup = back_up(settled)
    settled.cycle()
    owner.rename(orders, "Sorted/Parcels")
    owner.rename("Sorted", "Auto")
    settled.cycle()
    restore(settled, backup)
    owner.move(settled.mail("interviews")[:3], "INBOX")
    if renumbered:
        set_validity(owner)
    assert settled.cycle().corrections == 0
    assert settled.where("interviews")["INBOX"] == 3
    assert settled.where("orders")["INBOX"] == 5 * renumbered
    assert settled.receive("orders", 2) == {orders: 2}


def test_a_restore_that_takes_back_an_undo_is_no_correction(settled):
    settled.receive("orders", 3)
    backup = back_up(settled)
    settled.command("undo", "--last", "--yes")
    restore(settled, backup)
    set_validity(settled.owner)
    assert settled.cycle().corrections == 0


def test_mail_that_a_restore_brings_back_was_not_moved_by_the_owner(settled):
    orders = settled.home("orders")
    settled.command("pause")
    settled.receive("orders", 2)
    backup = back_up(settled)
    settled.owner.delete([held for held in settled.mail("orders") if held.folder == "INBOX"])
    settled.command("resume")
    settled.cycle()
    restore(settled, backup)
    set_validity(settled.owner)
    assert settled.cycle().corrections == 0
    assert (sort_backlog(settled).filed, settled.home("orders")) == (2, orders)


def test_an_import_of_the_filed_mail_into_the_inbox_teaches_nothing(settled):
    homes = {kind: settled.home(kind) for kind in letters.USUAL}
    settled.owner.delete(settled.everything())
    settled.owner.seed(letters.inbox())
    stats = settled.cycle()
    assert (stats.corrections, stats.filed) == (0, 0)
    assert all(settled.receive(kind, 2) == {home: 2} for kind, home in homes.items())


def test_the_owner_may_move_back_all_that_the_last_cycle_put_into_one_folder(settled):
    settled.receive("orders", 8)
    settled.owner.move(settled.mail("orders")[-8:], "INBOX")
    assert settled.cycle().corrections == 8


def test_an_owner_who_moves_much_back_and_deletes_folders_is_obeyed(settled):
    gone = [settled.home(kind) for kind in ("statements", "garden")]
    settled.owner.move(settled.mail("orders") + settled.mail("statements") + settled.mail("garden"), "INBOX")
    for folder in gone:
        settled.owner.delete_folder(folder)
    stats = settled.cycle()
    assert (stats.corrections, stats.filed) == (0, 0)
    assert {off["name"] for off in status(settled)["switched_off"]} == set(gone)


@pytest.mark.parametrize("moved", [3, 14])
def test_moves_on_a_server_that_is_renumbered_meanwhile_stand(settled, moved):
    settled.owner.move(settled.mail("orders")[-moved:], "INBOX")
    set_validity(settled.owner)
    assert settled.cycle().filed == 0
    settled.receive("invoices", 10)  # causes a training
    assert settled.where("orders")["INBOX"] == moved


def test_a_folder_that_is_deleted_and_created_again_is_no_restore(settled):
    orders, statements = settled.home("orders"), settled.home("statements")
    for folder in (orders, statements):
        settled.owner.delete_folder(folder)
    settled.owner.create(orders)
    settled.owner.move(settled.mail("interviews")[:3], "INBOX")
    assert settled.cycle().corrections == 3
    assert [off["name"] for off in status(settled)["switched_off"]] == [statements]


@pytest.mark.parametrize("options", [(), ("--my-changes",)])
def test_an_emptied_and_renumbered_account_may_be_another_and_the_owner_says_which(settled, options):
    for folder in sorted(settled.tree(), reverse=True):
        settled.owner.delete_folder(folder)
    settled.owner.delete(settled.owner.messages())
    set_validity(settled.owner)
    stops_until_resume(settled, *options)
    settled.cycle()
    assert ("INBOX" in settled.receive("orders", 2)) == bool(options)


@pytest.mark.parametrize("parent", ["Sorted", "Auto"])
def test_a_migration_to_another_namespace_is_followed(settled, dovecot_dotted, parent):
    old = settled.owner
    old.rename(settled.home("orders"), "Sorted/Shops/Parcels")
    statements = settled.home("statements").replace("Sorted", parent)
    old.delete(settled.mail("statements"))
    if parent != "Sorted":
        old.rename("Sorted", parent)
    settled.cycle()
    with closing(dovecot_dotted.owner(old.user)) as new:
        for folder, mail in old.snapshot().items():
            new.seed([Letter(held.raw, tuple(held.flags), held.arrived) for held in mail], folder)
        moved = Household(new, settled.folder)
        assert moved.cycle().corrections == 0
        assert moved.receive("orders", 2) == {f"{parent}/Shops/Parcels": 2}
        assert moved.receive("statements", 2) == {statements: 2}
        (folder,) = moved.receive("invoices", 10)
        assert folder.startswith(f"{parent}/") and status(moved)["switched_off"] == []


def test_folders_that_a_migration_left_behind_do_not_count_as_moved_out(settled, dovecot_dotted):
    with closing(dovecot_dotted.owner(settled.owner.user)) as new:
        new.seed(letters.inbox())
        set_validity(new)  # two inboxes that are made in one second have one UIDVALIDITY
        moved = Household(new, settled.folder)
        assert moved.cycle().corrections == 0 and status(moved)["switched_off"] == []
        assert sort_backlog(moved).filed == 56


def test_an_empty_folder_takes_its_mail_again_after_the_store_is_lost(settled):
    statements = settled.home("statements")
    settled.owner.delete(settled.mail("statements"))
    shutil.rmtree(settled.job.state_dir)
    settled.cycle()
    assert settled.receive("statements", 10) == {statements: 10}


def test_a_folder_of_folders_is_followed_when_its_uidvalidity_changes_with_the_name(settled):
    settled.owner.create("Sorted/Shops")
    settled.owner.rename(settled.home("orders"), "Sorted/Shops/Parcels")
    settled.cycle()
    settled.owner.rename("Sorted/Shops", "Sorted/Buying")
    settled.owner.rename("Sorted", "Auto")
    set_validity(settled.owner)
    assert settled.receive("orders", 2) == {"Auto/Buying/Parcels": 2}


def test_another_mailbox_under_the_same_account_name_is_sorted_after_resume(settled, dovecot):
    with closing(dovecot.owner()) as other:
        mail = [letter for kind in ("orders", "builds") for letter in letters.letters(kind, 12, 30)]
        other.seed(mail + letters.letters("chatter", 1))
        account = Household(other, settled.folder)
        stops_until_resume(account)
        stats = account.cycle()
        assert (stats.corrections, stats.filed) == (0, 24)
        assert status(account)["switched_off"] == []


def test_putting_the_login_right_ends_the_question(settled, dovecot):
    orders = settled.home("orders")
    with closing(dovecot.owner()) as other:
        other.seed(letters.letters("builds", 12, 30))
        assert Household(other, settled.folder).command("run", "--once").code == 1
    settled.configure()
    assert settled.receive("orders", 2) == {orders: 2} and status(settled)["switched_off"] == []


@pytest.mark.parametrize("rescued", [0, 1])
def test_a_new_folder_is_not_a_deleted_one_renamed_where_uidvalidity_is_constant(settled, rescued):
    set_validity(settled.owner, 7)
    settled.cycle()
    orders = settled.home("orders")
    settled.owner.create("Sorted/Taxes")
    settled.owner.move(settled.mail("orders")[:rescued], "Sorted/Taxes")
    settled.owner.delete_folder(orders)
    settled.owner.rename(settled.home("garden"), "Sorted/Plot")
    set_validity(settled.owner, 7)
    settled.cycle()
    assert [off["name"] for off in status(settled)["switched_off"]] == [orders]
    assert settled.receive("garden", 2) == {"Sorted/Plot": 2}
    assert rescued or settled.receive("orders", 3) == {"Sorted/Transactions": 3}


def keep_lines(start, most):
    """Cuts every reply down to so many of its lines that hold `start`."""

    def quirk(command, forward):
        seen = itertools.count()
        return [line for line in forward(command) if start not in line[:40] or next(seen) < most]

    return quirk


SHORT_REPLIES = {
    "search": quirks.rewrite(rb"^(\* SEARCH \d+ \d+) [\d ]+", rb"\1"),
    "no fetch": keep_lines(b" FETCH (", 0),
    "few fetched": keep_lines(b" FETCH (", 4),
    "list": keep_lines(b"* LIST ", 2),
}


@pytest.mark.parametrize("short", SHORT_REPLIES)
def test_a_short_reply_teaches_nothing(settled, short):
    orders = settled.home("orders")
    settled.owner.delete(settled.mail("orders")[:1] + settled.mail("chatter")[:1])
    if "fetch" in short:
        set_validity(settled.owner)
    with Proxy(settled.owner, SHORT_REPLIES[short]):
        settled.configure()
        with suppress(GspfolderError):
            cycle(settled.job)
    seen = status(settled)
    assert sum(folder["messages"] for folder in seen["folders"]) >= 55 and seen["switched_off"] == []
    settled.configure()
    stats = settled.cycle()
    assert (stats.corrections, stats.fetched, stats.folder_changes) == (0, 0, 0)
    assert settled.receive("orders", 2) == {orders: 2}
