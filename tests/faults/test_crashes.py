"""The process, the disk or the server gives way in the middle of a write."""

import shutil
from functools import partial

import pytest

from tests.faults import faults, samples
from tests.faults.scenario import MOVING
from tests.servers import quirks

WRITES = [("dovecot", "CREATE"), ("dovecot", "UID MOVE")]
WRITES += [("copying", verb) for verb in ("UID COPY", "UID STORE", "UID EXPUNGE")]


def first(verb):
    return partial(quirks.on, [verb], nth=0)


@pytest.mark.parametrize("when", [quirks.before, quirks.after], ids=["before", "after"])
@pytest.mark.parametrize(("variant", "verb"), WRITES)
def test_sigkill_during_a_write(new_scenario, dovecot, variant, verb, when):
    scenario = new_scenario(variant)
    scenario.cycle(write=False)
    assert faults.kill(scenario, scenario.cycle, first(verb), when) == "exit code -9"
    scenario.cycle()
    scenario.check_sorted()
    assert (
        faults.kill(scenario, scenario.undo, first(verb.replace("CREATE", "RENAME")), when) == "exit code -9"
    )
    scenario.undo()
    scenario.check_restored()


@pytest.mark.parametrize(("variant", "verb"), WRITES)
def test_a_disk_that_fills_during_a_write(new_scenario, variant, verb):
    scenario = new_scenario(variant)
    scenario.cycle(write=False)
    assert "free some disk space" in faults.fill_disk(scenario, scenario.cycle, first(verb))
    assert len(scenario.proxy.sent(*MOVING)) <= 1, "nothing more is sent once the journal cannot be written"
    scenario.cycle()
    scenario.check_sorted()


@pytest.mark.parametrize("change", [faults.renumber, faults.rebuild])
@pytest.mark.parametrize(("variant", "verb"), WRITES[1:])
def test_a_new_uidvalidity_while_a_write_is_open(new_scenario, variant, verb, change):
    scenario = new_scenario(variant)
    assert scenario.attempt(scenario.cycle, first(verb)(quirks.cut_after))
    change(scenario.owner)
    assert scenario.cycle().stats.corrections == 0
    scenario.check_sorted()
    scenario.undo()
    scenario.check_restored()


def test_a_new_uidvalidity_between_the_plan_and_the_write(new_scenario):
    scenario = new_scenario()
    assert scenario.attempt(
        scenario.cycle, first("CREATE")(quirks.before(lambda: faults.renumber(scenario.owner)))
    )
    assert scenario.proxy.sent(*MOVING) == []
    scenario.cycle()
    scenario.check_sorted()


def test_a_full_quota_does_not_stop_move(new_scenario):
    scenario = new_scenario()
    scenario.owner.server.set_user(scenario.owner, max_messages=len(samples.EVERYTHING))
    scenario.cycle()
    scenario.check_sorted()


def test_flags_that_the_owner_sets_on_a_half_moved_message_are_kept(new_scenario):
    scenario = new_scenario("copying", wait="0s")  # or opening the message would start its wait again
    assert scenario.attempt(scenario.cycle, first("UID COPY")(quirks.cut_after))
    copied = {held.raw for mail in scenario.filed().values() for held in mail}
    original = next(held for held in scenario.owner.messages() if held.raw in copied and not held.flags)
    scenario.owner.flag(original, r"\Seen", "work")
    scenario.expected[original.raw, frozenset(), original.arrived] -= 1
    scenario.expected[original.raw, frozenset({r"\Seen", "work"}), original.arrived] += 1
    scenario.cycle()
    scenario.check_sorted()


@pytest.mark.parametrize("removal", ["expunged", "marked"])
def test_originals_are_kept_if_the_copies_go_before_the_move_is_finished(new_scenario, removal):
    scenario = new_scenario("copying")
    assert scenario.attempt(scenario.cycle, first("UID EXPUNGE")(quirks.cut_before))
    (copies,) = scenario.filed().values()
    scenario.owner.delete(copies) if removal == "expunged" else scenario.owner.flag(copies, r"\Deleted")
    scenario.cycle()
    scenario.check_unharmed()


def test_a_twin_in_the_folder_is_not_taken_for_the_copy(new_scenario):
    scenario = new_scenario("copying", messages=samples.POSTINGS)
    scenario.cycle()
    one, two = samples.TWINS[:2]
    scenario.deliver(one)
    assert scenario.attempt(scenario.cycle, first("UID COPY")(quirks.cut_before))
    scenario.owner.seed([two], scenario.name_of("garden"))
    scenario.accept()
    scenario.cycle()
    scenario.check_unharmed()


def test_a_copy_is_not_taken_back_once_another_client_has_expunged_the_original(new_scenario):
    scenario = new_scenario("copying")
    assert scenario.attempt(scenario.cycle, first("UID EXPUNGE")(quirks.cut_before))
    owner = scenario.owner
    marked = [
        held for held in owner.messages() if r"\Deleted" in held.flags and held.raw != samples.BYSTANDER.raw
    ]
    owner.flag(marked[0], "work")  # so that the original is the one to keep
    undelete = quirks.on(["UID STORE"], quirks.before(lambda: owner.delete(marked[0])), nth=1)
    scenario.attempt(scenario.cycle, undelete)
    assert undelete.struck
    scenario.check_sorted()


