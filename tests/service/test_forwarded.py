"""Whole cycles on model-written mail that came by simulated alias services."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from tests import letters
from tests.mail.services import SERVICES, as_sent, forwarded
from tests.servers.owner import Letter

OWNER = "sam@example.org"


def behind(service, mail):
    return [Letter(forwarded(SERVICES[service], one.raw, OWNER), one.flags, one.arrived) for one in mail]


def days_later(house, *raws):
    """Delivers unread mail, and returns the folder of each once every wait is over."""
    house.owner.seed([Letter(b"X-Number: %d\n" % number + raw) for number, raw in enumerate(raws)])
    with time_machine.travel(datetime.now(UTC) + timedelta(days=9)):
        house.cycle()
    new = sorted((held.raw, held.folder) for held in house.everything() if held.raw.startswith(b"X-Number"))
    return [folder for _, folder in new]


@pytest.mark.parametrize("service", ["SimpleLogin", "addy.io", "Firefox Relay", "DuckDuckGo"])
@pytest.mark.parametrize("replied_first", [True, False])
def test_unread_mail_stays_if_the_owner_wrote_to_the_senders_reverse_alias(house, service, replied_first):
    head = f"From: {OWNER}\nTo: maria.costa@home0.example\nIn-Reply-To: {letters.message_id('wedding', 0)}"
    reply = as_sent(SERVICES[service], f"{head}\nMessage-ID: <mine@example.org>\n\nYes.".encode(), OWNER)
    house.owner.seed([reply] if replied_first else [], "Sent")
    house.sorted(behind(service, letters.letters("wedding", 16) + letters.letters("chatter", 14)))
    house.owner.seed([] if replied_first else [reply], "Sent")
    from_maria, from_peter = (one.raw for one in behind(service, letters.letters("wedding", 2, 100)))
    assert [folder == "INBOX" for folder in days_later(house, from_maria, from_peter)] == [True, False]


def test_a_forged_header_does_not_reach_the_senders_folder(house):
    home = house.sorted(behind("SimpleLogin", letters.inbox())).home("statements")
    real, forged = (one.raw for one in behind("SimpleLogin", letters.letters("statements", 2, 100)))
    assert days_later(house, real, forged.replace(b"@simplelogin.co>", b"@evil.example>")) == [home, "INBOX"]


def test_keep_matches_the_real_sender(house):
    house.configure(keep=["@shop.example"])
    house.sorted(behind("addy.io", letters.inbox()))
    assert house.home("orders") == "INBOX" != house.home("statements")


def test_behind_relay_a_list_reply_stays_if_the_owner_wrote_under_its_subject(house):
    mine = f"From: {OWNER}\nTo: garden@lists.example\nSubject: Re: Slugs\n\nBeer traps.".encode()
    house.owner.seed([as_sent(SERVICES["Firefox Relay"], mine, OWNER)], "Sent")
    house.sorted(behind("Firefox Relay", letters.letters("garden", 14)))
    subjects = "Re: [garden] Slugs", "Re: [garden] Moles"
    posts = [letters.letters("garden", 1, 100 + n, headers={"Subject": s})[0] for n, s in enumerate(subjects)]
    folders = days_later(house, *(one.raw for one in behind("Firefox Relay", posts)))
    assert folders == ["INBOX", "Sorted/Lists/garden"]
