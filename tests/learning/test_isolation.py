"""An error over one message costs only that message."""

from dataclasses import replace

import pytest

from gspfolder.errors import UsageError
from gspfolder.features import vectorizer
from gspfolder.learning import reasons, verdict
from gspfolder.learning.isolation import without_failing
from gspfolder.learning.streams import StreamEntry
from gspfolder.sections.authors import Authors
from tests.learning.mailbox import Account, later, mail


@pytest.mark.parametrize(
    ("holder", "step"), [(Authors, "of"), (vectorizer, "terms"), (StreamEntry, "of"), (verdict, "features")]
)
def test_a_message_that_raises_stays_and_the_rest_is_sorted(monkeypatch, caplog, holder, step):
    working = getattr(holder, step)

    def failing(*arguments):
        if any("poison" in getattr(getattr(one, "message", one), "message_id", "") for one in arguments):
            raise IndexError("words of the message")
        return working(*arguments)

    monkeypatch.setattr(holder, step, failing)
    bad = [replace(message, message_id=f"<poison{n}>") for n, message in enumerate(later("backup", 2))]
    account = Account(mail("backup", 10), bad, mail("statement", 10)).train()
    assert len(account.names()) == 2
    first, good, second = account.predictor.predict([bad[0], later("backup")[5], bad[1]], [True] * 3)
    assert good.folder == account.folder(mail("backup", 10)) is not None
    assert {(one.folder, one.reason) for one in (first, second)} == {(None, reasons.FAILED)}
    assert "IndexError" in caplog.text and "words of the message" not in caplog.text


@pytest.mark.parametrize(
    ("error", "fails"),
    [
        (ValueError, lambda items: True),
        (ValueError, lambda items: len(items) == 4),
        (UsageError, bool),
        (OSError, bool),
    ],
)
def test_an_error_that_is_no_messages_fault_is_raised(error, fails):
    def work(items):
        if fails(items):
            raise error

    with pytest.raises(error):
        without_failing(work, "abcd")
