"""Sections on a real server: how they are made, found again, renamed, deleted and undone."""

import shutil
from collections import Counter
from contextlib import closing, suppress

import pytest
from imapclient.exceptions import IMAPClientError

from gspfolder.filing.folders import MAX_KEYWORDS
from gspfolder.service.cycle import cycle
from gspfolder.store.database import open_store
from tests import letters
from tests.household import Household
from tests.letters import adverts
from tests.servers.owner import Letter
from tests.service.test_restores import back_up, restore

SERVERS = {"maildir": "dovecot", "mbox": "dovecot_mbox", "labels": "gmail", "dotted": "dovecot_dotted"}
pytestmark = pytest.mark.usefixtures("dovecot", "trainings_are_shared")
on_every_server = pytest.mark.parametrize("account", ["maildir", "mbox", "labels"], indirect=True)
on_both_storages = pytest.mark.parametrize("account", ["maildir", "mbox"], indirect=True)


class Account(Household):
    storage = "maildir"

    def own(self, section):
        """The mailbox for a section's own mail."""
        return f"{section}/General" if self.storage == "mbox" else section

    def gets(self, mail):
        """Deliver mail and run a cycle. Returns where it was filed, or the inbox."""
        self.owner.seed(mail)
        self.cycle()
        raws = {letter.raw for letter in mail}
        found = {
            h.folder for h in self.everything() if h.raw in raws and h.folder not in ("INBOX", "Archive")
        }
        return found or {"INBOX"}

    def everything(self):
        found = []
        for folder in self.owner.folders():
            with suppress(IMAPClientError):  # Dovecot may still list a deleted mailbox that has children
                found += self.owner.messages(folder)
        return found

    def listed(self):
        return {self.owner._typed(name) for _, _, name in self.owner.client.list_folders()}

    def delete_tree(self, top):
        for name in sorted(self.listed(), reverse=True):
            if (name + "/").startswith(top + "/") and name in self.listed():
                self.owner.delete_folder(name)

    def status(self):
        return self.command("status", "--json").json["accounts"][0]

    def switched_off(self):
        return [off["name"] for off in self.status()["switched_off"]]

    def lose_store(self):
        shutil.rmtree(self.job.state_dir)


@pytest.fixture
def account(request, tmp_path):
    storage = getattr(request, "param", "maildir")
    with closing(request.getfixturevalue(SERVERS[storage]).owner()) as owner:
        account = Account(owner, tmp_path)
        account.storage = storage
        yield account


def keywords(account, kind=None):
    mail = account.mail(kind) if kind else account.everything()
    return Counter(flag for held in mail for flag in held.flags if flag.startswith("sorted-"))


# Offers has a folder and mail of its own, and Lists only a folder.
MAIL = (
    adverts("Larkspur", 10)
    + adverts("Quince", 2)
    + letters.letters("garden", 10)
    + letters.letters("chatter", 3)
)


@pytest.mark.parametrize("account", SERVERS, indirect=True)
def test_sections_are_made_when_needed_and_never_adopted_as_folders(account):
    account.sorted(MAIL)
    offers = account.own("Sorted/Offers")
    assert account.folders() == {"Sorted/Offers/Larkspur", "Sorted/Lists/garden"}
    assert account.sections() == ({offers} if account.storage == "mbox" else {offers, "Sorted/Lists"})
    assert account.tree() <= set(account.owner.subscribed()) or account.storage == "labels"
    stats = account.cycle()
    assert (stats.folder_changes, stats.trained, stats.created) == (0, False, 0)
    assert [(f["name"], f["section"], f["messages"]) for f in account.status()["folders"]] == [
        (offers, "Offers", 2),
        ("Sorted/Offers/Larkspur", "Offers", 10),
        ("Sorted/Lists", "Lists", 0),
        ("Sorted/Lists/garden", "Lists", 10),
        ("Sorted/Muted", None, 0),
    ]
    assert account.gets(letters.letters("orders", 1)) == {account.own("Sorted/Transactions")}


@on_both_storages
def test_mail_stays_in_its_section_when_a_folder_is_founded(account):
    offers = account.own("Sorted/Offers")
    assert account.gets(adverts("Larkspur", 7)) == {offers}
    assert account.gets(adverts("Larkspur", 2, first=7)) == {"Sorted/Offers/Larkspur"}
    assert len(account.owner.messages(offers)) == 7


