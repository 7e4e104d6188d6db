import math
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gspfolder.filing.feedback import FilingState, Observation, interpret, merged_into
from gspfolder.filing.folders import Folder, Mode, Origin, State, keyword_for, keyword_prefix, room
from gspfolder.filing.plan import make_plan
from gspfolder.filing.rules import Candidate, Rules, hold
from gspfolder.learning.reasons import NO_SECTION, STRANGER
from gspfolder.learning.types import Attention, LabelSource
from gspfolder.mail.message import DAY, Message, Sign
from gspfolder.service.learn import is_training_due
from gspfolder.store.state import Growth

NOW = 1000 * DAY
READ, UNREAD = frozenset({"\\seen"}), frozenset()
MAIL = Candidate(Message(sender="ann@mail.school.example"), 1, 1, 1, 1, 0.9, NOW, READ)
ANSWERED = (Sign.ANSWERED,)
FOLDER = Folder(1, "Orders", State.PROPOSED, Origin.MADE, used=NOW)
RULES = Rules(Mode.FOLDERS, DAY)


@pytest.mark.parametrize(
    ("change", "moved", "labelled"),
    [
        ({}, NOW + DAY, None),
        ({"flags": UNREAD}, NOW + 7 * DAY, None),
        ({"flags": UNREAD, "mail": Message(bulk=True)}, NOW + DAY, None),
        ({"flags": UNREAD, "machine": True, "mail": Message(bulk=True, signs=ANSWERED)}, NOW + DAY, None),
        ({"flags": UNREAD, "mail": Message(bulk=True, signs=ANSWERED)}, math.inf, None),
        ({"flags": UNREAD, "mail": Message(signs=ANSWERED), "own_list": True}, None, None),
        ({"flags": UNREAD, "addressed_to_owner": True, "own_list": True}, math.inf, None),
        ({"flags": UNREAD, "replies_to_owner": True, "own_list": True}, math.inf, None),
        ({"flags": UNREAD, "replies_to_owner": True, "machine": True}, NOW + 30 * DAY, None),
        *(({"flags": UNREAD, "attention": a, "own_list": True}, NOW + 30 * DAY, None) for a in Attention),
        ({"flags": UNREAD, "attention": Attention.ACTION, "arrived": NOW - 30 * DAY}, None, None),
        ({"attention": Attention.ACTION}, NOW + 7 * DAY, None),
        ({"attention": Attention.ACTION, "read_at": NOW - DAY, "arrived": 0}, NOW + 6 * DAY, None),
        ({"attention": Attention.ACTION, "answered": True}, NOW + DAY, None),
        ({"replies_to_owner": True, "flags": READ | {"\\answered"}}, NOW + DAY, None),
        ({"doubt": "unsure"}, NOW + DAY, None),
        ({"doubt": STRANGER, "flags": UNREAD}, math.inf, math.inf),
        ({"doubt": NO_SECTION, "flags": UNREAD}, NOW + 30 * DAY, NOW + 30 * DAY),
        ({"doubt": NO_SECTION, "flags": UNREAD, "arrived": NOW - 30 * DAY}, None, None),
        ({"arrived": 0, "read_at": NOW - 60, "own_list": True}, NOW - 60 + DAY, None),
        ({"flags": READ | {"\\flagged"}, "own_list": True}, math.inf, None),
        ({"flags": READ | {"$junk"}, "own_list": True}, math.inf, math.inf),
        ({"flags": READ | {"$phishing", "$notjunk"}}, math.inf, math.inf),
        ({"flags": READ | {"$junk", "$notjunk"}}, NOW + DAY, None),
        ({"mail": Message(dmarc_failed=True)}, math.inf, math.inf),
        ({"mail": Message(dmarc_failed=True), "own_list": True}, None, None),
    ],
)
def test_until_when_mail_is_held(change, moved, labelled):
    holds = [hold(replace(MAIL, **change), mode, RULES, NOW) for mode in (Mode.FOLDERS, Mode.LABELS)]
    assert [held and held.until for held in holds] == [moved, labelled]


@pytest.mark.parametrize(
    ("keywords", "held"),
    [
        ("$label1 $label4 $label5 todo to_do $todo reply_later replylater follow-up $followup", True),
        ("important $important urgent needs_action @waiting wichtig zu_erledigen à_faire pendiente", True),
        ("$label2 $label3 $label10 $forwarded $mdnsent $hasattachment nonjunk $notjunk $gspfolder", False),
        ("work receipts transactions unimportant not_important mastodon \\answered", False),
    ],
)
def test_a_tag_that_says_what_a_flag_says_holds_like_one(keywords, held):
    for keyword in keywords.split():
        tagged = replace(MAIL, arrived=0, flags=READ | {keyword})
        assert bool(hold(tagged, Mode.FOLDERS, RULES, NOW)) is held, keyword


