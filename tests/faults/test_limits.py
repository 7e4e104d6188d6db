"""What single providers cannot do, or do only so much of."""

import time

import pytest

from gspfolder.errors import Throttled
from gspfolder.imap import server
from gspfolder.mail.message import DAY, FETCH_CAP
from tests.faults import samples
from tests.faults.scenario import FILING, MOVING
from tests.servers import quirks, simulated
from tests.servers.wire import holds


@pytest.mark.parametrize("variant", ["microsoft", "icloud", "yahoo", "proton"])
def test_a_server_that_keeps_no_keywords_gets_a_clear_error(new_scenario, dovecot, variant):
    scenario = new_scenario(variant, mode="keywords")
    (problem,) = scenario.attempt(scenario.cycle)
    assert "keywords" in problem
    assert 'set mode = "folders"' in problem
    scenario.check_restored()


def test_cyrus_with_its_hundred_keywords_used_up_gets_a_clear_error(new_scenario):
    scenario = new_scenario("cyrus", mode="keywords")
    scenario.owner.flag(scenario.owner.messages()[0], *(f"k{number}" for number in range(99)))
    scenario.accept()
    (problem,) = scenario.attempt(scenario.cycle)
    assert 'mode = "folders"' in problem
    assert len(scenario.proxy.sent("UID STORE")) <= 3  # one for each keyword
    scenario.check_unharmed()


def test_labels_need_gmail(new_scenario):
    scenario = new_scenario(mode="labels")
    assert "Only Gmail" in scenario.attempt(scenario.cycle)[0]


@pytest.mark.parametrize("verb", ["LIST", "EXAMINE", "UID FETCH", "UID MOVE"])
def test_microsofts_throttling_ends_the_cycle_at_once_with_its_wait(new_scenario, verb):
    scenario = new_scenario("microsoft")
    with scenario.proxy.misbehaving(quirks.on([verb], quirks.answer(simulated.THROTTLED))):
        with pytest.raises(Throttled) as caught:
            scenario.cycle()
        assert caught.value.seconds == pytest.approx(299.961)
    assert [command.verb for command in scenario.proxy.log].index(verb) == len(scenario.proxy.log) - 1
    scenario.cycle()
    scenario.check_sorted()


def test_a_server_that_fails_every_fetch_is_not_asked_for_each_message(new_scenario):
    scenario = new_scenario("yahoo")
    failing = quirks.on(
        ["UID FETCH"], quirks.answer("NO [UNAVAILABLE] Server error - Please try again later")
    )
    assert scenario.attempt(scenario.cycle, failing)
    assert len(scenario.proxy.sent("UID FETCH")) < 5
    scenario.cycle()
    scenario.check_sorted()


def test_a_folder_that_cannot_be_read_for_a_moment_does_not_falsify_the_journal(new_scenario):
    scenario = new_scenario()

    def unreadable_after_the_move(command, forward):
        failing = scenario.proxy.sent(*MOVING) and b"HEADER" in command.arguments
        return command.reply("NO [SERVERBUG] Try later") if failing else forward(command)

    scenario.attempt(scenario.cycle, unreadable_after_the_move)
    assert scenario.cycle().stats.corrections == 0
    scenario.check_sorted()


def test_yahoo_shows_older_mail_as_newer_mail_leaves(new_scenario):
    older = [samples.posting(topic, number) for number in range(30, 42) for topic in ("garden", "chess")]
    scenario = new_scenario(messages=[*older, *samples.EVERYTHING])
    with scenario.proxy.misbehaving(simulated.yahoo(window=len(samples.EVERYTHING))):
        cycles = [scenario.cycle().stats for _ in range(2)]
    assert [stats.fetched > 20 and stats.corrections == 0 for stats in cycles] == [True, True]
    assert len(scenario.owner.messages()) == len(samples.PERSONAL) + 2
    scenario.check_sorted()


def test_gmail_downloads_stop_at_the_daily_share_and_go_on_the_next_day(new_scenario, monkeypatch):
    scenario = new_scenario("gmail")
    share = sum(len(message.raw) for message in samples.EVERYTHING) * 2 // 3
    monkeypatch.setattr("gspfolder.imap.quirks.GMAIL_DAILY_BYTES", share)
    allowance = scenario.owner.box.allowance
    assert scenario.cycle().stats.fetched > 0
    assert scenario.cycle().stats.fetched == 0
    assert allowance - scenario.owner.box.allowance <= share
    today = time.time
    monkeypatch.setattr(time, "time", lambda: today() + DAY + 60)
    scenario.cycle()
    # Postings that were read before their list had enough for a folder lie in a section.
    assert sum(map(len, scenario.filed().values())) == len(samples.SORTABLE) + 1  # labels go on flagged mail
    assert scenario.journal_is_true()
    scenario.check_unharmed()


def test_gmails_own_block_is_waited_out(new_scenario):
    scenario = new_scenario("gmail")
    scenario.owner.box.allowance = 100
    for _ in ("in the session", "at sign-in"):
        with pytest.raises(Throttled):
            scenario.cycle()
    scenario.owner.box.allowance = 10**9
    scenario.cycle()
    scenario.check_sorted()


