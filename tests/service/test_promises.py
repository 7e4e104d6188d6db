"""Deliveries, the owner's tidying, days, cycles, crashes and undo in any order, with the promises checked.

Each cycle opens the store and the connection anew, so every one of them is also a restart.
"""

import email
import email.policy
import shutil
import time
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import datetime, timedelta
from unittest import mock

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from gspfolder.apply import recover
from gspfolder.errors import GspfolderError
from gspfolder.mail.message import DAY
from gspfolder.service.cycle import cycle
from gspfolder.store import journal
from gspfolder.store.database import read_store
from gspfolder.store.journal import Phase as JournalPhase
from tests import letters
from tests.household import Household
from tests.servers import quirks
from tests.servers.owner import Letter
from tests.servers.proxy import Proxy
from tests.servers.wire import WRITES

PICK = st.integers(0, 999)
KINDS = (*letters.USUAL, "invoices", "adverts", "chatter")
SENT_ID = "<question@example.org>"
NEEDS_OWNER = {  # the kind whose sender it has, its own headers, and its own text
    "bill": (
        "statements",
        {"Subject": "Your payment is past due"},
        "We could not collect your payment. Pay the overdue amount now to avoid a late fee.",
    ),
    "alert": (
        "orders",
        {"Subject": "Security alert: new sign-in to your account"},
        "Someone signed in from a new device. If this was not you, reset your password now.",
    ),
    "reply": ("garden", {"In-Reply-To": SENT_ID}, "Try compost and mulch on the roses."),
}
ROUTINE = {"orders", "statements", "garden", "adverts"}  # always filed, unless the owner has taught otherwise
WAIT, HOLD = 3600, 30 * DAY
SETTINGS = {"digest": "daily", "wait": "1h", "archive_after": "2d"}
MUTED = "Sorted/Muted"
TAGS = {r"\Flagged", "$label4", "todo"}
DIGEST = "Mail digest"
STEPS = 40
EXERCISED = {
    *("filed at level 2", "deleted at level 1", "unread mail stayed", "digest named held mail", "crashed"),
    *("back from Snoozed", "back from Junk", "tagged", "selected all", "emptied", "dragged back"),
    *("archived", "filed in Muted", "old digest filed"),
}


def pick_from(choices, pick):
    return sorted(choices)[pick % len(choices)]


