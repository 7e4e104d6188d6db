"""Each sort of mail that was once hidden or held needlessly, with the language model and without.

The mail is model-written.
"""

from dataclasses import replace

import numpy as np
import pytest

from gspfolder.arrays import pack, unpack
from gspfolder.learning.predict import Predictor
from gspfolder.learning.train import train
from gspfolder.learning.types import Attention, Example, Gesture
from gspfolder.mail.message import Message, Sign
from gspfolder.mail.parse import parse
from gspfolder.sections import Kind, Section, encoder
from gspfolder.settings import Settings
from gspfolder.text.hashes import content_hash
from tests.learning.mailbox import DAY, START, WORDS, mail

LOG = "\n".join(f"Copied {n + 10} files of the {word} share" for n, word in enumerate(WORDS.split()))
PAID = "Zapłacono 41,20 zł kartą w sklepie. Dziękujemy za skorzystanie z naszych usług."
NOT_PAID = "Bank odrzucił płatność 41,20 zł. Ureguluj zaległość do piątku, inaczej zablokujemy konto."
TAUGHT = [  # a routine's subject and text, and an alarm's
    (
        "Meter reading",
        "Please send us your meter reading this week.",
        "Final notice",
        "Your supply will be cut off on Monday unless you pay the arrears.",
    ),
    (
        "Neue Nachricht",
        "Bitte melden Sie sich an und bestätigen Sie Ihre Wochenübersicht.",
        "Konto gesperrt",
        "Die Lastschrift ist fehlgeschlagen, Ihr Zugang wird morgen gesperrt.",
    ),
    ("Przypomnienie", "Prosimy o wypełnienie karty czasu pracy do piątku.", "Zaległa płatność", NOT_PAID),
    (
        "勤怠の確認",
        "今週の勤怠を金曜日までに入力してください。",
        "不正なログイン",
        "第三者によるログインを検知しました。直ちにパスワードを変更してください。",
    ),
    (
        "Hatırlatma",
        "Lütfen giriş yapın ve haftalık formu cuma gününe kadar onaylayın.",
        "Ödeme alınamadı",
        "Kartınız reddedildi. Borcunuzu bugün ödemezseniz hattınız kapatılacak.",
    ),
]


@pytest.fixture(params=["words", "model"])
def settings(request):
    return Settings(model_dir=request.getfixturevalue("language_model") if request.param == "model" else None)


def notice(subject, text, **fields):
    return Message(subject, **{"sender": "no-reply@firm.example", "text": text} | fields)


def dated(messages):
    return [replace(one, date=START + 3 * day * DAY) for day, one in enumerate(messages)]


def verdicts(settings, history, *new, gestures=()):
    """The gestures are the owner's on the first messages of the history."""
    history = dated(history)
    lessons = {
        content_hash(one): (day, did) for day, (one, did) in enumerate(zip(history, gestures, strict=False))
    }
    examples = [Example(key, one, urgent=key < len(gestures)) for key, one in enumerate(history)]
    trained = train(examples, (), 30, settings, lessons=lessons)
    predictor = Predictor.from_bytes(trained.model, trained.streams, settings, lessons)
    return [predictor.predict([replace(one, date=START + 60 * DAY)], [True])[0] for one in new]


def held(*arguments, **options):
    return [verdict.attention is not None for verdict in verdicts(*arguments, **options)]


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_failure_is_found_at_the_end_of_a_report_however_long(settings, repeats):
    def report(last):
        head = "From: root@nas.example\nSubject: Nightly copy\nAuto-Submitted: auto-generated\n\n"
        return parse((head + "\n".join([LOG] * repeats) + f"\n{last}\n").encode())

    usual, failed = report("The job finished successfully."), report("Error: the upload failed, disk full.")
    assert held(settings, [usual] * 12, usual, failed) == [False, True]


def test_a_gateways_reason_header_changes_nothing(settings):
    def card(subject, text, header=""):
        return parse(f"From: noreply@bank.example\n{header}Subject: {subject}\n\n{text}\n".encode())

    usual = ("You spent $9.10", "Your card purchase was approved.")
    failed = ("Your payment failed", "Update your card today, or we must suspend the account.")
    new = [card(*one, "X-Allowlist-Reason: in address book\n") for one in (usual, failed)]
    assert held(settings, [card(*usual)] * 12, *new) == [False, True]


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        ("771203 is your sign-in code", "Enter 771203 to log in. The code expires in ten minutes."),
        ("Action required: verify your account", "Confirm your identity by 3 May, or it will be deleted."),
    ],
)
def test_an_advertisers_code_or_deadline_stays(settings, subject, text):
    *adverts, last = mail("advert", 15)
    assert held(settings, adverts, last, replace(last, subject=subject, text=text)) == [False, True]


