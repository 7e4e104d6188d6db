"""Machine mail: who wrote it, its section, its stream, one correction, and what needs the owner."""

from dataclasses import replace

import pytest

from gspfolder.learning import reasons
from gspfolder.learning.evidence import explain
from gspfolder.learning.types import Attention, Role
from gspfolder.mail.message import Message, Sign
from gspfolder.sections import Section
from tests.learning.mailbox import DAY, START, Account, later, mail, paths

RECEIPTS, ADVERTS, STATEMENTS = mail("receipt", 20), mail("advert", 20), mail("statement", 20)
LIST = mail("list", 20)
BANK = "notice@bank.example"


@pytest.fixture(scope="module")
def trained():
    return Account(RECEIPTS, ADVERTS, STATEMENTS, LIST, mail("backup", 5)).train()


@pytest.fixture
def account(trained):
    return trained.copy()


def notice(subject, text, sender="no-reply@rare.example", day=100, **fields):
    return Message(
        subject, sender, recipients=("me@home.example",), date=START + day * DAY, text=text, **fields
    )


@pytest.mark.parametrize(
    ("section", "subject", "text"),
    [
        ("Transactions", "Ihre Bestellung 40211876 ist unterwegs", "Das Paket wird morgen zugestellt."),
        ("Transactions", "Votre facture de mars", "Le montant de 42,10 € sera prélevé le 12/04/2025."),
        ("Transactions", "Bevestiging van je boeking", "Je verblijf van twee nachten is betaald: € 210,00."),
        ("Notifications", "Paolo ha commentato il tuo post", "Leggi il commento e rispondi dal tuo profilo."),
        (
            "Notifications",
            "Atualizámos os termos de serviço",
            "A nova política de privacidade entra em vigor.",
        ),
        ("Offers", "Solo hoy: 40% de descuento", "Aprovecha las rebajas en toda la colección. Compra ya."),
        (
            "Newsletters",
            "The week in science",
            "In this edition: an essay on sleep, and what we are reading.",
        ),
    ],
)
def test_a_rare_senders_first_message_gets_its_section(section, subject, text):
    assert paths([notice(subject, text, bulk=Section(section).is_broadcast)]) == [section]


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        (
            "Invoice for the roof",
            "Hi Sam, here is my invoice for the roof, €420. Could you pay it by Friday?",
        ),
        ("Re: Deine Bestellung", "Hallo, ich habe dein Paket heute abgeholt. Kommst du morgen vorbei?"),
        ("50% off at the bike shop!", "Saw this and thought of you. Want to go on Saturday?"),
    ],
)
def test_a_person_who_writes_like_a_machine_gets_no_section(subject, text):
    assert paths([notice(subject, text, "peter.novak@mail.example", sender_name="Peter Novak")]) == [None]


def test_formal_wording_alone_does_not_make_a_machine():
    text = "Invoice 48213 for $12,400.00 has been approved. Payment will be processed on 12/04/2025."
    assert paths([notice("Payment confirmation", text, "jcalger@firm.example")]) == [None]


def test_machine_mail_of_no_clear_section_gets_only_a_guess(account):
    [prediction] = account.predictor.predict([notice("Qxv zzk", "Wvq kzx", bulk=True)])
    assert (prediction.sure_folder, prediction.reason) == (None, reasons.NO_SECTION) and prediction.folder


def test_sections_take_mail_when_there_is_no_room_for_folders():
    account = Account(RECEIPTS, ADVERTS, LIST, room=0).train()
    assert [account.path(some) for some in (RECEIPTS, ADVERTS, LIST)] == ["Transactions", "Offers", "Lists"]


def test_a_closed_section_takes_no_mail_and_gets_no_folder():
    account = Account(ADVERTS[:2]).train()
    offers = account.section(Section.OFFERS)
    account.known[offers] = replace(account.known[offers], role=Role.CLOSED)
    account.deliver(later("advert", 20))
    assert {p.reason for p in account.train().predictor.predict(ADVERTS)} == {reasons.CLOSED}
    assert not account.names()


def test_mail_in_a_section_counts_toward_a_folder():
    account = Account(STATEMENTS[:5]).train()
    assert account.path(STATEMENTS[:5]) == "Transactions"
    account.deliver(STATEMENTS[5:8])
    assert account.train().path(later("statement")) == "Transactions/Bank - Your statement is ready"


@pytest.mark.parametrize(("days", "founding"), [(30, [False] * 7 + [True]), (1, [False] * 8)])
def test_a_stream_asks_for_a_training_when_it_is_large_enough_for_a_folder(account, days, founding):
    seen = []
    for message in mail("parcel", 8, 100, days, sender="track@boxly.example", subject="Your parcel is here"):
        account.predictor.predict([message], [True])
        seen.append(account.predictor.needs_a_folder)
    assert seen == founding


def test_a_list_that_only_a_tag_marks_stays_whole():
    posts = [replace(m, subject=f"[town-announce] {m.subject}") for m in mail("chat", 15)]
    assert set(paths(posts)) == {"Lists/town-announce"}


