"""Which of a shop's mail belongs to one order."""

import pytest

from gspfolder.filing.matters import Letter, Matter
from gspfolder.mail.parse import parse
from gspfolder.sections import Section


def letters(*mail):
    raw = (
        f"From: no-reply@{shop}.example\nDate: {day + 1} May 2026 09:00 +0000\nSubject: {subject}\n\n{text}\n"
        for day, (shop, subject, text) in enumerate(mail)
    )
    return [Letter(key, parse(one.encode()), Section.TRANSACTIONS, None) for key, one in enumerate(raw)]


def gathered(word, mail, *placed):
    return {one.key for one in Matter([word], None, mail).mail([mail[key] for key in placed])}


@pytest.mark.parametrize("footer", ["UID ATU58803112", "Org.nr 556712-4408", "Handelsregister HRB 604118"])
def test_a_number_under_every_order_does_not_join_them(footer):
    mail = letters(
        ("shop", "Your order", f"Order QX-448812: one hammock.\n{footer}"),
        ("shop", "Your order", f"Order QX-550193: two kettles.\n{footer}"),
        ("shop", "On its way", f"Parcel 04716337157210 holds order QX-448812.\n{footer}"),
        ("shop", "Your invoice", f"Invoice RE-9920145 for order QX-448812.\n{footer}"),
        ("carrier", "Delivered", "We have delivered parcel 04716337157210."),
    )
    assert gathered("hammock", mail, 0) == {0, 2, 3, 4}


def test_a_thing_that_several_shops_name_is_gathered_only_once_the_owner_shows_which():
    mail = letters(
        ("stationer", "Your order", "Order PP-120045: a dotted notebook."),
        ("computers", "Your order", "Order FH-552091: a notebook with 32 GB."),
        ("computers", "On its way", "Order FH-552091 has left us."),
    )
    assert gathered("notebook", mail[1:]) == {1, 2}
    assert gathered("notebook", mail) == set()
    assert gathered("notebook", mail, 1) == {1, 2}
