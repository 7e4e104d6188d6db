import base64
import json
import logging
import tracemalloc
from dataclasses import astuple
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gspfolder.mail.message import FETCH_CAP, MAX_TEXT
from gspfolder.mail.parse import MAX_PARTS, MAX_RECIPIENTS, MAX_SUBJECT, parse

HEAD = b"From: Ann Lee <Ann@Example.org>\nSubject: Hello\n"


def nested():
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "ann@example.org", "Grüße"
    mail.set_content("Schöne Grüße aus Köln. " * 8, cte="base64")
    mail.add_alternative("<p>" + "Schöne Grüße aus Köln. " * 8, subtype="html", cte="quoted-printable")
    mail.add_attachment(bytes(range(256)), "application", "pdf", filename="Büro.pdf")
    return mail


def test_headers():
    message = parse(
        HEAD + b'To: "Brill, Bob" <bob@example.org>, cy@example.org\nCc: dee@example.org\n'
        b"Date: Thu, 1 Jan 1970 02:00:00 +0100\n"
        b"Message-ID: <3@x>\nReferences: <1@x>\nIn-Reply-To: <2@x>\n\nHi\n"
    )
    assert (message.sender, message.sender_name, message.subject) == ("ann@example.org", "Ann Lee", "Hello")
    assert message.recipients == ("bob@example.org", "cy@example.org", "dee@example.org")
    assert message.names == ("Ann Lee", "Brill, Bob")
    assert (message.date, message.message_id, message.references) == (3600, "3@x", ("1@x", "2@x"))


@pytest.mark.parametrize(
    "to",
    [
        b"a..b@example.org, c@example.org",
        b"C <c@example.org>, a..b@example.org",
        b"C@example.org;a..b@example.org",
    ],
)
def test_addresses_that_break_the_standard_are_kept(to):
    message = parse(b"From: d..e@example.org\nTo: " + to + b"\n\nHi")
    assert message.sender == "d..e@example.org"
    assert sorted(message.recipients) == ["a..b@example.org", "c@example.org"]


def test_an_address_in_the_display_name_is_not_the_sender():
    assert parse(b'From: "boss@example.org" <eve@evil.example>\n\nHi').sender == "eve@evil.example"


@pytest.mark.parametrize("author", [b"boss at example.org (Boss)", b"=?utf-8?q?boss=40example.org?="])
def test_an_address_that_dmarc_cannot_check_is_not_the_sender(author):
    assert parse(b"From: " + author + b"\n\nHi").sender == ""


def test_missing_doubled_and_malformed_headers():
    assert parse(b"Date: never\n\nHi").date is None
    assert parse(b"Subject: One\nSubject: Two\n\nHi").subject == "One"
    assert parse(b"Subject: Two\r\n\tlines\r\n\r\nHi").subject == "Two lines"
    broken = parse(b"From : ann@example.org\nX-Note: a\nstray line\nSubject: Kept\n\nHi")
    assert (broken.sender, broken.subject, broken.text) == ("ann@example.org", "Kept", "Hi")
    assert parse(b"Subject: No gap\nThe body.\n").text == "The body."


@pytest.mark.parametrize(
    "start", [b"\xef\xbb\xbf", b"\n", b"From ann@example.org Mon Jan  1 00:00:00 2024\n"]
)
def test_a_saved_file_reads_like_the_original(start):
    raw = HEAD + b"\nOne\nTwo\n"
    assert parse(start + raw) == parse(raw.replace(b"\n", b"\r\n")) == parse(raw)


@pytest.mark.parametrize(
    ("text", "used", "declared"),
    [
        ("Grüße", "iso-8859-1", "iso-8859-1"),
        ("Grüße", "utf-8", "no-such-charset"),
        ("It’s 5 €", "cp1252", "iso-8859-1"),
        ("会議のお知らせ", "iso-2022-jp", "iso-2022-jp"),
        ("朱镕基的会议", "gbk", "gb2312"),
        ("สวัสดี", "cp874", "windows-874"),
        ("Привет", "koi8-r", "koi8-r"),
    ],
)
def test_charsets(text, used, declared):
    data, label = text.encode(used), declared.encode()
    rest = b"\nContent-Type: text/plain; charset=%s\n\n%s" % (label, data)
    encoded = parse(b"Subject: =?%s?B?%s?=" % (label, base64.b64encode(data)) + rest)
    assert (encoded.subject, encoded.text, parse(b"Subject: " + data + rest).subject) == (text, text, text)


@pytest.mark.parametrize(
    ("text", "charset"),
    [
        ("Grün", "UTF-7"),
        ("Grün", "unicode-1-1-utf-7"),
        ("회의", "iso-2022-kr"),
        ("会议", "hz-gb-2312"),
        ("Grün", "ibm850"),
    ],
)
def test_charsets_that_only_mail_has(text, charset):
    word = b"=?%s?B?%s?=" % (charset.encode(), base64.b64encode(text.encode(charset)))
    head = b"Subject: %s\nContent-Type: text/plain; charset=%s\n\n" % (word, charset.encode())
    message = parse(head + text.encode(charset))
    assert (message.subject, message.text) == (text, text)


