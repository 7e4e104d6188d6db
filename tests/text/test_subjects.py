import importlib.util

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from gspfolder.errors import UsageError
from gspfolder.mail.message import Message
from gspfolder.text.factoids import pipeline
from gspfolder.text.header_names import Names
from gspfolder.text.prefixes import strip_prefixes
from gspfolder.text.subjects import MAX_CHARS, Generalizer

FACTOIDS = {
    "date": "3 May|May 3rd, 2024|Tue, Nov 21|12/13/01|2024-05-03|03.05.2024|Q3 2024|Friday|December"
    "|3. März 2024|1er août|5 de mayo de 2024|7 giugno|12 maart|2 de março|2024年5月3日",
    "time": "10:30|3pm|9:15 a.m.|14h30|15 Uhr",
    "money": "$1,200.50|12,50 €|EUR 40|£80m|R$ 15|500円",
    "number": "42|3rd|15%",
    "id": "#123-4567|1Z2345YY0678901234|PROJ-1234|96002201",
    "version": "v2|1.2.3|6.18.0-rc5",
    "address": "ann@example.org|12 Canal Street|10.0.0.1",
    "url": "https://example.org/a?b=1|www.example.org",
    "person": "Bob Brill|Dr. Patel|Priya Raman|Ann M. Lee|Jan de Vries|Hans-Werner Schulz"
    "|Tom O'Connor|April Smith",
    "place": "Paris|New York|München|Allemagne|Texas",
    "organisation": "Acme Widgets Inc|Zalando GmbH|Baylor University",
}


def factoids(subject, generalize=None):
    [result] = (generalize or Generalizer())([subject])
    return [(term.kind, term.text) for term in result.terms if term.kind]


def keys(subject):
    return [term.key for term in Generalizer()([subject])[0].terms if not term.stop]


@pytest.mark.parametrize(
    ("kind", "text"), [(kind, text) for kind, texts in FACTOIDS.items() for text in texts.split("|")]
)
def test_factoids(kind, text):
    assert factoids(f"Welcome {text}") == [(kind, text)]


@pytest.mark.parametrize(
    "subject",
    [
        "Schedule Crawler: HourAhead Failure",
        "Mark Your Calendar",
        "Bill Payment Reminder",
        "Grace Period Ends",
        "Summer Interns",
        "May I Ask",
        "Don't Forget",
        "Ihre Bestellung wurde versandt",
    ],
)
def test_capitals_alone_make_no_factoid(subject):
    assert factoids(subject) == []


# English, German, French, Spanish, Italian, Dutch and Portuguese.
IN_SEVEN_LANGUAGES = [
    ("date", "March|März|mars|mayo|maggio|mei|março"),
    ("date", "Monday|Montag|lundi|miercoles|lunedi|maandag|segunda-feira"),
    (
        "date",
        "Tue 3 Sep|Di., 3. Sep|mar. 3 sept|mié, 3 de sep|gio, 3 set 2024|wo. 3 mrt|ter, 3 de out de 2024",
    ),
    ("date", "May 3 to 5|3. bis 5. Mai|3 au 5 mai|3 al 5 de mayo|1° al 5 maggio|3 tot 5 mei|1º a 5 de maio"),
    ("date", "3rd quarter|3. Quartal|3e trimestre|tercer trimestre|3° trimestre|derde kwartaal|3º trimestre"),
    ("date", "Summer 2024|Sommer 2024|été 2024|verano 2024|autunno 2024|zomer 2024|verão 2024"),
    ("money", "5 dollars|12,- €|1 200,50 €|20 dólares|20 dollari|€ 12,-|50 reais"),
    (
        "money",
        "$2 million|2 Mio. €|2 millions d'euros|2 millones de euros|2 milioni di euro|2 miljoen euro"
        "|2 milhões de reais",
    ),
]


@pytest.mark.parametrize(("kind", "texts"), IN_SEVEN_LANGUAGES)
def test_dates_and_money_in_seven_languages(kind, texts):
    for text in texts.split("|"):
        assert factoids(f"Info: {text}") == [(kind, text)]


@pytest.mark.parametrize(
    "noun", ["Booking", "Bestellnummer:", "colis n°", "Reserva nº", "Spedizione n.", "Ordernummer", "Chamado"]
)
def test_ids_in_seven_languages(noun):
    assert factoids(f"{noun} 4711") == [("id", "4711")]


@pytest.mark.parametrize(
    ("subject", "found"),
    [
        ("Facture de mai", [("date", "mai")]),
        ("Non è mai tardi", []),
        ("Fattura di 3 maggio", [("date", "3 maggio")]),
        ("Call 3 Apr 08:40", [("date", "3 Apr"), ("time", "08:40")]),
        ("Report for week 09/17/01", [("date", "09/17/01")]),
        ("Seminar Jul 7/8", [("date", "Jul 7/8")]),
        ("Ask april.lee@example.org", [("address", "april.lee@example.org")]),
        ("Mensaje de Julio", [("person", "Julio")]),
        ("5 out of 7", [("number", "5"), ("number", "7")]),
    ],
)
def test_neighbours_decide_what_belongs_to_a_date(subject, found):
    assert factoids(subject) == found


