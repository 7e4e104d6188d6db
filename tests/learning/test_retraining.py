"""Later trainings: stable folders, the owner's corrections, closed kinds and own folders."""

from dataclasses import replace

import pytest

from gspfolder.learning import reasons
from gspfolder.learning.evidence import explain
from gspfolder.learning.types import KnownFolder, LabelSource, Role
from tests.learning.mailbox import Account, later, mail

INTERVIEWS, BACKUPS, STATEMENTS = mail("interview", 60), mail("backup", 20), mail("statement", 20)
LIST = mail("list", 40)


@pytest.fixture(scope="module")
def trained():
    return Account(INTERVIEWS, BACKUPS, STATEMENTS, LIST, mail("chat", 30)).train()


@pytest.fixture
def account(trained):
    return trained.copy()


def test_folders_keep_their_ids_and_names_and_a_new_kind_gets_the_next(account):
    before = {folder.id: folder.name for folder in account.trained.folders}
    account.deliver(later("interview", 20))
    welcomes, new = account.deliver(later("welcome", 14)), max(before) + 1
    account.train()
    assert {f.id: f.name for f in account.trained.folders} == before | {new: "Welcome (person)"}
    assert account.folder(welcomes) == new
    assert set(account.trained.founders.values()) == {new}


def test_guesses_are_no_evidence(account):
    interviews, backups = account.folder(INTERVIEWS), account.folder(BACKUPS)
    account.deliver(mail("interview", 200, first_day=30), backups, LabelSource.GUESS)
    account.deliver(mail("welcome", 40), backups, LabelSource.GUESS)
    account.train()
    assert account.folder(later("interview")) == interviews
    assert account.folder(later("welcome")) is None


@pytest.mark.parametrize(
    ("kind", "to_inbox"), [("interview", False), ("interview", True), ("statement", True)]
)
def test_it_takes_three_corrections_for_peoples_mail_and_for_the_inbox(account, kind, to_inbox):
    filed = INTERVIEWS if kind == "interview" else STATEMENTS
    home, target = account.folder(filed), None if to_inbox else account.folder(BACKUPS)
    names = account.names()
    account.move(filed[:1], target)
    assert account.train().folder(later(kind)) == home
    account.move(filed[1:3], target)
    account.deliver(later(kind, 12))
    assert account.train().folder(mail(kind, 6, first_day=200)) == target
    assert account.folder(later("backup")) == account.folder(BACKUPS) is not None
    assert account.names() == names


@pytest.mark.parametrize("to_inbox", [False, True])
def test_three_corrections_redirect_only_their_part_of_a_folder(to_inbox):
    receipts, adverts = mail("receipt", 40), mail("advert", 40)
    account = Account()
    account.known = {
        1: KnownFolder(1, "Acme", Role.SORTED),
        2: KnownFolder(2, "Money", Role.SORTED),
    }
    account.deliver(receipts + adverts, 1, LabelSource.PLACED)
    account.move(receipts[:3], None if to_inbox else 2)
    account.train()
    assert account.folder(later("receipt")) == (None if to_inbox else 2)
    assert account.folder(later("advert")) == 1


def test_three_corrections_redirect_one_pattern_of_a_list(account):
    fields = {"list_id": LIST[0].list_id, "discussion": True}
    releases = account.deliver(mail("welcome", 8, **fields))
    home = account.train().folder(LIST + releases)
    account.move(releases[:3], None)
    account.train()
    assert account.folder(later("welcome", **fields)) is None
    assert account.folder(later("list")) == home


def test_three_unlike_corrections_redirect_nothing(account):
    account.move([INTERVIEWS[0], BACKUPS[0], STATEMENTS[0]], None)
    before = account.predict(probes := later("interview") + later("backup") + later("statement"))
    assert account.train().predict(probes) == before


def test_the_owner_can_change_their_mind(account):
    home, other = account.folder(INTERVIEWS), account.folder(BACKUPS)
    account.move(INTERVIEWS[:3], other)
    account.train().deliver(newer := later("interview", 3))
    account.train().move(newer, home)
    assert account.train().folder(mail("interview", 6, first_day=200)) == home


def test_corrections_outlive_the_corrected_mail(account):
    for message in INTERVIEWS[:3]:
        account.move([message], None)
        account.train().delete([message])
    predictions = account.train().predictor.predict(later("interview"))
    assert {(prediction.folder, prediction.reason) for prediction in predictions} == {
        (None, reasons.TAKEN_BACK)
    }


def test_an_emptied_folder_lives_on(account):
    before, names = account.predict(probes := later("interview") + later("list")), account.names()
    account.delete(INTERVIEWS + LIST)
    assert account.train().train().predict(probes) == before
    account.deliver(later("interview", 20) + later("list", 20))
    assert account.train().predict(probes) == before
    assert account.names() == names
    assert account.folder(later("interview", sender="talent@elsewhere.example")) is None


