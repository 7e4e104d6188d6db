"""The daemon as a process: readiness, new mail, commands beside it, and a clean stop."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest
import tomlkit

from gspfolder.account.locks import store_lock
from gspfolder.daemon.scheduler import retry_after
from gspfolder.daemon.worker import Failure
from gspfolder.progress import no_progress
from tests import letters
from tests.household import Household
from tests.servers import quirks
from tests.servers.process import wait_for
from tests.servers.proxy import Proxy


def eventually(condition):
    wait_for(condition, 90)


@contextlib.contextmanager
def daemon(house, patch="", redirect="", exit_code=0, **environment):
    """Yields a function that reads the log. Leaving the block sends SIGTERM and expects a clean stop.

    `patch` is code that runs in the daemon's process first.
    """
    log = house.folder / "log"
    imports = "from gspfolder.cli.main import main; from gspfolder.daemon import pool, scheduler"
    code = f"{imports}\n{patch}\nmain()"
    shell = ["sh", "-c", f'exec "$@" {redirect}', "sh"]
    arguments = [*shell, sys.executable, "-c", code, "--config", house.config, "run"]
    with (
        log.open("w") as stream,
        subprocess.Popen(arguments, stderr=stream, env=os.environ | environment) as process,
    ):
        try:
            yield log.read_text
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == exit_code
        finally:
            process.kill()


def add_account(house, name, settings):
    document = tomlkit.parse(house.config.read_text())
    document["accounts"][name] = settings
    house.config.write_text(document.as_string())


def in_workers(house, code):
    """The environment in which each worker runs this code as it starts."""
    (house.folder / "sitecustomize.py").write_text(
        f"import os, sys\nif 'daemon.worker' in sys.orig_argv[-1]: {code}\n"
    )
    return {"PYTHONPATH": f"{house.folder}:{Path(__file__).parents[2]}"}


def test_the_daemon_files_new_mail_and_answers_to_commands_and_systemd(settled):
    garden, owner = settled.home("garden"), settled.owner
    settled.configure(interval="1s")
    add_account(settled, "broken", owner.settings(username="other", password_command=["false"]))
    with tempfile.TemporaryDirectory() as short, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"{short}/notify")
        systemd.settimeout(60)
        environment = {
            "NOTIFY_SOCKET": f"{short}/notify",
            "WATCHDOG_USEC": "3000000",
            "JOURNAL_STREAM": "1:1",
        }
        with daemon(settled, **environment) as log:
            assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
            owner.deliver(letters.raw("garden", 50, {"Subject": "[garden] quince mulch"}))
            eventually(lambda: "filed 1" in log())
            assert owner.messages(garden, subject="quince")
            assert settled.command("explain", "quince", "--account", "test").code == 0
            assert "put back 1 message" in settled.command("undo", "--last", "--yes", "--account", "test").out
            eventually(lambda: "broken: stuck" in settled.command("status").out)
            assert "test: healthy" in settled.command("status").out
            settled.command("forget", "--yes", "--account", "test")
            eventually(lambda: "Its state was removed" in log())
    assert not settled.job.database.exists()
    assert "<6>test: read 1, filed 1\n" in log() and "<3>broken: password_command" in log()
    assert "quince" not in log() and "Traceback" not in log()


def test_a_store_that_is_lost_under_the_daemon_is_rebuilt(settled):
    garden = settled.home("garden")
    settled.configure(interval="1s")
    with daemon(settled) as log:
        settled.owner.deliver(letters.raw("garden", 50))
        eventually(lambda: "filed 1" in log())
        with store_lock(settled.job.state_dir, no_progress):
            for path in settled.job.state_dir.glob("store.sqlite*"):
                path.unlink()
        settled.owner.deliver(letters.raw("garden", 51, {"Subject": "[garden] quince mulch"}))
        eventually(lambda: settled.owner.messages(garden, subject="quince"))
        eventually(lambda: settled.command("status", "--check").code == 0)


def test_a_forgotten_account_is_not_healthy_and_rests_until_it_is_resumed(settled):
    garden = settled.home("garden")
    settled.configure(interval="1s")
    with daemon(settled, WATCHDOG_USEC="1000000") as log:
        settled.owner.deliver(letters.raw("garden", 50))
        eventually(lambda: "filed 1" in log())
        settled.command("forget", "--yes")
        settled.owner.deliver(letters.raw("garden", 51, {"Subject": "[garden] quince mulch"}))
        eventually(lambda: "Its state was removed" in log())
        assert settled.command("status", "--check").code == 1 and not settled.job.database.exists()
        settled.command("resume")
        eventually(lambda: settled.owner.messages(garden, subject="quince"))
    assert log().count("Its state was removed") == 1


def test_a_resting_daemon_only_asks_for_the_status(dovecot, settled):
    with Proxy(settled.owner) as proxy:
        settled.configure(interval="1s")
        settled.cycle()
        proxy.log.clear()
        with daemon(settled):
            eventually(lambda: len(proxy.sent("LOGOUT")) >= 2)
        assert proxy.sent("STATUS") and not proxy.sent("UID FETCH", "UID SEARCH") and not proxy.writes()


def test_sigterm_during_the_first_sort_stops_cleanly_and_the_next_run_finishes(house):
    house.owner.seed(letters.inbox())
    before = house.owner.census()
    with Proxy(house.owner) as proxy:
        house.configure()
        with daemon(house) as log:
            eventually(proxy.body_fetches)
        assert log() == "Watching test\nStopped\n"
        house.cycle()
    assert len(house.folders()) == 4 and house.owner.census() == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_that_also_hits_a_starting_worker_is_no_error(house, number):
    """Ctrl-C goes to the whole process group, and a supervisor's SIGTERM may."""
    done = subprocess.run(
        [sys.executable, "-m", "gspfolder", "--config", house.config, "run"],
        env=os.environ | in_workers(house, f"os.killpg(0, {number:d})"),
        start_new_session=True,
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert (done.returncode, done.stderr) == (0, "Watching test\nStopped\n")
    assert "Last error" not in house.command("status").out


def test_retries_back_off_and_a_refused_password_waits_far_longer():
    assert [retry_after(Failure("down"), n, 300) for n in (1, 2, 3, 5000)] == [5, 10, 20, 300]
    assert [retry_after(Failure("no", refused=True), n, 1) for n in (1, 2, 5000)] == [900, 1800, 14400]
    assert retry_after(Failure("busy", wait=200), 1, 60) == 200
    assert [retry_after(Failure("one folder", partial=True), n, 3600) for n in (1, 5000)] == [5, 60]


@pytest.mark.parametrize("redirect", ["2>/dev/full", "2>&-"])
def test_a_log_that_cannot_be_written_stops_nothing(settled, redirect):
    garden = settled.home("garden")
    add_account(settled, "mistaken", {"host": 5})
    settled.owner.deliver(letters.raw("garden", 50, {"Subject": "[garden] quince mulch"}))
    with daemon(settled, redirect=redirect, exit_code=2):
        eventually(lambda: settled.owner.messages(garden, subject="quince"))


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("os.kill(os.getpid(), 9)", "out of memory"),
        ("os._exit(7)", "ended early (exit code 7)"),
        ("os.kill(os.getpid(), 19)", "made no progress"),
    ],
    ids=["killed", "crashed", "stalled"],
)
def test_a_lost_worker_is_reported_with_its_cause_and_the_cycle_is_tried_again(house, fault, expected):
    armed = house.folder / "armed"
    armed.touch()
    environment = in_workers(house, f"os.path.exists('{armed}') and {fault}")
    patch = "scheduler.FIRST_RETRY = 0.1; pool.STALLED = 4; pool.STOP_PATIENCE = 1"
    with daemon(house, patch, **environment) as log:
        eventually(lambda: expected in " ".join(house.command("status").out.split()))
        armed.unlink()
        eventually(lambda: "Working again" in log())
    assert expected in log() and "Next try in" in log()
    assert house.command("status", "--check").code == 0


