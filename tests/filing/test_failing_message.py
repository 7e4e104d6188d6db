"""An error over one message leaves it in the inbox, and the cycle sorts the rest."""

from gspfolder.sections.authors import Authors
from tests import letters


def test_a_first_sort_passes_over_a_message_that_raises(house, monkeypatch):
    author_of, bad = Authors.of, letters.message_id("orders", 3)

    def failing(authors, message, *rest):
        if f"<{message.message_id}>" == bad:
            raise IndexError
        return author_of(authors, message, *rest)

    monkeypatch.setattr(Authors, "of", failing)
    where = house.sorted().where("orders")
    assert where.pop("INBOX") == 1 and where.keys() <= house.folders() and where.total() > 8
