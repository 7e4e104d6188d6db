import pytest

from gspfolder.mail.message import Message
from gspfolder.text.hashes import hash64, is_instructive, sample
from gspfolder.text.tokens import Stems, words


@pytest.mark.parametrize(
    ("phrase", "singular"),
    [
        ("these are the meetings", "meeting"),
        ("das sind die Rechnungen", "Rechnung"),
        ("ce sont les livraisons", "livraison"),
        ("estas son las reuniones", "reunión"),
        ("queste sono le spedizioni", "spedizione"),
        ("dit zijn de vergaderingen", "vergadering"),
        ("estas são as encomendas", "encomenda"),
    ],
)
def test_seven_languages_lose_stop_words_and_endings(phrase, singular):
    stems = Stems()
    assert stems(phrase) == stems(singular) != []


def test_one_languages_filler_is_anothers_topic():
    assert Stems()("the war and the car") == ["war", "car"]
    assert Stems()("das war die Woche") == Stems()("Woche")


def test_numbers_and_codes_are_left_out():
    assert Stems()("Order 12345 AB12345678 mp3 of 3rd") == ["order", "mp3"]


def test_ascii_text_splits_like_any_other():
    text = "It's a_b, X-1!"
    assert words(text) == words(f"{text} é")[:-1] == ["it", "s", "a", "b", "x", "1"]
    assert words("नमस्ते 会议通知") == ["नमस्ते", "会议", "通知"]


def test_pairs_keep_the_spelling():
    assert Stems(frozenset({hash64("need")})).pairs("NASA needs Rockets") == [
        ("NASA", "nasa"),
        ("Rockets", "rocket"),
    ]


def test_hashes_are_fixed():
    assert hash64("") == 0xE4A6A0577479B2B4


def test_what_is_learned_from():
    assert is_instructive(Message(subject="Interview on 3 May"))
    assert not is_instructive(Message(subject="Re: Re: hi", text="ok"))
    assert not is_instructive(Message(text="I am away until Monday.", automatic=True))
    mail = [Message(text=f"Message number {n % 10}", message_id=str(n)) for n in range(20)]
    assert len(sample(mail, 100)) == 10
    assert [m.text for m in sample(mail, 4)] == [m.text for m in sample(mail[::-1], 4)]


@pytest.mark.parametrize("word", ["فَاتُورَة", "שָׁלוֹם", "ເງິນ", "လွှဲ", "हिन्दी"])
def test_vowel_signs_do_not_split_a_word(word):
    assert words(f"{word} ❤️") == [word]
