"""Deliveries, the owner's tidying, cycles and undo in any order, with the promises checked throughout.

Each cycle opens the store and the connection anew, so every one of them is also a restart.
"""

import shutil
from collections import Counter

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from gspfolder.store import journal
from gspfolder.store.database import read_store
from tests import letters
from tests.household import Household

PICK = st.integers(0, 999)
KINDS = (*letters.USUAL, "invoices", "chatter")


class Mailbox(RuleBasedStateMachine):
    def __init__(self, house):
        super().__init__()
        self.house, self.owner = house, house.owner
        self.owner.create("Archive")
        self.owner.deliver(letters.raw("chatter", 999), "Archive")
        house.sorted(letters.inbox(each=9))
        self.census = self.owner.census()
        self.moved = set()  # by the owner
        self.closed = set()  # kinds whose folder the owner deleted
        self.retired = set()  # names that the owner deleted or renamed away
        self.seen = {held.raw for held in house.everything()}
        self.undone = set()
        self.paused = False
        self.number = 100

    def teardown(self):
        self.cycle()
        self.owner.close()
        shutil.rmtree(self.house.folder)

    def places(self):
        return {held.raw: held.folder for held in self.house.everything()}

    def folder(self, pick):
        folders = sorted(self.house.folders())
        return folders[pick % len(folders)]

    @rule(
        kind=st.sampled_from(KINDS),
        count=st.sampled_from([1, 2, 9]),
        flag=st.sampled_from([r"\Seen", r"\Flagged"]),
    )
    def deliver(self, kind, count, flag):
        mail = letters.letters(kind, count, self.number, flags=(flag,))
        self.number += count
        self.owner.seed(mail)
        self.census += Counter((letter.raw, frozenset(letter.flags), letter.arrived) for letter in mail)

    @rule(pick=PICK, choice=PICK, count=st.sampled_from([1, 3]), by_copy=st.booleans())
    def move(self, pick, choice, count, by_copy):
        targets = ["INBOX", "Archive", *sorted(self.house.folders())]
        to = targets[choice % len(targets)]
        # Mail that no cycle has seen cannot be told from a delivery.
        mail = [held for held in self.house.everything() if held.folder != to and held.raw in self.seen]
        mail = [held for held in mail if held.raw != letters.raw("chatter", 999)]
        mail = mail[pick % len(mail) :][:count] if mail else []
        if by_copy:
            self.owner.copy(mail, to)
            self.owner.delete(mail)
        else:
            self.owner.move(mail, to)
        self.moved |= {held.raw for held in mail}

    @precondition(lambda self: self.house.folders())
    @rule(pick=PICK)
    def rename(self, pick):
        self.number += 1
        self.retired.add(self.folder(pick))
        self.owner.rename(self.folder(pick), f"Sorted/Mine {self.number}")

    @precondition(lambda self: self.house.folders())
    @rule(pick=PICK)
    def delete_folder(self, pick):
        folder = self.folder(pick)
        mail = self.owner.messages(folder)
        if not self.moved:  # corrections can have sent the kind elsewhere
            self.closed |= {letters.kind_of(held) for held in mail}
        self.census -= Counter((held.raw, held.flags, held.arrived) for held in mail)
        self.retired.add(folder)
        self.owner.delete_folder(folder)

    @rule()
    def cycle(self):
        before, folders = self.house.everything(), self.house.folders()
        self.house.cycle()
        after = self.places()
        self.seen |= after.keys()
        for held in (held for held in before if after[held.raw] != held.folder):
            assert held.folder == "INBOX" and after[held.raw].startswith("Sorted/")
            assert held.raw not in self.moved | self.undone and not self.paused
            assert r"\Flagged" not in held.flags
            assert after[held.raw] in folders or letters.kind_of(held) not in self.closed
        assert folders <= self.house.folders()
        assert not self.retired & self.house.folders()

    @rule(scope=st.sampled_from(["--last", "--all"]))
    def undo(self, scope):
        before = self.places()
        assert self.house.command("undo", scope, "--yes").code == 0
        after = self.places()
        self.seen |= after.keys()
        changed = {raw for raw in before if after[raw] != before[raw]}
        assert not changed & self.moved and {after[raw] for raw in changed} <= {"INBOX"}
        self.undone |= changed
        if scope == "--all":
            self.paused = True
            assert {raw for raw, folder in after.items() if folder.startswith("Sorted/")} <= self.moved

    @rule(refile=st.booleans())
    def resume(self, refile):
        self.house.command("resume", *["--refile"] * refile)
        self.paused = False
        if refile:
            self.undone.clear()

    @invariant()
    def nothing_is_lost_doubled_or_marked(self):
        assert self.owner.census() == self.census

    @invariant()
    def the_journal_is_settled(self):
        with read_store(self.house.job.database) as db:
            assert not journal.unsettled(db)


def test_the_promises_hold(dovecot, tmp_path_factory):
    run_state_machine_as_test(
        lambda: Mailbox(Household(dovecot.owner(), tmp_path_factory.mktemp("house"))),
        settings=settings(
            max_examples=12,
            stateful_step_count=25,
            deadline=None,
            derandomize=True,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
