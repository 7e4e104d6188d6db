"""FETCH replies that imapclient's parser alone would get wrong."""

from gspfolder.imap import wire


def test_another_clients_flag_change_does_not_replace_the_text():
    reply = [(b"7 (UID 12 BODY[]<0> {4}", b"text"), b")", b"7 (UID 12 FLAGS (\\Seen))", b"8 (FLAGS ())"]
    (data,) = wire.fetched(reply).values()
    assert (wire.section(data), wire.flag_set(data[b"FLAGS"])) == (b"text", {"\\seen"})


def test_a_keyword_may_hold_a_bracket():
    assert wire.flag_set(wire.fetched([b"7 (UID 12 FLAGS (\\Seen a[b))"])[12][b"FLAGS"]) == {"\\seen", "a[b"}