def test_a_backup_from_the_middle_of_a_move_has_both_copies_kept_and_reported(new_scenario):
    scenario = new_scenario("copying")
    scenario.cycle()
    scenario.deliver(samples.posting("garden", 30))
    scenario.attempt(scenario.cycle, quirks.on(["UID COPY"], quirks.cut_after))
    backup = faults.back_up(scenario)
    scenario.cycle()
    faults.restore(scenario, backup)
    scenario.cycle()
    assert scenario.damage() == {"duplicated": 1}
    assert "In two folders: 1 message" in " ".join(scenario.command("status").out.split())


def test_a_section_from_mbox_storage_is_adopted_after_a_migration_and_a_lost_store(
    new_scenario, dovecot_dotted
):
    scenario = new_scenario("mbox")
    scenario.cycle()
    faults.migrate(scenario, dovecot_dotted)
    shutil.rmtree(scenario.job.state_dir)
    scenario.cycle()
    scenario.deliver(samples.advert(30))
    assert scenario.cycle().stats.filed == 1
    assert scenario.name_of("adverts") == "Sorted/Offers/General"


def test_folders_that_a_short_list_leaves_out_are_followed_through_a_migration(new_scenario, dovecot_dotted):
    scenario = new_scenario()
    scenario.cycle()
    faults.migrate(scenario, dovecot_dotted)
    scenario.attempt(scenario.cycle, quirks.short_replies(lambda results: results[::2], ["LIST"]))
    scenario.cycle()
    scenario.undo()
    assert not any(scenario.filed().values())


def test_unknown_old_mail_that_a_restore_brings_waits_for_the_backlog(new_scenario, days_pass):
    scenario = new_scenario()
    scenario.cycle()
    scenario.deliver(old := samples.posting("garden", 30))
    backup = faults.back_up(scenario)
    scenario.owner.delete([held for held in scenario.owner.messages() if held.raw == old.raw])
    days_pass(3)
    scenario.cycle()
    faults.restore(scenario, backup)
    faults.renumber(scenario.owner, *scenario.owner.folders())
    assert scenario.cycle().stats.filed == 0
    assert scenario.cycle(sort_backlog=True).stats.filed == 1


def test_mail_stays_that_is_moved_back_between_an_interrupted_write_and_a_renumbering(new_scenario):
    scenario = new_scenario()
    scenario.cycle()
    scenario.deliver(post := samples.posting("garden", 30))
    assert scenario.attempt(scenario.cycle, quirks.on(["UID MOVE"], quirks.cut_after))
    filed = scenario.owner.messages(scenario.name_of("garden"))
    scenario.owner.move([held for held in filed if held.raw == post.raw], "INBOX")
    faults.rebuild(scenario.owner)
    assert scenario.cycle().stats.filed == 0


def test_a_restore_after_a_lost_store_is_no_correction_and_its_mail_waits_for_the_backlog(new_scenario):
    scenario = new_scenario()
    scenario.cycle()
    scenario.deliver(*(samples.posting("garden", number) for number in (30, 31, 32)))
    backup = faults.back_up(scenario)
    scenario.cycle()
    shutil.rmtree(scenario.job.state_dir)
    scenario.cycle()
    faults.restore(scenario, backup)
    faults.renumber(scenario.owner, *scenario.owner.folders())
    scenario.deliver(samples.posting("garden", 33))
    stats = scenario.cycle().stats
    assert (stats.corrections, stats.filed) == (0, 1)
    assert scenario.cycle(sort_backlog=True).stats.filed == 3


def test_mail_that_one_restore_removes_and_the_next_brings_back_waits_for_the_backlog(new_scenario):
    scenario = new_scenario()
    scenario.cycle()
    older = faults.back_up(scenario)
    scenario.deliver(samples.posting("garden", 30))
    newer = faults.back_up(scenario)
    scenario.cycle()
    shutil.rmtree(scenario.job.state_dir)
    scenario.cycle()
    faults.restore(scenario, older)
    scenario.cycle()
    faults.restore(scenario, newer)
    faults.renumber(scenario.owner)
    assert scenario.cycle().stats.corrections == 0
    assert scenario.cycle(sort_backlog=True).stats.filed == 1


def test_a_folder_that_goes_during_an_interrupted_move_counts_as_deleted_and_stops_nothing(new_scenario):
    scenario = new_scenario()
    backup = faults.back_up(scenario)
    assert scenario.attempt(scenario.cycle, first("UID MOVE")(quirks.cut_after))
    faults.restore(scenario, backup)  # no UID that gspfolder knows of goes back
    assert scenario.cycle().stats.filed
    for off in scenario.command("status", "--json").json["accounts"][0]["switched_off"]:
        scenario.owner.create(off["name"])
    scenario.cycle()
    scenario.check_unharmed()
    assert scenario.name_of("chess") != scenario.name_of("garden")


def test_a_restore_that_drops_the_keywords_of_an_interrupted_cycle_is_noticed(new_scenario):
    scenario = new_scenario("mbox", mode="keywords")
    backup = faults.back_up(scenario)
    assert scenario.attempt(scenario.cycle, quirks.on(["UID STORE"], quirks.cut_after, 1))
    faults.restore(scenario, backup)
    assert scenario.cycle().stats.corrections == 0
    scenario.cycle(sort_backlog=True)
    scenario.check_unharmed()
    assert sum(map(len, scenario.filed().values())) == len([*samples.SORTABLE, samples.FLAGGED])
