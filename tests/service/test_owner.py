"""The owner tidies with a mail client, and gspfolder follows."""

import shutil

import pytest

from tests import letters

pytestmark = pytest.mark.usefixtures("trainings_are_shared")


def by_move(owner, mail, to):
    owner.move(mail, to)


def by_copy_and_delete(owner, mail, to):
    owner.copy(mail, to)
    owner.delete(mail)


def by_copy_and_mark(owner, mail, to):
    owner.copy(mail, to)
    owner.flag(mail, r"\Deleted")


@pytest.mark.parametrize("move", [by_move, by_copy_and_delete, by_copy_and_mark])
def test_one_move_redirects_that_mail_and_the_last_move_wins(settled, move):
    orders, interviews = settled.home("orders"), settled.home("interviews")
    move(settled.owner, settled.mail("orders")[:1], interviews)
    assert settled.cycle().corrections == 1
    assert settled.receive("orders", 3) == {interviews: 3}
    assert settled.receive("statements", 1) == {settled.home("statements"): 1}
    move(settled.owner, settled.owner.messages(interviews, subject="Your order")[-1:], orders)
    assert settled.receive("orders", 2, first=200) == {orders: 2}


def test_a_copy_and_a_delete_may_be_cycles_apart(settled):
    one = settled.mail("orders")[0]
    settled.owner.copy(one, "INBOX")
    assert (settled.cycle().corrections, settled.where("orders")["INBOX"]) == (0, 1)
    settled.owner.delete(one)
    assert (settled.cycle().corrections, settled.where("orders")["INBOX"]) == (1, 1)


def test_filed_mail_stays_put_when_its_like_is_redirected(settled):
    orders, interviews = settled.home("orders"), settled.home("interviews")
    settled.owner.move(settled.mail("orders")[:3], interviews)
    assert settled.receive("orders", 4) == {interviews: 4}
    assert settled.where("orders")[orders] == 11
    assert settled.receive("interviews", 2) == {interviews: 2}


def test_a_lesson_outlives_the_corrected_mail(settled):
    interviews = settled.home("interviews")
    settled.owner.move(settled.mail("orders")[:3], interviews)
    settled.cycle()
    settled.owner.delete(settled.owner.messages(interviews, subject="Your order"))
    settled.receive("invoices", 10)  # causes a training
    assert settled.receive("orders", 2) == {interviews: 2}


def test_mail_moved_back_stays_and_three_times_stops_the_filing(settled):
    orders = settled.home("orders")
    settled.owner.move(settled.owner.messages(orders)[:1], "INBOX")
    assert settled.receive("orders", 1) == {orders: 1}
    settled.owner.move(settled.owner.messages(orders)[:2], "INBOX")
    assert settled.receive("orders", 10, first=200) == {"INBOX": 10}
    assert settled.where("orders")["INBOX"] == 13


@pytest.mark.parametrize("elsewhere", ["Trash", "Archive", "Junk"])
def test_trash_and_archive_are_no_correction(settled, elsewhere):
    orders = settled.home("orders")
    settled.owner.create(elsewhere)
    settled.owner.move(settled.mail("orders"), elsewhere)
    assert settled.cycle().corrections == 0
    settled.receive("invoices", 10)  # causes a training, with no order left to learn from
    assert settled.receive("orders", 2) == {orders: 2}


def test_mail_that_the_owner_fetches_back_from_the_archive_stays(settled):
    settled.owner.create("Archive")
    settled.receive("orders", 1, flags=(r"\Seen", r"\Flagged"))
    settled.owner.move(settled.owner.messages(subject="Your order"), "Archive")
    settled.cycle()
    settled.owner.unflag(settled.owner.messages("Archive"), r"\Flagged")
    settled.owner.move(settled.owner.messages("Archive"), "INBOX")
    assert settled.cycle().filed == 0


@pytest.mark.parametrize("name", ["Sorted/Päckchen & Co", "Sorted/Shops/Parcels"])
def test_a_renamed_or_moved_folder_is_followed(settled, name):
    old = settled.home("orders")
    settled.owner.rename(old, name)
    assert settled.receive("orders", 2) == {name: 2}
    assert old not in settled.owner.folders()


