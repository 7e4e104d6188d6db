import re
import unicodedata
from contextlib import nullcontext
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gspfolder.features.corpus import Corpus
from gspfolder.naming.sources import Mail, Namer
from gspfolder.naming.validate import overlap, safe, twin
from gspfolder.sections import Section
from gspfolder.settings import Settings
from tests.learning.mailbox import PEOPLE, WORDS, mail, paths
from tests.text import hostile

OTHER = mail("chat", 20)


def name_of(messages):
    [path] = set(paths(messages + OTHER)[: len(messages)])
    return path and path.partition("/")[2]


def names(messages, section):
    return Namer(Corpus.read(messages + OTHER, Settings())).names(np.arange(len(messages)), section)


def with_subjects(kind, *subjects, **fields):
    return [
        replace(m, subject=subjects[n % len(subjects)].format(n=n + 1, person=PEOPLE[n % len(PEOPLE)]))
        for n, m in enumerate(mail(kind, 12, **fields))
    ]


@pytest.mark.parametrize(
    ("subjects", "name"),
    [
        (["HPL nom for March {n}, 2001", "Re: HPL nom for April {n}, 2001"], "HPL nom"),
        (
            ["Interview on {n} May", "Interview {n} July", "Interview with {person} on {n} June"],
            "Interview (date)",
        ),
        (["Welcome {person}"], "Welcome (person)"),
        (["ご注文の確認 #10{n}345"], "ご注文の確認"),
        (['../INBOX/"Payroll" 100%\u202e* [audit]'], "Audit & INBOX"),
    ],
)
def test_a_topic_reads_as_the_subjects_do(subjects, name):
    assert name_of(with_subjects("interview", *subjects)) == name


def test_a_rare_word_is_a_name_but_no_everyday_word_or_bare_first_name():
    words = ("Zorblat", "Audit", "Capacity", "Susan", "Bumping this")
    names = [name_of(with_subjects("interview", word, f"Re: {word}")) for word in words]
    assert names == ["Zorblat", None, None, None, None]


@pytest.mark.parametrize(
    ("subjects", "name"),
    [
        (["You received €{n}.50"], "Meridia Bank - You received (money)"),
        (["You received €{n}.50 from {person}"], "Meridia Bank - You received (money)"),
        (["Ihre Rechnung vom {n}.03.2024"], "Meridia Bank - Ihre Rechnung"),
        (["Your receipt for {n} December's delivery"], "Meridia Bank - Your receipt"),
        (["Ticket #55{n}901: an update"], "Meridia Bank - Ticket"),
        (["55{n}901 is your Meridia code"], "Your Meridia code"),
        (["Your Meridia statement for {n} May"], "Your Meridia statement"),
        (
            ["Payment #55{n}901 accepted", "Payment #55{n}901 accepted", "Payment #5{n}9 refused"],
            "Meridia Bank - Payment",
        ),
        (["Quarterly consolidated manufacturing inventory reconciliation"], "Meridia Bank"),
        (["{n} May 2024 #55{n}901"], "Meridia Bank"),
    ],
)
def test_a_template_is_named_by_its_organisation_and_a_whole_phrase(subjects, name):
    sender = {"sender": "no-reply@mail.meridia.example", "sender_name": "Meridia Bank"}
    assert name_of(with_subjects("statement", *subjects, **sender)) == name


def test_a_senders_name_of_any_length_names_a_folder():
    for length in (1, *range(30, 43), 99, 100, 101, 3000):
        shown = ("Meridia Savings and Mutual Loans Cooperative " * 70)[:length].strip()
        sender = {"sender": "no-reply@meridia.example", "sender_name": shown}
        statements = with_subjects("statement", "Your statement for {n} May", **sender)
        assert next(names(statements, Section.TRANSACTIONS)).startswith(("Meridia", shown)), length


def test_a_folder_is_not_named_after_its_section():
    sender = {"sender": "post@norrsky.example", "sender_name": "Norrsky"}
    assert (
        list(names(with_subjects("statement", "#55{n}901", **sender), Section.TRANSACTIONS))
        == ["Norrsky"] * 2
    )


@pytest.mark.parametrize(("hers", "name"), [(20, "Fiona Gray"), (14, "Fiona Gray & others")])
def test_a_person_names_only_a_folder_that_is_mostly_their_mail(hers, name):
    letters = mail("chat", hers, sender="fiona.gray@a.example") + mail(
        "chat", 24 - hers, sender="tom.reed@b.example"
    )
    assert next(names(letters, Section.CONVERSATIONS)) == name


@pytest.mark.parametrize("broken", ["render.runs", "organisations._displayed"])
def test_an_error_while_naming_costs_only_that_name(broken, monkeypatch):
    monkeypatch.setattr(f"gspfolder.naming.{broken}", lambda *_, **__: 1 / 0)
    found = paths(mail("statement", 12) + mail("list", 12))
    assert all(path.startswith("Transactions/") for path in found[:12])
    assert set(found[12:]) == {"Lists/kernel-hackers"}