def test_a_folder_founded_by_section_mail_alone_is_made_with_its_first_new_message(account):
    account.sorted(adverts("Larkspur", 7)).owner.seed(adverts("Larkspur", 2, first=7))
    assert cycle(account.job, defer_training=True).training_due
    assert account.cycle().trained and account.tree() == {"Sorted/Offers"}
    assert account.gets(adverts("Larkspur", first=20)) == {"Sorted/Offers/Larkspur"}
    assert len(account.owner.messages("Sorted/Offers")) == 9


def test_with_max_folders_zero_there_are_only_sections(account):
    account.configure(max_folders=0)
    assert account.sorted(MAIL).tree() == {"Sorted/Offers", "Sorted/Lists"}
    assert len(account.owner.messages()) == 3


def test_after_a_higher_max_folders_backlog_founds_folders_and_leaves_the_mail_in_its_section(account):
    account.configure(max_folders=0)
    account.sorted(MAIL).configure(max_folders=2)
    assert account.command("run", "--once", "--backlog").code == 0
    assert account.gets(adverts("Larkspur", first=20)) == {"Sorted/Offers/Larkspur"}
    assert account.gets(letters.letters("garden", 1, first=50)) == {"Sorted/Lists/garden"}
    assert len(account.owner.messages("Sorted/Offers")) == 12


@on_every_server
@pytest.mark.parametrize("parent", ["Sorted", "Auto"])
def test_mail_and_new_folders_follow_a_renamed_section(account, parent):
    account.sorted(MAIL)
    account.owner.rename("Sorted/Offers", "Sorted/Deals")
    account.owner.rename("Sorted/Lists", "Sorted/Groups")
    if parent != "Sorted":
        account.owner.rename("Sorted", parent)
    assert account.gets(adverts("Tansy")) == {account.own(f"{parent}/Deals")}
    assert account.gets(adverts("Marigold", 10)) == {f"{parent}/Deals/Marigold"}
    assert account.gets(adverts("Larkspur", first=20)) == {f"{parent}/Deals/Larkspur"}
    other_list = {"List-Id": "<bees.lists.example>", "To": "bees@lists.example", "Subject": "[bees] hives"}
    (bees,) = account.gets(letters.letters("garden", 1, first=50, headers=other_list))
    assert bees == account.own(f"{parent}/Groups") and account.switched_off() == []
    assert not [name for name in account.listed() if "Offers" in name or "Lists" in name]
    account.command("undo", "--all", "--yes")
    assert not [name for name in account.listed() if name.startswith(parent)]


@on_every_server
def test_a_folder_may_move_to_another_section(account):
    account.sorted(MAIL).owner.rename("Sorted/Offers/Larkspur", "Sorted/Lists/Larkspur")
    assert account.gets(adverts("Larkspur", 10, first=20)) == {"Sorted/Lists/Larkspur"}
    assert {f["name"]: f["section"] for f in account.status()["folders"]}["Sorted/Lists/Larkspur"] == "Lists"
    assert account.gets(adverts("Tansy")) == {account.own("Sorted/Offers")}


@on_both_storages
@pytest.mark.parametrize("own_mail", [0, 2])
def test_a_section_moved_out_of_the_parent_takes_no_mail_until_it_is_back(account, own_mail):
    account.sorted(adverts("Larkspur", 10) + adverts("Quince", own_mail) + letters.letters("garden", 10))
    account.owner.rename("Sorted/Offers", "Deals")
    assert account.gets(adverts("Tansy") + adverts("Marigold", 10)) == {"INBOX"}
    account.owner.rename("Deals", "Sorted/Deals")
    assert account.cycle().filed == 11 and account.switched_off() == []