def test_context_decides_what_a_number_is():
    assert factoids("Rechnung 4711") == [("id", "4711")]
    assert factoids("[PATCH 2/5] for 2/5") == [("number", "2/5"), ("date", "2/5")]


def test_terms_keep_order_spelling_and_covered_words():
    [subject] = Generalizer()(["RE:  Interviews with Bob Brill!"])
    assert (subject.text, subject.reply) == ("Interviews with Bob Brill!", True)
    assert [(term.text, term.key, term.stop) for term in subject.terms] == [
        ("Interviews", "interview", False),
        ("with", "with", True),
        ("Bob Brill", "(person)", False),
    ]
    assert [word.key for word in subject.terms[2].words] == ["bob", "brill"]


def test_chinese_and_japanese_split_into_words():
    assert keys("回复：您的订单12345678已发货") == ["订单", "(id)", "发", "货"]
    assert keys("5月3日の会議とプロジェクト") == ["(date)", "会議", "プロジェクト"]


def test_results_stay_the_same_when_the_vocabulary_is_started_afresh(monkeypatch):
    subject = "Bob Brill in New York on 3 May"
    before = factoids(subject)
    monkeypatch.setattr(pipeline, "MAX_VOCABULARY", 0)
    assert factoids(subject) == before == [("person", "Bob Brill"), ("place", "New York"), ("date", "3 May")]


@pytest.mark.parametrize(
    ("subject", "stripped", "reply"),
    [
        *(
            (f"{prefix} Budget", "Budget", True)
            for prefix in ("Re: FW:", "AW: WG:", "TR :", "RV:", "Re[2]:", "转发：")
        ),
        *(
            (f"{prefix} Budget", "Budget", True)
            for prefix in ("R: I:", "Antw:", "ENC: RES:", "[EXTERNAL] Re:")
        ),
        ("[talk] Re: [talk] Budget", "[talk] Budget", True),
        ("[Fwd: Budget]", "Budget", True),
        ("Budget (fwd)", "Budget", True),
        ("Reminder: Budget", "Reminder: Budget", False),
        ("Re:", "", True),
    ],
)
def test_prefixes(subject, stripped, reply):
    assert strip_prefixes(subject) == (stripped, reply)


def test_names_come_from_the_headers_and_survive_as_hashes():
    mail = [
        Message(sender="news@mail.zorbly.com", names=("Customer Service", "Vexlund, Quorra")),
        Message(recipients=("anshuman.ganjoo@example.org",)),
    ]
    subject = "Zorbly Customer Service for Quorra, anshuman ganjoo"
    names = Names.learn(mail)
    assert names == Names.learn(mail[::-1])
    assert factoids(subject) == []
    assert factoids(subject, Generalizer(names)) == [
        ("organisation", "Zorbly"),
        ("person", "Quorra"),
        ("person", "anshuman ganjoo"),
    ]


def test_a_trained_pipeline_adds_entities_and_overrules_none(tmp_path):
    nlp = spacy.blank("xx")
    patterns = [{"label": "ORG", "pattern": "the tea club"}, {"label": "PERSON", "pattern": "May"}]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.to_disk(tmp_path)
    subject = "Join the tea club on 3 May"
    assert factoids(subject) == [("date", "3 May")]
    assert factoids(subject, Generalizer(spacy_model=str(tmp_path))) == [
        ("organisation", "the tea club"),
        ("date", "3 May"),
    ]


@pytest.mark.skipif(not importlib.util.find_spec("en_core_web_sm"), reason="en_core_web_sm is not installed")
def test_the_stock_english_pipeline():
    subject = "Your meeting with Microsoft on 3 May"
    assert factoids(subject) == [("date", "3 May")]
    assert factoids(subject, Generalizer(spacy_model="en_core_web_sm")) == [
        ("organisation", "Microsoft"),
        ("date", "3 May"),
    ]


def test_a_missing_pipeline_is_one_line():
    with pytest.raises(UsageError, match=r"^Cannot load .*no_such_model.* spacy_model .*\.$"):
        Generalizer(spacy_model="no_such_model")


PIECES = st.sampled_from([*"|".join(FACTOIDS.values()).split("|"), *" ,.-('", "Re: ", "Inc", "J", "会議"])


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.lists(PIECES | st.text(max_size=4)).map("".join), max_size=3))
def test_terms_tile_the_subject_whatever_the_batch(subjects):
    generalize = Generalizer()
    for subject, result in zip(subjects, generalize(subjects), strict=True):
        assert generalize([subject]) == [result]
        done = 0
        for term in result.terms:
            assert done <= term.start < term.end <= MAX_CHARS
            assert result.text[term.start : term.end] == term.text
            done = term.end
