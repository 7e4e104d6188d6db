import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
import tomlkit
from typer.main import get_command

from gspfolder.cli.main import app
from gspfolder.demo.mail import generate
from gspfolder.sections import Section
from tests import letters
from tests.household import command
from tests.servers.process import free_port

HOSTILE = "=?utf-8?q?Your_order_=1B[2J=07_[bold]=E2=80=AE#123456_has_shipped?="


@pytest.mark.parametrize("name", ["", *get_command(app).commands])
def test_help_fits_80_columns(name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    ran = command(*name.split(), "--help")
    assert ran.code == 0 and max(map(len, ran.out.splitlines())) <= 80


def test_no_summary_of_a_command_is_cut_short(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    summaries = command("--help").out.partition("Commands:")[2]
    assert "undo" in summaries and "..." not in summaries


def test_status_and_the_resting_daemon_load_none_of_the_engine(house):
    script = (
        "import sys, gspfolder.daemon.scheduler; from gspfolder.cli.main import invoke;"
        f"invoke(['--config', {str(house.config)!r}, 'status']);"
        "print({'numpy', 'spacy', 'sklearn', 'mailparser', 'keyring', 'rich'} & set(sys.modules))"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert out.startswith("test: not run yet\nLast good cycle: never\n") and out.endswith("\nset()\n")


def test_shell_completion_offers_the_commands():
    asked = {"_GSPFOLDER_COMPLETE": "complete_bash", "COMP_WORDS": "gspfolder re", "COMP_CWORD": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "gspfolder"], env=os.environ | asked, capture_output=True, text=True
    )
    assert done.stdout.split() == ["report", "resume"]


def test_the_demo_sorts_into_folders_and_accounts_for_every_message():
    ran = command("demo", "--json")
    names = [folder["name"] for folder in ran.json["folders"] if folder["messages"] >= 8]
    assert ran.code == 0 and len(names) >= 8
    assert {folder["section"] for folder in ran.json["folders"]} == {*Section, None}
    assert [f["messages"] for f in ran.json["folders"] if f["name"] == "Sorted/Lisbon"] == [4]
    in_sections = [f["messages"] for f in ran.json["folders"] if f["name"] == f"Sorted/{f['section']}"]
    assert sum(in_sections) >= 25
    assert any("ask you to act" in reason for reason in ran.json["staying"])
    filed = sum(folder["messages"] for folder in ran.json["folders"])
    assert filed + sum(ran.json["staying"].values()) == len(generate(datetime.now(UTC)))


def test_each_broken_account_gets_one_line_and_the_others_go_on(house):
    owner = house.owner
    owner.seed(letters.inbox())
    document = tomlkit.parse(house.config.read_text())
    broken = {
        "wrong": owner.settings(username="stranger", password_command=["echo", "guess"]),
        "away": owner.settings(port=free_port()),
        "typo": owner.settings(max_folder=3),
        "astray": owner.server.owner().settings(watch=["Inbx"]),
    }
    document["accounts"] = broken | {"good": owner.settings()}
    house.config.write_text(document.as_string())
    ran = house.command("run", "--once")
    assert ran.code == 2 and ran.out.startswith("good: read 70") and len(house.folders()) == 4
    assert len(ran.err.splitlines()) == len(broken)
    assert all(f" {name}: " in ran.err or f"accounts.{name}." in ran.err for name in broken)
    (away,) = house.command("status", "--account", "away", "--json").json["accounts"]
    assert away["last_error"]["text"] in ran.err


@pytest.mark.parametrize("arguments", [("run", "--once"), ("status",), ("check",)])
def test_a_missing_config_points_to_init(tmp_path, arguments):
    ran = command("--config", tmp_path / "none.toml", *arguments)
    assert (ran.code, ran.err.count("\n")) == (2, 1) and "gspfolder init" in ran.err


def test_a_damaged_store_names_the_fix_and_the_fix_works(settled):
    settled.job.database.write_bytes(b"not a database" * 100)
    for arguments in (("run", "--once"), ("status",)):
        assert "`gspfolder resume`" in settled.command(*arguments).err
    assert settled.command("resume").code == 0
    assert settled.command("run", "--once").code == 0


def test_forget_removes_even_a_damaged_store(settled):
    settled.job.database.write_bytes(b"not a database" * 100)
    assert settled.command("forget", "--yes").code == 0
    assert not settled.job.state_dir.exists()


def test_check_says_when_there_is_no_sent_folder(house):
    assert "no Sent folder" in house.command("check").out
    house.owner.create("Sent")
    (result,) = house.command("check", "--json").json["accounts"]
    assert (result["sent"], result["warnings"], result["watched"]) == (["Sent"], [], {"INBOX": 0})


def test_status_counts_folders_and_waiting_mail(settled):
    settled.owner.deliver(letters.raw("orders", 50), flags=letters.SEEN)
    settled.cycle()
    (status,) = settled.command("status", "--json").json["accounts"]
    counts = {folder["name"]: (folder["messages"], folder["waiting"]) for folder in status["folders"]}
    assert [counts.pop(section) for section in settled.sections()] == [(0, 0)] * 3
    assert counts == {settled.home(kind): (14, 0) for kind in letters.USUAL[1:]} | {
        max(settled.where("orders")): (14, 1)
    }
    assert status["staying"] == {"no folder fits it well enough": 14, "it is still recent": 1}
    assert status["last_good_cycle"] and status["last_error"] is None


def test_plan_shows_the_tree_and_says_why_each_message_is_held(house):
    house.owner.seed(
        letters.adverts("Larkspur", 10) + letters.adverts("Quince") + letters.letters("orders", 10)
    )
    alarm = letters.raw("orders", 50, {"Subject": "Your payment failed"}, "Your bill is past due. Pay now.")
    house.owner.deliver(alarm, arrived=datetime.now(UTC) - timedelta(days=10))
    house.owner.deliver(letters.raw("orders", 51), flags=letters.SEEN)
    (plan,) = house.command("plan", "--json").json["accounts"]
    rows = [(folder["section"], len(folder["messages"]), folder["later"]) for folder in plan["folders"]]
    assert rows == [("Transactions", 10, 1), ("Offers", 1, 0), ("Offers", 10, 0)]
    held = {one["message_id"].strip("<>"): one for one in plan["held"]}
    needed, recent = (held.pop(letters.message_id("orders", n).strip("<>")) for n in (50, 51))
    assert (needed["needs_owner"], recent["needs_owner"], held) == (True, False, {})
    shown = house.command("plan").out
    assert needed["reason"] in shown and needed["reason"] in house.command("status").out
    assert "      1  Sorted/Offers  [new]\n" in shown and "     10    Larkspur  [new]\n" in shown


def test_check_names_a_wait_for_a_folder_that_does_not_exist(house):
    house.configure(waits={"Ofers": "0s", "Lists": "1h"})
    (result,) = house.command("check", "--json").json["accounts"]
    assert ['"Offers"' in line for line in result["warnings"] if line.startswith("waits")] == [True]


def test_explain_gives_the_evidence_or_the_reason_for_staying(settled):
    def explained(kind, number):
        (one,) = settled.command("explain", letters.message_id(kind, number), "--json").json["messages"]
        return one

    orders = settled.home("orders")
    settled.owner.move(settled.mail("orders")[0], "INBOX")
    settled.receive("orders", 1, flags=(r"\Flagged",))
    filed = explained("interviews", 3)
    assert filed["outcome"] == f"filed in {settled.home('interviews')}"
    assert (
        filed["confidence"] > 0.5 and "(date)" in filed["pattern"] and filed["evidence"] and filed["journal"]
    )
    assert explained("orders", 0)["outcome"] == f"stays, because you moved it out of {orders}"
    assert explained("orders", 100)["outcome"] == "stays, because it is flagged"
    assert explained("chatter", 2)["outcome"].startswith("stays, because")
    assert "newest of 14 matches" in settled.command("explain", "monthly", "STATEMENT").out
    assert settled.command("explain", "quokka").code == 1


def test_subjects_reach_the_terminal_as_text(house):
    raw = letters.raw("orders", 60, {"Subject": "x"}).replace(b"Subject: x", f"Subject: {HOSTILE}".encode())
    house.owner.seed(letters.inbox())
    house.owner.deliver(raw, flags=letters.SEEN)
    shown = house.command("plan").out + house.command("explain", letters.message_id("orders", 60)).out
    assert shown.count("[bold]") >= 2
    assert not set(shown) & set("\x1b\x07\u202e")


def test_forget_finds_the_state_of_an_account_that_left_the_config(settled):
    settled.config.write_text(settled.config.read_text().replace("accounts.test", "accounts.home"))
    out = settled.command("forget", "--yes").out
    assert "home: it had no state" in out and '--account "test"' in out and settled.job.database.exists()
    assert settled.command("forget", "--yes", "--account", "test").code == 0
    assert not settled.job.state_dir.exists()
