"""Bugs that users have reported in other mail tools, each as the test that would have caught it."""

import dataclasses

import pytest

from tests.faults import faults, samples
from tests.faults.daemon import command
from tests.faults.scenario import MOVING
from tests.servers import quirks

both_ways = pytest.mark.parametrize("variant", ["dovecot", "copying"], ids=["move", "copy"])


@both_ways
def test_the_destination_is_deleted_just_before_filing(new_scenario, variant):
    scenario = new_scenario(variant)

    def delete_destination(command, forward):
        scenario.owner.client.delete_folder(command.arguments.partition(b" ")[2].strip(b'"').decode())
        return forward(command)

    assert scenario.attempt(scenario.cycle, quirks.on(MOVING, delete_destination))
    scenario.cycle()
    scenario.check_unharmed()
    assert scenario.filed().keys() == {"Sorted/Lists"}


def test_nothing_is_marked_deleted_after_a_copy_fails_on_quota(new_scenario):
    scenario = new_scenario("copying")
    scenario.owner.server.set_user(scenario.owner, max_messages=len(samples.EVERYTHING))
    assert "quota" in scenario.attempt(scenario.cycle)[0].lower()
    assert scenario.proxy.sent("UID STORE", "UID EXPUNGE") == []
    scenario.check_unharmed()
    scenario.owner.server.set_user(scenario.owner)
    scenario.cycle()
    scenario.check_sorted()


@pytest.mark.parametrize("hide", [[], ["MOVE"], ["UIDPLUS"], ["MOVE", "UIDPLUS"]], ids="+".join)
def test_a_bystander_marked_deleted_survives_every_set_of_capabilities(new_scenario, hide):
    scenario = new_scenario()
    problems = scenario.attempt(scenario.cycle, quirks.capabilities(hide))
    assert samples.BYSTANDER.raw in [held.raw for held in scenario.owner.messages()]
    if len(hide) == 2:
        assert "neither MOVE nor UIDPLUS" in problems[0]
        assert scenario.proxy.writes() == []
    else:
        scenario.check_sorted()


def test_changing_a_flag_expunges_nothing(new_scenario, dovecot):
    scenario = new_scenario(mode="keywords")
    scenario.cycle()
    scenario.undo()
    assert {command.verb for command in scenario.proxy.writes()} == {"UID STORE"}
    scenario.check_restored()


@pytest.mark.parametrize("same_validity", [False, True])
def test_old_state_is_pointed_at_another_mailbox(new_scenario, dovecot, same_validity):
    old = new_scenario()
    old.cycle(write=False)
    strangers = [
        dataclasses.replace(message := samples.personal(n % 5), raw=message.raw.replace(b"<p", b"<%d" % n))
        for n in range(len(samples.EVERYTHING))
    ]
    new = new_scenario(messages=strangers)
    validity = old.owner.client.select_folder("INBOX", readonly=True)[b"UIDVALIDITY"] + (not same_validity)
    dovecot.doveadm("mailbox", "update", "-u", new.owner.user, "--uid-validity", validity, "INBOX")
    new.owner.close()
    new.job = dataclasses.replace(new.job, state_dir=old.job.state_dir)
    before = new.owner.messages()
    for _ in range(2):
        new.attempt(new.cycle)
    assert new.owner.messages() == before
    assert new.proxy.sent(*MOVING) == []


@both_ways
def test_ten_cycles_without_copyuid_add_no_copies(new_scenario, variant):
    scenario = new_scenario(variant)
    for _ in range(10):
        assert scenario.attempt(scenario.cycle, quirks.strip_copyuid) == []
    assert len(scenario.proxy.sent(*MOVING)) == len(scenario.filed())
    scenario.check_sorted()


@both_ways
def test_nothing_is_copied_without_the_right_to_delete(new_scenario, dovecot, variant):
    scenario = new_scenario(variant)
    scenario.owner.client.setacl("INBOX", "owner", "lrwsipka")
    assert scenario.attempt(scenario.cycle)
    assert scenario.proxy.sent("UID COPY") == []
    assert scenario.filed() == {}
    scenario.check_unharmed()


def test_copies_are_taken_back_if_the_right_to_expunge_is_missing(new_scenario):
    scenario = new_scenario("copying")
    refusal = quirks.on(["UID EXPUNGE"], quirks.answer("NO [NOPERM] Permission denied"), nth=0)
    assert scenario.attempt(scenario.cycle, refusal)
    scenario.check_unharmed()


@pytest.mark.parametrize("fault", [quirks.garble_copyuid, quirks.cut_within], ids=["garbled", "cut"])
def test_a_move_that_worked_but_raised_is_not_followed_by_a_copy(new_scenario, fault):
    scenario = new_scenario()
    assert scenario.attempt(scenario.cycle, quirks.on(["UID MOVE"], fault))
    scenario.cycle()
    assert scenario.proxy.sent("UID COPY") == []
    scenario.check_sorted()


@both_ways
def test_undo_returns_the_right_messages_despite_swapped_copyuid_pairs(new_scenario, variant):
    scenario = new_scenario(variant)
    with scenario.proxy.misbehaving(quirks.shuffle_copyuid):
        scenario.cycle()
        garden, chess = scenario.filed()[scenario.name_of("garden")], scenario.name_of("chess")
        scenario.owner.move(garden[0], chess)
        scenario.undo()
    assert [held.raw for mail in scenario.filed().values() for held in mail] == [garden[0].raw]
    scenario.check_unharmed()