@pytest.mark.parametrize("kind", ["interview", "list"])
def test_a_closed_kind_gets_no_folder_under_any_name(account, kind):
    filed = INTERVIEWS if kind == "interview" else LIST
    closed = account.folder(filed)
    account.known[closed] = replace(account.known[closed], name="Renamed", role=Role.CLOSED)
    account.delete(filed)
    account.train().deliver(later(kind, 30))
    predictions = account.train().predictor.predict(mail(kind, 6, first_day=200))
    assert {(prediction.folder, prediction.reason) for prediction in predictions} == {(None, reasons.CLOSED)}
    assert len(account.names()) == 4


def test_merged_folders_take_both_kinds(account):
    kept, emptied = account.folder(BACKUPS), account.folder(STATEMENTS)
    memories = account.known[kept].memories + account.known.pop(emptied).memories
    account.known[kept] = replace(account.known[kept], memories=memories)
    account.delete(STATEMENTS)
    assert account.train().folder(later("statement") + later("backup")) == kept


def test_a_folder_the_owner_made_is_a_class_of_its_own(account):
    account.known |= {
        17: KnownFolder(17, "New faces", Role.SORTED),
        18: KnownFolder(18, "Empty", Role.SORTED),
    }
    account.deliver(mail("welcome", 2), 17, LabelSource.PLACED)
    account.deliver(mail("welcome", 12, first_day=5))
    assert account.train().folder(later("welcome")) == 17
    assert len(account.names()) == 6


@pytest.mark.parametrize("role", list(Role))
def test_no_folder_is_made_with_nearly_a_known_name(role):
    account = Account(mail("interview", 20))
    account.known = {1: KnownFolder(1, "interviews", role)}
    assert account.train().names() == ["interviews"]


def test_own_folders_take_their_kinds_and_nothing_else(account):
    account.known |= {
        17: KnownFolder(17, "Bills", Role.OWN),
        18: KnownFolder(18, "People", Role.OWN),
    }
    account.deliver(mail("receipt", 40), 17, LabelSource.PLACED)
    account.deliver(mail("welcome", 40), 18, LabelSource.PLACED)
    account.deliver(mail("receipt", 30, first_day=50))
    account.train()
    assert len(account.names()) == 6
    assert (account.folder(later("receipt")), account.folder(later("welcome"))) == (17, 18)
    assert account.folder(later("chat")) is None
    assert (account.path(later("parcel")), account.path(later("advert"))) == ("Transactions", "Offers")
    assert account.folder(later("backup")) == account.folder(BACKUPS) is not None
    assert "subject word receipt" in explain(account.predictor, later("receipt")[0], 17).clues


def test_own_folders_that_cannot_be_told_apart_get_nothing():
    account = Account()
    account.known = {1: KnownFolder(1, "Done", Role.OWN), 2: KnownFolder(2, "To do", Role.OWN)}
    receipts = mail("receipt", 120)
    account.deliver(receipts[::2], 1, LabelSource.PLACED)
    account.deliver(receipts[1::2], 2, LabelSource.PLACED)
    assert account.train().folder(later("receipt", 20)) is None


def test_a_trainings_predictions_are_those_of_its_stored_model(account):
    account.move(INTERVIEWS[:3], None)
    account.deliver(later("welcome", 9) + later("chat", 9))
    predictions = account.train().trained.predictions
    messages = {example.key: example.message for example in account.examples.values()}
    assert len(predictions) == len(messages)
    assert list(predictions.values()) == account.predictor.predict(
        [messages[key] for key in predictions], urgent=[False] * len(predictions)
    )


def conversation(count, days):
    """Two people on one matter, in short threads."""
    thread = mail("chat", count, 100, days, sender="ann.kowalski@site.example")
    topics = ["budget", "permit", "roof", "lease"]
    return [
        replace(m, subject=f"Re: Tamarack {topics[n % 4]}", text=f"The Tamarack site needs its survey. {n}")
        for n, m in enumerate(thread)
    ]


@pytest.mark.parametrize(
    ("room", "arrivals", "made"),
    [
        (26, conversation(12, days=12), True),
        (1, conversation(12, days=12), False),
        (1, conversation(40, days=4), False),
        (1, conversation(40, days=20), True),
        (1, mail("receipt", 8, 100, days=3), True),
    ],
)
def test_the_last_place_is_kept_for_mail_that_goes_on_coming(account, room, arrivals, made):
    account.room = room
    account.deliver(arrivals)
    assert ("/" in (account.train().path(arrivals) or "")) is made


def test_only_a_reply_is_explained_by_its_thread(account):
    first, folder = INTERVIEWS[0], account.folder(INTERVIEWS)
    reply = replace(first, subject="Thanks", text="Good to know.", references=(first.message_id,))
    assert "other mail of its thread" in explain(account.predictor, reply, folder).clues
    assert "other mail of its thread" not in explain(account.predictor, first, folder).clues
