"""People who keep an empty inbox: the Archive is learned from, and nothing leaves it."""

import pytest

from gspfolder.daemon.poll import nothing_to_do
from gspfolder.imap.server import Refused, Server
from gspfolder.store import archive
from gspfolder.store.database import open_store
from tests import letters
from tests.household import Household

pytestmark = pytest.mark.usefixtures("trainings_are_shared")

KINDS = ("orders", "essays", "garden")


def regular(count, first=0, flags=letters.SEEN):
    each = (letters.letters(kind, count, first, flags) for kind in KINDS)
    return sorted((letter for some in each for letter in some), key=lambda letter: letter.arrived)


def homes_of_new_mail(house, number=200):
    """Unread and just delivered, so that only routine mail is filed."""
    house.configure(wait="0s", mode="folders")
    mail = [letter.raw for letter in regular(1, number)]
    house.owner.seed(mail)
    house.cycle()
    return {held.folder for held in house.everything() if held.raw in mail} - {"Archive"}


def are_own_folders(folders):
    return len(folders) == len(KINDS) and all(folder.count("/") == 2 for folder in folders)


def learned(house):
    with open_store(house.job.database) as db:
        found = archive.load(db, [key for key in archive.keys(db) if key < 0], "")
        return {f"<{one.example.message.message_id}>" for one in found}


@pytest.mark.parametrize(("folder", "each"), [("Archive", 164), ("Archives/2024", 12)])
def test_the_first_new_mail_gets_the_folders_that_the_archive_suggests(house, folder, each):
    house.owner.seed(regular(each), folder)
    before = house.owner.snapshot()
    assert house.cycle().trained
    assert house.owner.snapshot() == before and nothing_to_do(house.job)
    assert not house.cycle().fetched
    assert "stay" not in house.command("status").out
    assert are_own_folders(homes_of_new_mail(house))
    assert house.owner.messages(folder) == before[folder]


def test_someone_who_archives_every_evening_gets_folders(house):
    house.configure(wait="9999d", waits={"Lists": "9999d"})
    house.owner.create("Archive")
    for day in range(10):
        house.owner.seed(regular(1, day))
        house.cycle()
        house.owner.move(house.owner.messages(), "Archive")
        assert not house.cycle().corrections
    assert are_own_folders(homes_of_new_mail(house))
    assert len(house.owner.messages("Archive")) == 30


def test_proposals_from_the_archive_outlast_deletions_and_cost_no_training(house):
    house.owner.seed(regular(30), "Archive")
    house.sorted(letters.letters("chatter", 2))
    house.owner.delete([*house.owner.messages(), house.owner.messages("Archive")[0]])
    assert not house.cycle().trained
    assert are_own_folders(homes_of_new_mail(house))


def test_archiving_all_filed_mail_is_neither_a_correction_nor_a_loss(house):
    house.owner.create("Archive")
    homes = {held.folder for held in house.sorted(regular(12)).everything()}
    house.owner.move(house.everything(), "Archive")
    assert not house.cycle().corrections
    assert homes_of_new_mail(house) == homes


def test_archived_mail_that_is_moved_to_the_inbox_stays_there(house):
    house.owner.seed(regular(12), "Archive")
    house.cycle()
    house.owner.move(house.owner.messages("Archive")[:3], "INBOX")
    assert not house.cycle().corrections
    assert are_own_folders(homes_of_new_mail(house))
    assert len(house.owner.messages()) == 3


def test_only_the_newest_is_kept_and_deleted_mail_leaves_the_store(house, monkeypatch):
    monkeypatch.setattr(archive, "WINDOW", 5)
    house.owner.seed(letters.letters("orders", 4), "Archive/2023")
    house.owner.seed(letters.letters("orders", 8, 4), "Archive/2024")
    assert house.cycle().fetched == 5
    house.owner.seed(letters.letters("orders", 2, 12), "Archive")
    assert not nothing_to_do(house.job)
    assert house.cycle().fetched == 2
    assert learned(house) == {letters.message_id("orders", number) for number in range(9, 14)}
    with open_store(house.job.database) as db:
        texts = [data for (data,) in db.execute("SELECT data FROM archive WHERE data IS NOT NULL")]
    assert len(texts) == 5 and all(text in house.state_bytes() for text in texts)
    house.owner.delete(house.everything())
    house.cycle()
    assert not any(text in house.state_bytes() for text in texts)


def test_an_archive_that_cannot_be_opened_stops_no_filing(house, monkeypatch, caplog):
    select = Server.select

    def refusing(server, name, write=False):
        if name == "Archive":
            raise Refused("No rights.")
        return select(server, name, write)

    house.owner.seed(regular(1), "Archive")
    monkeypatch.setattr(Server, "select", refusing)
    assert house.sorted(regular(12, 1)).folders() and "Archive is not learned from" in caplog.text


def test_gmails_all_mail_is_learned_from_without_the_inbox_sent_mail_and_drafts(gmail, tmp_path):
    house = Household(gmail.owner(), tmp_path)
    house.owner.seed(regular(12), "Archive")
    for number, folder in enumerate(("INBOX", "Sent", "Drafts")):
        house.owner.seed(letters.letters("chatter", 1, number), folder)
    house.cycle()
    assert learned(house) == {letters.message_id(kind, n) for kind in KINDS for n in range(12)}
    house.owner.move(house.owner.messages(), "Archive")
    house.owner.copy(house.owner.messages("Archive")[0], "INBOX")
    house.cycle()
    assert letters.message_id("chatter", 0) in learned(house)
    assert are_own_folders(homes_of_new_mail(house))
    assert len(house.owner.messages()) == 1


def test_an_old_archive_is_sorted_on_purpose_by_watching_it_once(house):
    house.owner.seed(regular(12), "Archive")
    house.cycle()
    house.configure(watch=["INBOX", "Archive"])
    assert house.command("plan", "--backlog").code == 0 and not house.folders()
    assert house.command("run", "--once", "--backlog").code == 0
    assert not house.owner.messages("Archive") and not learned(house)
    homes = {held.folder for held in house.everything()}
    assert are_own_folders(homes) and homes_of_new_mail(house) == homes


def test_old_mail_on_gmail_is_sorted_on_purpose_by_watching_a_label(gmail, tmp_path):
    house = Household(gmail.owner(), tmp_path)
    house.owner.seed(regular(12), "Old")
    house.cycle()
    house.configure(watch=["INBOX", "Old"])
    assert house.command("run", "--once", "--backlog", "--json").json["accounts"][0]["filed"] == 36


def test_archiving_filed_mail_into_a_watched_archive_is_no_correction(house):
    house.owner.create("Archive")
    house.configure(watch=["INBOX", "Archive"])
    homes = {held.folder for held in house.sorted(regular(12)).everything()}
    house.owner.move(house.mail("orders")[:4], "Archive")
    assert not house.cycle().corrections
    assert homes_of_new_mail(house) == homes and len(house.owner.messages("Archive")) == 4


def test_an_archive_in_use_folders_is_read_once_and_keeps_its_mail(house):
    house.configure(use_folders=["Archive"])
    house.owner.seed(regular(12), "Archive")
    assert house.cycle().fetched == len(house.owner.messages("Archive")) == 36
