"""A server that refuses or leaves things out costs little, and its silence is never taken for an answer."""

import re
import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from gspfolder.daemon.poll import nothing_to_do
from gspfolder.errors import GspfolderError
from gspfolder.imap.server import open_server
from gspfolder.mail.message import DAY
from gspfolder.store import journal
from gspfolder.store.database import open_store
from tests.faults import faults, samples
from tests.faults.scenario import MOVING
from tests.servers import quirks
from tests.servers.wire import holds

bye = quirks.bye("[LIMIT] Slow down")


def on_bodies(quirk):
    return lambda command, forward: (
        quirk(command, forward) if b"PEEK[]" in command.arguments else forward(command)
    )


def journal_rows(scenario):
    with open_store(scenario.job.database) as db:
        return db.execute("SELECT (SELECT count(*) FROM journal) + count(*) FROM journal_items").fetchone()[0]


REFUSALS = {
    "bye": bye,
    "unknown words": quirks.answer("NO Bitte warten"),
    "bad": quirks.answer("BAD Command Error. 12"),
    "unavailable": quirks.answer("NO [UNAVAILABLE] Later"),
    "exchange": quirks.answer("NO Server Unavailable. 15"),
}
refusals = pytest.mark.parametrize("refusal", REFUSALS.values(), ids=REFUSALS)


@refusals
def test_refused_downloads_are_the_servers_fault_and_cost_a_few_commands(new_scenario, refusal):
    scenario = new_scenario()
    assert scenario.attempt(scenario.cycle, on_bodies(refusal))
    assert len(scenario.proxy.body_fetches()) <= 3
    assert len(scenario.proxy.sent("LOGIN")) <= 3


def test_a_server_that_hangs_up_on_every_other_download_gets_few_logins(new_scenario):
    scenario = new_scenario()

    def every_other(command, forward):
        return bye(command, forward) if len(scenario.proxy.body_fetches()) % 2 else forward(command)

    scenario.attempt(scenario.cycle, on_bodies(every_other))
    assert len(scenario.proxy.sent("LOGIN")) <= 8


@pytest.mark.parametrize(
    "refusal",
    [*REFUSALS.values(), quirks.answer("NO [NOPERM] Read-only"), quirks.answer("OK Done"), quirks.cut_before],
    ids=[*REFUSALS, "no permission", "ok", "cut"],
)
def test_a_lasting_refusal_of_moves_adds_no_commands_or_journal_rows(new_scenario, refusal):
    scenario = new_scenario()
    rows = []
    for _ in range(6):
        scenario.proxy.log.clear()
        assert scenario.attempt(scenario.cycle, quirks.on(MOVING, refusal))
        assert len(scenario.proxy.sent(*MOVING)) <= 5  # one for each folder, and two single messages
        assert len(scenario.proxy.sent("LOGIN")) == 1
        rows.append(journal_rows(scenario))
    assert rows[3] == rows[5] <= 3 * len(samples.EVERYTHING)
    assert scenario.attempt(scenario.cycle) == []
    scenario.check_sorted()


def test_a_lasting_refusal_to_create_folders_adds_no_journal_rows(new_scenario):
    scenario = new_scenario()
    assert scenario.attempt(scenario.cycle, quirks.on(["CREATE"], quirks.answer("NO Never")))
    assert journal_rows(scenario) == 0


def test_messages_that_can_never_be_moved_do_not_hold_up_later_mail(new_scenario):
    scenario = new_scenario()
    bad = [held.uid for held in scenario.owner.messages(subject="[garden]")[:3]]

    def refuse(command, forward):
        named = any(holds(command.arguments.split()[0], uid) for uid in bad)
        return command.reply("NO Corrupt") if named else forward(command)

    with scenario.proxy.misbehaving(quirks.on(MOVING, refuse)):
        scenario.cycle()
        scenario.deliver(samples.posting("garden", 30), samples.posting("chess", 30))
        assert scenario.cycle().stats.filed == 2
    assert len(scenario.owner.messages()) == len(samples.PERSONAL) + 2 + len(bad)


def test_messages_that_can_never_be_read_do_not_hold_up_later_mail(new_scenario):
    scenario = new_scenario()
    bad = [on_bodies(quirks.unreadable(held.uid)) for held in scenario.owner.messages()[3:20:5]]
    with scenario.proxy.misbehaving(*bad):
        assert scenario.cycle().stats.filed == len(samples.SORTABLE) - len(bad)
        scenario.deliver(samples.posting("garden", 30))
        assert scenario.cycle().stats.filed == 1


def test_replies_that_stop_early_are_completed(new_scenario):
    scenario = new_scenario()
    with scenario.proxy.misbehaving(quirks.short_replies(lambda results: results[:5])):
        assert scenario.attempt(scenario.cycle) == []
        assert scenario.cycle().stats.corrections == 0
        scenario.check_sorted()
        assert scenario.attempt(scenario.undo) == []
    scenario.check_restored()


def test_new_mail_that_a_short_reply_left_out_is_asked_for_again(new_scenario):
    scenario = new_scenario()
    scenario.cycle()
    scenario.deliver(samples.posting("garden", 30))
    scenario.attempt(scenario.cycle, quirks.short_replies(lambda results: [], ["UID FETCH"]))
    assert not nothing_to_do(scenario.job)
    assert scenario.cycle().stats.filed == 1