def test_a_help_desks_question_stays_in_the_usual_wrapper(language_model):
    def update(words):
        text = f"There is news on your case.\n{words}\nThis mail was sent by the service desk."
        return notice("Case 4410 was updated", text, signs=(Sign.GENERATED,))

    history = map(update, ["Thanks, noted.", "It is on its way.", "Glad to help.", "That is done."] * 2)
    assert held(Settings(model_dir=language_model), history, update("Which floor do you live on?")) == [True]


def test_a_recall_stays_among_advertising(language_model):
    *adverts, last = mail("advert", 15)
    recall = replace(last, subject="Stop using your kettle", text="It can overheat. Send it back to us.")
    assert held(Settings(model_dir=language_model), adverts, recall) == [True]


def test_a_review_request_without_a_forges_headers_stays(settings):
    review = notice("Rework the cache", "Ann Lee added you as a reviewer.", bulk=True)
    assert held(settings, mail("advert", 15), review) == [True]


def test_every_voicemail_stays(settings):
    call = notice("Call at 10:14", "Length: 31 seconds", attachments=("msg0001.WAV",))
    assert verdicts(settings, [call] * 10, call)[0].attention is Attention.PERSON


def test_a_customer_at_a_teams_address_stays_and_a_discussion_does_not(settings):
    def posts(name, prefix):
        lists = {"list_id": f"{name}.firm.example", "list_address": f"{name}@firm.example"}
        text = "Hello, my vase arrived broken. Could you please send another?"
        made = mail("chat", 9, recipients=(lists["list_address"],), text=text, **lists)
        return [replace(one, subject=prefix + one.subject) for one in made]

    (*team, customer), (*talk, reply) = posts("support", ""), posts("potters", "Re: ")
    assert held(settings, team + talk, customer, reply) == [True, False]


def test_a_forges_mail_stays_for_the_owners_own_handle_and_the_first_mention_of_a_thread(settings):
    def comment(text, reason="pull"):
        fields = {"list_id": "kiln.forge.example", "references": ("pull/7",), "handle": "wombat"}
        return notice(
            "Re: [a/kiln] Tidy up (PR #7)", text, reason=reason, delivered_to="ann.lee@x.example", **fields
        )

    history = [comment("Merged #7 into main.")] * 3
    new = (
        comment("@wombat nice work."),
        comment("Merged for @harbourchannel."),
        comment("Merged #7 into main.", "mention"),
    )
    assert held(settings, history, *new) == [True, False, True]
    assert held(settings, [*history, new[2]], new[2]) == [False]


def test_mail_without_evidence_is_below_the_threshold(settings):
    [letter] = verdicts(settings, [], mail("chat", 1)[0])
    assert not letter.machine and letter.attention is None


def test_another_language_is_held_only_for_what_is_new(settings):
    paid = notice("Płatność kartą", PAID)
    assert held(settings, [paid] * 8, paid, replace(paid, text=NOT_PAID)) == [False, True]


def test_only_the_model_knows_a_routine_bill_in_another_language(settings):
    bill = notice("Zaległa faktura", NOT_PAID)
    assert held(settings, [bill] * 3, bill) == [settings.model_dir is not None]


def test_the_model_gives_other_languages_a_section_and_a_kind(language_model):
    parcel = notice("Paketti on matkalla", "Lähetyksesi on luovutettu kuljetusliikkeelle ja saapuu huomenna.")
    settings = Settings(model_dir=language_model)
    trained = train([Example(1, parcel)], (), 30, settings)
    verdict, sections = trained.predictions[1], {folder.id: folder.section for folder in trained.folders}
    assert (sections[verdict.folder], verdict.kind) == (Section.TRANSACTIONS, Kind.DELIVERY)


def test_a_greeting_and_a_long_footer_do_not_drown_a_short_bill(language_model):
    around = (
        "Dobrý den,\n{}\nS přátelským pozdravem\nPlynárna Vysočina, Nádražní 14, 586 01 Jihlava\n"
        "Tento e-mail odeslal automat, neodpovídejte na něj.\nJak chráníme vaše údaje, se dočtete na webu."
    )
    paid = notice("Faktura 8841", around.format("částku 940 Kč jsme od vás obdrželi, děkujeme."))
    due = notice("Faktura 9157", around.format("částku 2 310 Kč pošlete na náš účet do 14. 6."))
    assert held(Settings(model_dir=language_model), [paid] * 3, paid, due) == [False, True]


