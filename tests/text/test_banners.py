import textwrap
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from wordfreq import top_n_list

from gspfolder.mail.message import Message
from gspfolder.text.banners import Banners

NOTICE = (
    "This message is confidential and may be privileged. If you are not the intended recipient, "
    "please tell the sender and delete every copy. Reference 1234."
)
SIGNATURE = "Ann Lee\nHead of Widgets, Example Ltd\n+1 555 0100"
WORDS = [word for word in top_n_list("en", 3000)[500:] if word.isalpha()]


def letters(count, ending, sender=None):
    random = Random(ending)
    return [
        Message(
            subject=" ".join(random.sample(WORDS, 3)),
            sender=sender or f"{number}@example.org",
            text=" ".join(random.sample(WORDS, 20)) + "\n" + ending,
        )
        for number in range(count)
    ]


@pytest.fixture(scope="module")
def banners():
    mail = letters(8, textwrap.fill(NOTICE, 60)) + letters(5, SIGNATURE, "ann@example.org")
    learned = Banners.learn(mail)
    assert np.array_equal(learned.shingles, Banners.learn(mail[::-1]).shingles)
    return learned


def cut(banners, text, sender="new@example.org"):
    return banners.cut([Message(sender=sender, text=text)])[0].text


def test_a_notice_goes_however_it_is_wrapped_or_numbered(banners):
    notice = textwrap.fill(NOTICE.replace("1234", "99"), 35)
    assert cut(banners, f"Lunch at noon?\n*****\n{notice}") == "Lunch at noon?"
    assert cut(banners, notice) == ""
    assert banners.found([Message(text=f"Lunch?\n{notice}")]) == [notice]


def test_a_notice_goes_from_the_middle_of_quoted_text(banners):
    [message] = banners.cut(
        [Message(quoted=f"Are we agreed?\n{NOTICE}\nHere is the first draft of the plan.")]
    )
    assert message.quoted == "Are we agreed?\nHere is the first draft of the plan."


@pytest.mark.parametrize(
    "sentence",
    ["The merger is confidential until Friday.", "This message is confidential and so is the price."],
)
def test_a_sentence_about_something_confidential_stays(banners, sentence):
    assert cut(banners, f"{sentence}\n{NOTICE}") == sentence
    assert cut(banners, f"{sentence} {NOTICE} {NOTICE}").startswith(sentence)


def test_a_signature_goes_only_from_its_owners_mail(banners):
    text = f"Please write to\n{SIGNATURE}"
    assert cut(banners, text, "ann@example.org") == "Please write to"
    assert cut(banners, text) == text


def test_form_letters_threads_and_patches_teach_no_banner():
    forms = [replace(mail, text=f"Order {n}\n{NOTICE}") for n, mail in enumerate(letters(20, ""))]
    thread = [replace(mail, subject=f"Re: Budget {n}") for n, mail in enumerate(letters(20, NOTICE))]
    for mail in (
        forms,
        thread,
        letters(20, f"@@ -1 +1 @@\n{NOTICE}"),
        [],
        [Message(subject="Only a subject")],
    ):
        assert Banners.learn(mail).cut(mail) == mail


def test_a_message_is_cut_the_same_in_any_batch(banners):
    mail = [
        *letters(3, NOTICE),
        Message(),
        Message(text="会议通知\n\n"),
        *letters(2, SIGNATURE, "ann@example.org"),
    ]
    assert banners.cut(mail) == [banners.cut([message])[0] for message in mail]


@pytest.mark.parametrize("word", ["0linebreak0", "0LINEBREAK0", "0line0linebreak0break0"])
def test_no_word_of_a_message_passes_for_the_end_of_a_line(word):
    messages = letters(3, f"one {word} two")
    assert Banners.learn(messages).cut(messages) == messages