def test_mail_is_filed_while_the_servers_of_other_accounts_hang(dovecot, settled):
    released, hung = threading.Event(), []
    hang = quirks.on(["LOGIN"], quirks.before(lambda: hung.append(1) or released.wait()))
    with contextlib.ExitStack() as stack:
        for number in range(3):
            owner = stack.enter_context(contextlib.closing(dovecot.owner()))
            stack.enter_context(Proxy(owner, hang))
            add_account(settled, f"hung{number}", owner.settings())
        stack.callback(released.set)
        with daemon(settled) as log:
            eventually(lambda: len(hung) == 3)
            settled.owner.deliver(letters.raw("garden", 50))
            eventually(lambda: "test: read 1, filed 1" in log())
            assert "timed out" not in log()


def test_first_sorts_take_turns_and_each_is_finished(dovecot, house):
    """With one worker and turns of no length, a sort is interrupted at every point where it can be."""
    (folder := house.folder / "other").mkdir()
    with contextlib.closing(dovecot.owner()) as owner:
        houses = [house, Household(owner, folder)]
        for one in houses:
            one.owner.seed(letters.letters("garden", 14) + letters.letters("orders", 14))
        before = [one.owner.census() for one in houses]
        add_account(house, "other", owner.settings())
        patch = "pool.WORKERS = 1; pool.TIME_LIMIT = 0"
        with daemon(house, patch) as log:
            # Some ten workers start, one after another. The log is cheaper to poll than the status.
            wait_for(lambda: len(set(re.findall(r"(?m)^(\w+): .*filed", log()))) == 2, 300)
            eventually(lambda: house.command("status", "--check").code == 0)
        assert all(f"{name}: Reading mail: waits for its turn" in log() for name in ("test", "other"))
        assert "Filing: waits for its turn" in log()
        assert [one.owner.census() for one in houses] == before
        assert not any(one.owner.messages() for one in houses)