@pytest.mark.parametrize("remedy", ["move back", "use_folders"])
def test_a_folder_moved_out_of_the_parent_is_followed_but_takes_no_mail(settled, remedy):
    orders = settled.home("orders")
    others = settled.folders() - {orders}
    settled.owner.rename(orders, "Parcels")
    assert settled.receive("orders", 20) == {"INBOX": 20}
    assert settled.folders() == others
    assert "Parcels takes no new mail" in settled.command("status").out
    assert "filed in Parcels" in settled.command("explain", letters.message_id("orders", 0)).out
    assert "add it to use_folders" in settled.command("explain", letters.message_id("orders", 100)).out
    if remedy == "move back":
        settled.owner.rename("Parcels", orders)
    else:
        settled.configure(use_folders=["Parcels"])
    stats = settled.cycle()
    assert (stats.filed, stats.corrections) == (20, 0)
    assert settled.home("orders") == (orders if remedy == "move back" else "Parcels")
    assert "takes no new mail" not in settled.command("status").out


def test_another_parent_in_the_config_holds_filing_until_the_old_one_is_renamed(settled):
    orders = settled.home("orders")
    settled.configure(parent="Auto")
    assert settled.receive("orders", 2) == {"INBOX": 2}
    settled.owner.rename("Sorted", "Auto")
    settled.cycle()
    assert settled.home("orders") == orders.replace("Sorted/", "Auto/")


def test_two_folders_may_swap_names(settled):
    orders, interviews = settled.home("orders"), settled.home("interviews")
    for old, new in ((orders, "Sorted/x"), (interviews, orders), ("Sorted/x", interviews)):
        settled.owner.rename(old, new)
    assert settled.cycle().corrections == 0
    assert settled.receive("orders", 2) == {interviews: 2}


@pytest.mark.parametrize("kind", ["orders", "garden"])
@pytest.mark.parametrize("how", ["delete", "trash", "empty first"])
def test_a_deleted_folder_does_not_come_back_under_any_name(settled, how, kind):
    folder, others = settled.home(kind), settled.folders() - {settled.home(kind)}
    if how == "trash":
        settled.owner.create("Trash")
        settled.owner.rename(folder, "Trash/old")
    else:
        if how == "empty first":
            settled.owner.move(settled.mail(kind), "INBOX")
        settled.owner.delete_folder(folder)
    settled.cycle()
    place = "INBOX" if how == "empty first" else folder.rpartition("/")[0]
    assert settled.receive(kind, 20) == settled.receive(kind, 20, first=200) == {place: 20}
    assert settled.folders() == others


def test_a_folder_taken_out_of_the_trash_is_used_again(settled):
    orders = settled.home("orders")
    settled.owner.create("Trash")
    settled.owner.rename(orders, "Trash/old")
    settled.cycle()
    settled.owner.rename("Trash/old", orders)
    assert settled.receive("orders", 2) == {orders: 2}


def test_a_folder_that_the_owner_creates_takes_such_mail(settled):
    assert settled.receive("invoices", 4) == {"Sorted/Transactions": 4}
    settled.owner.create("Sorted/Bills")
    settled.owner.move(settled.mail("invoices")[:3], "Sorted/Bills")
    assert settled.receive("invoices", 2, first=200) == {"Sorted/Bills": 2}


@pytest.mark.parametrize("then_delete", [False, True])
def test_emptying_one_folder_into_another_merges_them(settled, then_delete):
    orders, statements = settled.home("orders"), settled.home("statements")
    settled.owner.move(settled.mail("orders"), statements)
    if then_delete:
        settled.owner.delete_folder(orders)
    assert settled.receive("orders", 3) == {statements: 3}
    assert settled.receive("statements", 3) == {statements: 3}


def test_mail_that_recurs_gets_a_folder_and_what_still_waits_joins_it(settled):
    before = settled.folders()
    settled.command("pause")
    assert settled.receive("invoices", 7) == {"INBOX": 7}
    settled.command("resume")
    settled.receive("invoices", 2, first=107)
    assert settled.folders() - before == {settled.home("invoices")}


def test_after_the_first_run_only_new_mail_gives_rise_to_folders(house):
    house.configure(max_folders=2)
    house.sorted()
    house.configure(max_folders=30)
    assert house.cycle().trained
    assert len(house.folders()) == 2


def test_the_text_of_deleted_mail_leaves_the_store(settled):
    secret = {"Subject": "Zebra quokka marzipan", "From": "quokka@marzipan.example"}
    settled.receive("chatter", 5, headers=secret)
    assert b"quokka" in settled.state_bytes()
    settled.owner.create("Trash")
    mail = settled.owner.messages(subject="quokka")
    settled.owner.move(mail[:2], "Trash")
    settled.owner.delete(mail[2:])
    settled.cycle()
    assert b"quokka" not in settled.state_bytes()