def test_long_and_nearly_equal_subjects_have_few_patterns_to_name_a_folder_by(monkeypatch):
    random, weighed = Random(0), []
    subjects = [" ".join(w for w in WORDS.split()[:30] if random.random() > 0.06) for _ in range(50)]
    messages = [replace(m, subject=subject) for m, subject in zip(mail("chat", 50), subjects, strict=True)]
    monkeypatch.setattr(Mail, "precision", lambda _, pattern: weighed.append(pattern) or 1)
    assert Namer(Corpus.read(messages, Settings())).shown_patterns(np.arange(50))
    assert len(weighed) <= 1000


@pytest.mark.parametrize("seed", range(12))
def test_whatever_strangers_write_is_named_safely_and_without_an_error(seed, monkeypatch):
    monkeypatch.setattr("gspfolder.naming.sources.tolerating_errors", nullcontext)
    monkeypatch.setattr("gspfolder.naming.organisations.tolerating_errors", nullcontext)
    messages = hostile.mailbox(seed)
    namer, rows = Namer(Corpus.read(messages, Settings())), np.arange(len(messages))
    namer.shown_patterns(rows)
    for section in Section:
        assert all(0 < len(name) <= 40 and "/" not in name for name in namer.names(rows, section))


def test_one_correspondents_provider_names_no_folder():
    letters = mail("chat", 12, sender="kd@netzpost.example", sender_name="")
    assert "Netzpost" not in names(letters, Section.CONVERSATIONS)
    colleagues = [replace(one, sender=f"k{n % 3}@netzpost.example") for n, one in enumerate(letters)]
    assert "Netzpost" in names(colleagues, Section.CONVERSATIONS)


def test_the_owners_own_firm_is_not_named():
    sender = {"sender": "no-reply@home.example", "sender_name": "People Team"}
    assert name_of(with_subjects("backup", "Welcome {person}", **sender)) == "Welcome (person)"


@pytest.mark.parametrize(
    ("sender", "shown", "name"),
    [
        ("info@annalindqvist.example", ["Anna Lindqvist", "Team Anna", "Peter Novak"], "Anna Lindqvist"),
        ("info@annalindqvist.example", ["Anna 2020", "Anna 2020", "Anna Lindqvist"], "Anna Lindqvist"),
        ("hq@northfare.example", ["Maria from North Fare"], "North Fare"),
        ("hello@mail.water-works.co.uk", [""], "Water Works"),
        ("deals@e.larkspur.example", ["The Larkspur Team"], "Larkspur"),
    ],
)
def test_an_organisation_is_spelled_as_it_spells_itself(sender, shown, name):
    adverts = mail("advert", 12, sender=sender)
    assert name_of([replace(m, sender_name=shown[n % len(shown)]) for n, m in enumerate(adverts)]) == name


def test_a_platform_is_not_an_organisation():
    shops = {"fernhill": "Fernhill Pottery", "oldmill": "Old Mill Bakery"}
    adverts = [
        m
        for at, name in shops.items()
        for m in mail("advert", 9, sender=f"{at}@host.example", sender_name=name)
    ]
    assert paths(adverts) == [f"Offers/{name}" for name in shops.values() for _ in range(9)]


@pytest.mark.parametrize(
    ("kind", "fields", "name"),
    [
        ("list", {"list_id": "users.httpd.apache.org"}, "httpd users"),
        (
            "advert",
            {"sender_name": "Acme Stores", "list_id": "8c1f4e2a77d09b31.mailer.example"},
            "Acme Stores",
        ),
        ("backup", {"list_id": "quillsync.ann.forge.example", "list_name": "ann/quillsync"}, "quillsync"),
        ("backup", {"list_id": "17.core.transit.forge.example", "list_name": "transit/core"}, "transit core"),
    ],
)
def test_a_list_or_project_has_its_own_name_and_no_opaque_id(kind, fields, name):
    assert name_of(mail(kind, 12, **fields)) == name


def test_without_pattern_or_sender_the_best_words_make_a_phrase():
    subjects = ["Red Rock", "Lease", "Permits", "Drawings", "Survey", "Costs"]
    messages = [
        replace(
            m, subject=subjects[n % 6], sender=f"{n}@firm{n}.example", text=f"The Red Rock pipeline. {m.text}"
        )
        for n, m in enumerate(mail("interview", 12))
    ]
    assert name_of(messages) == "Red Rock"


def test_one_feed_on_many_topics_is_one_folder():
    feed = mail("chat", 40, sender="feed@blog.example", sender_name="Slow Blog", bulk=True, signs=())
    assert name_of([replace(post, text=f"{post.text}\nRead the whole post.") for post in feed]) == "Slow Blog"


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text() | st.text('ab (/.\\"%*[]^~)\u202e\n／．&-', max_size=60))
def test_names_are_safe_on_every_server(text):
    name = safe(text)
    assert len(name) <= 40
    assert name == " ".join(name.split())
    assert not re.search(r'[/.\\"%*\[\]^~]', name)
    assert not any(unicodedata.category(char)[0] == "C" for char in name)


@pytest.mark.parametrize("text", ["(date) (id)", "2024", "INBOX", "nil", "..."])
def test_placeholders_numbers_and_reserved_words_are_no_names(text):
    assert safe(text) == ""


def test_near_twins():
    assert twin("Your order (id) has shipped", ["Receipts", "Orders shipped"]) == "Orders shipped"
    assert twin("ceph-devel", ["ceph-users", "samba-devel"]) is None
    assert overlap("Budget", "Ann Lee - Budget")
    assert not overlap("Acme", "Acme - Sale")
