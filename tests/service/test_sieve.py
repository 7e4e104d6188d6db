"""`gspfolder sieve`, judged by where real Pigeonhole and Cyrus deliver mail."""

from collections import Counter
from contextlib import closing
from email import message_from_bytes
from email.policy import SMTP

import pytest

from gspfolder.filing import rules
from tests import letters
from tests.household import Household
from tests.servers import simulated
from tests.servers.cyrus_sieve import CyrusSieve
from tests.servers.pigeonhole import Pigeonhole
from tests.servers.process import new_user
from tests.servers.proxy import Proxy

pytestmark = pytest.mark.usefixtures("trainings_are_shared")

KINDS = ("garden", "adverts", "essays", "orders", "invoices", "wedding")
# The start of the script that a user of each provider pastes into, as far as it matters here.
AROUND = {
    "fastmail": 'require ["fileinto", "mailbox", "variables", "imap4flags"];\nif false { stop; }\n',
    "proton": 'require ["variables", "fileinto"];\nif false { stop; }\n',
}


@pytest.fixture(scope="module")
def server(start):
    return start(Pigeonhole)


@pytest.fixture(scope="module")
def cyrus(start):
    return start(CyrusSieve)


@pytest.fixture
def owner(server):
    with closing(server.owner(new_user() + "@example.org")) as owner:
        yield owner


@pytest.fixture(params=["server", "cyrus"], ids=["pigeonhole", "cyrus"])
def either(request, tmp_path):
    """A household on each of the two servers."""
    with closing(request.getfixturevalue(request.param).owner()) as owner:
        owner.seed([letters.raw("chatter", 900, {"From": "sam@example.org"})], "Sent")
        yield Household(owner, tmp_path)


def history(*kinds, each=14):
    return [letter for kind in kinds for letter in letters.letters(kind, each)]


def install(house, paste=None):
    ran = house.command("sieve", *(["--paste", paste] if paste else []))
    assert ran.code == 0, ran.err
    house.owner.server.install(house.owner, AROUND.get(paste, "") + ran.out)
    return ran


def deliver(house, raw):
    """The message as the server stored it."""
    owner = house.owner

    def next_uids():
        owner.client.noop()  # STATUS of the selected folder is as of the last command
        return {name: owner.client.folder_status(owner.path(name), "UIDNEXT") for name in owner.folders()}

    before = next_uids()
    owner.server.deliver(owner, raw)
    (folder,) = (name for name, uid in next_uids().items() if uid != before.get(name))
    return owner.messages(folder)[-1]


@pytest.fixture(scope="module", params=["server", "cyrus"], ids=["pigeonhole", "cyrus"])
def sieved(request, tmp_path_factory):
    """A sorted account with its script installed. Tests only deliver to it."""
    with closing(request.getfixturevalue(request.param).owner()) as owner:
        kept = {"keep": ["@plot6.example"], "keep_subjects": ["Größe (1+1)", "скидка"]}
        house = Household(owner, tmp_path_factory.mktemp("sieved"), **kept)
        sent = {"From": "sam@example.org", "Message-ID": "<mine@laptop.example>"}
        owner.seed([letters.raw("garden", 50, sent)], "Sent")
        house.sorted(history(*KINDS) + letters.letters("garden", 1, 50, headers=sent))
        house.homes = {kind: house.where(kind).most_common(1)[0][0] for kind in KINDS}
        house.ran = install(house)
        yield house


def test_a_new_hold_rule_is_heeded_when_rules_are_checked(sieved, monkeypatch):
    advert = rules.Need("is an advert", lambda one: one.mail.sender == "hello@news.larkspur.example")
    monkeypatch.setattr(rules, "NEEDS", (*rules.NEEDS, advert))
    script = sieved.command("sieve").out
    assert "larkspur" in sieved.ran.out and "larkspur" not in script
    assert "garden.lists.example" in script


@pytest.mark.parametrize("kind", ["garden", "adverts", "essays"])
def test_routine_mail_goes_unread_to_its_folder(sieved, kind):
    held = deliver(sieved, letters.raw(kind, 100))
    assert held.folder == sieved.homes[kind] != "INBOX"
    assert held.flags == {"$gspfolder"}


