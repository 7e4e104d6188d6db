import json

import pytest

from tests.household import command
from tests.learning.mailbox import mail, save


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    path = tmp_path_factory.mktemp("mail")
    save(mail("interview", 12) + mail("backup", 10), path / "a")
    save(mail("backup", 2) + mail("chat", 3), path / "b")
    (path / "b" / "empty.eml").touch()
    return path


def cluster(*arguments):
    ran = command("cluster", "--json", *map(str, arguments))
    assert ran.code == 0
    return json.loads(ran.out)


def keys(result):
    return sorted(
        m["key"] for some in [*(f["messages"] for f in result["folders"]), result["unfiled"]] for m in some
    )


def test_json_lists_every_message_once_under_its_folder(tree):
    result = cluster(tree, tree / "a")
    assert [(f["section"], f["name"], len(f["messages"])) for f in result["folders"]] == [
        ("Conversations", "Interview (date)", 12),
        ("Notifications", "Server - Nightly backup finished", 12),
    ]
    assert keys(result) == sorted(map(str, tree.glob("*/*")))
    assert {"key": str(tree / "b" / "empty.eml"), "subject": "", "date": None} in result["unfiled"]


@pytest.mark.parametrize("method", ["default", "gsp-pcl", "gsp-means", "kmeans"])
def test_with_k_every_message_is_in_one_of_k_named_clusters(tree, method):
    result = cluster(tree, "--k", 4, "--method", method, "--seed", 3)
    assert len({folder["name"].casefold() for folder in result["folders"]}) == 4
    assert not result["unfiled"]
    assert keys(result) == sorted(map(str, tree.glob("*/*")))
    assert result == cluster(tree, "--k", 4, "--method", method, "--seed", 3)


def test_text_shows_folders_and_totals(tree):
    out = command("cluster", str(tree)).out
    assert "     12  Conversations/Interview (date)\n" in out
    assert out.endswith("24 of 28 messages in 2 folders; 4 would stay in the inbox.\n")


def test_an_empty_folder_is_fine(tmp_path):
    assert cluster(tmp_path) == cluster(tmp_path, "--k", 2) == {"folders": [], "unfiled": []}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--method", "kmeans"], "add --k"),
        (["--k", "500"], "Lower --k"),
        (["--k", "0"], "--k"),
        (["--seed", "-1"], "--seed"),
        (["no/such/path"], "no/such/path"),
    ],
)
def test_mistakes_are_usage_errors(tree, arguments, cause):
    ran = command("cluster", str(tree), *arguments)
    assert (ran.code, ran.out) == (2, "")
    assert cause in ran.err
