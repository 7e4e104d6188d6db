"""Which mail belongs to a trip, an order or a project. All of it is model-written."""

import random
from datetime import date, timedelta

import pytest

from gspfolder.mail.message import DAY, Message
from gspfolder.matters.cases import Letter, Mail
from gspfolder.matters.days import days
from gspfolder.matters.matter import Matter
from gspfolder.matters.names import Name
from gspfolder.sections import Kind, Section

START = date(2026, 3, 1)
NOTICE, BOOKING, PARCEL = ((Section.TRANSACTIONS, kind) for kind in (None, Kind.TRAVEL, Kind.DELIVERY))
ADVERT = (Section.OFFERS, None)
TRIP = [
    (0, "air", BOOKING, "Booking K7QW2M", "Berlin - Firenze, 12.05.2026\nFirenze - Berlin, 19.05.2026"),
    (2, "casa", BOOKING, "Prenotazione 77310", "Arrivo: 12 maggio\nPartenza: 19 maggio"),
    (30, "parking", BOOKING, "Stellplatz reserviert", "Vom 12. bis 19. Mai, Ebene 3."),
    (71, "air", BOOKING, "Your boarding pass", "Booking K7QW2M, seat 14A."),
    (80, "casa", NOTICE, "Ricevuta", "Grazie. Prenotazione 77310, pagato."),
]
OTHERS = [
    (20, "air", BOOKING, "Booking ZP4T8D", "Berlin - Oslo, 02.06.2026\nOslo - Berlin, 05.06.2026"),
    (25, "air", ADVERT, "Firenze from 39 EUR", "Fly from 12 May to 19 May."),
    (65, "gym", NOTICE, "Direct debit", "We will collect your fee on 15 May."),
]


def letters(*mail):
    def letter(key, day, sender, verdict, subject, text):
        sent = (START + timedelta(day) - date(1970, 1, 1)).days * DAY
        return Letter(key, Message(subject, f"mail@{sender}.example", date=sent, text=text), *verdict)

    return [letter(key, *one) for key, one in enumerate(mail)]


def gathered(name, mail, *placed, refused=()):
    matter = Matter(Name.of(name), Mail(mail), [mail[key] for key in refused])
    return {one.key for one in matter.letters([mail[key] for key in placed])}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("from 3 to 7 April", "0403 0407"),
        ("April 3-7, 2026", "0403 0407"),
        ("du 3 au 7 avril", "0403 0407"),
        ("03.04.2026 und 7. 4.", "0403 0407"),
        ("3 kwietnia, 7 апреля", "0403 0407"),
        ("2026年4月3日, 4월 7일", "0403 0407"),
        ("2026-04-03", "0403"),
        ("3.–7.4.2026", "0403 0407"),
        ("2026. 04. 03.", "0403"),
        ("03/04/2026 14:20", "0403"),
        ("04/03/2026 2:20 PM", "0403"),
        ("€12.05, 12.05 €, at 12:05, 31 February, version 3.4.1.2, 5 items", ""),
    ],
)
def test_the_days_in_a_text(text, expected):
    assert [date.fromordinal(day).strftime("%m%d") for day in days(text, START)] == expected.split()


def test_a_day_without_a_year_is_the_next_one_unless_it_has_just_passed():
    found = days("2 January, 20 November", date(2026, 12, 10))
    assert list(map(date.fromordinal, found)) == [date(2027, 1, 2), date(2026, 11, 20)]


@pytest.mark.parametrize(
    ("name", "placed"), [("Florence", ()), ("Florenz", ()), ("Toskana", ()), ("Honeymoon", (0,))]
)
def test_a_trip_takes_the_bookings_for_its_days_and_no_other_flight(name, placed):
    assert gathered(name, letters(*TRIP, *OTHERS), *placed) == set(range(len(TRIP)))


def test_another_trip_to_the_city_stays_out_until_the_name_or_the_owner_picks_it():
    again = (170, "air", BOOKING, "Booking HX4R9T: Firenze", "Berlin - Firenze, 03.10.2026\nBack: 09.10.2026")
    mail, first = letters(*TRIP, again), set(range(len(TRIP)))
    assert gathered("Florence", mail, 0) == first
    assert gathered("Florence October", mail) == {5}
    assert gathered("Florence May", mail) == first
    assert gathered("Florence", mail, 0, 5) == first | {5}


