"""What every mode promises, on every server that can have that mode."""

import email
import shutil

import pytest

from tests.faults import samples
from tests.faults.scenario import SERVERS
from tests.servers import quirks

SETUPS = [
    *((variant, "folders") for variant in SERVERS),
    ("gmail", "auto"),
    *((variant, "keywords") for variant in ("dovecot", "dotted", "mbox", "cyrus", "gmail")),
]


@pytest.fixture(params=SETUPS, ids="-".join)
def scenario(request, new_scenario):
    variant, mode = request.param
    scenario = new_scenario(variant, mode=mode)
    assert scenario.cycle().stats.problems == []
    return scenario


def correct(scenario, message, to):
    """Move a filed message as its owner would, or swap its label or keyword. None takes it out."""
    ((name, held),) = [
        (n, held) for n, mail in scenario.filed().items() for held in mail if held.raw == message.raw
    ]
    if scenario.job.account.mode != "keywords":
        return scenario.owner.move(held, to or "INBOX")
    scenario.owner.unflag(held, name)
    return to and scenario.owner.flag(held, to)


def names_on(scenario, message):
    return [name for name, mail in scenario.filed().items() for held in mail if held.raw == message.raw]


def explain(scenario, message):
    message_id = email.message_from_bytes(message.raw)["Message-ID"]
    return scenario.command("explain", "--json", message_id).json["messages"][0]


def test_mail_is_filed_explained_and_put_back(scenario):
    scenario.check_sorted()
    stayed = len(scenario.owner.messages())
    if scenario.job.account.mode == "folders":
        assert stayed == len(samples.PERSONAL) + 2
    else:
        assert stayed == len(samples.EVERYTHING)
    if scenario.job.account.mode != "keywords":
        assert scenario.filed().keys() <= set(scenario.owner.subscribed())

    scenario.proxy.log.clear()
    scenario.cycle()
    assert scenario.proxy.writes() == scenario.proxy.body_fetches() == []

    new = {"garden": samples.posting("garden", 30), "adverts": samples.advert(30)}
    scenario.deliver(*new.values())
    scenario.cycle()
    for topic, message in new.items():
        assert names_on(scenario, message) == [scenario.name_of(topic)]
        why = explain(scenario, message)
        assert (why["folder"], len(why["journal"])) == (scenario.name_of(topic), 1)

    assert scenario.undo(last=True).messages == len(new)
    assert [names_on(scenario, message) for message in new.values()] == [[], []]
    assert scenario.undo().problems == []
    scenario.check_restored()


def test_the_owner_wins(scenario):
    swapped, removed = samples.posting("garden", 0), samples.posting("garden", 4)
    into_section, out_of_section = samples.posting("chess", 4), samples.ADVERTS[0]
    chess, offers = scenario.name_of("chess"), scenario.name_of("adverts")
    moves = {swapped: chess, removed: None, into_section: offers, out_of_section: None}
    for message, to in moves.items():
        correct(scenario, message, to)
    assert scenario.cycle().stats.corrections == len(moves)
    scenario.cycle()
    assert [names_on(scenario, message) for message in moves] == [[chess], [], [offers], []]
    assert "you" in explain(scenario, swapped)["outcome"].lower()
    scenario.undo()
    assert {name: [held.raw for held in mail] for name, mail in scenario.filed().items()} == {
        chess: [swapped.raw],
        offers: [into_section.raw],
    }
    scenario.check_unharmed()


@pytest.mark.parametrize("scenario", [s for s in SETUPS if s[1] != "keywords"], ids="-".join, indirect=True)
def test_a_renamed_folder_keeps_its_name_and_a_deleted_one_stays_away(scenario):
    garden, chess = scenario.name_of("garden"), scenario.name_of("chess")
    renamed = garden.rpartition("/")[0] + "/Grünes & Co"
    scenario.owner.rename(garden, renamed)
    scenario.owner.delete_folder(chess)
    scenario.accept()
    new = [samples.posting(topic, number) for topic in ("garden", "chess") for number in range(30, 40)]
    scenario.deliver(*new)
    scenario.cycle()
    section = scenario.name_of("chess")
    assert scenario.filed().keys() == {renamed, scenario.name_of("adverts"), section}
    assert [names_on(scenario, message) for message in new] == [[renamed]] * 10 + [[section]] * 10
    assert section.removesuffix("/General") == chess.rpartition("/")[0]
    assert scenario.undo().problems == []
    assert scenario.filed() == {}
    scenario.check_unharmed()


