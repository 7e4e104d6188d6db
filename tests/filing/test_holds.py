"""What stays in sight, on a real server."""

import re
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from unittest import mock

import pytest

from gspfolder.apply.execute import apply
from gspfolder.daemon.poll import nothing_to_do
from gspfolder.mail.message import DAY
from gspfolder.service import cycle
from tests import letters
from tests.household import Household
from tests.servers import quirks
from tests.servers.owner import Letter
from tests.servers.proxy import Proxy

pytestmark = pytest.mark.usefixtures("trainings_are_shared")

ME, LIST = "sam@example.org", "garden@lists.example"
FAILED = {"Authentication-Results": "mx.example.org; dmarc=fail header.from=bank.example"}
NOTICE = {"Auto-Submitted": "auto-generated"}
ADVERT = {"From": "Larkspur <hello@larkspur.example>", "List-Unsubscribe": "<https://larkspur.example/leave>"}
FORGE = {
    "From": "Ann Lee <notifications@forge.example>",
    "To": "acme/quill <quill@noreply.forge.example>",
    "Cc": f"{ME}, subscribed@noreply.forge.example",
    "List-ID": "acme/quill <quill.acme.forge.example>",
    "List-Post": "<mailto:reply+1@reply.forge.example>",
    "List-Unsubscribe": "<https://forge.example/leave>",
    "X-GitHub-Reason": "subscribed",
}


def letter(kind, number, days_ago=0, flags=(), **headers):
    arrived = datetime.fromtimestamp(time.time() - days_ago * DAY, UTC)
    return Letter(
        letters.raw(kind, number, ({"To": LIST} if kind == "garden" else {}) | headers), flags, arrived
    )


def unreadable(kind, number, days_ago, flags=(), **headers):
    """In a language that the built-in words cannot read, so that it is held only while it is new."""
    raw = letters.raw(
        kind, number, headers | {"Subject": "Pakowanie prezentu"}, "Zamówienie zostało zapakowane."
    )
    return replace(letter(kind, number, days_ago, flags), raw=raw)


def history(kind, days_ago=100, **headers):
    return [letter(kind, n, days_ago - n, letters.SEEN, **headers) for n in range(12)]


def sort_long_ago(house, mail):
    """So that the mail which a test dates back has arrived since."""
    with mock.patch("time.time", return_value=time.time() - 80 * DAY):
        return house.sorted(mail)


def post(number, **headers):
    return letter("garden", number, **headers)


def stored(house, one):
    (found,) = [other for other in house.everything() if other.raw == one.raw]
    return found


def deliver(house, *mail):
    """Where each message is after a cycle."""
    house.owner.seed(mail)
    house.cycle()
    return [stored(house, one).folder for one in mail]


def explained(house, one):
    message_id = re.search(rb"Message-ID: (<.*>)", one.raw)[1].decode()
    return house.command("explain", "--json", message_id).json["messages"][0]


def write_to(house, address, number=900):
    sent = letter("chatter", number, flags=letters.SEEN, From=f"Sam <{ME}>", To=address)
    house.owner.seed([sent], "Sent")
    return letters.message_id("chatter", number)


@pytest.fixture
def house(dovecot, tmp_path):
    """With the default wait."""
    with closing(dovecot.owner()) as owner:
        yield Household(owner, tmp_path, wait=None)


@pytest.fixture
def home(house):
    return sort_long_ago(
        house, history("garden") + history("statements", **NOTICE) + history("orders", **NOTICE)
    )


def test_list_mail_moves_on_arrival_unless_it_is_aimed_at_the_owner(home, days_pass):
    folder, mine = home.home("garden"), write_to(home, f"grower2@plot2.example, {LIST}")
    reply = post(101, **{"In-Reply-To": mine})
    later = post(102, References=f"{mine} {letters.message_id('garden', 101)}")
    to_me = post(107, To=ME, Cc=LIST)  # from grower2
    to_alias = post(104, Cc="plants@sam.example", **{"Delivered-To": "plants@sam.example"})
    assert folder != "INBOX"
    aimed = [reply, to_me, to_alias, post(105, To=ME)]
    assert deliver(home, post(100), later, *aimed) == [folder] * 2 + ["INBOX"] * 4
    days_pass(400)
    home.cycle()
    assert "replies to a message of yours" in explained(home, reply)["outcome"]
    assert "To or Cc" in explained(home, to_me)["outcome"] and explained(home, to_me)["section"] == "Lists"
    assert home.where("garden")["INBOX"] == 4