def test_replies_off_the_list_make_no_second_list():
    posts = [replace(m, subject=f"[hackers] {m.subject}") for m in LIST + mail("chat", 10)]
    assert paths(posts) == ["Lists/kernel-hackers"] * 20 + [None] * 10


@pytest.mark.parametrize("kind", ["receipt", "advert", "list", "backup"])
def test_one_move_redirects_a_stream_and_no_other(account, kind):
    kinds = ["receipt", "advert", "list", "backup", "statement"]
    expected = {one: account.folder(later(one)) for one in kinds}
    expected[kind] = expected["statement"]
    account.move(mail(kind, 1), expected["statement"])
    account.train()
    assert {one: account.folder(later(one)) for one in kinds} == expected


def test_the_last_move_wins_and_outlives_the_mail(account):
    account.move(RECEIPTS[5:6], account.folder(STATEMENTS))
    account.train().move(RECEIPTS[:1], account.section(Section.NOTIFICATIONS))
    account.train().delete(RECEIPTS)
    assert account.train().path(later("receipt")) == "Notifications"


def test_alarms_that_were_moved_back_say_nothing_about_routine_mail(account):
    text = "Your payment failed and is overdue. Please pay now to avoid suspension."
    alarms = account.deliver([notice("Your statement is overdue", text, BANK, day) for day in (91, 92, 93)])
    home = account.train().folder(STATEMENTS)
    account.deliver(alarms, home)
    account.move(alarms, None)
    assert account.train().folder(later("statement")) == home
    assert account.folder([notice("Your statement is overdue", text, BANK)]) is None


@pytest.mark.parametrize(
    ("message", "attention"),
    [
        (later("statement")[0], None),
        (later("receipt")[0], None),
        (later("list")[0], None),
        (replace(ADVERTS[0], subject="URGENT: action required, your coupon expires"), None),
        (notice("Your payment is past due", "Pay now to avoid a late fee.", BANK), Attention.ACTION),
        (notice("482910 est votre code", "Saisissez ce code pour vous connecter."), Attention.ACTION),
        (notice("Your savings account", "This year's interest is credited. Thanks.", BANK), None),
        (notice("Re: [a/b] Fix it", "Looks good.", list_id="b.a.forge.example", reason="subscribed"), None),
        (
            notice("Re: [a/b] Fix it", "Ping", list_id="b.a.forge.example", reason="mention"),
            Attention.MENTION,
        ),
        (
            replace(
                later("receipt")[0], delivered_to="sam.reed@home.example", text=f"@sreed {RECEIPTS[0].text}"
            ),
            Attention.MENTION,
        ),
        (notice("Planning", "", signs=(Sign.INVITATION,)), Attention.INVITATION),
        (notice("Returned mail", "", signs=(Sign.BOUNCE,), automatic=True), Attention.BOUNCE),
    ],
)
def test_what_needs_the_owner(account, message, attention):
    assert account.predictor.predict([message])[0].attention is attention


def test_the_usual_subject_over_another_text_is_not_routine(account):
    odd = replace(
        later("statement")[0], text="The branch near you is shutting, so collect what is in your box."
    )
    assert account.predictor.predict([odd])[0].attention is not None


FOOTER = "Thank you for being our customer. Your usage this month was 12 cubic metres. View your bill online."
DEBIT = ("Your bill", f"We collected £31.20 by Direct Debit on 3 May. {FOOTER}")
PRELEVEMENT = ("Votre acompte", "82,00 € seront débités par domiciliation le 05/05/2026. Merci et à bientôt.")


@pytest.mark.parametrize(
    ("usual", "words", "changed"),
    [
        (DEBIT, "May.", "May. £62.40 is past due."),
        (DEBIT, "We collected £31.20 by Direct Debit", "Your Direct Debit of £31.20 was returned unpaid"),
        (PRELEVEMENT, "seront débités", "n'ont pas été débités"),
        (PRELEVEMENT, "seront débités par domiciliation", ": domiciliation refusée"),
    ],
)
def test_bad_news_in_the_usual_layout_is_not_routine_even_the_second_time(account, usual, words, changed):
    subject, text = usual
    texts = [*[text] * 4, text.replace(words, changed), text, text.replace(words, changed)]
    bills = [notice(subject, f"{one} #{day}", day=100 + day) for day, one in enumerate(texts)]
    held = [account.predictor.predict([bill], [True])[0].attention is not None for bill in bills]
    assert held[3:] == [False, True, False, True]


def test_a_word_for_trouble_that_is_always_there_is_routine(account):
    subject, text = DEBIT
    bills = [notice(subject, f"{text} Prices have not changed. #{day}", day=100 + day) for day in range(4)]
    assert account.predictor.predict(bills, [True] * 4)[-1].attention is None


def test_explain_claims_no_pattern_for_an_advert_that_follows_its_sender(account):
    advert = replace(later("advert")[0], subject="Fresh bargains await")
    assert "other mail of its sender" in explain(account.predictor, advert, None).clues
