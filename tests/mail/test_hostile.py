"""No run of characters, wherever a stranger puts it, crashes or stalls the reading of a message."""

import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from gspfolder.features.origins import origin_keys
from gspfolder.mail import parse as parsing
from gspfolder.mail.message import MAX_TEXT
from gspfolder.mail.mime import MAX_ANALYSED
from gspfolder.mail.parse import parse
from gspfolder.sections import logits
from gspfolder.sections.authors import Authors
from gspfolder.text.subjects import Subject

ACCENTS = "\u0316\u0301"  # normalization has to sort these
PIECES = [
    *" a1()<>\"\\@.-_:;,=[/'{&%é\t",
    *("=?", "=?utf-7?q?+?=", "-owner", "_at_", " at ", "a@b.c", "<b>", "<!--", "<table>", "http://"),
    *("dmarc=fail", "*0*=", "name", "\n >", "\n To:", "\x1b$", ACCENTS),
]
FIELDS = """From To Cc Subject Date References List-Id List-Post Sender Return-Path Authentication-Results
    Content-Disposition X-SimpleLogin-Original-From Reply-To""".split()  # noqa: SIM905
PLACES = [
    *(f"{field}: RUN\nFrom: A <a@b.example>\n\nHi" for field in FIELDS),
    *(f"From: A <a@b.example>\nContent-Type: text/{kind}\n\nRUN" for kind in ("plain", "html", "calendar")),
    "Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/plain; RUN\n\nHi",
]
FORWARDERS = ["", "X-SimpleLogin-Type: Forward\n", "X-AnonAddy-Original-Sender: a@b.example\n"]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(*map(st.sampled_from, (FORWARDERS, PLACES)), st.lists(st.sampled_from(PIECES), min_size=1, max_size=3))
@example(FORWARDERS[1], PLACES[0], ["("])
@example(FORWARDERS[1], PLACES[2], [":"])
def test_a_long_run_anywhere_leaves_the_rest_readable(forwarder, place, pieces):
    message = parse(f"Message-ID: <1@x>\n{forwarder}{place.replace('RUN', ''.join(pieces) * 2000)}".encode())
    assert message.message_id == "1@x"
    assert len(message.text) <= MAX_TEXT
    assert Authors().of(message, Subject(message.subject, False, ())) is not None
    assert logits.scores(message).size
    assert origin_keys(message)


@pytest.mark.parametrize("place", PLACES, ids=range(len(PLACES)))
def test_no_long_run_of_accents_is_normalized_at_once(place, monkeypatch):
    """That takes time with the square of its length, also inside mail-parser."""
    lengths, normalize = [0], unicodedata.normalize

    def measured(form, text):
        lengths.append(len(text))
        return normalize(form, text[:MAX_ANALYSED])

    monkeypatch.setattr(unicodedata, "normalize", measured)
    monkeypatch.setattr("mailparser.utils.normalize", measured)
    parse(place.replace("RUN", ACCENTS * 50_000).encode())
    assert max(lengths) <= MAX_ANALYSED


def test_an_error_over_a_body_costs_only_that_body(monkeypatch):
    monkeypatch.setattr(parsing, "part_text", lambda *_: 1 / 0)
    message = parse(b"Subject: Hello\n\nHi")
    assert (message.subject, message.readable) == ("Hello", False)