@pytest.mark.parametrize("copied", [LIST, None])
def test_a_list_that_puts_every_reader_into_to_is_not_aimed_at_the_owner(house, copied):
    personalised = {"To": ME, "Cc": copied, "Delivered-To": ME}
    folder = house.sorted(history("garden", **personalised)).home("garden")
    assert deliver(house, post(100, **personalised)) == [folder] != ["INBOX"]


def test_a_mention_and_a_review_request_stay_while_other_forge_mail_is_filed(house):
    sort_long_ago(house, history("builds", **FORGE))
    reasons = ("subscribed", "mention", "review_requested")
    mail = [letter("builds", 100 + n, 9, **FORGE | {"X-GitHub-Reason": why}) for n, why in enumerate(reasons)]
    assert [folder == "INBOX" for folder in deliver(house, *mail)] == [False, True, True]
    assert "mentions you" in explained(house, mail[1])["outcome"]


def test_list_headers_alone_speed_nothing_and_excuse_no_dmarc_failure(home):
    alias = {"To": "billing@example.org", "List-Id": "<billing.example.org>"}
    alias["List-Post"] = "<mailto:billing@example.org>"
    invented = {"List-Id": "<x.evil.example>", "List-Post": "<mailto:x@evil.example>"}
    newsletter = ADVERT | {"List-Id": "<news.larkspur.example>", "List-Post": "<https://larkspur.example/p>"}
    forged = letter("statements", 100, 60, letters.SEEN, **NOTICE, **invented, **FAILED)
    mail = [letter("invoices", 100, **alias), letter("chatter", 100, **newsletter), forged]
    assert deliver(home, *mail, post(100, **FAILED)) == ["INBOX"] * 3 + [home_of_list(home)]
    assert "DMARC" in explained(home, forged)["outcome"]


def home_of_list(house):
    (folder,) = {held.folder for held in house.mail("garden")} - {"INBOX"}
    return folder


def test_mail_that_fails_dmarc_founds_no_folder(house):
    assert house.sorted(history("garden", **FAILED)).home("garden") == "INBOX"


def test_an_alarm_stays_for_thirty_days_whatever_the_waits_and_the_daemon_wakes_then(home, days_pass):
    home.configure(wait="0s", waits={"Transactions": "0s", "Notifications": "0s"})
    alarm = letter("statements", 100, Subject="Action required: your payment is past due", **NOTICE)
    assert deliver(home, alarm, letter("orders", 100, **NOTICE)).count("INBOX") == 1
    assert explained(home, alarm)["outcome"].startswith("waits, because it is unread and ")
    days_pass(29.9)
    home.cycle()
    days_pass(0.05)
    assert stored(home, alarm).folder == "INBOX" and nothing_to_do(home.job)
    days_pass(0.1)
    assert not nothing_to_do(home.job)
    home.cycle()
    assert stored(home, alarm).folder != "INBOX"


def test_a_hold_outlasts_later_mail_that_makes_the_message_look_routine(home, days_pass):
    def order(number, days_ago, flags=()):
        return unreadable("orders", number, days_ago, flags, **NOTICE)

    days_pass(-5)
    first = order(300, 8)
    assert deliver(home, first) == ["INBOX"]
    assert "routine" in explained(home, first)["outcome"]
    later = [order(200 + n, -n, letters.SEEN) for n in range(4)]
    days_pass(5)
    assert "INBOX" not in deliver(home, *later)[1:]
    home.cycle()
    assert stored(home, first).folder == "INBOX"


def test_each_hold_has_its_reason_in_explain_plan_and_status(home):
    write_to(home, "maria.costa@home0.example")
    returned = {"From": "MAILER-DAEMON@mx.example.org", "Subject": "Undelivered Mail Returned to Sender"}
    sort_long_ago(home, history("wedding", 79) + history("interviews", 79))
    calendar = letter("interviews", 100, 8, Subject="Invitation: panel").raw
    calendar = calendar.replace(b"text/plain", b"text/calendar; method=REQUEST")
    bounce = letter("builds", 100, 8, **returned)
    mail = {
        "from someone you have written to": letter("wedding", 100, 8),
        "an invitation": Letter(calendar, (), bounce.arrived),
        "ask you to act": letter("statements", 100, 8, Subject="Your payment failed and is past due"),
        "routine mail": unreadable("orders", 100, 8),
    }
    assert set(deliver(home, bounce, *mail.values())) == {"INBOX"}
    (plan,), (status,) = (home.command(name, "--json").json["accounts"] for name in ("plan", "status"))
    reasons = {one["subject"]: one["reason"] for one in plan["held"] if one["needs_owner"]}
    for words, one in mail.items():
        reason = reasons[stored(home, one).subject]
        assert words in reason and reason in explained(home, one)["outcome"]
        assert status["staying"][reason] == 1