def test_a_new_sign_in_is_held_though_it_says_that_nothing_may_need_doing(settings):
    text = "Somebody signed in on a tablet in Graz. If this was you, you don't need to do anything."
    alert = notice("Security alert", f"{text} If not, we will help you to secure your account.")
    assert held(settings, [alert] * 3, alert) == [True]


def test_the_model_knows_a_machine_at_a_role_address_in_another_language(language_model):
    text = "Hyvä asiakas, laskusi 58,40 € on veloitettu tililtäsi. Tämä on automaattinen viesti."
    bill = notice("Lasku 20417", text, sender="lasku@virta.example", sender_name="Koskivoima")
    letter = replace(
        bill, subject="Sauna?", text="Moi! Tuletko lauantaina meille saunomaan? Ota Mikko mukaan."
    )
    found = verdicts(Settings(model_dir=language_model), [], bill, replace(letter, sender="kk@koti.example"))
    assert [one.machine for one in found] == [True, False]


def test_filing_a_held_message_releases_its_routine_but_not_what_departs_from_it(settings):
    reminder = notice("Timesheet reminder", "Please submit your timesheet by Friday.")
    worse = replace(reminder, text="Your timesheet is overdue and your account will be suspended.")
    assert held(settings, [reminder] * 4, reminder) == [True]
    assert held(settings, [reminder] * 4, reminder, worse, gestures=[Gesture.RELEASE]) == [False, True]


@pytest.mark.parametrize("gestures", [[Gesture.RELEASE], [Gesture.DISCARD] * 3, [Gesture.MUTE]])
@pytest.mark.parametrize(("subject", "routine", "alarm_subject", "alarm"), TAUGHT)
def test_teaching_a_hold_away_never_hides_the_senders_alarm(
    language_model, gestures, subject, routine, alarm_subject, alarm
):
    settings, usual = Settings(model_dir=language_model), notice(subject, routine)
    alarms = notice(alarm_subject, alarm), notice(subject, alarm), notice(subject, f"{routine}\n{alarm}")
    assert held(settings, [usual] * 4, usual) == [True]
    assert held(settings, [usual] * 4, usual, *alarms, gestures=gestures) == [False, True, True, True]


def test_the_last_gesture_counts_and_two_discards_are_too_few(settings):
    reminder = notice("Timesheet reminder", "Please submit your timesheet by Friday.")
    receipt = notice("Your receipt", "Thank you, we have received your payment.")
    assert held(settings, [reminder] * 4, reminder, gestures=[Gesture.DISCARD] * 2) == [True]
    assert held(settings, [receipt] * 4, receipt, gestures=[Gesture.RELEASE, Gesture.HOLD]) == [True]
    assert held(settings, [receipt] * 4, receipt, gestures=[Gesture.HOLD, Gesture.RELEASE]) == [False]


def test_the_model_reads_a_backlog_only_in_part(language_model, monkeypatch):
    read, encode = [], encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda *arguments: read.append(1) or encode(*arguments))
    backlog = dated(notice(f"Płatność {word}", PAID) for word in WORDS.split() * 2)
    train((Example(*one) for one in enumerate(backlog)), (), 30, Settings(model_dir=language_model))
    assert 0 < len(read) < len(backlog) / 5


def test_streams_without_the_newer_fields_still_know_a_senders_routine():
    paid = notice("Płatność kartą", PAID)
    trained = train((Example(*one) for one in enumerate(dated([paid] * 8))), (), 30, Settings())
    rows = unpack(trained.streams)["entries"]
    names = rows.dtype.names[: rows.dtype.names.index("moved_at") + 1]
    old = np.zeros(len(rows), [(n, "f2", 7) if n == "scores" else (n, rows.dtype[n]) for n in names])
    for name in names:
        old[name] = rows[name][:, :7] if name == "scores" else rows[name]
    predictor = Predictor.from_bytes(trained.model, pack({"entries": old}), Settings())
    [verdict] = predictor.predict([replace(paid, date=START + 60 * DAY)], [True])
    assert (verdict.folder, verdict.attention) == (trained.predictions[0].folder, None)
