"""Model-written mail, rewritten by simulated alias services."""

from dataclasses import replace
from functools import partial

import pytest

from gspfolder.features.origins import allowed_origins, origin_keys
from gspfolder.mail.domains import domain
from gspfolder.mail.message import DAY, Message, Sign
from gspfolder.mail.parse import parse
from gspfolder.reports.digest_mail import _row
from gspfolder.sections.authors import Author, Authors, sender_key
from gspfolder.text.subjects import Subject
from tests.mail.services import SERVICES, addy, forwarded, simplelogin

OWNER = "sam@example.org"
ALIASES = {name: service for name, service in SERVICES.items() if name != "Proton Bridge"}
FORMATS = {
    f"SimpleLogin: {style!r}, {spelled=}": partial(simplelogin, style=style, headers=False, spelled=spelled)
    for style in ("{name} - {local}(a){host}", "{local} at {host}", "")
    for spelled in (True, False)
    if style or spelled
}


def letter(*fields, author="Zoë Lee <zoe.lee@mail.home.example>", subject="Saturday?", text="Come over."):
    head = [f"From: {author}", f"Subject: {subject}", "Message-ID: <1@home.example>", *fields]
    head += [] if any(field.startswith("To:") for field in fields) else [f"To: {OWNER}"]
    head = "\n".join(head).replace("Zoë Lee", "=?utf-8?q?Zo=C3=AB_Lee?=")
    return f"{head}\n\n{text}\n".encode()


def behind(service, raw):
    return parse(forwarded(ALIASES.get(service, service), raw, OWNER))


@pytest.mark.parametrize("service", ALIASES)
@pytest.mark.parametrize("subtype", ["plain", "html"])
def test_a_letter_reads_as_it_would_without_the_service(service, subtype):
    found = behind(service, letter(f"Content-Type: text/{subtype}"))
    assert (found.sender, found.sender_name) == ("zoe.lee@mail.home.example", "Zoë Lee")
    assert (found.text, found.references, found.list_id, found.bulk) == ("Come over.", (), "", False)
    assert not {Sign.FEEDBACK, Sign.BOUNCE_ADDRESS} & set(found.signs)
    assert found.forwarder


@pytest.mark.parametrize("setting", FORMATS)
def test_each_sender_format_of_simplelogin(setting):
    assert behind(FORMATS[setting], letter()).sender == "zoe.lee@mail.home.example"


def test_a_sender_that_the_service_does_not_name_keeps_their_reverse_alias():
    found = behind(partial(simplelogin, style="{name}", headers=False, spelled=False), letter())
    assert (found.sender, found.sender_name, found.bulk) == (found.reverse_alias, "Zoë Lee", False)


@pytest.mark.parametrize("service", sorted(ALIASES.keys() - {"Firefox Relay"}))
def test_a_list_post_keeps_its_list_and_its_parent(service):
    fields = "To: talk@lists.example", "Sender: talk-bounces@lists.example", "In-Reply-To: <0@example.org>"
    fields += "List-Id: <talk.lists.example>", "List-Unsubscribe: <mailto:talk-leave@lists.example>"
    found = behind(service, letter(*fields, "References: <0@example.org>"))
    assert (found.list_id, found.bulk, found.references) == ("talk.lists.example", True, ("0@example.org",))
    assert found.recipients == ("talk@lists.example",)


@pytest.mark.parametrize("service", ["SimpleLogin", "addy.io", "Firefox Relay"])
def test_a_forge_is_known_without_its_headers(service):
    text = "Please look.\n-- \nYou are receiving this because your review was requested."
    found = behind(service, letter(author="notifications@forge.example", subject="[ann/kiln] Fix", text=text))
    assert (found.list_id, "review" in found.reason) == ("kiln.ann.forge.example", True)


@pytest.mark.parametrize(
    "banner",
    [
        'Forwarded by SimpleLogin to a@simplelogin.com from "zoe@home.example" with "Saturday?" as subject',
        'This email was sent to a@anonaddy.me (Shops) from zoe@home.example with subject "Saturday?".',
    ],
)
def test_a_subject_that_the_service_hides(banner):
    found = behind("SimpleLogin", letter(subject="Encrypted mail", text=f"{banner}\nCome over."))
    assert (found.subject, found.text) == ("Saturday?", "Come over.")


def test_forward_emails_abuse_headers_are_not_the_senders():
    found = parse(letter("X-ForwardEmail-Version: 1", "X-Report-Abuse: abuse@forwardemail.net"))
    assert (found.signs, found.forwarder) == ((), "")


def test_proton_bridges_id_is_no_parent():
    own = "<Qx==@protonmail.internalid>"
    assert parse(letter(f"References: {own}")).references == ()
    assert parse(letter(f"References: <0@x> {own}", "In-Reply-To: <0@x>")).references == ("0@x",)


BANK = "Harrow Bank <security@bank.example>"
CLAIMS = [
    f"X-SimpleLogin-Type: Forward\nX-SimpleLogin-Original-From: {BANK}",
    "X-AnonAddy-Original-Sender: security@bank.example",
    f"Duck-Original-From: {BANK}",
    "X-ICLOUD-HME: p=a@icloud.com; s=security@bank.example",
]