def test_advertising_that_only_sounds_urgent_is_filed(house):
    sort_long_ago(house, history("adverts"))
    urgent = letter("adverts", 100, 2, Subject="Action required: last chance, your 30% off expires tonight")
    assert deliver(house, urgent)[0].startswith("Sorted/Offers")


def test_writing_to_a_shop_does_not_hold_its_routine_mail(home):
    write_to(home, "orders@shop.example")
    assert deliver(home, letter("orders", 100, 8, **NOTICE)) == [home.home("orders")] != ["INBOX"]


def test_keywords_hold_nothing(house):
    house.configure(mode="keywords")
    house.sorted(history("garden"))
    reply = post(100, **{"In-Reply-To": write_to(house, LIST)})
    deliver(house, reply)
    assert any(flag.startswith("sorted-") for flag in stored(house, reply).flags)


def test_gmails_labels_hold_nothing(gmail, tmp_path):
    house = Household(gmail.owner(), tmp_path).sorted(history("garden"))
    reply = post(100, **{"In-Reply-To": write_to(house, LIST)})
    house.sorted([reply])
    assert {one.folder for one in house.everything() if one.raw == reply.raw} >= {"INBOX", *house.folders()}
    (listed,) = house.command("digest", "--json").json["accounts"][0]["held"]
    assert house.folders() and "replies to a message of yours" in listed["reason"]


def test_phishing_is_junk_and_contradicting_marks_are_not(home):
    marks = [("$Phishing",), ("$Junk",), ("$Junk", "$NotJunk")]
    mail = [post(100 + n, flags=flags) for n, flags in enumerate(marks)]
    assert [folder == "INBOX" for folder in deliver(home, *mail)] == [True, True, False]


@pytest.mark.parametrize("hidden", [(), ("CONDSTORE", "QRESYNC")])
def test_opening_starts_the_wait_again_and_a_long_one_if_it_needs_the_owner(home, days_pass, hidden):
    with Proxy(home.owner, quirks.capabilities(hide=hidden)):
        home.configure(wait=None)
        mail = [letter("orders", 100, 2, **NOTICE), post(100, days_ago=2, Cc=ME, **{"Delivered-To": ME})]
        found_read = letter("orders", 101, 2, letters.SEEN, **NOTICE)
        assert [folder == "INBOX" for folder in deliver(home, *mail, found_read)] == [True, True, False]
        home.owner.flag([stored(home, one) for one in mail], r"\Seen")
        for days, staying in ((0, 2), (0.9, 2), (0.2, 1), (5.8, 1), (0.2, 0)):
            days_pass(days)
            home.cycle()
            assert len(home.owner.messages()) == staying


def test_a_message_opened_between_plan_and_apply_stays(home, monkeypatch):
    one = post(100, days_ago=3)

    def open_it_first(context, plan):
        assert plan.filings
        home.owner.flag(stored(home, one), r"\Seen")
        apply(context, plan)

    with monkeypatch.context() as patch:
        patch.setattr(cycle, "apply", open_it_first)
        assert deliver(home, one) == ["INBOX"]
    home.cycle()
    assert "you read it only recently" in explained(home, one)["outcome"]


def test_waits_cover_a_section_and_yield_to_a_folders_own(home, days_pass, caplog):
    orders, garden = home.home("orders"), home.home("garden")
    waits = {home.home("statements").split("/")[1].upper(): "0s", orders: "3d", garden.split("/")[-1]: "2h"}
    home.configure(waits=waits | {"Ofers": "0s"})
    mail = [letter("statements", 100, 0, letters.SEEN), letter("orders", 100, 2, letters.SEEN), post(100)]
    assert [folder == "INBOX" for folder in deliver(home, *mail)] == [False, True, True]
    assert '"Ofers"; the nearest is "Offers"' in caplog.text
    days_pass(0.1)
    home.cycle()
    assert [stored(home, one).folder for one in mail[1:]] == ["INBOX", garden]


def test_keep_subjects_ignores_case_accents_and_spacing_until_it_is_taken_out(home):
    home.configure(keep_subjects=["recolte  d'ete"])
    one = post(100, flags=letters.SEEN, Subject="[garden] RÉCOLTE\xa0d\u2019été")
    assert deliver(home, one) == ["INBOX"]
    assert "keep_subjects" in explained(home, one)["outcome"]
    home.configure()
    home.cycle()
    assert stored(home, one).folder != "INBOX"
