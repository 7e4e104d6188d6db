from gspfolder.cli.local_mail import load
from gspfolder.cli.words import words

MAIL = b"Date: 1 Mar 2024 09:00 +0000\nSubject: Hi\n\nText\n"


def quietly(*_):
    pass


def test_clean_mail_is_read_once_and_without_remark(tmp_path, capsys):
    (tmp_path / "1.eml").write_bytes(MAIL)
    loaded = load([tmp_path, tmp_path / "1.eml"], quietly)
    assert (*loaded[:2], len(loaded[2])) == ([str(tmp_path / "1.eml")], [""], 1)
    assert capsys.readouterr() == ("", "")


def test_what_was_not_read_is_told_on_stderr(tmp_path, capsys):
    files = {"1.eml": MAIL, "2.eml": b"Subject: Hi\n\nText", "3.eml": b""}
    for name, data in (files | {f"{n}.msg": b"\xd0\xcf\x11\xe0" for n in range(3)}).items():
        (tmp_path / name).write_bytes(data)
    assert len(load([tmp_path], quietly)[2]) == 3
    out, told = capsys.readouterr()
    assert not out
    assert f"Passed over {tmp_path}/0.msg and 2 others: in an Outlook" in told
    assert f"Found no date in {tmp_path}/2.eml: " in told
    assert f"Read no text from {tmp_path}/3.eml: " in told
    words(tmp_path, as_json=True)
    assert told in capsys.readouterr().err
