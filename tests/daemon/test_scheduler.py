"""An account's waits, with clocks that the test moves and runs that it starts when APScheduler would."""

import threading
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from apscheduler.schedulers.background import BackgroundScheduler

from gspfolder import config
from gspfolder.account.job import Job
from gspfolder.daemon import scheduler
from gspfolder.daemon.worker import Failure

TICK = 10


class NeverStopped(threading.Event):
    def wait(self, timeout=None):
        return False


class Simulation:
    def __init__(self, job, wall):
        self.wall, self.uptime, self.cycles, self.outcome = wall, 0.0, [], None
        self.job, self.timer = job, BackgroundScheduler(timezone="UTC")

    def start(self):
        self.timer.start(paused=True)
        self.runner = scheduler.AccountRunner(self.job, self.timer, self, NeverStopped())

    def cycle(self, _):
        """Stands in for the pool."""
        self.cycles.append(self.uptime)
        return self.outcome

    def advance(self, seconds):
        self.uptime += seconds
        self.wall.shift(seconds)

    def run_for(self, seconds, each_second=lambda: None):
        for _ in range(seconds):
            each_second()
            if self.uptime % TICK == 0:
                self.runner.check()
            (scheduled,) = self.timer.get_jobs()
            if scheduled.next_run_time <= (now := datetime.now(UTC)):
                scheduled.modify(next_run_time=now + scheduled.trigger.interval)
                scheduled.func()
            self.advance(1)


@pytest.fixture
def daemon(tmp_path, monkeypatch):
    path = tmp_path / "config.toml"
    path.write_text(f'state_dir = "{tmp_path}"\n[accounts.a]\nhost = "localhost"\nusername = "ann"\n')
    with time_machine.travel(datetime(2026, 1, 1, tzinfo=UTC), tick=False) as wall:
        simulation = Simulation(Job.of(config.load(path)[0], "a"), wall)
        monkeypatch.setattr(scheduler, "uptime", lambda: simulation.uptime)
        monkeypatch.setattr(scheduler, "nothing_to_do", lambda _: False)
        simulation.start()
        yield simulation
        simulation.timer.shutdown()


def test_polls_go_on_when_the_clock_is_set_back(daemon):
    daemon.run_for(100)
    daemon.wall.shift(timedelta(days=-1))
    daemon.run_for(600)
    assert daemon.cycles == [0, 300, 600]


@pytest.mark.parametrize("days", [-1, 1])
def test_setting_the_clock_does_not_change_the_wait_after_a_refused_password(daemon, days):
    daemon.outcome = Failure("no", refused=True)
    daemon.run_for(100)
    daemon.wall.shift(timedelta(days=days))
    daemon.run_for(900)
    assert daemon.cycles == [0, 900]


def test_time_spent_suspended_counts_as_waiting(daemon):
    daemon.outcome = Failure("no", refused=True)
    daemon.run_for(100)
    daemon.uptime += 8000  # and APScheduler's timer has not moved
    daemon.run_for(TICK)
    assert daemon.cycles == [0, 8100]


@pytest.mark.parametrize(
    ("failure", "an_hour"),
    [
        (Failure("down"), 17),
        (Failure("no", refused=True), 3),
        (Failure("busy", wait=600), 6),
        (Failure("one folder", partial=True), 63),
    ],
)
def test_a_wake_up_every_second_does_not_shorten_the_wait_after_a_failure(daemon, failure, an_hour):
    daemon.outcome = failure
    daemon.run_for(3600, daemon.runner.wake)
    assert len(daemon.cycles) == an_hour


def test_mail_that_comes_during_the_wait_after_a_problem_is_filed_when_the_wait_ends(daemon):
    daemon.outcome = Failure("one folder", partial=True)
    daemon.run_for(2)
    daemon.runner.wake()
    daemon.run_for(200)
    assert daemon.cycles == [0, 5]


def test_a_poll_that_hangs_is_logged_once_and_stops_the_watchdog_messages(daemon, monkeypatch, caplog):
    fed = []
    monkeypatch.setattr(scheduler, "STALLED", -1)
    monkeypatch.setattr(scheduler, "nothing_to_do", lambda _: fed.extend(daemon.runner.check() for _ in "ab"))
    daemon.runner._run()
    assert fed == [False, False] and caplog.text.count("hangs, so nothing is filed") == 1
