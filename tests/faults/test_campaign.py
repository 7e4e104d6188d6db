"""A short campaign, and proof that its checks can fail. benchmarks/faults.py runs the long one."""

import math
import time

import pytest

from gspfolder.errors import GspfolderError
from gspfolder.store.database import open_store
from gspfolder.store.state import AccountState
from gspfolder.sync import corrections
from tests.faults import campaign, habits
from tests.faults.campaign import Trial
from tests.faults.scenario import Scenario


@pytest.fixture
def trial(request, temporary_scenario):
    return lambda seed: Trial(seed, temporary_scenario, request.getfixturevalue).run()


@pytest.mark.parametrize("seed", range(3))
def test_random_faults_do_no_harm(trial, seed):
    done = trial(seed)
    assert done.faults and done.harm == {}


@pytest.fixture
def harm_by(trial, monkeypatch):
    """harm_by(sabotage) runs a trial without faults in which sabotage(scenario) follows each cycle."""
    monkeypatch.setattr(campaign, "SETUPS", [("dovecot", "folders")])
    monkeypatch.setattr(Trial, "_inject_some", lambda self, action: None)

    def harm_by(sabotage):
        def cycle(scenario, **options):
            result = real_cycle(scenario, **options)
            if options.get("write", True):
                sabotage(scenario)
            return result

        real_cycle = Scenario.cycle
        monkeypatch.setattr(Scenario, "cycle", cycle)
        return trial(0).harm

    return harm_by


def first_posting(scenario):
    return scenario.owner.messages(scenario.name_of("garden"))[0]


SABOTAGE = {
    "lost": lambda s: s.owner.delete(s.owner.messages()[0]),
    "duplicated": lambda s: s.owner.copy(first_posting(s), "Mine"),
    "marked read": lambda s: s.owner.flag(first_posting(s), r"\Seen"),
    "changed": lambda s: s.owner.flag(first_posting(s), r"\Answered"),
    "misfiled": lambda s: s.owner.move(first_posting(s), s.name_of("chess")),
    "false lesson": lambda s: s.owner.move(first_posting(s), "INBOX") if s.proxy.connections < 3 else None,
    "untrue journal": lambda s: s.owner.move(s.owner.messages()[0], s.name_of("chess")),
}


@pytest.mark.parametrize("harm", SABOTAGE)
def test_harm_to_the_mail_is_counted(harm_by, harm):
    assert harm_by(SABOTAGE[harm])[harm]


def test_a_reversed_move_of_the_owners_is_counted(trial, monkeypatch):
    monkeypatch.setattr(campaign, "SETUPS", [("dovecot", "folders")])
    monkeypatch.setattr(habits, "HABITS", ["rescue"])
    monkeypatch.setattr(Trial, "_inject_some", lambda self, action: self._tidy())
    monkeypatch.setattr(corrections, "LATE_DELIVERY", math.inf)
    assert trial(0).harm.keys() == {"owner's move reversed"}


def test_a_daemon_that_overlooks_new_mail_is_silently_stuck(harm_by, monkeypatch):
    def overlook(job):
        with open_store(job.database) as db, db:
            if has_run := AccountState(db).last_good:
                AccountState(db).note_good_cycle(time.time())
        return has_run

    monkeypatch.setattr(campaign, "nothing_to_do", overlook)
    assert harm_by(lambda scenario: None) == {"silently stuck": 1}


def test_advice_that_does_not_help_is_counted(harm_by):
    def fail(scenario):
        raise GspfolderError("Run `gspfolder resume`.")

    assert harm_by(fail) == {"stuck despite advice": 1}


def test_a_stop_that_status_explains_is_no_harm(harm_by):
    once = iter(["pause"])
    assert harm_by(lambda scenario: scenario.command(next(once, "status"))) == {}


def test_mail_that_undo_leaves_behind_is_counted(harm_by, monkeypatch):
    undo = Scenario.undo
    monkeypatch.setattr(Scenario, "undo", lambda scenario: undo(scenario, last=True))
    assert harm_by(lambda scenario: None).keys() == {"left behind by undo"}
