"""What the owner can say from a phone: release a hold, ask for one, mute, and what the digest makes of it."""

import shutil
from dataclasses import replace

import pytest

from tests import letters
from tests.household import Household
from tests.servers.owner import Letter
from tests.service.test_digest import at, body, digests

pytestmark = pytest.mark.usefixtures("trainings_are_shared")

MUTED = "Sorted/Muted"
REMINDER = "Timesheet reminder", "Please submit your timesheet by Friday."
ALARM = "Your payment failed", "Update your card today, or we must suspend the account."
CODE = "771203 is your sign-in code", "Enter 771203 to log in. The code expires in ten minutes."


def notice(number, words=REMINDER, kind="builds", flags=()):
    return Letter(letters.raw(kind, number, {"Subject": words[0]}, words[1]), flags, letters.lately(number))


def unread(mail):
    return [replace(one, flags=(), arrived=None) for one in mail]


def copies(house, letter):
    return [held for held in house.everything() if held.raw == letter.raw]


def gets(house, *mail):
    """Where each message is after a cycle."""
    house.owner.seed(mail)
    house.cycle()
    return [copies(house, one)[0].folder for one in mail]


@pytest.fixture
def shops(house):
    return house.sorted(letters.adverts("Larkspur", 10) + letters.adverts("Tansy", 10))


def test_filing_held_mail_unread_releases_its_like_until_one_is_taken_back(settled):
    first, second, third = map(notice, (100, 101, 102))
    assert gets(settled, first, second) == ["INBOX"] * 2
    settled.owner.move(copies(settled, first), "Sorted/Notifications")
    assert gets(settled, third, notice(103, ALARM)) == ["Sorted/Notifications", "INBOX"]
    assert copies(settled, second)[0].folder == "Sorted/Notifications"
    assert "is no longer held" in settled.command("digest").out
    settled.owner.move(copies(settled, third), "INBOX")
    assert gets(settled, notice(104)) == ["INBOX"]


@pytest.mark.parametrize(("opened", "folder"), [(True, "Sorted/Notifications"), (False, "Sorted/To do")])
def test_filing_what_is_done_or_still_to_do_releases_nothing(settled, opened, folder):
    first = notice(100)
    assert gets(settled, first) == ["INBOX"]
    settled.owner.create("Sorted/To do")
    if opened:
        settled.owner.flag(copies(settled, first), r"\Seen")
    settled.owner.move(copies(settled, first), folder)
    assert gets(settled, notice(101)) == ["INBOX"]


@pytest.mark.parametrize("opened", [False, True])
@pytest.mark.parametrize("folder", ["Trash", "Archive"])
def test_throwing_three_away_releases_their_like_only_if_they_were_unread(settled, folder, opened):
    settled.owner.create(folder)
    for one in map(notice, (100, 101, 102)):
        assert gets(settled, one) == ["INBOX"]
        if opened:  # between two cycles
            settled.owner.flag(copies(settled, one), r"\Seen")
        settled.owner.move(copies(settled, one), folder)
    assert (gets(settled, notice(103)) == ["INBOX"]) == opened


def test_selecting_all_releases_nothing(settled):
    settled.owner.create("Trash")
    gets(settled, *map(notice, (100, 101, 102)))
    settled.owner.move(settled.owner.messages(), "Trash")
    assert gets(settled, notice(103)) == ["INBOX"]


def test_a_muted_stream_goes_there_on_arrival_but_not_the_senders_code_until_one_is_moved_out(shops):
    shops.configure(wait="1d")
    shops.owner.move(shops.owner.messages("Sorted/Offers/Larkspur")[0], MUTED)
    code = Letter(
        letters.raw("adverts", 23, {"From": "Larkspur <promo@larkspur.example>", "Subject": CODE[0]}, CODE[1])
    )
    mail = unread(letters.adverts("Larkspur", 2, 20) + letters.adverts("Tansy", 1, 20))
    assert gets(shops, *mail, code) == [MUTED, MUTED, "INBOX", "INBOX"]
    assert not copies(shops, mail[0])[0].flags and len(shops.owner.messages("Sorted/Offers/Larkspur")) == 9
    assert "muted" in shops.command("explain", "adverts.Larkspur20@letters.example").out
    assert MUTED not in [
        one["folder"] for one in shops.command("digest", "--json").json["accounts"][0]["unread"]
    ]
    shops.owner.move(copies(shops, mail[0]), "INBOX")
    shops.configure()
    assert gets(shops, *letters.adverts("Larkspur", 1, 30)) == ["Sorted/Offers/Larkspur"]


