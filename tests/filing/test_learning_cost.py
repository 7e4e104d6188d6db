"""A cycle predicts what may have changed, and no more."""

import pytest

from gspfolder.learning.predict import Predictor
from tests import letters


@pytest.fixture
def predicted(monkeypatch):
    """The Message-IDs that are predicted outside a training."""
    ids, predict = [], Predictor.predict

    def recording(predictor, messages, *args, **options):
        ids.extend(f"<{message.message_id}>" for message in messages)
        return predict(predictor, messages, *args, **options)

    monkeypatch.setattr(Predictor, "predict", recording)
    return ids


def test_one_new_message_costs_one_prediction_and_no_training(settled, predicted):
    settled.owner.seed(letters.letters("orders", 1, 100))
    stats = settled.cycle()
    assert (stats.filed, stats.trained) == (1, False) and settled.where("chatter")["INBOX"]
    assert not settled.cycle().trained
    assert predicted == [letters.message_id("orders", 100)]


def test_writing_to_someone_has_their_waiting_mail_predicted_again(settled, predicted):
    settled.owner.seed(letters.letters("chatter", 1, 100, headers={"From": "ann@lee.example"}))
    settled.cycle()
    predicted.clear()
    settled.owner.seed(letters.letters("chatter", 1, 101, headers={"To": "Ann <Ann@lee.example>"}), "Sent")
    assert not settled.cycle().trained
    assert predicted == [letters.message_id("chatter", 100)]


def test_a_senders_other_mail_has_its_waiting_mail_predicted_again_but_lifts_no_hold(settled, predicted):
    sender = {"From": "Kiosk <no-reply@kiosk.example>"}
    text = "Zamówienie zostało opłacone."  # the built-in words cannot read it, so it is held for being new
    settled.configure(wait="0s")
    settled.owner.deliver(letters.raw("orders", 200, sender | {"Subject": "Paragon 5521"}, text))
    assert not settled.cycle().filed
    earlier = [letters.raw("orders", n, sender | {"Subject": f"Paragon {n}7"}, text) for n in range(150, 154)]
    settled.owner.seed(earlier, "Archive")
    predicted.clear()
    stats = settled.cycle()
    assert (stats.filed, stats.trained) == (0, False) and letters.message_id("orders", 200) in predicted
