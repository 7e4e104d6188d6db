"""A folder that gathers filed mail, and its undo, with the connection cut at every write."""

import itertools

import pytest

from tests.servers import quirks
from tests.servers.wire import WRITES
from tests.trips import LISBON, STOCKHOLM


@pytest.mark.parametrize("cut", [quirks.cut_before, quirks.cut_after], ids=["before", "after"])
@pytest.mark.parametrize("variant", ["dovecot", "copying"])
def test_a_cut_at_any_write_is_made_good(temporary_scenario, variant, cut):
    for nth in itertools.count():
        with temporary_scenario(variant, messages=LISBON + STOCKHOLM) as scenario:
            scenario.cycle()
            scenario.owner.create("Sorted/Lisbon")
            scenario.attempt(scenario.cycle, in_cycle := quirks.on(WRITES, cut, nth))
            assert not scenario.cycle().stats.corrections
            assert {held.raw for held in scenario.filed()["Sorted/Lisbon"]} == {one.raw for one in LISBON}
            scenario.attempt(scenario.undo, in_undo := quirks.on(WRITES, cut, nth))
            assert scenario.attempt(scenario.undo) == []
            scenario.check_unharmed()
            assert scenario.filed() == {} and scenario.journal_is_true()
        if not (in_cycle.struck or in_undo.struck):
            break
    assert nth >= 3