def test_a_lost_store_adopts_the_folders_without_twins(settled):
    settled.owner.rename(settled.home("orders"), "Sorted/Parcels")
    before = settled.folders()
    shutil.rmtree(settled.job.state_dir)
    assert settled.receive("orders", 12) == {"Sorted/Parcels": 12}
    assert settled.folders() == before


def test_own_folders_are_filed_into_and_get_no_twin(house):
    house.configure(use_folders=["Work/*"])
    house.owner.seed(letters.letters("interviews", 30, first=20), "Work/Hiring")
    house.owner.seed(letters.letters("builds", 30, first=20), "Work/Builds")
    house.owner.seed(letters.letters("statements", 30, first=20), "Private")
    house.sorted()
    assert house.home("interviews") == "Work/Hiring"
    assert house.where("statements")["Private"] == 30  # not in use_folders
    assert house.home("chatter") == "INBOX"
    house.configure()
    assert "Work/Hiring" not in house.receive("interviews", 2)


def test_use_folders_set_after_a_plan_still_makes_no_twin(house):
    house.owner.seed(letters.letters("orders", 40, first=20), "Shopping")
    house.owner.seed(letters.inbox())
    house.command("plan")
    house.configure(use_folders=["*"])
    house.cycle()
    assert house.home("orders") == "Shopping" and len(house.folders()) == 3


def test_an_own_folder_takes_mail_only_while_in_use_folders_and_can_be_undone_after_leaving_it(house):
    house.configure(use_folders=["Shopping"])
    house.owner.seed(letters.letters("orders", 40, first=20), "Shopping")
    house.sorted().owner.rename("Shopping", "Parcels")
    assert house.receive("orders", 10) == {"INBOX": 10}
    house.configure(use_folders=["Parcels"])
    assert house.cycle().filed == 10
    house.configure()
    house.cycle()
    house.command("undo", "--all", "--yes")
    assert house.where("orders") == {"Parcels": 40, "INBOX": 24}


def test_new_folders_go_under_a_renamed_parent(settled):
    settled.owner.rename(settled.home("orders"), "Sorted/Parcels")
    settled.owner.rename("Sorted", "Auto")
    assert settled.receive("orders", 2) == {"Auto/Parcels": 2}
    (folder,) = settled.receive("invoices", 10)
    assert folder.startswith("Auto/") and "Sorted" not in settled.owner.folders()
    settled.command("undo", "--all", "--yes")
    assert settled.owner.folders() == ["INBOX"]


def test_the_parent_may_lie_in_the_archive_but_not_be_it(house):
    house.owner.create("Archive")
    house.configure(parent="Archive")
    assert house.command("run", "--once").code == 2
    house.configure(parent="Archive/Sorted")
    house.sorted().owner.rename(house.home("orders"), "Archive/Sorted/Parcels")
    assert house.receive("orders", 2) == {"Archive/Sorted/Parcels": 2}


def test_inbox_zero_is_no_wipe_where_mail_stays_in_the_inbox(dovecot, house):
    house.configure(mode="keywords")
    house.sorted().owner.create("Archive")
    house.owner.move(house.owner.messages(), "Archive")
    house.owner.seed(letters.letters("orders", 2, first=100))
    assert house.cycle().filed == 2


def test_deleted_mail_does_not_live_on_in_a_proposed_folder(house):
    house.owner.seed(
        letters.inbox() + letters.letters("invoices", 12, headers={"Subject": "Quokka biopsy results"})
    )
    assert "biopsy" in house.command("plan").out
    house.owner.delete(house.mail("invoices"))
    house.cycle()
    assert b"biopsy" not in house.state_bytes()


def test_rescued_alarms_do_not_switch_off_the_senders_routine_mail(settled):
    statements = settled.home("statements")
    alarm = {"Subject": "Fraud alert: unusual activity on your account"}
    assert "INBOX" not in settled.receive("statements", 3, 50, headers=alarm)
    settled.owner.move([held for held in settled.mail("statements") if "Fraud" in held.subject], "INBOX")
    assert settled.cycle().corrections == 3
    assert settled.receive("statements", 2, 60, headers=alarm) == {"INBOX": 2}
    assert settled.receive("statements", 2, 70) == {statements: 2}
