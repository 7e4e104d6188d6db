"""A store of the earlier release knows neither the Message-IDs in Sent nor the Archive."""

import sqlite3
from contextlib import closing

from gspfolder.store import archive, sent
from gspfolder.store.database import open_store
from tests import letters
from tests.store.test_upgrade import upgraded  # noqa: F401 - a fixture


def test_sent_is_read_again_and_the_archive_is_learned_from(upgraded):  # noqa: F811
    owner = upgraded.owner
    owner.seed(letters.letters("chatter", 1, 900, headers={"From": "sam@home.example"}), "Sent")
    owner.seed(letters.letters("builds", 10), "Archive")
    status = owner.client.folder_status("Sent", ["UIDVALIDITY", "UIDNEXT"])
    with closing(sqlite3.connect(upgraded.job.database)) as db, db:  # as if that release had read Sent
        query = "REPLACE INTO mailboxes (name, path, validity, next_uid) VALUES ('Sent', 'Sent', ?, ?)"
        db.execute(query, (status[b"UIDVALIDITY"], status[b"UIDNEXT"]))
    upgraded.cycle()
    with open_store(upgraded.job.database) as db:
        assert "sam@home.example" in sent.own_addresses(db, owner.user)
        assert sum(key < 0 for key in archive.keys(db)) == 10
    assert len(owner.messages("Archive")) == 10