def genuine():
    return [parse(letter(author=BANK)), *(behind(service, letter(author=BANK)) for service in ALIASES)]


@pytest.mark.parametrize("claim", CLAIMS)
@pytest.mark.parametrize("author", ["eve@evil.example", "eve@icloud.com", "eve@duck.com"])
def test_a_forged_header_makes_another_origin(claim, author):
    forged = parse(letter(claim, author=author))
    assert sender_key(forged) not in map(sender_key, genuine())
    assert origin_keys(forged)[1] not in [origin_keys(one)[1] for one in genuine()]


@pytest.mark.parametrize("service", ALIASES)
def test_a_display_name_does_not_pass_for_the_bank_behind_a_real_service(service):
    forged = behind(service, letter(author='"Harrow Bank - security at bank.example" <eve@evil.example>'))
    assert origin_keys(forged)[1] not in [origin_keys(one)[1] for one in genuine()]


def test_a_forger_who_keeps_writing_does_not_become_an_origin_of_the_folder():
    real, forged = parse(letter(author=BANK)), parse(letter(CLAIMS[0], author="eve@evil.example"))
    mail = [replace(one, date=day * DAY) for day, one in enumerate([real] * 20 + [forged] * 10)]
    assert allowed_origins(mail, [False] * 30) == {origin_keys(real)[1]}


FAILED = "Authentication-Results: mx.example.org; dmarc=fail"


@pytest.mark.parametrize("claim", CLAIMS)
def test_a_forwarders_header_lifts_no_dmarc_failure(claim):
    assert parse(letter(FAILED, claim, author="a@simplelogin.co")).dmarc_failed


def test_a_failure_that_the_service_saw_counts():
    passed = b"Authentication-Results: mx.example.org; dmarc=pass\n"
    assert parse(passed + forwarded(addy, letter(FAILED, author=BANK), OWNER)).dmarc_failed


@pytest.mark.parametrize(
    ("fields", "failed"),
    [
        ([f"{FAILED}; arc=pass"], False),
        (["Authentication-Results: mx.example.org; arc=pass", FAILED], False),
        ([f"{FAILED}; arc=fail"], True),
        ([FAILED, "Authentication-Results: mx.example.org; arc=pass"], True),
        ([f"{FAILED}; arc=pass", "ARC-Authentication-Results: i=1; uni.example; dmarc=fail"], True),
    ],
)
def test_arc_from_the_owners_server(fields, failed):
    found = parse(letter(*fields, "ARC-Seal: i=1; cv=none; d=uni.example; s=a", author=BANK))
    assert (found.dmarc_failed, found.forwarder) == (failed, "" if failed else "ARC uni.example")


@pytest.mark.parametrize(
    ("fields", "list_id"),
    [
        (["Sender: owner-talk@lists.example", "Precedence: bulk"], "talk.lists.example"),
        (["Sender: talk-owner@lists.example", "To: talk@lists.example"], "talk.lists.example"),
        (
            ["Sender: Talk <TALK@lists.example>", "Reply-To: talk@lists.example", "To: talk@x.example"],
            "talk.lists.example",
        ),
        (["List-Owner: <mailto:TALK-request@lists.example>", "To: talk@x.example"], "talk.lists.example"),
        (["Mailing-List: contact talk-help@lists.example; run by ezmlm"], "talk.lists.example"),
        (["Mailing-List: list talk@lists.example; contact talk-owner@lists.example"], "talk.lists.example"),
        (["X-Mailing-List: <talk@lists.example> archive/latest/7"], "talk.lists.example"),
        (["Return-Path: <talk-owner@lists.example>", "To: talk@lists.example"], "talk.lists.example"),
        (["Sender: pat@home.example", "To: sam@example.org, pat@home.example"], ""),
        (["Sender: bounces@mailer.example", "Precedence: bulk"], ""),
        (["List-Unsubscribe: <mailto:news-unsubscribe@shop.example>"], ""),
    ],
)
def test_a_list_without_list_id(fields, list_id):
    assert parse(letter(*fields)).list_id == list_id


@pytest.mark.parametrize("local", ["zhangwei19880512", "wang_13812345678", "li.na.1990.01.02"])
def test_a_number_beside_a_name_makes_no_machine(local):
    message = Message("Photos", f"{local}@163.com", text="The photos of the trip are attached.")
    assert Authors().of(message, Subject("Photos", False, ())) is Author.PERSON
    assert sender_key(message) == message.sender


@pytest.mark.parametrize("local", ["order-20240512001", "a81f3c0925d74e66b1"])
def test_an_address_that_is_made_for_one_message(local):
    assert sender_key(Message(sender=f"{local}@shop.example", sender_name="Shop")) == "Shop at shop.example"


def test_a_suffix_under_a_punycode_top_level_domain():
    assert domain("a@mail.shop.xn--55qx5d.xn--j6w193g") == "shop.xn--55qx5d.xn--j6w193g"


def test_a_display_name_is_no_link_in_the_digest():
    assert _row(Message("Hi", "eve@evil.example", "help@evil.example")).sender == "help@evil[.]example"