def test_one_wrong_byte_spoils_only_itself():
    raw = HEAD + b"Content-Type: text/plain; charset=utf-8\n\n" + "Grüße, caf".encode() + b"\xe9"
    assert parse(raw).text == "Grüße, caf\ufffd"


def test_text_labelled_ascii_is_read_as_a_browser_would():
    assert parse(b"Content-Type: text/plain; charset=us-ascii\n\nCaf\xe9").text == "Café"


def test_a_raw_header_in_a_message_labelled_ascii_is_read_like_its_text():
    assert parse(b"Subject: Caf\xe9\nContent-Type: text/plain; charset=us-ascii\n\nHi").subject == "Café"


def test_a_raw_utf8_subject_over_a_latin1_body():
    head = "Subject: Grüße aus Köln\nContent-Type: text/plain; charset=iso-8859-1\n".encode()
    message = parse(head + "From: Jürgen <j@example.org>\n\nSchöne Grüße".encode("latin-1"))
    assert (message.subject, message.sender_name, message.text) == (
        "Grüße aus Köln",
        "Jürgen",
        "Schöne Grüße",
    )


@pytest.mark.parametrize(
    ("used", "declared"),
    [
        ("cp1251", b"windows-1251"),
        *(("utf-8", label) for label in (b'"us-ascii"', b"koi8-r", b"iso-2022-jp")),
    ],
)
def test_raw_headers_are_in_utf8_or_the_charset_of_the_text_part(used, declared):
    head = "From: Магазин <shop@example.org>\nSubject: Ваш заказ\n".encode(used)
    parts = b"--b\nContent-Type: text/plain; charset=%s\n\nHi\n--b\n" % declared
    parts += "Content-Type: application/pdf; name=Счёт.pdf\n\n--b--\n".encode(used)
    message = parse(head + b"Content-Type: multipart/mixed; boundary=b\n\n" + parts)
    assert (message.sender_name, message.subject) == ("Магазин", "Ваш заказ")
    assert message.attachments == ("Счёт.pdf",)


@pytest.mark.parametrize(
    "date",
    [
        "Fri, 01 Mar 2024 09:00:00 -0000",
        "Fri, 1 Mar 2024 9:00:00 +0000",
        "Fri, 01 Mar 2024 09:00:00",
        "1 Mar 24 04:00 EST",
        "Fri Mar  1 09:00:00 2024",
        "Fri Mar 01 2024 17:00:00 GMT+0800 (CST)",
        "Fri Mar 01 2024 04:00:00 GMT-0500 (Eastern Standard Time)",
        "Fri, 01 Mar 2024 10:00:00 +01:00",
        "Friday, March 1, 2024 9:00 AM",
        "Thu, 29 Feb 2024 11:00:00 PM -1000",
        "2024-03-01T10:00:00+01:00",
        "2024-03-01T09:00:00.000Z",
        "2024-03-01 09:00:00 +0000 UTC",
        "2024/03/01 09:00:00",
        "01.03.2024 09:00",
    ],
)
def test_dates_as_programs_write_them(date):
    assert parse(b"Date: %s\n\nHi" % date.encode()).date == 1709283600


@pytest.mark.parametrize("date", [b"", b"never", b"09:00", b"March 1", b"01/03/2024 09:00", b"9" * 90])
def test_a_date_is_not_guessed(date):
    message = parse(b"Date: %s\n\nHi" % date)
    assert (message.date, message.text) == (None, "Hi")


@pytest.mark.parametrize("encoding", ["7bit", "quoted-printable", "base64"])
def test_text_behind_a_long_style_sheet(encoding):
    mail = EmailMessage()
    mail.set_content("Open this in a browser")
    page = "<style>" + "td { color: red }\n" * 8000 + "</style><p>" + "Your flight is booked. " * 5
    mail.add_alternative(page, subtype="html", cte=encoding)
    assert parse(bytes(mail)).text == ("Your flight is booked. " * 5).strip()


def test_boundaries_that_begin_alike_stay_apart():
    raw = b'Content-Type: multipart/mixed; boundary="b"\n\n--b\n'
    raw += (
        b"Content-Type: multipart/mixed; boundary=b1\n\n--b1\n\nOne\n--b2\n--b1--\n--b \n\nTwo\n--b--\nAfter"
    )
    assert parse(raw).text == "One\n--b2\nTwo"


def test_a_character_split_between_encoded_words():
    assert parse(b"Subject: =?utf-8?Q?K=C3?=\n =?utf-8?Q?=B6ln?= ist da\n\n").subject == "Köln ist da"


