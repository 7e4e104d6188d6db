import pytest

from gspfolder.mail.quotes import split_quotes


@pytest.mark.parametrize(
    "rest",
    [
        "On Monday, 3 May, Ann wrote:\n> Lunch?",
        "On Mon, 3 May 2024 at 10:00, Ann Lee\n<ann@example.org> wrote:\n> > Lunch?",
        "Am 03.05.24 um 10:00 schrieb Ann Lee:\n> Lunch?",
        "Le 3 mai 2024, Ann a écrit :\n> Lunch?",
        "-----Original Message-----\nFrom: Ann\nSent: Monday\nTo: Bob,\nCy\nSubject: Food\nLunch?",
        "Von: Ann\nGesendet: Montag\nAn: Bob\nBetreff: Essen\nLunch?",
        "---------- Forwarded message ---------\nLunch?",
        "Ann Lee\n05/03/2001 10:00 AM\nTo: Bob\ncc:\nSubject: Food\nLunch?",
    ],
)
def test_the_ways_to_quote(rest):
    own, quoted = split_quotes(f"Yes please.\n{rest}")
    assert own == "Yes please."
    assert quoted.endswith("Lunch?")
    assert "Bob" not in quoted


def test_answers_between_quotes_are_the_authors():
    assert split_quotes("> One?\nYes.\n> Two?\nNo.") == ("Yes.\nNo.", "One?\nTwo?")


def test_signatures_go():
    assert split_quotes("Yes.\n--\nAnn Lee\nExample Ltd") == ("Yes.", "")
    assert split_quotes("Yes.\nSent from my iPhone") == ("Yes.", "")


@pytest.mark.parametrize(
    "text", ["Part one\n--\n" + "More\n" * 30 + "End", "From: Paris\nwe went on by train."]
)
def test_lookalikes_stay(text):
    assert split_quotes(text) == (text, "")
