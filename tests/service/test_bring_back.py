"""Sieve cannot read, so the daemon reads what the script filed and brings back what needs the owner."""

import pytest

from gspfolder.filing.sieve import SIEVE_KEYWORD
from gspfolder.service.cycle import cycle
from tests import letters
from tests.servers import quirks
from tests.servers.proxy import Proxy

MINE = "<question@example.org>"


@pytest.fixture
def sieved(settled):
    """The script has filed three posts: a plain one, and an unread and a read reply to the owner."""
    owner, reply = settled.owner, {"In-Reply-To": MINE}
    owner.deliver(letters.raw("chatter", 900, {"Message-ID": MINE, "From": "sam@example.org"}), "Sent")
    settled.garden = settled.home("garden")
    for number, headers, flags in ((100, None, ()), (101, reply, ()), (102, reply, letters.SEEN)):
        owner.deliver(letters.raw("garden", number, headers), settled.garden, (SIEVE_KEYWORD, *flags))
    return settled


def in_the_inbox(house):
    return [held for held in house.mail("garden") if held.folder == "INBOX"]


@pytest.mark.parametrize("cut", [quirks.cut_before, quirks.cut_after, None])
def test_it_is_held_in_the_inbox_and_filed_once_it_is_read(sieved, days_pass, monkeypatch, cut):
    monkeypatch.setattr("gspfolder.apply.recover.GRACE", 0.001)
    before = sieved.owner.census()
    assert "brings back 1 message" in sieved.command("plan").out and not in_the_inbox(sieved)
    if cut:
        with Proxy(sieved.owner, quirks.on(["UID MOVE"], cut)):
            sieved.configure()
            assert sieved.command("run", "--once").code == 1
        sieved.configure()
    assert cycle(sieved.job).stats.corrections == 0
    (reply,) = in_the_inbox(sieved)
    assert b"garden.101@" in reply.raw and sieved.owner.census() == before
    assert "replies to a message of yours" in sieved.command("digest").out
    sieved.owner.flag(reply, r"\Seen")
    for _ in range(2):
        sieved.cycle()
        days_pass(1)
    assert sieved.home("garden") == sieved.garden


def test_it_stays_where_the_owner_then_puts_it(sieved):
    assert sieved.cycle().brought_back == 1
    sieved.owner.move(in_the_inbox(sieved), sieved.garden)
    assert sieved.cycle().brought_back == 0 and not in_the_inbox(sieved)