@on_every_server
@pytest.mark.parametrize("own_mail", [0, 2])
def test_a_deleted_section_leaves_its_mail_in_the_inbox_until_it_is_created_again(account, own_mail):
    account.sorted(adverts("Larkspur", 10) + adverts("Quince", own_mail) + letters.letters("garden", 10))
    account.delete_tree("Sorted/Offers")
    assert account.gets(adverts("Larkspur", first=20) + adverts("Tansy") + adverts("Marigold", 10)) == {
        "INBOX"
    }
    account.cycle()
    assert "Sorted/Offers" not in account.listed() and account.switched_off() == ["Sorted/Offers"]
    account.owner.create("Sorted/Offers")
    account.cycle()
    assert account.switched_off() == ["Sorted/Offers/Larkspur"]
    assert account.gets(adverts("Tansy", first=30)) == {account.own("Sorted/Offers")}
    assert account.gets(adverts("Larkspur", first=30)) == {account.own("Sorted/Offers")}
    assert account.gets(adverts("Marigold", first=30)) == {"Sorted/Offers/Marigold"}


def test_a_proposed_folder_goes_with_its_deleted_section(account):
    account.sorted(adverts("Quince", 2) + letters.letters("chatter", 3))
    account.command("pause")
    account.gets(adverts("Larkspur", 10))
    account.owner.delete_folder("Sorted/Offers")
    account.command("resume")
    assert account.cycle().filed == 0 and account.tree() == set()


@on_every_server
def test_folders_outlive_the_mailbox_of_their_section(account):
    offers = account.own("Sorted/Offers")
    account.sorted(MAIL).owner.delete_folder(offers)
    assert account.gets(adverts("Tansy") + adverts("Marigold", 10)) == {"INBOX"}
    assert account.gets(adverts("Larkspur", first=20)) == {"Sorted/Offers/Larkspur"}
    assert account.switched_off() == ["Sorted/Offers"]
    assert account.command("check").code == 0
    account.owner.create(offers)
    assert account.gets(adverts("Tansy", first=30)) == {offers}
    account.owner.delete_folder(offers)
    assert account.command("undo", "--all", "--yes").code == 0


@on_both_storages
def test_deleting_the_only_folder_of_a_section_leaves_the_section_open(account):
    account.sorted(adverts("Larkspur", 10) + letters.letters("garden", 10))
    account.owner.delete_folder("Sorted/Offers/Larkspur")
    assert account.gets(adverts("Larkspur", first=20) + adverts("Tansy")) == {account.own("Sorted/Offers")}


@pytest.mark.parametrize("moved", [1, 10])
def test_moving_mail_into_a_section_is_a_correction(account, moved):
    account.sorted(MAIL).owner.move(account.owner.messages("Sorted/Offers/Larkspur")[:moved], "Sorted/Offers")
    assert account.cycle().corrections == moved
    assert account.gets(adverts("Larkspur", 10, first=20)) == {"Sorted/Offers"}


def test_emptying_a_section_into_a_folder_is_no_merge(account):
    account.sorted(MAIL + adverts("Quince", 2, first=2))
    account.owner.move(account.owner.messages("Sorted/Offers"), "Sorted/Lists/garden")
    assert account.cycle().folder_changes == 0
    assert account.gets(adverts("Tansy")) == {"Sorted/Offers"}
    assert account.gets(adverts("Quince", first=20)) == {"Sorted/Lists/garden"}


@on_every_server
def test_a_lost_store_adopts_sections_as_sections(account):
    before = account.sorted(MAIL).listed()
    account.lose_store()
    assert account.cycle().filed == 0
    assert account.gets(adverts("Tansy")) == {account.own("Sorted/Offers")}
    assert account.gets(adverts("Larkspur", first=20)) == {"Sorted/Offers/Larkspur"}
    assert account.listed() == before
    assert account.gets(adverts("Marigold", 10)) == {"Sorted/Offers/Marigold"}
    assert {f["section"] for f in account.status()["folders"]} == {"Offers", "Lists", None}


def test_after_a_lost_store_the_folders_of_a_renamed_section_go_on_taking_their_mail(account):
    account.sorted(MAIL).owner.rename("Sorted/Offers", "Sorted/Deals")
    account.owner.seed(adverts("Larkspur", first=15), "Sorted/Deals/Larkspur")
    account.lose_store()
    assert account.cycle().filed == 0
    assert account.gets(adverts("Larkspur", first=20)) == {"Sorted/Deals/Larkspur"}


