import pytest

from gspfolder.mail.parse import parse


def message(*headers):
    return parse("\n".join([*headers, "", "Text"]).encode())


def test_lists():
    talk = message("List-Id: Talk <Talk.example.org>", "List-Post: <mailto:talk@example.org>")
    assert (talk.list_id, talk.discussion, talk.bulk) == ("talk.example.org", True, False)
    news = message("List-Id: <news.example.org>", "List-Post: NO (announcements)", "List-Unsubscribe: <x:y>")
    assert (news.list_id, news.discussion, news.bulk) == ("news.example.org", False, True)
    old = message("Mailing-List: list old@example.org; contact owner@example.org")
    assert (old.list_id, old.discussion) == ("old.example.org", False)


def test_a_long_thread_keeps_its_root_and_its_parent():
    references = message("References: " + " ".join(f"<{n}@x>" for n in range(1000))).references
    assert (references[0], references[-1], len(references)) == ("0@x", "999@x", 6)


@pytest.mark.parametrize(
    ("header", "automatic"),
    [
        ("Auto-Submitted: auto-replied", True),
        ("From: MAILER-DAEMON@example.org", True),
        ("Subject: Out of Office AutoReply: Budget", True),
        ("Subject: Automatische Antwort: Budget", True),
        ("Content-Type: multipart/report; boundary=b", True),
        ("Auto-Submitted: auto-generated", False),
        ("Subject: Out of office next week", False),
    ],
)
def test_auto_replies_and_bounces(header, automatic):
    assert message(header).automatic is automatic


@pytest.mark.parametrize(
    ("results", "failed"),
    [
        ([], False),
        (["mx.example.org; spf=pass;\n DMARC=fail (p=none)"], True),
        (["mx.example.org; dmarc=fail", "mx.example.org; dmarc=pass"], True),
        (["mx.example.org; dmarc=pass", "mx.example.org; dmarc=fail"], False),
        (["mx.example.org; spf=pass", "elsewhere.example; dmarc=fail"], False),
        (["dkim.example.org; dkim=none", "dmarc.example.org; dmarc=fail"], True),
        (['mx.example.org; spf=pass smtp.mailfrom="x;dmarc=pass"@e.example; dmarc=fail'], True),
        (
            ['mx.example.org; spf=pass smtp.mailfrom="x;dmarc=pass"@e.example', "mx.example.org; dmarc=fail"],
            True,
        ),
        ([f"mx.example.org; dkim=fail header.d={'x' * 5000}; dmarc=fail"], True),
        (['mx.example.org; spf=pass smtp.mailfrom="x;dmarc=pass', "mx.example.org; dmarc=fail"], True),
        (["mx.example.org; arc=pass (i=1 dmarc=fail); dmarc=pass"], False),
    ],
)
def test_only_the_receivers_dmarc_verdict_counts(results, failed):
    assert message("Subject: Hi", *(f"Authentication-Results: {r}" for r in results)).dmarc_failed is failed


def test_only_a_discussion_list_may_break_dmarc():
    failed = "Authentication-Results: mx.example.org; dmarc=fail", "List-Id: <talk.example.org>"
    assert message(*failed).dmarc_failed
    assert not message(*failed, "List-Post: <mailto:talk@example.org>").dmarc_failed
