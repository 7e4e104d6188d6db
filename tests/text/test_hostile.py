"""Whatever a stranger writes is read to the end, without an error."""

from random import Random

import pytest

from gspfolder.mail.message import MAX_TEXT
from gspfolder.mail.parse import MAX_SUBJECT
from gspfolder.text.banners import Banners
from gspfolder.text.header_names import Names
from gspfolder.text.stoplist import stop_words
from gspfolder.text.subjects import MAX_CHARS, Generalizer
from gspfolder.text.tokens import MAX_WORD, Stems
from tests.text import hostile


def test_a_subjects_terms_lie_in_order_within_its_text():
    random = Random(0)
    repeated = [(piece * MAX_SUBJECT)[:MAX_SUBJECT] for piece in hostile.PIECES]
    for subject in Generalizer()(repeated + [hostile.text(random, MAX_SUBJECT) for _ in range(300)]):
        done = 0
        for term in subject.terms:
            assert done <= term.start < term.end <= MAX_CHARS
            assert subject.text[term.start : term.end] == term.text
            done = term.end


def test_stems_come_from_words_of_bounded_length():
    random, stems = Random(0), Stems()
    for text in (hostile.text(random, MAX_TEXT) for _ in range(300)):
        assert [stem for _, stem in stems.pairs(text)] == stems(text)
        assert all(0 < len(stem) <= MAX_WORD for stem in stems(text))


@pytest.mark.parametrize("seed", range(0, 40, 8))
def test_learning_ignores_the_order_and_cuts_only_whole_lines(seed):
    messages = [message for sender in range(8) for message in hostile.mailbox(seed + sender, size=6)]
    assert Names.learn(messages) == Names.learn(messages[::-1])
    assert all(word.isalpha() for word in stop_words(messages))
    for message, cut in zip(messages, Banners.learn(messages).cut(messages), strict=True):
        assert set(cut.text.split("\n")) <= {"", *message.text.split("\n")}