def test_html_gives_what_a_reader_sees():
    html = b"""<html><head><title>T</title><style>p { color: red }</style></head><body><!-- note -->
    <p>Your <b>par</b>cel &amp; its
    label&zwnj;</p><table><tr><td>One</td><td>Two</td></tr></table><script>run()</script>
    <blockquote type="cite">Earlier<br>words</blockquote>https://t.example/click?id=8f3a</body></html>"""
    message = parse(HEAD + b"Content-Type: text/html\n\n" + html)
    assert message.text == "Your parcel & its label\nOne Two\nhttps://t.example"
    assert message.quoted == "Earlier\nwords"


def test_html_replaces_a_plain_stub():
    mail = EmailMessage()
    mail.set_content("View online.")
    mail.add_alternative("<p>Your order of two lamps has left the warehouse.</p>", subtype="html")
    assert parse(bytes(mail)).text == "Your order of two lamps has left the warehouse."


def test_nested_parts_and_attachment_names():
    message = parse(bytes(nested()))
    assert (message.text, message.attachments) == (("Schöne Grüße aus Köln. " * 8).strip(), ("Büro.pdf",))


def test_a_message_cut_anywhere_leaks_no_encoding():
    raw = bytes(nested())
    for end in range(raw.index(b"\n\n"), len(raw), 7):
        padding = b"X-Padding: " + b"x" * (FETCH_CAP - end - 12) + b"\n"
        message = parse(padding + raw)
        assert (message.subject, message.readable) == ("Grüße", True)
        assert ("Schöne Grüße aus Köln. " * 8).startswith(message.text)


def test_an_enclosed_message_is_quoted_text():
    mail = EmailMessage()
    mail.set_content("See below.")
    mail.add_attachment(nested())
    message = parse(bytes(mail))
    assert (message.text, message.quoted[:12], message.attachments) == (
        "See below.",
        "Schöne Grüße",
        ("Büro.pdf",),
    )


def test_a_calendar_invitation():
    event = b"BEGIN:VEVENT\r\nUID:1\r\nSUMMARY;LANGUAGE=en:Budget\\, ro\r\n und two\r\nLOCATION:Room 4\r\n"
    assert parse(HEAD + b"Content-Type: text/calendar\n\n" + event).text == "Budget, round two\nRoom 4"


@pytest.mark.parametrize("header", [b"", b"Content-Type: multipart/mixed; boundary=wrong\n"])
def test_parts_are_found_under_a_lost_boundary(header):
    body = b"\n--b\nContent-Type: text/plain\nContent-Transfer-Encoding: base64\n\nSGkgdGhlcmU=\n--b--\n"
    assert parse(HEAD + header + body).text == "Hi there"


def test_encoded_blocks_in_plain_text_are_dropped():
    body = b"Look:\n" + base64.encodebytes(bytes(range(171))) + b"data:image/png;base64,iVBORw0K\nBye"
    assert parse(HEAD + b"\n" + body).text == "Look:\nBye"


def test_limits():
    deep = parse(
        HEAD + b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(1000))
    )
    assert (deep.subject, deep.sender, deep.readable) == ("Hello", "ann@example.org", False)
    assert parse(b"Subject: " + b"x" * 100_000 + b"\n\nHi").subject == "x" * MAX_SUBJECT
    assert MAX_TEXT - 10 < len(parse(HEAD + b"\n" + b"word " * 1_000_000).text) <= MAX_TEXT
    crowd = parse(b"To: " + b",\n ".join(b"p%d@example.org" % n for n in range(2000)) + b"\n\nHi")
    assert crowd.recipients == tuple(f"p{n}@example.org" for n in range(MAX_RECIPIENTS))
    assert not parse(b"").readable
    siblings = parse(HEAD + b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\nx\n" * 30_000)
    assert siblings.text.split() == ["x"] * MAX_PARTS


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 1500), st.binary(max_size=4) | st.sampled_from([b"\0", b"\n", b"\xff", b"\x1b"])
        )
    )
)
def test_damaged_mail_gives_storable_text(damage):
    raw = bytearray(
        b"To: B\xe9 <b@x>\nMessage-ID: <a@x>\nList-Id: <l.x>\nReferences: <b@x>\n" + bytes(nested())
    )
    for at, data in damage:
        raw[at:at] = data
    stored = json.dumps(astuple(parse(bytes(raw))), ensure_ascii=False).encode()
    assert b"\\u00" not in stored.replace(b"\\\\", b"")


def test_no_mail_text_is_logged(caplog):
    with caplog.at_level(logging.DEBUG):
        assert parse(bytes(nested())).attachments
    assert not caplog.records


def test_formatting_that_is_never_closed_takes_little_memory():
    page = b"".join(b"<p><b id=%d>x" % n for n in range(1000))
    tracemalloc.start()
    try:
        text = parse(HEAD + b"Content-Type: text/html\n\n" + page).text
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert text.split() == ["x"] * 1000
    assert peak < 20_000_000