@pytest.mark.parametrize(
    ("kind", "headers"),
    [
        ("wedding", {}),
        ("invoices", {}),
        ("orders", {}),
        ("adverts", {"From": '"hello@news.larkspur.example" <hello@other.example>'}),
        ("adverts", {"Authentication-Results": "mx.example.org; DMARC=fail header.from=larkspur.example"}),
        ("adverts", {"X-Spam-Score": "spam, score=11.60"}),
        ("adverts", {"Subject": "Скидка 30%"}),
        ("adverts", {"Subject": "Every grosse (1+1)"}),
        ("adverts", {"List-Unsubscribe": None}),
        ("adverts", {"In-Reply-To": "<complaint@example.org>"}),
        ("adverts", {"X-Spam-Flag": "YES"}),
        ("adverts", {"Subject": "Sale: GRÖSSE  (1+1) for all"}),
        ("essays", {"From": "stranger@other.example"}),
        ("garden", {"Cc": "Sam <SAM+plants@example.org>"}),
        ("garden", {"In-Reply-To": "<new@laptop.example>"}),
        ("garden", {"References": "<root@plot1.example> <new@example.org>"}),
        ("garden", {"From": "neighbour@shed.plot6.example"}),
        ("garden", {"To": "someone@else.example"}),
        ("garden", {"List-Id": '"<garden.lists.example>" <other.lists.example>'}),
        ("garden", {"X-GitHub-Reason": "review_requested"}),
        ("garden", {"From": "MAILER-DAEMON@plot1.example"}),
    ],
    ids=str,
)
def test_mail_that_may_need_the_owner_reaches_the_inbox(sieved, kind, headers):
    held = deliver(sieved, letters.raw(kind, 100, headers))
    assert (held.folder, held.flags) == ("INBOX", set())


def test_the_share_that_is_said_is_the_share_that_is_filed(house):
    mail = history("garden", "adverts", "wedding", "orders")
    house.sorted(mail)
    before = house.owner.snapshot()
    ran = install(house)
    assert house.owner.snapshot() == before
    assert "covers 28 of 56 stored messages (50%)" in ran.err
    assert "covers 28 of 56 stored messages (50%)" in ran.out.splitlines()[0]
    for letter in mail:
        house.owner.server.deliver(house.owner, letter.raw)
    filed = Counter(letters.kind_of(held) for held in house.everything() if "$gspfolder" in held.flags)
    assert filed == {"garden": 14, "adverts": 14}


@pytest.mark.parametrize(("stored", "has_rule"), [(99, False), (100, True)])
def test_a_rule_must_be_99_percent_right(house, stored, has_rule):
    house.sorted(history("garden", each=stored))
    home = house.home("garden")
    house.owner.move(house.mail("garden")[5], "INBOX")
    house.cycle()
    install(house)
    assert deliver(house, letters.raw("garden", 200)).folder == (home if has_rule else "INBOX")


def test_one_stored_message_that_needed_the_owner_costs_the_rule(house):
    """It is under 1% of what the rule matches, and nothing that the script tests sets it apart."""
    house.owner.seed([letters.raw("chatter", 1, {"Message-ID": "<mine@laptop.example>"})], "Sent")
    house.sorted(history("garden", each=120))
    assert "covers 120 of 120" in install(house).err
    invitation = message_from_bytes(letters.raw("garden", 120), policy=SMTP)
    invitation.add_attachment(b"BEGIN:VCALENDAR\r\nMETHOD:REQUEST\r\n", "text", "calendar")
    house.sorted([invitation.as_bytes()])
    assert "covers 0 of 121" in install(house).err
    assert deliver(house, letters.raw("garden", 200)).folder == "INBOX"


def test_forwarded_mail_gets_no_rule(house):
    """The store has the real sender, but the server sees the forwarder's From."""
    forwarded = {
        "From": "shop@sam.anonaddy.com",
        "X-AnonAddy-Original-Sender": "hi@larkspur.example",
    }
    house.sorted(letters.letters("adverts", 14, headers=forwarded) + history("essays"))
    ran = install(house)
    assert "covers 14 of 28" in ran.err and "larkspur" not in ran.out


def test_a_script_stays_within_what_cyrus_takes(cyrus, tmp_path):
    """A long `keep` leaves room for only some rules, and those that file the most get it."""
    with closing(cyrus.owner()) as owner:
        keep = [f"{'neighbour' * 6}{number}@example.org" for number in range(270)]
        house = Household(owner, tmp_path, keep=keep)
        house.sorted([one for number in range(12) for one in letters.adverts(f"Shop{number}", 10 + number)])
        ran = install(house)
        assert "Left out, to stay under 32 KB" in ran.err
        assert deliver(house, letters.adverts("Shop11", 1, 100)[0].raw).folder != "INBOX"
        assert deliver(house, letters.adverts("Shop0", 1, 100)[0].raw).folder == "INBOX"