class Mailbox(RuleBasedStateMachine):
    def __init__(self, account, exercised):
        super().__init__()
        self.account, self.owner, self.exercised = account, account.owner, exercised
        self.days, clock = 0, time.time
        # In the past, since Dovecot takes no future arrival time, and at noon, away from the digest's hour.
        noon = (datetime.now() - timedelta(days=30)).replace(hour=12).timestamp() - clock()
        self.clock = mock.patch("time.time", lambda: clock() + noon + self.days * DAY)
        self.clock.start()
        self.archived = letters.raw("chatter", 999)
        self.owner.deliver(self.archived, "Archive")
        for folder in ("Snoozed", "Junk", "Trash"):
            self.owner.create(folder)
        self.owner.deliver(
            letters.raw("chatter", 998, {"Message-ID": SENT_ID, "From": "sam@example.org"}), "Sent"
        )
        account.sorted(letters.inbox(each=9) + letters.letters("adverts", 2))
        self.census = self.owner.census()
        self.seen = set(self.locations())  # by a cycle
        self.moved = set()  # by the owner
        self.closed = set()  # kinds whose folder the owner deleted
        self.retired = set()  # names that the owner deleted or renamed away
        self.held_until = {}  # mail that needs the owner, or that they have just opened
        self.told = set()  # held mail that a digest has named
        self.digest_due, self.latest_digest = False, None
        self.undone = set()
        self.paused = False
        self.number = 100
        self.crashed = self.made_in_a_crash = False
        self.taught = set()  # kinds that may rightly stay in the inbox, or go elsewhere
        self.tidied = set()  # folders that hold only what was selected all at once
        self.last_filed = set()

    def teardown(self):
        """Each example ends with a day on which a bill comes."""
        try:
            self.deliver_mail_that_needs_the_owner("bill")
            self.days += 1
            self.digest_due = True
            self.cycle()
        finally:
            self.clock.stop()
            self.owner.close()
            shutil.rmtree(self.account.folder)

    def locations(self):
        return {held.raw: held.folder for held in self.account.everything()}

    def at_level(self, level):
        """Sections are at level 1, and the folders in them at level 2."""
        return {name for name in self.account.tree() if name.count("/") == level}

    def with_children(self, name):
        return {other for other in self.account.tree() if f"{other}/".startswith(f"{name}/")}

    def add(self, mail, folder="INBOX"):
        self.number += len(mail)
        self.owner.seed(mail, folder)
        self.census += Counter((one.raw, frozenset(one.flags), one.arrived) for one in mail)

    # Mail arrives

    @rule(
        kind=st.sampled_from(KINDS),
        count=st.sampled_from([1, 2, 9]),
        flags=st.sampled_from([(r"\Seen",), (r"\Flagged",), ()]),
    )
    def deliver(self, kind, count, flags):
        self.add(letters.letters(kind, count, self.number, flags))

    @rule(sort=st.sampled_from(list(NEEDS_OWNER)))
    def deliver_mail_that_needs_the_owner(self, sort):
        kind, headers, text = NEEDS_OWNER[sort]
        arrived = letters.lately()  # so that no wait keeps it
        head, gap, _ = letters.raw(kind, self.number, headers).partition(b"\r\n\r\n")
        raw = head + gap + f"{text}\r\n".encode()
        self.add([Letter(raw, (), arrived)])
        self.held_until[raw] = arrived.timestamp() + HOLD

    @precondition(lambda self: self.days < 20)
    @rule(days=st.sampled_from([1, 3]), running=st.booleans())
    def days_pass(self, days, running):
        self.days += days
        self.digest_due = True
        if running:
            self.cycle()

    # The owner tidies

    @precondition(lambda self: self.held_until.keys() & self.seen)
    @rule(pick=PICK)
    def open_held_mail(self, pick):
        raw = pick_from(self.held_until.keys() & self.seen, pick)
        for held in (held for held in self.owner.messages() if held.raw == raw and not held.flags):
            self.flag(held, r"\Seen")
            self.held_until[raw] = time.time() + 7 * WAIT

    def flag(self, held, flag):
        self.owner.flag(held, flag)
        self.census[held.raw, held.flags, held.arrived] -= 1
        self.census += {(held.raw, held.flags | {flag}, held.arrived): 1}

    def move(self, mail, to, exercise):
        self.owner.move(mail, to)
        self.moved |= {held.raw for held in mail}
        self.exercised[exercise] += bool(mail)

    @rule(kind=st.sampled_from(sorted(ROUTINE)), tag=st.sampled_from(sorted(TAGS)))
    def tag_new_mail(self, kind, tag):
        self.add(letters.letters(kind, 1, self.number))
        self.flag(self.owner.messages()[-1], tag)
        self.exercised["tagged"] += 1

    @precondition(lambda self: self.days < 20)
    @rule(
        kind=st.sampled_from(sorted(ROUTINE)), folder=st.sampled_from(["Snoozed", "Junk"]), seen=st.booleans()
    )
    def snooze_or_rescue(self, kind, folder, seen):
        """The message is away for two days, whether or not a cycle saw it in the inbox first."""
        mail = letters.letters(kind, 1, self.number, (r"\Flagged",) * seen)
        self.add(mail, "INBOX" if seen else folder)
        if seen:
            self.cycle()
            (held,) = (held for held in self.owner.messages() if held.raw == mail[0].raw)
            self.owner.unflag(held, r"\Flagged")
            self.census += Counter(
                {(held.raw, frozenset(), held.arrived): 1, (held.raw, held.flags, held.arrived): -1}
            )
            self.owner.move(held, folder)
        self.days_pass(2, running=True)
        self.move(self.owner.messages(folder), "INBOX", f"back from {folder}")

    @precondition(lambda self: "Sorted" in self.owner.folders() and not self.tidied)
    @rule(everywhere=st.booleans())
    def select_all(self, everywhere):
        mail = [
            held
            for held in self.account.everything()
            if held.folder == "INBOX" or (everywhere and "/" in held.folder)
        ]
        if sum(letters.kind_of(held) == "chatter" for held in mail) >= 8:
            self.tidied.add("Sorted/Old inbox")
            self.owner.create("Sorted/Old inbox")
            self.move(mail, "Sorted/Old inbox", "selected all")

    @precondition(lambda self: self.account.tree())
    @rule(pick=PICK, all_of_them=st.booleans())
    def empty_folders(self, pick, all_of_them):
        names = self.account.tree() if all_of_them else {pick_from(self.account.tree(), pick)}
        self.move([held for held in self.account.everything() if held.folder in names], "Trash", "emptied")

    @precondition(lambda self: self.last_filed)
    @rule()
    def drag_back_what_the_last_cycle_filed(self):
        mail = [
            held for held in self.account.everything() if held.raw in self.last_filed and "/" in held.folder
        ]
        self.move(mail, "INBOX", "dragged back")
        self.taught |= set(map(letters.kind_of, mail))

    @precondition(lambda self: MUTED in self.owner.folders())
    @rule()
    def mute_the_adverts(self):
        mail = [held for held in self.account.mail("adverts") if "/" in held.folder and held.folder != MUTED]
        self.move(mail[:1], MUTED, "muted")
        self.taught.add("adverts")
        self.deliver("adverts", 1, ())

    @rule(pick=PICK, choice=PICK, count=st.sampled_from([1, 3]), by_copy=st.booleans())
    def move_mail(self, pick, choice, count, by_copy):
        to = pick_from(["INBOX", "Archive", *self.account.tree()], choice)
        # Mail that no cycle has seen cannot be told from a delivery.
        mail = [held for held in self.account.everything() if held.folder != to and held.raw in self.seen]
        mail = [held for held in mail if held.raw != self.archived and held.folder not in ("Sent", "Junk")]
        mail = mail[pick % len(mail) :][:count] if mail else []
        if by_copy:
            self.owner.copy(mail, to)
            self.owner.delete(mail)
        else:
            self.owner.move(mail, to)
        self.moved |= {held.raw for held in mail}
        self.taught |= set(map(letters.kind_of, mail))
        self.tidied -= {to}
        self.exercised["mail moved into a section"] += to in self.at_level(1)

    @rule(level=st.sampled_from([1, 2]), pick=PICK)
    def rename(self, level, pick):
        if names := self.at_level(level):
            old = pick_from(names, pick)
            self.number += 1
            self.rename_to(old, f"{old.rpartition('/')[0]}/Mine {self.number}")
            self.exercised[f"renamed at level {level}"] += 1

    @precondition(lambda self: self.at_level(1) and self.at_level(2))
    @rule(pick=PICK, choice=PICK)
    def move_folder_to_another_section(self, pick, choice):
        old = pick_from(self.at_level(2), pick)
        new = f"{pick_from(self.at_level(1), choice)}/{old.rpartition('/')[2]}"
        if new not in self.account.tree():
            self.rename_to(old, new)
            self.exercised["folder moved"] += 1

    def retire(self, names):
        """Of a folder that an interrupted cycle made, gspfolder cannot know that it ever existed."""
        if not self.made_in_a_crash:
            self.retired |= names

    def rename_to(self, old, new):
        self.retire(self.with_children(old))
        self.owner.rename(old, new)
        self.retired -= self.with_children(new)

    @rule(level=st.sampled_from([1, 2]), pick=PICK)
    def delete(self, level, pick):
        names = self.at_level(level)
        for name in sorted(self.with_children(pick_from(names, pick)), reverse=True) if names else ():
            mail = self.owner.messages(name)
            if not self.moved and not self.made_in_a_crash:  # corrections can have sent the kind elsewhere
                self.closed |= {letters.kind_of(held) for held in mail}
            self.census -= Counter((held.raw, held.flags, held.arrived) for held in mail)
            self.retire({name})
            self.taught |= set(KINDS)
            self.owner.delete_folder(name)
            self.exercised[f"deleted at level {level}"] += 1

    # gspfolder works

    @precondition(lambda self: not self.digest_due)
    @rule(nth=st.integers(0, 40), at_a_write=st.booleans(), kind=st.sampled_from(sorted(ROUTINE)))
    def crash(self, nth, at_a_write, kind):
        """The connection is cut after one of the cycle's commands."""
        self.deliver(kind, 2, letters.SEEN)
        before, tree = self.account.everything(), self.account.tree()
        cut = quirks.on(WRITES, quirks.cut_after, 0) if at_a_write else quirks.on(None, quirks.cut_after, nth)
        with Proxy(self.owner, cut), suppress(GspfolderError):
            self.account.configure(**SETTINGS)
            cycle(self.account.job)
        self.account.configure(**SETTINGS)
        self.crashed = True
        self.made_in_a_crash |= self.account.tree() != tree
        self.exercised["crashed"] += cut.struck
        self.check_moves(before, self.locations())

    @rule()
    def cycle(self):
        before, tree = self.account.everything(), self.account.tree()
        homes = defaultdict(set)
        for held in (held for held in before if held.folder.count("/") == 2):
            homes[letters.kind_of(held)].add(held.folder)
        self.account.cycle()
        after, self.crashed, self.made_in_a_crash = self.locations(), False, False
        self.seen |= after.keys()
        self.check_digest(before)
        self.check_moves(before, after)
        for held in before:
            kind, now_in = letters.kind_of(held), after[held.raw]
            if now_in not in (held.folder, "Archive") and kind in KINDS:
                is_usual = held.raw not in self.held_until  # a shop's security alert has another section
                assert now_in in tree or now_in.count("/") == 1 or kind not in self.closed or not is_usual
                if homes[kind] and not self.taught and is_usual:
                    assert now_in in homes[kind]
            elif now_in == "INBOX" and kind in ROUTINE - self.taught and held.flags == {r"\Seen"}:
                assert self.paused or held.raw in self.moved | self.undone | self.held_until.keys()
        assert tree <= self.account.tree()
        assert not self.retired & self.account.tree()

    def check_moves(self, before, after):
        """Only untouched inbox mail is moved, so no move of the owner's is reversed."""
        self.last_filed = {held.raw for held in before if after[held.raw] != held.folder}
        for held in before:
            now_in = after[held.raw]
            if held.folder == "INBOX" and self.held_until.get(held.raw, 0) > time.time():
                assert now_in == "INBOX"
                self.exercised["opened mail stayed" if held.flags else "unread mail stayed"] += 1
            if now_in == held.folder:
                continue
            assert held.folder == "INBOX" and now_in not in self.tidied and not TAGS & held.flags
            assert held.raw not in self.moved | self.undone and not self.paused
            if now_in == "Archive":
                assert r"\Seen" in held.flags and time.time() - held.arrived.timestamp() >= 2 * DAY
                self.exercised["archived"] += 1
            elif held.subject.startswith(DIGEST):
                assert held.raw != self.latest_digest and now_in.startswith("Sorted/")
                self.exercised["old digest filed"] += 1
            else:
                assert now_in.startswith("Sorted/") and (
                    now_in != MUTED or letters.kind_of(held) in self.taught
                )
                self.exercised[
                    "filed in Muted" if now_in == MUTED else f"filed at level {now_in.count('/')}"
                ] += 1

    def check_digest(self, before):
        """At most one a day, unread in the inbox, and surely one if mail has newly come to need the owner."""
        known = {held.raw for held in before}
        written = [held for held in self.account.everything() if held.raw not in known]
        waiting = [held for held in before if held.folder == "INBOX" and not held.flags]
        untold = [held for held in waiting if held.raw in self.held_until.keys() - self.told - self.moved]
        untold = [held for held in untold if letters.kind_of(held) not in self.taught]  # or it has no folder
        assert bool(untold) * self.digest_due <= len(written) <= self.digest_due
        for digest in written:
            assert (digest.folder, digest.flags) == ("INBOX", frozenset())
            assert digest.subject.startswith(DIGEST)
            text = email.message_from_bytes(digest.raw, policy=email.policy.default).get_body(["plain"])
            assert not untold or any(held.subject in text.get_content() for held in untold)
            self.census[digest.raw, digest.flags, digest.arrived] += 1
            self.latest_digest = digest.raw
            self.told |= {held.raw for held in untold}
            self.exercised["digest named held mail" if untold else "digest sent"] += 1
        self.digest_due = False

    @rule(scope=st.sampled_from(["--last", "--all"]))
    def undo(self, scope):
        before = self.locations()
        assert self.account.command("undo", scope, "--yes").code == 0
        after = self.locations()
        self.seen |= after.keys()
        changed = {raw for raw in before if after[raw] != before[raw]}
        assert not changed & self.moved and {after[raw] for raw in changed} <= {"INBOX"}
        self.undone |= changed
        if scope == "--all":
            self.paused = True
            assert {raw for raw, folder in after.items() if folder.startswith("Sorted/")} <= self.moved

    @rule(refile=st.booleans())
    def resume(self, refile):
        self.account.command("resume", *["--refile"] * refile)
        self.paused = False
        if refile:
            self.undone.clear()

    @invariant()
    def nothing_is_lost_doubled_or_marked(self):
        assert self.owner.census() == self.census

    @invariant()
    def the_journal_is_settled(self):
        with read_store(self.account.job.database) as db:
            assert self.crashed or not journal.messages_in_doubt(db, JournalPhase.OPEN, JournalPhase.DELETING)


def test_the_promises_hold(dovecot, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(recover, "GRACE", 0.001)
    # Hypothesis also draws constants from all imported modules, so the examples would depend on other tests.
    monkeypatch.setattr(providers, "_get_local_constants", providers.Constants)
    exercised = Counter()
    run_state_machine_as_test(
        lambda: Mailbox(
            Household(dovecot.owner(), tmp_path_factory.mktemp("account"), **SETTINGS), exercised
        ),
        settings=settings(
            max_examples=10,
            stateful_step_count=STEPS,
            phases=[Phase.generate],  # shrinking takes minutes against a server
            deadline=None,
            derandomize=True,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert set(+exercised) >= EXERCISED, "the examples no longer reach every case"
