import sqlite3

import pytest

from gspfolder.errors import GspfolderError
from gspfolder.mail.message import Message, Summary
from gspfolder.store import database, folders, mailboxes, messages, mirror, queries
from gspfolder.store.database import open_store, read_store
from gspfolder.store.state import AccountState


def test_a_migration_keeps_what_is_stored_and_is_whole_or_absent(tmp_path, monkeypatch):
    path, released = tmp_path / "a" / "store", database.MIGRATIONS
    with open_store(path) as db, db:
        AccountState(db).paused = True
    monkeypatch.setattr(database, "MIGRATIONS", (*released, "DROP TABLE facts;\nNONSENSE;\n"))
    with pytest.raises(sqlite3.Error), open_store(path):
        pass
    monkeypatch.setattr(database, "MIGRATIONS", (*released, "CREATE TABLE later (x);\n"))
    with open_store(path) as db:
        assert AccountState(db).paused and db.execute("SELECT * FROM later").fetchall() == []
    monkeypatch.setattr(database, "MIGRATIONS", released)
    with pytest.raises(GspfolderError, match="newer gspfolder"), open_store(path):
        pass


def test_folders_from_the_first_schema_are_not_outside_the_parent(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", database.MIGRATIONS[:1])
        with open_store(tmp_path / "store") as db, db:
            db.execute("INSERT INTO folders (name, state, origin) VALUES ('Orders', 'active', 'made')")
    with open_store(tmp_path / "store") as db:
        assert [(folder.name, folder.outside) for folder in folders.load(db).values()] == [("Orders", False)]


def test_looking_at_an_account_that_never_ran_leaves_no_state(tmp_path):
    with read_store(tmp_path / "a" / "store") as db:
        assert AccountState(db).last_good is None
    assert not list(tmp_path.iterdir())


def test_a_message_comes_back_as_it_went_in_and_is_found_by_its_words(tmp_path):
    message = Message(
        "Größe 100% '); DROP TABLE texts;--", recipients=("a@b.example",), date=5, message_id="x@y"
    )
    with read_store(tmp_path / "store") as db:
        mirror.add_all(
            db,
            mailboxes.note_listed(db, "INBOX", "INBOX", True),
            [Summary(7, b"identity", 10, 0, {"\\seen"})],
        )
        (wanted,) = messages.unfetched(db)
        messages.save_text(db, wanted.key, message)
        assert [one.example.message for one in messages.load(db, [wanted.key])] == [message]
        found = [len(queries.find(db, query)) for query in ("GRÖSSE 100%", "<x@y>", "1_0", "größe nothing")]
        assert found == [1, 1, 0, 0]


def test_recording_copies_of_one_message_takes_linear_work(tmp_path):
    def steps(count):
        taken = []
        with read_store(tmp_path / "store") as db:
            inbox = mailboxes.note_listed(db, "INBOX", "INBOX")
            copies = [Summary(uid, b"same", 10, 0, ()) for uid in range(1, count + 1)]
            db.set_progress_handler(lambda: taken.append(1), 100)
            mirror.add_all(db, inbox, copies)
            mailboxes.forget_uids(db, inbox, 2)
            mirror.add_all(db, inbox, copies)
            assert mirror.count(db, inbox) == count
        return len(taken)

    assert steps(1000) < 11 * steps(100)
