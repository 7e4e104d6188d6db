import io
import os
import shlex
import subprocess
import sys
import tomllib

import pytest

from gspfolder import config
from gspfolder.cli import init_account
from gspfolder.errors import UsageError
from tests import letters

pytestmark = pytest.mark.usefixtures("trainings_are_shared")


@pytest.fixture
def newcomer(house):
    """Has a mailbox, and a config file with nothing but a comment and the state folder."""
    house.owner.seed(letters.aged(letters.inbox(), 2))
    house.config.write_text(f'# my own note\nstate_dir = "{house.folder / "state"}"\n')
    return house


def init(house, *arguments, password=None):
    owner = house.owner
    server = ["--account", "test", "--port", owner.port, "--security", "none"]
    secret = ["--password-command", shlex.join(["printf", "%s", password or owner.password])]
    return house.command("init", *server, *secret, *arguments)


def unattended(house, *arguments, **options):
    return init(house, "--yes", "--address", house.owner.user, "--host", "127.0.0.1", *arguments, **options)


def test_answers_at_the_prompts_decide_what_run_does(newcomer, monkeypatch):
    before = newcomer.owner.snapshot()
    # 1 is Transactions, with 2 and 3 in it, and 5 lies in Notifications.
    changes = ["1 a/b", "1 Money", "2 Mine", "nonsense", "99", "3=3", "3=2", "3 Late", "5", "y", ""]
    answers = [newcomer.owner.user, "127.0.0.1", *changes, "hourly", "weekly", "3m", "4w", "n"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(answers) + "\n"))
    ran = init(newcomer)
    assert ran.code == 0 and newcomer.owner.snapshot() == before
    assert newcomer.config.read_text().startswith("# my own note\n")
    assert "     28    Mine  [2]" in ran.out.rpartition("like this:")[2]
    assert newcomer.command("run", "--once").code == 0
    assert newcomer.home("orders") == newcomer.home("statements") == "Sorted/Money/Mine"
    assert newcomer.home("interviews") == "INBOX" and newcomer.home("garden") == "Sorted/Lists/garden"
    account = config.load(newcomer.config)[0].accounts["test"]
    assert (account.digest, account.archive_after) == ("weekly", 28 * 86400) and "less than a day" in ran.out


def test_mail_that_will_be_filed_after_its_wait_is_not_also_counted_as_staying(newcomer):
    newcomer.owner.deliver(letters.raw("orders", 100), flags=letters.SEEN)
    assert "still recent" not in unattended(newcomer).out
    assert "still recent" in newcomer.command("status").out


def proposed(house, word):
    (plan,) = house.command("plan", "--json").json["accounts"]
    return next(folder["name"] for folder in plan["folders"] if word in folder["name"].casefold())


def test_after_a_merge_both_sorts_of_mail_go_to_the_one_folder(newcomer):
    unattended(newcomer)
    orders, statements = proposed(newcomer, "order"), proposed(newcomer, "statement")
    merges = ("--merge", f"{orders}={statements}", "--merge", "garden = Notifications")
    assert unattended(newcomer, *merges).code == 0
    newcomer.command("run", "--once")
    newcomer.owner.delete(newcomer.mail("orders"))
    for first in (100, 200):
        assert newcomer.receive("orders", 10, first) == newcomer.receive("statements", 10, first)
        assert newcomer.receive("garden", 10, first) == {"Sorted/Notifications": 10}
        newcomer.receive("builds", 10, first)  # causes a training
    assert newcomer.home("orders") == newcomer.home("statements") == statements


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--merge=garden", "A=B"),
        ("--merge=garden=garden", "itself"),
        ("--merge=Offers=Lists", "is a section"),
        ("--merge=garden=Conversations", "only folders"),
        ("--rename=garden=Offers", "already"),
        ("--digest=hourly", "daily, weekly or off"),
    ],
)
def test_a_mistaken_option_is_named(newcomer, option, words):
    ran = unattended(newcomer, option)
    assert ran.code == 2 and words in ran.err


@pytest.mark.parametrize("mode", ["folders", "keywords"])
def test_a_rejected_section_leaves_its_mail_alone(newcomer, mode):
    newcomer.configure(mode=mode)
    options = ("--reject", "Transactions", "--reject", "offers", "--digest", "Daily")
    assert newcomer.command("init", "--account", "test", "--yes", *options).code == 0
    assert config.load(newcomer.config)[0].accounts["test"].digest == "daily"
    newcomer.configure(mode=mode)
    newcomer.owner.seed(letters.adverts("Larkspur", 10) + letters.letters("invoices", 2))
    assert newcomer.cycle().filed == 28  # the interviews and the list
    (status,) = newcomer.command("status", "--json").json["accounts"]
    assert [off["reason"] for off in status["switched_off"]] == ["you rejected it"] * 2
    if mode == "folders":
        newcomer.owner.create("Sorted/Transactions")
        assert newcomer.cycle().filed == 30


