"""Servers that say OK to a write, and carry it out a moment later."""

import pytest

from tests.servers import quirks, simulated

EVERY_WRITE = ("CREATE", "RENAME", "DELETE", "UID MOVE", "UID COPY", "UID STORE", "UID EXPUNGE")


def test_the_first_sort_on_wildduck_has_no_problem(new_scenario):
    scenario = new_scenario()
    assert scenario.attempt(scenario.cycle, simulated.wildduck()) == []
    scenario.check_sorted()


@pytest.mark.parametrize(
    ("variant", "mode"), [("dovecot", "folders"), ("copying", "folders"), ("dovecot", "keywords")]
)
def test_a_sort_and_its_undo_wait_for_every_write(new_scenario, variant, mode):
    scenario = new_scenario(variant, mode=mode)
    before = scenario.owner.folders()
    with scenario.proxy.misbehaving(quirks.acts_late(EVERY_WRITE)):
        stats = scenario.cycle().stats
        assert (stats.problems, stats.doubled) == ([], 0)
        scenario.check_sorted()
        assert scenario.attempt(scenario.undo) == []
    assert scenario.owner.folders() == before and not scenario.filed() and not scenario.damage()


def test_a_folder_that_appears_only_after_the_cycle_is_not_taken_for_deleted(new_scenario):
    scenario = new_scenario()
    problems = scenario.attempt(scenario.cycle, quirks.acts_late(["CREATE"], commands=10_000))
    assert "does not list it" in problems[0]
    assert scenario.cycle().stats.problems == []
    scenario.check_sorted()
