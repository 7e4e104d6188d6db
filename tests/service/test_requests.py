"""Folders that the owner makes: what each is taken to mean, what it gathers, and undo."""

import shutil
from dataclasses import replace

import pytest

from gspfolder.matters.names import Name
from gspfolder.sections import Kind
from tests import letters
from tests.household import Household
from tests.servers.owner import Letter
from tests.service.test_gestures import copies, gets
from tests.trips import AIRLINE, LISBON, STOCKHOLM, notice

pytestmark = pytest.mark.usefixtures("trainings_are_shared")


def make(house, name, *mail):
    house.owner.create(folder := f"Sorted/{name}")
    house.owner.move([copies(house, one)[0] for one in mail], folder)
    house.cycle()
    return folder


def raws(mail):
    return {one.raw for one in mail}


@pytest.mark.parametrize(
    ("written", "kind", "year", "words"),
    [
        ("Invoices", Kind.INVOICE, None, ()),
        ("meine RECHNUNGEN 2025", Kind.INVOICE, 2025, ()),
        ("Bills & receipts", Kind.INVOICE, None, ()),
        ("Przesyłki", Kind.DELIVERY, None, ()),
        ("Du lịch", Kind.TRAVEL, None, ()),
        ("2026年旅行", Kind.TRAVEL, 2026, ()),
        ("Trip to Lisbon", None, None, ("lisbon",)),
        *((name, None, None, ()) for name in ("Misc", "Important", "New folder", "Neuer Ordner (2)")),
        ("2026", None, 2026, ()),
    ],
)
def test_what_a_name_says(written, kind, year, words):
    assert Name.of(written) == Name(words, kind, year)


@pytest.mark.parametrize(("name", "placed"), [("Lisbon", 0), ("Lissabon", 1), ("里斯本", 0)])
def test_a_trips_folder_takes_its_mail_and_not_the_airlines_next_flight(settled, name, placed):
    folder = make(settled.sorted(LISBON[::2]), name, *LISBON[:placed])
    assert raws(settled.owner.messages(folder)) == raws(LISBON[::2])
    settled.sorted(LISBON[1::2] + STOCKHOLM)
    assert raws(settled.owner.messages(folder)) == raws(LISBON)
    assert "shares a reference" in settled.command("explain", folder).out
    assert f"{folder} takes mail about" in settled.command("digest").out
    assert settled.command("explain", "noreply@roomlark", "--json").json["matches"] == 4


def test_a_name_that_is_nowhere_takes_the_bookings_own_mail(settled):
    folder = make(settled.sorted([LISBON[0], LISBON[1]]), "Honeymoon", LISBON[0])
    settled.sorted(STOCKHOLM)
    assert raws(settled.owner.messages(folder)) == raws(LISBON[:2])


def test_an_empty_folder_gathers_earlier_mail_when_its_word_first_comes(settled):
    folder = make(settled.sorted([LISBON[1]]), "Lisbon")
    assert not settled.owner.messages(folder)
    assert raws(settled.sorted([LISBON[0]]).owner.messages(folder)) == raws(LISBON[:2])


@pytest.mark.parametrize("name", ["Misc", "Important", "New folder", "2026", "Dublin"])
def test_some_names_gather_nothing(settled, name):
    folder = make(settled.sorted(LISBON + STOCKHOLM), name)
    settled.sorted(letters.letters("orders", 2, 100))
    assert not settled.owner.messages(folder)


def test_a_new_folder_asks_once_it_is_renamed(settled):
    folder = make(settled.sorted(LISBON), "New folder")
    assert "takes nothing" in settled.command("digest").out
    settled.owner.rename(folder, "Sorted/Lisbon")
    settled.cycle()
    assert len(settled.owner.messages("Sorted/Lisbon")) == 4


def test_a_kind_comes_from_every_sender_and_with_a_year_only_that_years(settled):
    receipt = ("Zuvo <noreply@zuvo.example>", "Your receipt", "Total paid: $14.20, VAT included.")
    of_2024, of_2025 = [*letters.letters("invoices", 3), notice(9, *receipt)], [notice(400, *receipt)]
    folder = make(settled.sorted(of_2024 + of_2025), "Rechnungen 2024")
    assert raws(settled.owner.messages(folder)) == raws(of_2024)
    assert raws(settled.owner.messages(make(settled, "Factures"))) == raws(of_2025)
    assert gets(settled, *letters.letters("invoices", 1, 20)) == [folder]
    settled.owner.move(copies(settled, of_2024[0]), "Sorted/Transactions")
    assert gets(settled, *letters.letters("invoices", 1, 21), notice(10, *receipt)) == [
        "Sorted/Factures",
        folder,
    ]