def test_mail_that_is_moved_back_stays_though_a_short_reply_left_it_out(new_scenario):
    scenario = new_scenario(wait="0s")
    scenario.cycle()
    today = replace(samples.posting("garden", 30), arrived=datetime.now(UTC).replace(microsecond=0))
    scenario.deliver(today)
    scenario.cycle()
    filed = scenario.owner.messages(scenario.name_of("garden"))
    scenario.owner.move([held for held in filed if held.raw == today.raw], "INBOX")
    scenario.attempt(scenario.cycle, quirks.short_replies(lambda results: [], ["UID FETCH"]))
    stats = scenario.cycle().stats
    assert (stats.filed, stats.corrections) == (0, 1)


def test_a_large_move_teaches_nothing_while_a_folder_cannot_be_seen(new_scenario):
    scenario = new_scenario()
    scenario.cycle()
    for topic in ("garden", "chess"):
        scenario.owner.move(scenario.owner.messages(scenario.name_of(topic)), "INBOX")

    def refuse_offers(command, forward):
        return (
            quirks.answer("NO Busy")(command, forward) if b"Offers" in command.arguments else forward(command)
        )

    with scenario.proxy.misbehaving(refuse_offers):
        stats = scenario.cycle().stats
    assert stats.problems and (stats.corrections, stats.filed) == (0, 0)


def test_a_copy_that_is_withheld_is_not_left_behind_by_its_twin(new_scenario):
    scenario = new_scenario()
    scenario.cycle(write=False)
    twin = next(held for held in scenario.owner.messages() if held.raw == samples.TWINS[0].raw)
    hidden = re.compile(rb"\(UID %d " % twin.uid)
    without = quirks.short_replies(
        lambda lines: [one for one in lines if not hidden.search(one)], ["UID FETCH"]
    )
    assert scenario.attempt(scenario.cycle, without)
    scenario.cycle()
    scenario.check_sorted()


def test_withheld_mail_is_found_though_another_message_has_left_since(new_scenario):
    scenario = new_scenario()
    scenario.cycle()
    scenario.deliver(samples.posting("chess", 30))
    scenario.attempt(scenario.cycle, quirks.short_replies(lambda lines: [], ["UID FETCH"]))
    scenario.owner.create("Mine")
    scenario.owner.move(
        [one for one in scenario.owner.messages() if one.raw == samples.PERSONAL[0].raw], "Mine"
    )
    assert scenario.cycle().stats.filed == 1


@pytest.mark.parametrize("ask", ["all_uids", "flags", "summaries", "bodies", "recipient_headers"])
def test_a_reply_that_cannot_be_completed_is_an_error(new_scenario, ask):
    scenario = new_scenario()
    uids = [held.uid for held in scenario.owner.messages()]
    nothing = [quirks.short_replies(lambda results: []), quirks.on(["FETCH"], quirks.answer("OK Done"))]
    for short in (nothing, nothing[:1])[: 1 if ask == "all_uids" else 2]:
        with scenario.proxy.misbehaving(*short), open_server("test", scenario.job.account) as server:
            server.select("INBOX")
            with pytest.raises(GspfolderError, match="tried again"):
                getattr(server, ask)(*[uids] * (ask != "all_uids"))


@pytest.mark.parametrize("step", [DAY, -DAY])
def test_a_late_move_is_watched_for_after_the_clock_is_set(new_scenario, monkeypatch, step):
    scenario = new_scenario("copying", wait="0s")
    late = faults.LateCommand(scenario.proxy)
    assert scenario.attempt(scenario.cycle, quirks.on(MOVING, late))
    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + step)
    scenario.attempt(scenario.cycle, quirks.on(MOVING, quirks.before(late.arrive)))
    scenario.check_sorted()
    with open_store(scenario.job.database) as db:
        assert journal.unsettled(db) == []


def test_undo_last_goes_by_the_journal_and_not_by_the_clock(new_scenario, monkeypatch):
    scenario = new_scenario()
    clock = time.time
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: clock() + 30 * DAY)
        scenario.cycle()
    scenario.deliver(samples.posting("garden", 30))
    assert scenario.cycle().stats.filed == 1
    assert scenario.undo(last=True).messages == 1


def test_new_mail_is_filed_behind_many_messages_on_which_dovecot_hangs_up(new_scenario):
    scenario = new_scenario()
    scenario.cycle()
    scenario.deliver(*(bad := [samples.posting("chess", number) for number in range(30, 39)]))
    scenario.attempt(
        scenario.cycle, on_bodies(quirks.cut_before)
    )  # their headers are known, their text is not
    stored = {message.raw.replace(b"\r", b"") for message in bad}
    for path in scenario.owner.home.glob("mail/*/*"):
        if path.is_file() and path.read_bytes() in stored:
            path.chmod(0)
    for number in (40, 41):
        scenario.owner.close()
        scenario.deliver(samples.posting("garden", number))
        scenario.proxy.log.clear()
        assert scenario.cycle().stats.filed == 1
        assert 1 < len(scenario.proxy.sent("LOGIN")) <= 8