def test_a_month_alone_names_nothing():
    assert [Name.of(name).words for name in ("Dezember", "May", "August")] == [(), (), ()]


def test_what_the_owner_took_out_stays_out_with_its_case():
    assert gathered("Florence", letters(*TRIP), 0, refused=[1]) == {0, 2, 3}


@pytest.mark.parametrize("footer", ["UID ATU58803112", "Org.nr 556712-4408", "Handelsregister HRB 604118"])
def test_a_number_under_every_order_does_not_join_them(footer):
    mail = letters(
        (0, "shop", NOTICE, "Your order", f"Order QX-448812: one hammock.\n{footer}\nRef 1"),
        (1, "shop", NOTICE, "Your order", f"Order QX-550193: two kettles.\n{footer}\nRef 2"),
        (2, "shop", PARCEL, "On its way", f"Parcel 04716337157210 holds order QX-448812.\n{footer}\nRef 3"),
        (3, "shop", NOTICE, "Your invoice", f"Invoice RE-9920145 for order QX-448812.\n{footer}"),
        (4, "carrier", PARCEL, "Delivered", "We have delivered parcel 04716337157210."),
    )
    assert gathered("Hammock", mail, 0) == {0, 2, 3, 4}


@pytest.mark.parametrize("name", ["Washing machine", "Waschmaschine", "Pralka", "洗濯機"])
def test_a_thing_is_found_in_another_language(name):
    mail = letters(
        (0, "shop", NOTICE, "Pedido TD-48120", "Una lavadora de 9 kg."),
        (1, "shop", NOTICE, "Pedido TD-50977", "Dos toallas."),
        (4, "shop", PARCEL, "En camino", "Pedido TD-48120, envío RA77120458."),
        (6, "carrier", PARCEL, "Entregado", "Envío RA77120458."),
    )
    assert gathered(name, mail) == {0, 2, 3}


def test_the_order_that_the_owner_shows_keeps_out_another_that_names_the_thing():
    mail = letters(
        (0, "stationer", PARCEL, "Your order", "Order PP-120045: a dotted notebook."),
        (60, "computers", NOTICE, "Your order", "Order FH-552091: a notebook with 32 GB."),
        (62, "computers", PARCEL, "On its way", "Order FH-552091 has left us."),
        (63, "computers", NOTICE, "Invoice", "For order FH-552091."),
    )
    assert gathered("Notebook", mail, 1) == {1, 2, 3}


@pytest.mark.parametrize("code", ["R8KUU3", "СТ-90274", "ΑΡ-2607"])
def test_a_reference_above_the_footer_joins_its_mail(code):
    ending = f"Varaustunnus: {code}\nKuikkalento, PL 15, 01530 Vantaa"
    mail = letters(*((day, "air", BOOKING, text, f"{text}\n{ending}") for day, text in enumerate("ABC")))
    assert gathered("Lappi", mail, 0) == {0, 1, 2}


def test_the_word_is_found_in_a_compound():
    mail = letters(
        (0, "studio", NOTICE, "Ihre Küchenplanung", "Auftrag KS-204418 für Ihre Einbauküche."),
        (9, "studio", NOTICE, "Anzahlung", "Wir danken für die Zahlung zu KS-204418."),
        (12, "gym", NOTICE, "Lastschrift", "Wir buchen Ihren Beitrag ab."),
    )
    assert gathered("Küche", mail) == {0, 1}


def test_a_shops_address_does_not_put_its_order_into_the_trip():
    order = ("Order PP-120045 is confirmed.", "Order PP-120045 has left us.")
    shop = [(3, "shop", PARCEL, "Your order", f"{text}\nCarta Srl, Via Roma 3, Firenze") for text in order]
    assert gathered("Firenze", letters(*TRIP, *shop)) == set(range(len(TRIP)))


def test_any_text_can_be_searched():
    dice = random.Random(0)
    pieces = [*"0123456789/.-:# \n月日(*[\\", "31", "2099", " May ", "٣", "²", "Firenze", "\ud800"]
    for _ in range(30):
        texts = ["".join(dice.choices(pieces, k=40)) for _ in range(8)]
        mail = letters(*((dice.choice((0, 10**6)), "a", BOOKING, text[:9], text) for text in texts))
        assert 0 in gathered(texts[0][:12], mail, 0)