def test_the_owner_can_make_muted_and_mute_a_person_and_undo_that(settled):
    def from_maria(number):
        return Letter(letters.raw("wedding", 4 * number))

    gets(settled, from_maria(1))
    settled.owner.create(MUTED)
    settled.owner.move(copies(settled, from_maria(1)), MUTED)
    assert gets(settled, from_maria(2), Letter(letters.raw("wedding", 9))) == [MUTED, "INBOX"]
    assert settled.command("undo", "--last", "--yes").code == 0
    assert gets(settled) == [] and copies(settled, from_maria(2))[0].folder == "INBOX"


def test_selecting_all_into_muted_mutes_only_mailings(shops):
    shops.sorted(letters.inbox())
    shops.owner.move([held for held in shops.everything() if letters.kind_of(held) != "garden"], MUTED)
    advert, order = gets(shops, *letters.adverts("Tansy", 1, 20), *letters.letters("orders", 1, 20))
    assert advert == MUTED != order


def test_muting_survives_a_lost_store_and_ends_with_the_folder(shops):
    shops.owner.move(shops.owner.messages("Sorted/Offers/Tansy")[0], MUTED)
    shutil.rmtree(shops.job.state_dir)
    shops.cycle()
    assert gets(shops, *unread(letters.adverts("Tansy", 1, 20))) == [MUTED]
    shops.owner.delete_folder(MUTED)
    assert gets(shops, *letters.adverts("Tansy", 1, 21)) == ["Sorted/Offers/Tansy"]
    assert MUTED not in shops.owner.folders()


def test_on_gmail_muted_mail_leaves_the_inbox(gmail, tmp_path):
    house = Household(gmail.owner(), tmp_path).sorted(letters.adverts("Larkspur", 10))
    house.owner.move(house.owner.messages()[0], MUTED)
    house.sorted(mail := unread(letters.adverts("Larkspur", 1, 20)))
    places = {held.folder for held in copies(house, mail[0])}
    assert MUTED in places and "INBOX" not in places


def test_a_keyword_mutes_too(house):
    house.configure(mode="keywords")
    house.sorted(letters.adverts("Larkspur", 10))
    house.owner.flag(house.owner.messages()[0], "sorted-muted")
    house.sorted(mail := unread(letters.adverts("Larkspur", 1, 20)))
    assert copies(house, mail[0])[0].flags == {"sorted-muted"}


def test_senders_lists_the_never_opened_first_with_their_address_as_text(house):
    hostile = {"List-Unsubscribe": "<mailto:x@y.example>, <https://y.example/\x1b[2J?a=1>"}
    mail = letters.letters("adverts", 9, flags=(), headers=hostile) + letters.letters("orders", 2, flags=())
    house.sorted(mail + letters.letters("orders", 9, 2) + letters.letters("statements", 9))
    first, second = house.command("senders", "--json").json["accounts"][0]["senders"]
    assert (first["name"], first["unread"], first["messages"]) == ("Larkspur", 9, 9)
    assert first["folder"] == house.home("adverts") and first["unsubscribe"].startswith("https://y.example/")
    assert (second["sender"], second["unread"], second["messages"]) == ("orders@shop.example", 2, 11)
    assert "\x1b" not in house.command("senders").out
    house.command("report", "-o", page := house.folder / "report.html")
    assert "never read" in page.read_text() and 'href="https' not in page.read_text()


def test_the_digest_opens_with_people_tells_choices_once_and_replaces_the_last(house):
    with at(-500, hour=12):
        house.sorted(letters.inbox() + unread(letters.adverts("Tansy", 10))).configure(digest="daily")
        house.owner.delete_folder(house.home("orders"))
        for day in range(3):
            with at(day, hour=13):
                house.owner.seed(
                    letters.letters("chatter", 1, 100 + day, ()) + letters.aged([notice(day, ALARM)], 0)
                )
                house.cycle()
    first, second, last = digests(house)
    assert [one.folder for one in (first, second, last)] == ["Sorted/Notifications"] * 2 + ["INBOX"]
    assert body(last).index("from a person") < body(last).index(ALARM[0]) and "Mail digest" not in body(last)
    for once in ("now goes to Sorted/Transactions", f"Move it to {MUTED}"):
        assert [once in body(one) for one in (first, second, last)] == [True, False, False]
    assert "problem" not in first.subject and "NEVER OPENED\r\n- Tansy (10)" in body(first)


def test_a_bill_that_was_opened_stays_long_and_the_digest_tells_when_it_goes(settled, days_pass):
    settled.configure(wait="1d")
    bill = Letter(letters.raw("statements", 100, {"Subject": ALARM[0], "Date": None}, ALARM[1]))
    assert gets(settled, bill) == ["INBOX"]
    settled.owner.flag(copies(settled, bill), r"\Seen")
    for days, stays in ((0, True), (6.9, True), (0.2, False)):
        days_pass(days)
        settled.cycle()
        assert (copies(settled, bill)[0].folder == "INBOX") == stays
    assert f"NOW FILED\n- River Bank: {ALARM[0]}" in settled.command("digest").out
