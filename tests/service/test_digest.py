"""The digest in the inbox: what it says, when it comes, and that it comes once."""

import email
import email.policy
import email.utils
import shutil
import time
from contextlib import closing
from datetime import datetime, timedelta

import pytest
import time_machine

from gspfolder.daemon.poll import nothing_to_do
from gspfolder.errors import AwaitsOwner, GspfolderError
from gspfolder.filing.rules import DIGEST_SENDER, Candidate, Hold
from gspfolder.mail.message import Message
from gspfolder.reports import digest_mail
from gspfolder.reports.digest import Digest, UnreadFolder
from gspfolder.sections import Section
from gspfolder.service.cycle import cycle
from tests import letters
from tests.household import Household
from tests.servers import quirks
from tests.servers.owner import Letter
from tests.servers.proxy import Proxy

pytestmark = pytest.mark.usefixtures("trainings_are_shared")

PAST_DUE = "Your payment failed and is past due"


def digests(house):
    found = (held for held in house.everything() if held.subject.startswith("Mail digest"))
    return sorted(found, key=lambda held: held.raw.partition(b"Message-ID: <")[2])


def body(held, subtype="plain"):
    return email.message_from_bytes(held.raw, policy=email.policy.default).get_body([subtype]).get_content()


def at(days, hour=8):
    return time_machine.travel((datetime.now() + timedelta(days)).replace(hour=hour, minute=1).timestamp())


def post(house, number, subject=None):
    house.owner.seed(letters.letters("garden", 1, number, flags=(), headers=subject and {"Subject": subject}))


@pytest.fixture
def daily(house):
    """Long ago, since Dovecot takes no arrival time from the future."""
    with at(-500, hour=12):
        house.sorted().configure(digest="daily")
        yield house


def test_it_tells_what_is_held_then_what_is_filed_then_what_was_learned(daily):
    target = daily.home("statements")
    daily.owner.move(daily.mail("orders")[0], target)
    daily.owner.seed([Letter(letters.raw("statements", 200, {"Subject": PAST_DUE}))])
    post(daily, 100, "[garden] compost <img src=x> \u202e see https://evil.example/pay")
    assert daily.command("plan").code == 0 and daily.command("pause").code == 0
    assert "paused" in daily.command("digest").out and not digests(daily)
    daily.command("resume")
    daily.cycle()
    (digest,) = digests(daily)
    assert (digest.folder, digest.flags) == ("INBOX", frozenset())
    expected = [
        f"River Bank: {PAST_DUE}",
        "ask you to act",
        "[garden] compost",
        "NEW FOLDERS",
        "Paper Lantern like",
    ]
    positions = [body(digest).index(text) for text in (*expected, f"now goes to {target}")]
    assert positions == sorted(positions)
    assert not any(text in body(digest, "html") for text in ("<img", "\u202e", "://", "evil.example"))
    (shown,) = daily.command("digest", "--json").json["accounts"]
    assert [one["subject"] for one in shown["held"]] == [PAST_DUE]
    with at(2):
        daily.cycle()
    assert len(digests(daily)) == 1, "the same held mail is no news"


def test_its_subject_says_how_much_of_the_held_mail_is_new(daily):
    for day in range(3):
        daily.owner.seed([Letter(letters.raw("statements", 200 + day, {"Subject": PAST_DUE}))])
        with at(day):
            daily.cycle()
    first, _, last = (one.subject for one in digests(daily))
    assert "1 needs you" in first and "new)" not in first
    assert "3 need you (1 new)" in last
    assert body(digests(daily)[-1]).count("new · ") == 1


def test_it_counts_the_digests_since_the_last_one_that_was_opened(daily):
    for day in range(5):
        daily.owner.seed([Letter(letters.raw("statements", 200 + day, {"Subject": PAST_DUE}))])
        with at(day):
            daily.cycle()
        if day == 1:
            daily.owner.flag(digests(daily)[-1], r"\Seen")
            time.sleep(1)  # the server dates mail by its own clock, to the second
    assert ["unopened digests" in body(one) for one in digests(daily)] == [False] * 4 + [True]
    assert "2 unopened digests" in body(digests(daily)[-1])


def test_it_says_where_an_opened_bill_went(daily):
    sent = email.utils.formatdate()
    daily.owner.seed([Letter(letters.raw("statements", 200, {"Subject": PAST_DUE, "Date": sent}))])
    daily.cycle()
    daily.owner.flag(daily.owner.messages("INBOX", PAST_DUE), r"\Seen")
    for day in (1, 9):
        with at(day):
            daily.cycle()
    (bill,) = (one for one in daily.everything() if one.subject == PAST_DUE)
    assert f"{PAST_DUE}\r\n  now in {bill.folder}" in "".join(map(body, digests(daily)))


def test_it_comes_in_the_morning_and_survives_steps_of_the_clock(daily):
    daily.cycle()
    post(daily, 100)
    with at(1, hour=6):
        daily.cycle()
        daily.cycle()
        assert len(digests(daily)) == 1 and nothing_to_do(daily.job)
    with at(1, hour=7):
        assert not nothing_to_do(daily.job)
    for number, (day, total) in enumerate([(1, 2), (400, 3), (400, 3), (2, 3), (3, 4)]):
        with at(day):
            post(daily, 101 + number)
            daily.cycle()
        assert len(digests(daily)) == total


