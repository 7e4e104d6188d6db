"""A first training, and predicting by its model."""

import random
from dataclasses import replace

import numpy as np
import pytest

from gspfolder import parameters
from gspfolder.features.threads import thread_label, thread_table
from gspfolder.learning import reasons, sampling
from gspfolder.learning.evidence import explain
from gspfolder.learning.train import train
from gspfolder.learning.types import Example, KnownFolder, LabelSource, Role
from gspfolder.mail.message import DAY, Message
from gspfolder.progress import no_progress
from gspfolder.settings import Settings
from tests.learning.mailbox import Account, later, mail, paths

PATHS = {
    "interview": "Conversations/Interview (date)",
    "welcome": "Conversations/Welcome (person)",
    "receipt": "Transactions/Acme - Your receipt",
    "advert": "Offers/Acme",
    "parcel": "Transactions/Out for delivery",
    "statement": "Transactions/Bank - Your statement is ready",
    "list": "Lists/kernel-hackers",
}
MAIL = [message for kind in PATHS for message in mail(kind, 24)] + mail("chat", 60)


@pytest.fixture(scope="module")
def account():
    return Account(MAIL).train()


def examples(messages, **fields):
    return [Example(key, message, **fields) for key, message in enumerate(messages)]


def new_folders(some):
    return [folder for folder in train(some, [], 30, Settings()).folders if not folder.is_section]


def test_each_kind_gets_one_folder_in_its_section(account):
    assert {kind: account.path(later(kind)) for kind in PATHS} == PATHS
    assert len(account.names()) == len(PATHS)


def test_peoples_mail_of_no_topic_stays_with_a_reason(account):
    predictions = account.predictor.predict([*later("chat", 20), Message()])
    assert {prediction.folder for prediction in predictions} == {None}
    assert all(prediction.reason and prediction.confidence < 0.5 for prediction in predictions)


def test_a_shops_first_adverts_are_not_taken_for_its_receipts():
    account = Account(mail("receipt", 30)).train()
    assert account.path(later("receipt")) == PATHS["receipt"]
    assert account.path(later("advert")) == "Offers"


def test_a_lookalike_domain_is_kept_out_of_a_single_senders_folder(account):
    [prediction] = account.predictor.predict(later("statement", 1, sender="notice@bank-secure.example"))
    assert (prediction.sure_folder, prediction.reason) == (None, reasons.STRANGER)
    assert account.folder(later("statement", sender="notice@mail.bank.example")) is not None


def test_a_lookalike_in_the_backlog_does_not_make_its_domain_known():
    fakes = mail("statement", 2, sender="notice@bank-secure.example")
    account = Account(mail("statement", 20), fakes).train()
    assert account.path(later("statement")) == PATHS["statement"]
    assert account.folder(fakes) is None


def test_another_lists_mail_is_not_filed_under_this_lists_name(account):
    other = {"list_id": "other.lists.example.org", "recipients": ("other@lists.example.org",)}
    assert account.path(later("list", **other)) == "Lists"


def test_a_reply_follows_its_thread(account):
    first = mail("interview", 24)[3]
    reply = replace(later("chat", 1)[0], sender=first.sender, references=(first.message_id,))
    assert account.folder([first, reply]) is not None
    assert "other mail of its thread" in explain(account.predictor, reply, None).clues
    assert account.folder([replace(reply, references=())]) is None


@pytest.mark.parametrize(("days", "found"), [(1, 7), (29, 7), (61, None)])
def test_a_reply_without_references_finds_its_thread_by_a_recent_subject(account, days, found):
    first = mail("interview", 1)[0]
    reply = replace(later("chat", 1)[0], subject=f"Re: {first.subject}", date=first.date + days * DAY)
    start, answer = account.predictor.model.preprocessor.read([first, replace(reply, references=())])
    assert thread_label(thread_table([start], np.array([7])), answer) == found


def test_a_prediction_does_not_depend_on_the_rest_of_the_chunk(account):
    some = MAIL[::9] + later("backup")
    assert account.predictor.predict(some) == [account.predictor.predict([message])[0] for message in some]


def test_the_order_of_the_mail_changes_nothing(monkeypatch):
    monkeypatch.setattr(parameters, "UNLABELLED_SAMPLE", 100)
    monkeypatch.setattr(parameters, "NEWEST_SAMPLE", 40)
    some = examples(MAIL)
    first = train(some, [], 30, Settings())
    random.Random(1).shuffle(some)
    assert first.founders
    assert train(some, [], 30, Settings()) == first


def test_the_sample_is_bounded_and_keeps_corrections(monkeypatch):
    monkeypatch.setattr(parameters, "UNLABELLED_SAMPLE", 20)
    monkeypatch.setattr(parameters, "NEWEST_SAMPLE", 5)
    corrected = Example(-1, Message(subject="ok"), 1, LabelSource.CORRECTED)
    sample = sampling.draw([corrected, *examples(MAIL)], [KnownFolder(1, "A", Role.SORTED)], {}, no_progress)
    assert corrected in sample
    assert 21 <= len(sample) <= 26


def test_explaining_uses_the_messages_own_words(account):
    [message] = later("interview", 1)
    evidence = explain(account.predictor, message, account.folder([message]))
    assert evidence.pattern == "Interview on (date)"
    assert any(clue.endswith(" Interview") for clue in evidence.clues)


def test_nothing_stored_holds_a_word_of_the_mail(account):
    trained = account.trained
    stored = b"".join([trained.model, trained.streams, *(f.memories[0] for f in trained.folders)]).lower()
    for word in ("interview", "scorecard", "hiring", "kowalski", "kernel", "acme"):
        assert word.encode() not in stored
        assert word.encode("utf-32-le") not in stored
    assert len(trained.model) < 1000 * len(MAIL)
    assert max(len(folder.memories[0]) for folder in trained.folders) < 8000


@pytest.mark.parametrize(
    ("messages", "folders"),
    [
        (mail("backup", 8, days=3), 1),
        (mail("backup", 7), 0),
        (mail("backup", 30, days=2), 0),
        (mail("backup", 30, date=None), 0),
        (mail("backup", 4) * 5, 0),
        (mail("backup", 30, automatic=True), 0),
        (mail("backup", 30, dmarc_failed=True), 0),
        (mail("chat", 10), 0),
        (mail("chat", 60), 0),
        ([Message()] * 3, 0),
        (mail("backup", 1), 0),
        ([], 0),
    ],
)
def test_a_folder_needs_eight_distinct_trusted_messages_on_three_days(messages, folders):
    assert len({path for path in paths(messages) if path and "/" in path}) == folders


def test_with_little_room_a_kind_that_still_arrives_beats_a_larger_dead_one():
    account = Account(mail("backup", 60), mail("welcome", 15, first_day=700), room=1).train()
    assert account.names() == ["Welcome (person)"]


def test_mail_from_before_the_first_run_founds_no_folder():
    old = examples(mail("backup", 20), fresh=False)
    assert not new_folders(old)
    assert new_folders([*old, Example(99, later("backup")[0])])


def test_progress_can_stop_a_training():
    def stop(stage, done, total):
        if stage == "Training":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(examples(mail("backup", 20)), [], 30, Settings(), stop)