def test_a_folder_with_one_notice_still_takes_its_stream(settled):
    settled.owner.create("Sorted/Money")
    settled.cycle()
    settled.owner.move(settled.mail("statements")[0], "Sorted/Money")
    assert settled.receive("statements", 2) == {"Sorted/Money": 2}
    assert len(settled.owner.messages("Sorted/Money")) == 3


def test_gathering_leaves_what_the_owner_placed_flagged_or_has_yet_to_read(settled):
    alarm = notice(
        310, AIRLINE, "Lisbon: your payment failed", "Pay today, or booking K7QW2M is cancelled.", ()
    )
    letter = Letter(letters.raw("wedding", 311), (), letters.lately())
    settled.sorted([*LISBON, alarm, letter])
    settled.owner.move(copies(settled, LISBON[0]), "Sorted/Notifications")
    settled.owner.flag(copies(settled, LISBON[1]), r"\Flagged")
    folder = make(settled, "Lisbon")
    assert raws(settled.owner.messages(folder)) == raws(LISBON[2:])
    assert copies(settled, alarm)[0].folder == copies(settled, letter)[0].folder == "INBOX"
    settled.configure(wait="0s")
    settled.owner.flag(copies(settled, alarm), r"\Seen")
    assert gets(settled) == [] and copies(settled, alarm)[0].folder == folder


@pytest.mark.parametrize("mode", ["folders", "labels"])
def test_undo_puts_gathered_mail_back_where_it_was_and_then_into_the_inbox(house, gmail, mode):
    house = Household(gmail.owner(), house.folder) if mode == "labels" else house

    def places():
        return {(held.raw, held.folder) for held in house.everything()}

    house.owner.seed(LISBON + STOCKHOLM)
    untouched = places()
    house.cycle()
    sorted_ = places()
    assert len(house.owner.messages(make(house, "Lisbon"))) == 4
    assert house.command("undo", "--folder", "Lisbon", "--yes").code == 0
    assert house.cycle().corrections == 0 and places() == sorted_
    house.command("resume", "--refile")
    assert house.cycle().filed == 4
    assert "put back" in house.command("undo", "--all", "--yes").out and places() == untouched


def test_a_keyword_is_a_request_too(house):
    house.configure(mode="keywords")
    house.sorted(LISBON + STOCKHOLM).owner.flag(copies(house, LISBON[0]), "sorted-lisbon")
    house.cycle()
    assert raws(held for held in house.everything() if "sorted-lisbon" in held.flags) == raws(LISBON)


def test_a_label_that_is_added_beside_another_counts_as_placed(gmail, tmp_path):
    house = Household(gmail.owner(), tmp_path).sorted(LISBON[:2] + STOCKHOLM)
    house.owner.create("Sorted/Honeymoon")
    house.owner.copy(house.owner.messages()[0], "Sorted/Honeymoon")
    house.cycle()
    assert raws(house.owner.messages("Sorted/Honeymoon")) == raws(LISBON[:2])


def test_after_a_lost_store_it_means_the_same_and_gathers_nothing(settled):
    folder = make(settled.sorted(LISBON[:3]), "Lisbon")
    settled.owner.move(copies(settled, LISBON[1]), "Sorted/Transactions")
    shutil.rmtree(settled.job.state_dir)
    assert settled.cycle().filed == 0
    settled.configure(wait="0s")
    later = [replace(one, arrived=None) for one in (LISBON[3], *STOCKHOLM)]
    assert [place == folder for place in gets(settled, *later)] == [True] + [False] * 4


def test_advertising_that_is_never_opened_gets_no_folder(house):
    unopened = [replace(one, flags=()) for one in letters.adverts("Tansy", 10)]
    assert house.sorted(letters.adverts("Larkspur", 10) + unopened).folders() == {"Sorted/Offers/Larkspur"}