@pytest.mark.parametrize(("cut", "arrived"), [(quirks.cut_before, 0), (quirks.cut_after, 1)])
def test_a_cut_never_sends_it_twice_and_the_next_one_makes_up_for_it(daily, cut, arrived):
    post(daily, 100, "[garden] first frost")
    with Proxy(daily.owner, quirks.on({"APPEND"}, cut)) as proxy:
        daily.configure(digest="daily")
        with pytest.raises(GspfolderError):
            cycle(daily.job)
        proxy.quirks.clear()
        assert len(digests(daily)) == arrived
        daily.owner.delete(digests(daily))
        daily.cycle()
        with at(1):
            daily.cycle()
        assert len(proxy.sent("APPEND")) == 1
        with at(2):
            post(daily, 101)
            daily.cycle()
        assert "first frost" in body(digests(daily)[0])


def test_a_full_server_costs_three_tries_and_filing_goes_on(daily):
    with Proxy(daily.owner, quirks.on({"APPEND"}, quirks.answer("NO [OVERQUOTA] Full"))) as proxy:
        daily.configure(digest="daily")
        for hour in range(8, 20, 2):
            with at(1, hour):
                post(daily, 100 + hour)
                stats = cycle(daily.job).stats
            assert stats.filed == 1 and bool(stats.problems) == (hour < 14)
        proxy.quirks.clear()
        with at(2):
            daily.cycle()
        assert "FILED AND UNREAD (6)" in body(digests(daily)[0])


def test_it_is_not_filed_undone_or_repeated_after_a_lost_store(daily):
    daily.cycle()
    (digest,) = digests(daily)
    shutil.rmtree(daily.job.state_dir)
    daily.owner.seed(letters.letters("orders", 14, 300, headers={"From": DIGEST_SENDER}))
    daily.owner.seed([Letter(letters.raw("statements", 200, {"Subject": PAST_DUE}))])
    before = daily.tree()
    assert daily.command("run", "--once", "--backlog").code == 0
    assert daily.where("orders")["INBOX"] == 14 and daily.tree() == before, "imitations stay in sight"
    assert daily.command("undo", "--all", "--yes").code == 0
    assert digests(daily) == [digest]


def test_a_stop_that_needs_an_answer_is_told_without_naming_any_mail(daily, server):
    daily.cycle()
    post(daily, 100, "[garden] first frost")
    daily.cycle()
    with closing(server.owner()) as stranger:
        other = Household(stranger, daily.folder, digest="daily")
        for _ in range(3):
            with at(1), pytest.raises(AwaitsOwner):
                cycle(other.job)
        (digest,) = digests(other)
    assert "gspfolder resume" in body(digest) and "frost" not in body(digest)
    with at(2):
        daily.cycle()
    assert "first frost" in body(digests(daily)[-1])


def test_a_digest_that_the_owner_files_teaches_nothing(daily):
    daily.cycle()
    target = daily.home("orders")
    daily.owner.move(digests(daily), target)
    post(daily, 100)
    for day in (1, 12):
        with at(day):
            daily.cycle()
    assert sorted(one.folder for one in digests(daily)) == ["INBOX", target]
    assert not any("LEARNED" in body(one) for one in digests(daily))
    assert "digest" not in daily.command("status").out


def test_it_stays_short_after_2000_filed_messages(house):
    house.configure(digest="daily")
    kinds = ("orders", "adverts", "essays", "garden")
    house.sorted(letters.aged([one for kind in kinds for one in letters.letters(kind, 500, flags=())], 40))
    (digest,) = house.owner.messages()
    assert "2,000 filed unread" in digest.subject and len(body(digest).splitlines()) < 60


def test_nothing_is_sent_when_it_is_off_or_there_is_nothing_to_tell(house):
    house.configure(digest="weekly")
    house.cycle()
    house.configure()
    with at(8):
        house.sorted()
    assert not digests(house)


def test_it_stays_short_and_counts_everything():
    mail = Message("Subject " * 50, "a@shop.example", "Name\r\nBcc: x " * 20)
    held = [(Candidate(mail, message=key), Hold("", need="an invitation")) for key in range(300)]
    unread = [UnreadFolder(f"Folder {number}", Section.TRANSACTIONS, [mail] * 50) for number in range(40)]
    digest = Digest("work", 0, held, [], 2000, unread, ["Folder"] * 40, [])
    text = "\n".join(digest_mail.text_lines(digest))
    assert len(text.splitlines()) < 200 and "\nBcc" not in text
    assert "and 250 more in the inbox" in text and "and 1,400 more in other folders" in text
    raw = digest_mail.compose(digest, "sam", "id@gspfolder.invalid", 0)
    assert raw.isascii() and len(raw) < 90_000  # Gmail cuts a message at 102 KB


def test_the_log_names_each_message_and_where_it_came_from(house):
    house.owner.create("Work")
    house.configure(watch=["INBOX", "Work"])
    house.sorted()
    house.owner.seed(letters.letters("garden", 1, 100, flags=()), "Work")
    house.owner.seed(letters.letters("chatter", 1, 100), "Work")
    house.cycle()
    house.owner.move(house.owner.messages("Work"), house.home("orders"))
    house.cycle()
    (log,) = house.command("log", "--unread", "--folder", "lists", "--json").json["accounts"]
    assert [(one["source"], one["folder"]) for one in log["filed"]] == [("Work", house.home("garden"))]
    shown = house.command("log", "--since", "1h").out
    assert f"Work → {house.home('orders')}" in shown and "Paper Lantern: Your order" in shown
    assert "filed 0 messages" in house.command("log", "--since", "2999-01-01").out
    mistyped = house.command("log", "--folder", "Transactons")
    assert mistyped.code == 2 and 'did you mean "Transactions"' in mistyped.err
    assert house.command("log", "--since", "soon").code == 2
