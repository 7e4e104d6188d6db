from random import Random

import pytest
from wordfreq import top_n_list, word_frequency

from gspfolder.mail.message import Message
from gspfolder.text import stoplist
from gspfolder.text.stoplist import stop_words
from gspfolder.text.tokens import Stems


def mailbox(size):
    """Everyday words in no order, with a topic, a fixed phrase, and a word that one sender likes."""
    random = Random(1)
    everyday = [word for word in top_n_list("en", 150) if word.isalpha()]
    weights = [word_frequency(word, "en") for word in everyday]
    for number in range(size):
        text = random.choices(everyday, weights, k=60)
        extras = ["pipeline", *["natural gas"] * (number % 2), *["house"] * (number % 20 == 0) * 3]
        for extra in extras:
            text.insert(random.randrange(len(text)), extra)
        yield Message(sender=f"{number % 20}@example.org", text=" ".join(text))


@pytest.mark.parametrize("size", [100, 1500])
def test_flat_everyday_words_are_stopped_and_topics_are_not(size):
    found = set(stop_words(mailbox(size)))
    assert {"the", "and", "with", "have"} <= found
    assert not {"pipeline", "natural", "gas", "house"} & found


def test_the_list_feeds_the_stems_from_hashes_and_ignores_order_and_copies():
    mail = list(mailbox(400))
    learned = stoplist.learn(mail)
    assert learned == stoplist.learn(mail[::-1] + mail[:1] * 50)
    assert Stems()("people like pipelines") == ["peopl", "like", "pipelin"]
    assert Stems(learned)("people like pipelines") == ["pipelin"]


@pytest.mark.parametrize(
    "mail", [[], [Message(subject="A subject and no text")], [Message(text="Onewordonlyhere")]]
)
def test_too_little_text_teaches_nothing(mail):
    assert stoplist.learn(mail) == frozenset()