def test_gmails_special_folders_are_found_by_attribute(new_scenario):
    scenario = new_scenario("gmail", use_folders=["*"])
    scenario.owner.seed([samples.posting("garden", number) for number in range(30, 40)], "Junk")
    scenario.owner.seed([samples.personal(0)], "Sent")
    scenario.cycle()
    opened = {command.arguments.decode().strip('"') for command in scenario.proxy.sent("SELECT", "EXAMINE")}
    read = {scenario.owner.path(name) for name in ("Sent", "Archive")}
    assert {name for name in opened if name.startswith("[")} == read


def test_odd_folder_names_and_keywords_do_not_stop_the_account(new_scenario, dovecot):
    scenario = new_scenario()
    scenario.owner.flag(scenario.owner.messages()[0], "xtodo", "NIL1")
    odd = quirks.rewrite(rb"\A(?=\S+ OK List)", b'* LIST () "/" [x\r\n* LIST () "/" "R&D \xc3\xa4"\r\n')

    def bracket(command, forward):
        return [line.replace(b"xtodo", b"[todo 123").replace(b"NIL1", b"NIL") for line in forward(command)]

    scenario.accept()
    assert scenario.attempt(scenario.cycle, odd, quirks.on(["UID FETCH"], bracket)) == []
    scenario.check_sorted()


def test_a_server_that_objects_to_fetching_messages_that_are_gone(new_scenario):
    def strict(command, forward):
        lines = forward(command)
        return lines if len(lines) > 1 else command.reply("NO Some of the requested messages no longer exist")

    scenario = new_scenario()
    assert scenario.attempt(scenario.cycle, quirks.on(["UID FETCH"], strict)) == []
    scenario.check_sorted()


def test_a_copy_that_is_confirmed_but_never_shows_pauses_filing(new_scenario):
    scenario = new_scenario("copying")
    assert "paused" in scenario.attempt(scenario.cycle, quirks.on(["UID COPY"], quirks.answer("OK Done")))[0]
    assert scenario.cycle().paused
    assert scenario.proxy.sent("UID STORE") == []
    scenario.check_unharmed()


def test_one_message_that_cannot_be_moved_does_not_hold_up_the_rest(new_scenario):
    scenario = new_scenario()
    bad = scenario.owner.messages()[4]

    def refuse(command, forward):
        return (
            command.reply("NO Corrupt") if holds(command.arguments.split()[0], bad.uid) else forward(command)
        )

    assert len(scenario.attempt(scenario.cycle, quirks.on(MOVING, refuse))) == 1
    assert len(scenario.owner.messages()) == len(samples.PERSONAL) + 3
    assert scenario.journal_is_true()


def test_a_server_that_wants_the_clients_id_gets_it(new_scenario):
    scenario = new_scenario()
    assert scenario.attempt(scenario.cycle, simulated.netease()) == []
    scenario.check_sorted()


@pytest.mark.parametrize("verb", ["LOGIN", "NAMESPACE", "EXAMINE"])
def test_outlook_with_imap_turned_off_is_not_called_throttling(new_scenario, verb):
    scenario = new_scenario("microsoft", messages=[])
    off = quirks.on([verb], quirks.answer("BAD User is authenticated but not connected."))
    (problem,) = scenario.attempt(scenario.cycle, off)
    assert "turn IMAP on" in problem and "throttl" not in problem


@pytest.mark.parametrize(
    ("variant", "mode"), [("dovecot", "folders"), ("copying", "folders"), ("dovecot", "keywords")]
)
def test_commands_cut_short_at_a_message_limit_are_completed(new_scenario, variant, mode):
    scenario = new_scenario(variant, mode=mode)
    scenario.cycle(write=False)  # so that it is a write that meets the limit first
    writes = quirks.on([*FILING, "UID EXPUNGE"], quirks.message_limit(4))
    assert scenario.attempt(scenario.cycle, writes) == []
    scenario.check_sorted()
    assert scenario.attempt(scenario.undo, quirks.message_limit(4)) == []
    scenario.check_restored()


def test_flag_changes_below_a_message_limit_are_seen(new_scenario):
    scenario = new_scenario()
    with (
        scenario.proxy.misbehaving(quirks.message_limit(5)),
        server.open_server("t", scenario.job.account) as imap,
    ):
        before = imap.status("INBOX").modseq
        scenario.owner.flag(everything := scenario.owner.messages(), "later")
        imap.select("INBOX")
        assert imap.flags_changed_since(before).keys() == {held.uid for held in everything}


def test_bodies_are_fetched_in_groups_of_bounded_size():
    sizes = dict.fromkeys(range(1, 2000), FETCH_CAP) | dict.fromkeys(range(2000, 4000), 100)
    windows = list(server.windows_by_size(sizes))
    assert [uid for window in windows for uid in window] == list(sizes)
    assert max(sum(sizes[uid] for uid in w) for w in windows) <= server.FETCH_BYTES
    assert max(map(len, windows)) == server.WINDOW