def test_a_list_gets_no_rule_while_the_owners_address_is_unknown(server, tmp_path):
    with closing(server.owner()) as owner:
        house = Household(owner, tmp_path).sorted(history("garden"))
        assert "covers 0 of 14" in house.command("sieve").err
        house.receive("garden", 1, headers={"Delivered-To": "sam@example.org"})
        assert "covers 15 of 15" in house.command("sieve").err


def test_a_deleted_folder_is_not_made_again(house):
    house.sorted(history("garden", "wedding"))
    install(house)
    home = house.home("garden")
    house.owner.delete_folder(home)
    assert deliver(house, letters.raw("garden", 100)).folder == "INBOX"
    assert home not in house.tree()
    house.cycle()
    assert "fileinto" not in install(house).out


def test_a_folder_with_a_wait_of_its_own_is_left_to_the_daemon(house):
    house.configure(waits={"Offers": "2d", "Newsletters": "0s"})
    house.sorted(history("adverts", "essays"))
    install(house)
    assert deliver(house, letters.raw("adverts", 100)).folder == "INBOX"
    assert deliver(house, letters.raw("essays", 100)).folder == house.home("essays")


def _with(kind, number, **fields):
    """With these headers byte for byte, which the email package would mend or refuse."""
    fields = {name.replace("_", "-"): value for name, value in fields.items()}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return head.encode() + letters.raw(kind, number, dict.fromkeys(fields))


@pytest.mark.parametrize(
    ("make", "text", "lookalikes"),
    [
        (
            lambda n, id_: _with("garden", n, List_Id=f"<{id_}>"),
            'a*b?"\\${x}.example',
            ['aXXbY"\\${x}.example', 'a*b?"\\.example'],
        ),
        (lambda n, id_: _with("garden", n, List_Id=id_), '*\\", "*', ["*", "other.lists.example"]),
        (
            lambda n, to: _with("adverts", n, From=to),
            "*?${x}@shop.example",
            ["ab${x}@shop.example", "*?@shop.example"],
        ),
    ],
    ids=["list id", "bare list id", "sender"],
)
@pytest.mark.parametrize("paste", [None, "fastmail"])
def test_a_strangers_text_matches_only_itself(either, paste, make, text, lookalikes):
    house = either.sorted(_dated(make, text))
    (home,) = {held.folder for held in house.everything()} - {"INBOX", "Sent"}
    install(house, paste)
    assert deliver(house, make(100, text)).folder == home
    assert [deliver(house, make(101, other)).folder for other in lookalikes] == ["INBOX"] * len(lookalikes)


def _dated(make, text):
    return [
        letters.Letter(make(number, text), letters.SEEN, letter.arrived)
        for number, letter in enumerate(history("orders"))
    ]


@pytest.mark.parametrize("newline", ["\u2028", "\x85", "\x1b[2J"])
def test_a_line_break_in_a_header_starts_no_command(house, newline):
    def post(number, list_id):
        return _with("garden", number, List_Id=list_id)

    text = f'a"{newline}}} discard; stop; #{newline}.'
    script = install(house.sorted(_dated(post, text))).out
    assert all(line.isprintable() for line in script.split("\n"))
    assert deliver(house, letters.raw("chatter", 1)).folder == "INBOX"
    assert deliver(house, post(100, text))  # it is not discarded


@pytest.mark.parametrize("utf8", [False, True])
def test_cyrus_finds_a_folder_whose_name_is_not_ascii(start, cyrus, tmp_path, utf8):
    name = "Sorted/Offers/Gärten & 園"
    with closing((start(CyrusSieve, utf8=True) if utf8 else cyrus).owner()) as owner:
        house = Household(owner, tmp_path).sorted(history("adverts"))
        owner.rename(house.home("adverts"), name)
        house.cycle()
        install(house)
        assert deliver(house, letters.raw("adverts", 100)).folder == name


def test_pasted_rules_never_name_a_folder_that_reads_as_a_variable(house):
    house.sorted(history("garden", "essays"))
    house.owner.rename(house.home("garden"), "Sorted/Lists/${x}")
    house.cycle()
    assert "${" not in install(house, "fastmail").out
    assert deliver(house, letters.raw("essays", 100)).folder == house.home("essays")