def test_reading_and_filing_mark_nothing_read(new_scenario):
    scenario = new_scenario()
    scenario.owner.seed([samples.personal(0)], "Sent")
    scenario.accept()
    scenario.cycle()
    assert scenario.proxy.body_fetches()
    scenario.check_sorted()


def test_new_mail_under_reused_low_uids_is_filed(new_scenario, dovecot):
    scenario = new_scenario()
    scenario.cycle()
    scenario.deliver(new := samples.posting("garden", 30))
    faults.rebuild(scenario.owner)
    assert max(held.uid for held in scenario.owner.messages()) < 10
    assert scenario.cycle().stats.filed == 1
    assert new.raw in [held.raw for held in scenario.filed()[scenario.name_of("garden")]]
    scenario.check_sorted()


def test_a_second_run_in_a_new_process_fetches_no_bodies_and_writes_nothing(new_scenario):
    scenario = new_scenario()
    scenario.cycle()
    scenario.proxy.log.clear()
    assert command(scenario.config(), "run", "--once")[0] == 0
    assert scenario.proxy.sent("LIST")
    assert scenario.proxy.writes() == scenario.proxy.body_fetches() == []


def test_mail_moved_back_to_the_inbox_stays(new_scenario):
    scenario = new_scenario()
    scenario.cycle()
    moved = scenario.filed()[scenario.name_of("garden")][0]
    scenario.owner.copy(moved, "INBOX")
    scenario.owner.delete(moved)
    for _ in range(3):
        assert scenario.cycle().stats.filed == 0
    assert moved.raw in [held.raw for held in scenario.owner.messages()]


def test_another_clients_flag_changes_do_not_enter_a_fetch(new_scenario, dovecot):
    scenario = new_scenario()
    owner, other = scenario.owner, scenario.owner.messages()[0]
    chatter = quirks.combined(
        quirks.before(lambda: (owner.flag(other, "x"), owner.unflag(other, "x"))),
        quirks.inject(b"* %d FETCH (FLAGS ())" % (samples.EVERYTHING.index(samples.FLAGGED) + 1)),
        quirks.inject(rb"* 1 FETCH (UID 9999 FLAGS (\Seen))"),
    )
    assert scenario.attempt(scenario.cycle, quirks.on(["UID FETCH"], chatter)) == []
    scenario.check_sorted()
    assert samples.FLAGGED.raw in [held.raw for held in owner.messages()]


def test_a_message_that_always_gets_no_does_not_stop_the_others(new_scenario):
    scenario = new_scenario("yahoo")
    bad = scenario.owner.messages()[20]  # a UID that no other folder reaches
    scenario.attempt(scenario.cycle, quirks.unreadable(bad.uid))
    assert len(scenario.owner.messages()) == len(samples.PERSONAL) + 3
    scenario.cycle()
    scenario.check_sorted()


def test_a_message_on_which_dovecot_hangs_up_does_not_stop_the_others(new_scenario, dovecot):
    scenario = new_scenario()
    stored = samples.POSTINGS[3].raw.replace(b"\r", b"")
    file = next(
        path
        for path in scenario.owner.home.glob("mail/*/*")
        if path.is_file() and path.read_bytes() == stored
    )
    file.chmod(0)
    scenario.attempt(scenario.cycle)
    assert sum(map(len, scenario.filed().values())) == len(samples.SORTABLE) - 1
    next(scenario.owner.home.glob(f"mail/*/{file.name.partition(':')[0]}*")).chmod(0o600)
    scenario.cycle()
    scenario.check_sorted()


def test_the_same_uid_in_two_folders_stays_apart(new_scenario):
    scenario = new_scenario(messages=samples.POSTINGS[::2], watch=["INBOX", "Lists"])
    scenario.owner.seed(samples.POSTINGS[1::2], "Lists")
    scenario.accept()
    before = {name: scenario.owner.messages(name) for name in ("INBOX", "Lists")}
    assert [held.uid for held in before["INBOX"]] == [held.uid for held in before["Lists"]]
    assert scenario.cycle().stats.filed == len(samples.POSTINGS)
    scenario.undo()
    for name, mail in before.items():
        assert {held.raw for held in scenario.owner.messages(name)} == {held.raw for held in mail}
    scenario.check_unharmed()


def test_only_changes_to_our_own_labels_are_corrections(new_scenario):
    scenario = new_scenario("gmail")
    scenario.cycle()
    owner, (archived, starred, labelled, trashed) = scenario.owner, scenario.owner.messages()[2:6]
    owner.create("Holiday")
    owner.move(archived, "Archive")
    owner.flag(starred, r"\Flagged")
    owner.copy(labelled, "Holiday")
    owner.move(trashed, "Trash")
    scenario.proxy.log.clear()
    assert scenario.cycle().stats.corrections == 0
    assert scenario.proxy.writes() == []


def test_a_server_that_refuses_everything_after_a_short_reply_is_waited_for(new_scenario):
    scenario = new_scenario("dovecot")
    short = quirks.short_replies(lambda results: [], ["UID FETCH"])

    def give_out(command, forward):
        if short.struck and command.verb != "LOGOUT":
            return quirks.answer("NO Not now")(command, forward)
        return short(command, forward)

    problems = scenario.attempt(scenario.cycle, give_out)
    assert problems and not any("bug" in problem for problem in problems)
    scenario.cycle()
    scenario.check_sorted()