@on_both_storages
def test_a_folder_of_the_owners_with_the_name_of_a_section_gets_no_twin(account):
    account.owner.seed(adverts("Quince", 2), "Sorted/offers")
    account.cycle()
    assert account.gets(adverts("Tansy")) == {"Sorted/offers"}
    larkspur = "Sorted/Larkspur" if account.storage == "mbox" else "Sorted/offers/Larkspur"
    assert account.gets(adverts("Larkspur", 10)) == {larkspur}
    assert account.tree() == {"Sorted/offers", larkspur}


def test_an_earlier_folder_with_the_name_of_a_section_goes_on_taking_its_mail(account):
    account.sorted(letters.inbox())
    account.owner.rename(account.home("interviews"), "Sorted/Jobs")
    account.cycle()
    account.owner.rename("Sorted/Jobs", "Sorted/Offers")
    assert account.gets(adverts("Tansy")) == {"Sorted/Offers"}
    assert account.gets(letters.letters("interviews", 10, first=50)) == {"Sorted/Offers"}
    assert account.gets(adverts("Larkspur", 10)) == {"Sorted/Offers/Larkspur"}
    assert account.gets(letters.letters("interviews", 1, first=70)) == {"Sorted/Offers"}
    account.command("undo", "--all", "--yes")
    assert account.owner.folders() == ["INBOX"]


@on_both_storages
def test_a_restore_brings_back_the_first_name_of_a_section_and_remakes_a_missing_one(account):
    account.sorted(MAIL)
    backup = back_up(account)
    account.owner.rename("Sorted/Lists", "Sorted/Groups")
    account.gets(letters.letters("orders", 10))
    restore(account, backup)
    assert account.cycle().corrections == 0 and account.switched_off() == []
    assert account.gets(letters.letters("garden", 1, first=50)) == {"Sorted/Lists/garden"}
    assert account.gets(letters.letters("statements", 1)) == {account.own("Sorted/Transactions")}


def test_a_restore_that_gives_a_folder_the_uidvalidity_of_its_section_is_no_rename(account):
    owner = account.sorted(MAIL).owner
    account.cycle()
    validity = owner.client.folder_status("Sorted/Lists")[b"UIDVALIDITY"]
    owner.delete(owner.messages("Sorted/Lists/garden"))
    account.cycle()
    owner.close()
    for name, number in (("Sorted/Lists/garden", validity), ("Sorted/Lists", 7), ("INBOX", 8)):
        owner.server.doveadm("mailbox", "update", "-u", owner.user, "--uid-validity", number, name)
    assert account.gets(letters.letters("garden", 1, 50)) == {"Sorted/Lists/garden"}


@on_every_server
def test_undoing_a_section_takes_in_its_folders_and_clears_its_levels(account):
    account.sorted(MAIL)
    assert "put back 12 messages" in account.command("undo", "--folder", "Sorted/Offers", "--yes").out
    assert account.gets(adverts("Tansy") + adverts("Marigold", 10)) == {"INBOX"}
    assert not [name for name in account.listed() if "Offers" in name]
    assert account.switched_off() == ["Sorted/Offers"]
    account.command("resume", "--refile")
    assert account.cycle().filed == 23


@on_every_server
def test_undoing_the_last_cycle_clears_only_the_levels_that_it_empties(account):
    before = account.sorted(MAIL).listed()
    account.gets(letters.letters("orders", 10) + letters.letters("builds", 1) + adverts("Marigold", 10))
    assert "put back 21 messages" in account.command("undo", "--last", "--yes").out
    assert account.listed() == before
    assert account.gets(letters.letters("statements", 1)) == {account.own("Sorted/Transactions")}
    assert account.switched_off() == []


@on_both_storages
def test_a_renamed_section_is_followed_into_another_namespace(account, dovecot_dotted):
    account.sorted(MAIL).owner.rename("Sorted/Offers", "Sorted/Deals")
    account.cycle()
    with closing(dovecot_dotted.owner(account.owner.user)) as new:
        for folder, mail in account.owner.snapshot().items():
            new.seed([Letter(held.raw, tuple(held.flags), held.arrived) for held in mail], folder)
        moved = Account(new, account.folder)
        assert moved.cycle().corrections == 0
        assert moved.gets(adverts("Tansy")) == {account.own("Sorted/Deals")}
        assert moved.gets(adverts("Marigold", 10)) == {"Sorted/Deals/Marigold"}
        assert moved.gets(letters.letters("garden", 1, first=50)) == {"Sorted/Lists/garden"}
        assert moved.switched_off() == []