def test_rules_for_proton_need_only_fileinto_and_name_folders_as_its_web_app_does(house):
    with Proxy(house.owner, simulated.proton_bridge()):
        house.configure()
        house.sorted(history("essays"))
    in_the_web_app = house.home("essays").removeprefix("Folders/")
    assert in_the_web_app.startswith("Sorted/")
    install(house, "proton")
    house.owner.create(in_the_web_app)
    assert deliver(house, letters.raw("essays", 100)).folder == in_the_web_app


@pytest.mark.parametrize("options", [{}, {"prefix": "INBOX.", "delimiter": "."}], ids=["slash", "dotted"])
def test_a_folders_name_stays_text(start, server, tmp_path, options):
    name = 'Sorted/Lists/Gärten & "園" \\ ${x} ${hex:41}'
    with closing((start(Pigeonhole, **options) if options else server).owner("sam@example.org")) as owner:
        house = Household(owner, tmp_path).sorted(history("garden"))
        owner.rename(house.home("garden"), name)
        house.cycle()
        install(house)
        assert deliver(house, letters.raw("garden", 100)).folder == name


def deliver_several(house, kind, first, keeps_keywords=True):
    """A server that cannot store a keyword delivers without it (RFC 5232, 5)."""
    delivered = [deliver(house, letters.raw(kind, first + number)) for number in range(4)]
    if not keeps_keywords:
        house.owner.unflag(delivered, "$gspfolder")
    return delivered


@pytest.mark.parametrize("keeps_keywords", [True, False])
def test_what_the_script_files_is_no_correction(house, keeps_keywords):
    house.sorted(history("adverts", "essays", "garden"))
    old, new = house.home("adverts"), house.home("essays")
    install(house)
    first = deliver_several(house, "adverts", 100, keeps_keywords)
    before = house.owner.snapshot()
    assert house.cycle().corrections == 0
    assert house.owner.snapshot() == before

    house.owner.move(first[0], new)
    assert house.cycle().corrections == 1
    for start in range(110, 118, 4):  # The script is out of date now, and outvotes the owner.
        assert {held.folder for held in deliver_several(house, "adverts", start, keeps_keywords)} == {old}
    assert house.cycle().corrections == 0
    house.owner.move(house.mail("garden")[0], "INBOX")  # brings on a training
    house.cycle()
    assert house.receive("adverts", 2, 200) == {new: 2}
    install(house)
    assert deliver(house, letters.raw("adverts", 210)).folder == new


def test_mail_that_the_owner_took_back_at_once_stays_in_the_inbox(house):
    install(house.sorted(history("garden")))
    house.owner.move(deliver(house, letters.raw("garden", 100)), "INBOX")
    house.cycle()
    assert house.where("garden")["INBOX"] == 1


def test_with_keywords_the_script_tags_and_the_daemon_learns_only_from_the_owner(house):
    house.configure(mode="keywords")
    house.sorted(history("adverts", "essays"))
    (old,), (new,) = (house.mail(kind)[0].flags - set(letters.SEEN) for kind in ("adverts", "essays"))
    assert "fileinto " not in install(house).out
    delivered = deliver_several(house, "adverts", 100)
    assert {(held.folder, held.flags) for held in delivered} == {("INBOX", frozenset({old, "$gspfolder"}))}
    before = house.owner.snapshot()
    assert house.cycle().corrections == 0
    assert house.owner.snapshot() == before

    house.owner.unflag(delivered[0], old)
    house.owner.flag(delivered[0], new)
    assert house.cycle().corrections == 1
    deliver_several(house, "adverts", 110)
    assert house.cycle().corrections == 0
    install(house)
    assert deliver(house, letters.raw("adverts", 120)).flags == {new, "$gspfolder"}


def test_gmail_gets_no_script(gmail, tmp_path):
    with closing(gmail.owner()) as owner:
        ran = Household(owner, tmp_path).sorted(history("garden")).command("sieve")
    assert (ran.code, ran.out) == (1, "")
    assert "Gmail does not run Sieve" in ran.err


def test_there_is_no_script_before_the_first_cycle(house):
    ran = house.command("sieve")
    assert (ran.code, ran.out) == (1, "")
    assert "gspfolder run" in ran.err
