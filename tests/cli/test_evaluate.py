import json

import pytest

from tests.household import command
from tests.learning.mailbox import mail, save


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    path = tmp_path_factory.mktemp("mail")
    for kind, folder in {"receipt": "Shop/Receipts", "advert": "Shop/Offers", "parcel": "Parcels"}.items():
        save(mail(kind, 20), path / folder)
    return path


def test_every_method_is_scored(tree):
    result = json.loads(command("evaluate", str(tree), "--json").out)
    assert (result["messages"], result["folders"]) == (60, 3)
    assert list(result["with_k"]) == ["kmeans", "gsp-means", "gsp-pcl", "sender", "default"]
    assert result["with_k"]["default"] == {"precision": 1, "recall": 1, "f1": 1, "ari": 1}
    # Sender rules cannot part a shop's receipts from its offers.
    assert result["as_shipped"]["sender"]["purity"] == pytest.approx(2 / 3)
    assert result["as_shipped"]["default"] == {"coverage": 1, "purity": 1, "folders": 3}
    assert result["own_folders"]["flat"]["accuracy"] == result["own_folders"]["hierarchy"]["accuracy"] == 1


def test_text_has_a_table_for_each_protocol(tree):
    lines = [line.split() for line in command("evaluate", str(tree / "Shop")).out.splitlines()]
    assert ["method", "precision", "recall", "F1", "ARI"] in lines
    assert ["default", "1.00", "1.00", "2", "what", "gspfolder", "uses"] in lines
    assert ["method", "accuracy", "precision", "coverage"] in lines


def test_mail_without_folders_cannot_be_scored(tree):
    ran = command("evaluate", str(tree / "Parcels"))
    assert ran.code == 2
    assert "1 folder" in ran.err