@pytest.mark.parametrize("mode", ["folders", "keywords"])
def test_conversations_holds_only_folders(account, mode):
    account.configure(mode=mode)
    account.sorted(letters.letters("wedding", 14) + letters.letters("chatter", 14))
    assert account.home("chatter") == "INBOX" and not keywords(account, "chatter")
    if mode == "folders":
        assert account.home("wedding").startswith("Sorted/Conversations/")
    else:
        assert len(keywords(account)) == 1 and "sorted-conversations" not in keywords(account)


def test_keywords_for_sections_are_known_again_after_a_lost_store(account):
    account.configure(mode="keywords")
    account.sorted(MAIL)
    assert keywords(account) == {"sorted-larkspur": 10, "sorted-offers": 2, "sorted-garden": 10}
    account.lose_store()
    account.cycle()
    account.gets(adverts("Tansy") + adverts("Larkspur", first=20))
    assert keywords(account) == {"sorted-larkspur": 11, "sorted-offers": 3, "sorted-garden": 10}
    with open_store(account.job.database) as db:
        assert db.execute("SELECT is_section FROM folders WHERE keyword = 'sorted-offers'").fetchone()[0]


def test_swapping_a_keyword_for_that_of_a_section_is_a_correction(account):
    account.configure(mode="keywords")
    one = account.sorted(MAIL).owner.messages(subject="Larkspur")[0]
    account.owner.unflag(one, "sorted-larkspur")
    account.owner.flag(one, "sorted-offers")
    account.gets(adverts("Larkspur", 2, first=20))
    assert keywords(account) == {"sorted-larkspur": 9, "sorted-offers": 5, "sorted-garden": 10}


@pytest.mark.parametrize(("rejected", "shop"), [("Offers", "Quince"), ("Larkspur", "Larkspur")])
def test_a_rejected_keyword_is_reopened_as_status_advises(account, rejected, shop):
    keyword = f"sorted-{rejected.lower()}"
    account.configure(mode="keywords")
    account.owner.seed(MAIL)
    account.command("init", "--yes", "--account", "test", "--reject", rejected)
    account.cycle()
    status = account.status()
    assert f"you deleted or rejected its {'folder' if shop == rejected else 'section'}" in status["staying"]
    assert [(off["name"], off["advice"]) for off in status["switched_off"]] == [
        (keyword, "Give a message that keyword to have it take mail again.")
    ]
    account.owner.flag(account.owner.messages(subject=shop)[0], keyword)
    account.gets(adverts(shop, first=20))
    assert keyword in account.owner.messages()[-1].flags and account.switched_off() == []


@pytest.mark.parametrize("first_mode", ["keywords", "folders"])
def test_sections_come_first_among_at_most_fifteen_keywords(account, first_mode):
    shops = [
        f"{start}{end}"
        for start in ("Bram", "Tor", "Vel", "Osk", "Fen", "Zul")
        for end in ("ix", "una", "oro")
    ]
    account.configure(mode=first_mode)
    account.sorted([letter for shop in shops for letter in adverts(shop, 8)])
    assert len(account.folders()) == (18 if first_mode == "folders" else 0)
    account.configure(mode="keywords")
    account.gets([letter for shop in shops for letter in adverts(shop, first=20)])
    others = [
        letter for kind in ("orders", "builds", "essays", "garden") for letter in letters.letters(kind, 1)
    ]
    account.gets(others)
    found = keywords(account)
    assert len(found) == MAX_KEYWORDS and found.total() == len(account.owner.messages())
    assert {f"sorted-{name}" for name in ("offers", "transactions", "newsletters", "lists")} < found.keys()


def test_status_says_when_mail_stays_because_the_owner_moved_its_like_back(account):
    account.sorted(MAIL).owner.move(account.owner.messages("Sorted/Offers/Larkspur")[:3], "INBOX")
    assert account.gets(adverts("Larkspur", 2, first=20)) == {"INBOX"}
    assert account.status()["staying"] == {
        "you moved it": 3,
        "you moved mail like it back to the inbox": 2,
        "no folder fits it well enough": 3,
    }
