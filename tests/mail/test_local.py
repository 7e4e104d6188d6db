import mailbox

import pytest

from gspfolder.errors import UsageError
from gspfolder.mail.local import read
from gspfolder.mail.message import FETCH_CAP
from gspfolder.mail.parse import parse

ENVELOPE = b"From 17@xxx Mon Jan 01 00:00:00 +0000 2024\n"


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def listing(path):
    return [(mail.key.removeprefix(f"{path}/"), mail.folder, parse(mail.raw).subject) for mail in read(path)]


def test_a_tree_with_stray_files(tmp_path):
    mail = {"b/2": b"Subject: Two\n\n", "a/1.eml": b"\xef\xbb\xbfSubject: One\n\n", "empty.EML": b""}
    mail |= {"b/3.txt": ENVELOPE + b"Subject: Three\n\n", "b/4.emlx": b"15\nSubject: Four\n\n<?xml"}
    strays = {
        ".DS_Store": b"\0\0\0\1Bud1",
        "a/._1.eml": b"\0\5",
        "a.json": b'{"a": 1}',
        ".git/HEAD": b"ref: x",
    }
    write(tmp_path, mail | strays | {"link.txt": b"https://example.org", "notes": b"From here on\nwe walk"})
    assert listing(tmp_path) == [
        ("empty.EML", "", ""),
        ("a/1.eml", "a", "One"),
        ("b/2", "b", "Two"),
        ("b/3.txt", "b", "Three"),
        ("b/4.emlx", "b", "Four"),
    ]


def test_maildir_plus_plus(tmp_path):
    inbox = mailbox.Maildir(tmp_path / "mail")
    inbox.add(b"Subject: Top\n\n")
    inbox.add_folder("Work.Travel").add(b"Subject: Trip\n\n")
    write(
        tmp_path / "mail",
        {"tmp/1": b"Subject: Half", "dovecot-uidlist": b"3 V1 N2\n1 :a", "dovecot.index": b"\7\3"},
    )
    assert [row[1:] for row in listing(tmp_path / "mail")] == [("Work/Travel", "Trip"), ("", "Top")]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_an_mbox_splits_only_at_envelopes(tmp_path, newline):
    body = b"From now on\nNote: no\n>From me\n\nFrom 1a2b Mon Sep 17 00:00:00 2001\nSubject: A patch\n\n"
    data = (
        ENVELOPE + b"Subject: One\n\n" + body + ENVELOPE + b"Subject: Two\n\n" + b"x" * 3 * FETCH_CAP + b"\n"
    )
    write(tmp_path, {"Old": (data + ENVELOPE + b"Subject: Three\n\n").replace(b"\n", newline)})
    assert listing(tmp_path) == [("Old:1", "Old", "One"), ("Old:2", "Old", "Two"), ("Old:3", "Old", "Three")]
    one, two, _ = read(tmp_path / "Old")
    assert (b"\nFrom me" in one.raw, len(two.raw)) == (True, FETCH_CAP)


def test_takeout_labels_are_the_folders(tmp_path):
    labels = [
        b"Inbox,Unread",
        b"Category Updates,Opened,\n Travel",
        b'"Tax, old",Important',
        b"=?UTF-8?Q?B=C3=BCro?=",
    ]
    write(
        tmp_path,
        {"All.mbox": b"".join(ENVELOPE + b"X-Gmail-Labels: %s\n\nHi\n\n" % label for label in labels)},
    )
    assert [mail.folder for mail in read(tmp_path / "All.mbox")] == ["Inbox", "Travel", "Tax, old", "Büro"]


def test_a_path_that_is_no_mail_is_named(tmp_path):
    write(tmp_path, {"takeout.zip": b"PK\3\4"})
    with pytest.raises(UsageError, match="unpack"):
        read(tmp_path / "takeout.zip")
    with pytest.raises(UsageError, match="nowhere"):
        read(tmp_path / "nowhere")


def test_messages_with_a_second_envelope_are_not_lost(tmp_path):
    write(tmp_path, {"Old": b"".join(ENVELOPE + b">" + ENVELOPE + b"Subject: %d\n\n" % n for n in (1, 2))})
    assert listing(tmp_path) == [("Old:1", "Old", "1"), ("Old:2", "Old", "2")]


def test_the_labels_of_an_enclosed_message_are_not_its_folder(tmp_path):
    write(tmp_path, {"Old.mbox": ENVELOPE + b"Subject: Fwd\n\nX-Gmail-Labels: Travel\n\n"})
    assert listing(tmp_path) == [("Old.mbox:1", "Old", "Fwd")]
