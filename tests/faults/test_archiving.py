"""archive_after: what goes, what stays, and that it is as safe as any other move."""

import itertools
from dataclasses import replace

import pytest

from tests import letters
from tests.faults import samples
from tests.servers import quirks
from tests.servers.wire import WRITES

READ = (r"\Seen",)
OLD = letters.aged([samples.personal(number, READ) for number in (0, 1)], 31)
STAYING = letters.aged([samples.personal(2), samples.personal(3, (*READ, r"\Flagged"))], 31)
STAYING += letters.aged([samples.personal(4, READ)], 29)


def raws(mail):
    return {one.raw for one in mail}


@pytest.mark.parametrize("variant", ["dovecot", "dotted", "copying", "cyrus", "gmail"])
def test_old_read_mail_without_a_folder_is_archived_explained_and_undone(new_scenario, variant):
    scenario = new_scenario(variant, messages=OLD + STAYING, archive_after="30d")
    archive = "Archived" if variant == "gmail" else "Archive"
    assert "moves 2 read messages to the Archive" in scenario.command("plan").out
    for _ in range(2):
        assert not scenario.cycle().stats.problems
        assert raws(scenario.owner.messages(archive)) == raws(OLD)
        assert "archived, because" in scenario.command("explain", "Lunch").out
        assert f"INBOX → {archive}" in (log := scenario.command("log").out) and "Lunch" in log
    assert scenario.undo(folder=archive).messages == 2
    scenario.cycle()
    assert raws(scenario.owner.messages()) == raws(OLD + STAYING)
    scenario.check_unharmed()


def test_the_archives_own_mail_is_not_listed_and_what_the_owner_takes_back_stays(new_scenario, days_pass):
    scenario = new_scenario(messages=OLD + STAYING, archive_after="30d")
    scenario.deliver(*samples.POSTINGS, folder="Archive")
    scenario.cycle()
    scenario.cycle()
    scenario.owner.move(scenario.owner.messages("Archive", "Lunch"), "INBOX")
    days_pass(2)
    assert scenario.cycle().stats.filed == 1
    assert raws(scenario.owner.messages()) == raws([OLD[0], *STAYING[:2]])
    assert "grower" not in scenario.command("status").out and not scenario.filed()
    scenario.check_unharmed()


def test_a_kept_sender_and_mail_that_was_just_opened_stay(new_scenario):
    scenario = new_scenario(
        messages=[replace(OLD[0], flags=()), OLD[1]], archive_after="30d", keep="@home1.example"
    )
    scenario.cycle()
    scenario.owner.flag(scenario.owner.messages(), r"\Seen")
    assert scenario.cycle().stats.filed == 0


@pytest.mark.parametrize("cut", [quirks.cut_before, quirks.cut_after], ids=["before", "after"])
@pytest.mark.parametrize("variant", ["dovecot", "copying"])
def test_a_cut_at_any_write_is_made_good(temporary_scenario, variant, cut):
    for nth in itertools.count():
        with temporary_scenario(variant, messages=OLD + STAYING, archive_after="30d") as scenario:
            scenario.attempt(scenario.cycle, fault := quirks.on(WRITES, cut, nth))
            assert scenario.attempt(scenario.cycle) == []
            assert raws(scenario.owner.messages()) == raws(STAYING)
            scenario.attempt(scenario.undo, quirks.on(WRITES, cut, nth))
            assert scenario.attempt(scenario.undo) == []
            scenario.check_restored()
        if not fault.struck:
            break
    assert nth >= 3