@pytest.mark.parametrize("scenario", [s for s in SETUPS if s[1] != "keywords"], ids="-".join, indirect=True)
def test_a_renamed_section_takes_its_own_mail_and_new_folders_and_a_deleted_one_stays_away(scenario):
    own_mail = scenario.name_of("adverts")
    scenario.owner.rename(own_mail.removesuffix("/General"), own_mail.partition("Offers")[0] + "Shops")
    scenario.deliver(advert := samples.advert(30), *samples.REGULAR_ADVERTS)
    scenario.cycle()
    assert names_on(scenario, advert) == [own_mail.replace("Offers", "Shops")]
    assert "Sorted/Shops/" in scenario.name_of("fennel")
    for name in sorted((name for name in scenario.owner.folders() if "Shops" in name), reverse=True):
        scenario.owner.delete_folder(name)
    scenario.accept()
    scenario.deliver(samples.advert(31), samples.regular_advert(31))
    assert scenario.cycle().stats.filed == 0
    assert [name for name in scenario.owner.folders() if "Shops" in name or "Offers" in name] == []
    scenario.check_unharmed()


def test_folders_and_sections_are_taken_up_again_after_the_store_is_lost(scenario):
    names = scenario.filed().keys()
    shutil.rmtree(scenario.job.state_dir)
    scenario.deliver(posting := samples.posting("garden", 30), advert := samples.advert(30))
    assert scenario.cycle().stats.filed == 2
    assert scenario.filed().keys() == names
    assert names_on(scenario, posting) == [scenario.name_of("garden")]
    assert names_on(scenario, advert) == [scenario.name_of("adverts")]
    scenario.check_unharmed()


@pytest.mark.parametrize("fault", [None, quirks.cut_before, quirks.cut_after])
@pytest.mark.parametrize("scenario", [s for s in SETUPS if s[1] != "folders"], ids="-".join, indirect=True)
def test_undo_takes_labels_and_keywords_off_archived_mail(scenario, fault):
    owner, garden, chess = scenario.owner, scenario.name_of("garden"), scenario.name_of("chess")
    if "Archive" not in owner.folders():
        owner.create("Archive")
    owner.move([*owner.messages(subject="[garden]"), *owner.messages(subject="[chess]")], "Archive")
    scenario.cycle()
    left_in_inbox = len(owner.messages())

    def marked(name):
        if "/" in name:
            return len(owner.messages(name)) if name in owner.folders() else 0
        return sum(name in held.flags for held in owner.messages("Archive"))

    games, adverts = marked(chess), len(samples.ADVERTS)
    if fault:
        assert scenario.attempt(lambda: scenario.undo(folder=garden), quirks.on(["UID STORE"], fault))
    assert scenario.undo(folder=garden).problems == []
    assert (marked(garden), marked(chess)) == (0, games)
    stats = scenario.cycle().stats
    assert (stats.corrections, stats.filed) == (0, 0)
    assert stats.fetched <= len(owner.messages("Archive", "[garden]"))  # to learn from, as archived mail
    undone = scenario.undo()
    assert (undone.messages, undone.left, marked(chess)) == (games + adverts, 0, 0) and games
    assert len(owner.messages()) == left_in_inbox and scenario.filed() == {}
    scenario.check_unharmed()


@pytest.mark.parametrize("settings", [{}, {"watch": ["INBOX", "Mine"]}, {"use_folders": ["Mine"]}], ids=str)
def test_undo_takes_keywords_off_mail_that_was_moved_to_any_folder(new_scenario, settings):
    scenario = new_scenario(mode="keywords", **settings)
    scenario.owner.create("Mine")
    scenario.cycle()
    scenario.owner.move(scenario.owner.messages(subject="[garden]")[:2], "Mine")
    scenario.cycle()
    assert scenario.undo().problems == []
    moved = scenario.owner.messages("Mine")
    assert len(moved) == 2
    assert [flag for held in moved for flag in held.flags if flag.startswith("sorted-")] == []
    scenario.check_unharmed()