def test_someone_with_an_empty_inbox_sees_the_folders_that_they_will_get(newcomer):
    newcomer.owner.create("Archive")
    newcomer.owner.move(newcomer.owner.messages(), "Archive")
    ran = unattended(newcomer, "--rename", "garden=Plot")
    assert "No mail is waiting" in ran.out and "  Plot  [" in ran.out and "order" in ran.out
    assert config.load(newcomer.config)[0].accounts["test"].digest == "off"
    newcomer.receive("chatter", 1)
    newcomer.owner.delete(newcomer.owner.messages())
    newcomer.cycle()
    assert newcomer.receive("garden", 1) == {"Sorted/Lists/Plot": 1}


def test_it_runs_from_options_and_again_on_the_same_account(newcomer):
    assert unattended(newcomer).code == 0
    text = newcomer.config.read_text()
    assert unattended(newcomer, "--reject", "nothing like it").code == 2
    assert unattended(newcomer, "--reject", "Sorted/Lists/garden").code == 0
    assert newcomer.config.read_text() == text
    newcomer.command("run", "--once")
    assert newcomer.receive("garden", 12) == {"INBOX": 12}
    assert len(newcomer.folders()) == 3


def test_a_refused_password_saves_nothing(newcomer):
    text = newcomer.config.read_text()
    ran = unattended(newcomer, password="guess")
    assert ran.code == 1 and ran.err.count("\n") == 1 and newcomer.config.read_text() == text


def test_a_piped_password_goes_to_the_keyring_and_forget_removes_it(newcomer, keyring, monkeypatch):
    owner = newcomer.owner
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"{owner.password}\n".encode())))
    server = ("--host", f"127.0.0.1:{owner.port}", "--security", "none")
    assert newcomer.command("init", "--yes", "--address", owner.user, *server).code == 0
    assert owner.password not in newcomer.config.read_text()
    assert newcomer.command("check").code == 0
    assert "removed its secret" in newcomer.command("forget", "--yes").out
    assert "gspfolder login" in newcomer.command("check").err


def test_own_folders_are_tried_and_offered(newcomer):
    for kind in ("orders", "builds", "invoices"):
        newcomer.owner.seed(letters.letters(kind, 40, first=20), f"Mine/{kind}")
    ran = unattended(newcomer)
    assert "3 folders of your own" in ran.out and "100% of that where you put it" in ran.out
    assert unattended(newcomer, "--use-folders", "Mine/*").code == 0
    assert config.load(newcomer.config)[0].accounts["test"].use_folders == ("Mine/*",)
    newcomer.command("run", "--once")
    assert newcomer.home("orders") == "Mine/orders"
    assert not [folder for folder in newcomer.folders() if "order" in folder]


def test_the_installed_unit_starts_this_installation(newcomer, tmp_path, monkeypatch):
    fake = tmp_path / "bin" / "systemctl"
    fake.parent.mkdir()
    fake.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\n')
    fake.chmod(0o755)
    monkeypatch.setenv("PATH", f"{fake.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    newcomer.config = newcomer.config.rename(tmp_path / "my config.toml")
    assert unattended(newcomer, "--service").code == 0
    assert (
        "--user enable gspfolder.service\n--user restart gspfolder.service"
        in (tmp_path / "calls").read_text()
    )
    unit = (tmp_path / "systemd/user/gspfolder.service").read_text()
    (start,) = [
        line.removeprefix("ExecStart=") for line in unit.splitlines() if line.startswith("ExecStart=")
    ]
    subprocess.run([*shlex.split(start), "--once"], check=True, cwd="/")
    assert len(newcomer.folders()) == 4


def test_large_providers_need_only_the_address(tmp_path):
    def settings(address, client_id=None):
        given = init_account.Given(address, *[None] * 7, client_id)
        job, text = init_account.choose(tmp_path / "config.toml", given, ask=False)
        return tomllib.loads(text)["accounts"][job.name]

    assert settings("sam@gmail.com") == {"host": "imap.gmail.com", "username": "sam@gmail.com"}
    assert settings("sam@hotmail.de", "app")["oauth"] == {"client_id": "app"}
    with pytest.raises(UsageError, match="--client-id"):
        settings("sam@outlook.com")
    with pytest.raises(UsageError, match="--host"):
        settings("sam@example.org")