def test_no_wait_files_even_mail_from_a_server_whose_clock_is_ahead():
    assert hold(replace(MAIL, arrived=NOW + 60), Mode.FOLDERS, Rules(Mode.FOLDERS, 0), NOW) is None


@pytest.mark.parametrize(
    ("entry", "kept"),
    [
        ("ann@mail.school.example", True),
        ("@school.example", True),
        ("@hool.example", False),
        ("n@x.example", False),
    ],
)
def test_keep_matches_an_address_or_a_domain_with_its_subdomains(entry, kept):
    assert bool(hold(MAIL, Mode.LABELS, replace(RULES, keep=(entry,)), NOW)) is kept


def test_the_plan_files_what_is_due_and_says_when_the_next_hold_ends():
    mail = [replace(MAIL, copy_id=n, message=n, arrived=0 if n < 2 else NOW + n) for n in range(8)]
    plan = make_plan(mail, {1: FOLDER}, RULES, NOW)
    assert [len(filing.mail) for filing in plan.filings] == [2]
    assert plan.next_due == NOW + 2 + DAY


def test_only_folders_in_use_count_against_the_cap_but_keyword_slots_are_never_freed():
    dormant = [replace(FOLDER, used=NOW - 181 * DAY, keyword=f"sorted-{n}") for n in range(5)]
    others = [replace(FOLDER, state=State.DELETED), replace(FOLDER, origin=Origin.OWN)]
    assert room([FOLDER, *dormant, *others], 30, Mode.FOLDERS, NOW) == 29
    assert room([FOLDER, *dormant, *others], 30, Mode.KEYWORDS, NOW) == 4


@settings(derandomize=True, max_examples=200, database=None)
@given(st.text(max_size=60), st.text(min_size=1, max_size=40))
def test_any_name_gives_a_keyword_that_is_safe_on_the_wire(name, parent):
    first = keyword_for(replace(FOLDER, name=name), parent, ())
    second = keyword_for(replace(FOLDER, id=2, name=name), parent, {first})
    assert first != second
    for keyword in (first, second):
        assert re.fullmatch(r"[a-z][a-z0-9-]{0,49}", keyword) and keyword.startswith(keyword_prefix(parent))


@pytest.mark.parametrize(
    ("was", "now", "expected"),
    [
        (FilingState(1), Observation(frozenset({1}), False, True, False), FilingState(1)),
        (
            FilingState(1),
            Observation(frozenset({2}), False, True, True),
            FilingState(2, LabelSource.CORRECTED, 1, True),
        ),
        (FilingState(1), Observation(frozenset({1, 2}), False, True, True), FilingState(1, pinned=True)),
        (FilingState(1), Observation(frozenset(), True, True, True), FilingState(None, None, 1, True)),
        (FilingState(1), Observation(frozenset(), False, True, False), FilingState()),
        (FilingState(), Observation(frozenset({1}), False, False, False, restored_to=1), FilingState(1)),
        (
            FilingState(),
            Observation(frozenset({2}), False, False, False),
            FilingState(2, LabelSource.PLACED, None, True),
        ),
        (
            FilingState(),
            Observation(frozenset({2}), False, True, True, prediction=2),
            FilingState(2, LabelSource.PLACED, None, True),
        ),
        (FilingState(), Observation(frozenset(), True, False, False), FilingState()),
    ],
)
def test_what_an_observation_means(was, now, expected):
    assert interpret(was, now) == expected


def test_correcting_a_folders_last_message_is_no_merge():
    assert merged_into([2]) is None
    assert merged_into([2, 2, 2, None, None, None]) is None
    assert merged_into([2, 2, 2, 2, None]) == 2


def test_training_waits_for_enough_news_and_never_runs_on_none():
    assert not is_training_due(Growth(0, 10), 1, NOW)
    assert not is_training_due(Growth(NOW, 100_000, arrived=500, unfiled=100), 1, NOW)
    assert is_training_due(Growth(NOW, 100_000, arrived=500, unfiled=200), 1, NOW)
    assert is_training_due(Growth(NOW, 100_000, arrived=8, ripe=True), 1, NOW)
    assert is_training_due(Growth(NOW - DAY, 100_000, arrived=1), 1, NOW)
    assert not is_training_due(Growth(NOW, 100_000, arrived=8, ripe=True), 0, NOW)
