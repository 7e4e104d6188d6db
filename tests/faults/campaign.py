"""Random faults at random commands while the owner tidies, and checks of what they did.

A trial's seed decides its faults and what the owner does.
"""

import random
import re
import shlex
import shutil
import time
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest import mock

from gspfolder.account.errors import as_error, record_failure
from gspfolder.daemon.poll import nothing_to_do
from gspfolder.mail.message import DAY
from tests.faults import faults, samples
from tests.faults.habits import OLD_INBOX, Habits
from tests.faults.scenario import FILING, MOVING
from tests.servers import quirks, simulated
from tests.servers.dovecot import Dovecot
from tests.servers.wire import WRITES

_WITHOUT_MOVE = ("copying", "cyrus-copying", "icloud")
_MIGRATING = ("dovecot", "dotted", "mbox", "no-acl", "copying")
SETUPS = [
    *((variant, "folders") for variant in (*_MIGRATING, *_WITHOUT_MOVE, "cyrus")),
    *((variant, "folders") for variant in ("gmail", "microsoft", "yahoo", "proton")),
    ("gmail", "labels"),
    *((variant, "keywords") for variant in ("dovecot", "mbox", "cyrus")),
]
_ON_THE_LINK = {
    "cut before a command": quirks.cut_before,
    "cut after a command": quirks.cut_after,
    "cut within a reply": quirks.cut_within,
    "command refused": quirks.answer("NO [SERVERBUG] Internal error"),
    "throttled": quirks.answer(simulated.THROTTLED),
}
_ON_DOVECOT = ("new UIDVALIDITY", "backup restored", "backup restored with new UIDVALIDITYs")
FAULTS = (
    *_ON_THE_LINK,
    "throttled in unknown words",
    "short replies",
    "late command",
    "SIGKILL",
    "full disk",
    "full quota",
    "rival client",
    *_ON_DOVECOT,
    "namespace migrated",
    "store lost",
    "clock set forward",
    "clock set back",
)
HARMS = (
    "lost",
    "duplicated",
    "marked read",
    "changed",
    "silently stuck",  # mail stays in the inbox, and `status` says healthy and advises nothing
    "stuck despite advice",
    "misfiled",
    "false lesson",  # a correction or a deleted folder, though the owner did nothing or only tidied
    "owner's move reversed",
    "stopped to ask",  # though the account never leads to another mailbox
    "unbounded retries",
    "internal error",
    "untrue journal",
    "left behind by undo",
    "forbidden commands",
)
_UNKNOWN_WORDS = (
    quirks.answer("NO Bitte versuchen Sie es in Kuerze erneut"),
    quirks.answer("NO [X-BUSY] 4.7.0 E1042"),
    quirks.answer("BAD Zu viele Anfragen"),
    quirks.bye("Trop de commandes"),
)
_PARTS = (  # of a reply's results
    lambda results: [],
    lambda results: results[:-1],
    lambda results: results[1:],
    lambda results: results[: len(results) // 2],
    lambda results: results[::2],
)
ROUNDS = 4
START = 2000 * DAY  # ago, since Dovecot takes no arrival time from the future
PATIENCE = 5  # runs without a fault, each followed by what was advised
MAX_LOGINS, MAX_REFUSED = 8, 100  # in one throttled run


def _raws(filed):
    return {held.raw for mail in filed.values() for held in mail}


class Trial:
    """Files a backlog and some rounds of new mail, then undoes it all. Each step runs under faults first.

    open_scenario(variant, **options) is a context manager, and server(name) gives a running server.
    """

    def __init__(self, seed, open_scenario, server):
        self._random = random.Random(seed)
        self.variant, self.mode = self._random.choice(SETUPS)
        self.faults = []  # only those that struck
        self.harm, self.advice = Counter(), Counter()
        self._open_scenario, self._server = open_scenario, server
        self._number, self._backups = 30, []
        self._passed, self._clock_error = -START, 0  # the server's clock is off by one, and ours by both
        self._corrections = 0
        self._unreviewed = set()  # what the owner has moved since the last good cycle
        self._ambiguous = set()  # moves that came with a reset, so that --backlog may file their mail
        self._forgotten = set()  # moves into the inbox that gspfolder can no longer know of
        self._was_reset = self._was_store_lost = False
        self._taken = set()  # by the rival client
        self._ever_filed = set()
        self._not_journalled = set()  # mail that undo need not put back
        self._as_if_deleted = set()  # folders that a restore removed without a trace
        self._journal_is_whole = True

    def run(self):
        mail, clock = [*samples.EVERYTHING, *samples.REGULAR_ADVERTS], time.time
        mail = [replace(letter, arrived=letter.arrived - timedelta(seconds=START)) for letter in mail]
        with (
            self._open_scenario(self.variant, mode=self.mode, messages=mail, wait="0s") as self.scenario,
            mock.patch("time.time", lambda: clock() + self._passed + self._clock_error),
        ):
            self.scenario.owner.create("Mine")
            self.habits = Habits(self.scenario, self._random, self.mode)
            self.habits.prepare()
            if self._random.random() < 0.5:  # as `init` does
                self.scenario.cycle(write=False)
            for self._round in range(ROUNDS):
                if isinstance(self.scenario.owner.server, Dovecot):
                    self._backups.append(self._back_up())
                self._inject_some(self._cycle)
                if self._random.random() < 0.5:
                    self._deliver()
                self._check_filing()
                if self.harm:
                    return self
                self._deliver()
                self._passed += self._random.choice((1, 2, 9)) * DAY
            self._check_filing()
            self._inject_some(self._undo)
            self._check_undo()
        return self

    # What gspfolder and the owner do

    def _cycle(self):
        """As in the daemon: only if its poll finds work, and a failure is left for `status`."""
        job = self.scenario.job
        try:
            if job.database.exists() and nothing_to_do(job):
                return None
            result = self.scenario.cycle()
        except Exception as error:
            record_failure(job, str(problem := as_error(error)))
            raise problem from error
        self._corrections += result.stats.corrections
        self._count("false lesson", self._corrections > self.habits.dragged.total())
        return result

    def _undo(self):
        try:
            return self.scenario.undo()
        except Exception as error:
            raise as_error(error) from error

    def _attempt(self, action, *misbehaviour):
        return self._reported(self.scenario.attempt(action, *misbehaviour))

    def _reported(self, problems):
        self._count("internal error", sum("this is a bug" in problem for problem in problems))
        self._count("stopped to ask", any("another mailbox" in problem for problem in problems))
        return problems

    def _deliver(self):
        number = self._number = self._number + 1
        postings = (samples.posting(topic, number) for topic in ("garden", "chess"))
        mail = (*postings, samples.regular_advert(number), samples.advert(number))
        now = datetime.fromtimestamp(int(time.time() - self._clock_error), UTC)
        self.scenario.deliver(*(replace(letter, arrived=now) for letter in mail))
        junk = replace(samples.posting("chess", number + 500), arrived=now)
        self.scenario.deliver(junk, folder="Junk")
        self.habits.touched.add(junk.raw)

    def _tidy(self):
        """Between our COPY and EXPUNGE a message is there twice, and the owner would move one of the two."""
        if self._round and not (self.variant in _WITHOUT_MOVE and self.scenario.journal()[0]):
            moved = {held.raw for _ in range(2) for held in self.habits.act()}
            self._unreviewed |= moved
            self._journal_is_whole &= not moved

    def _back_up(self):
        return faults.back_up(self.scenario), dict(self.habits.placed)

    def _follow(self, texts):
        """Run the first command that the texts name, if there is one."""
        if named := re.search(r"`gspfolder ([^`]+)`", " ".join(texts)):
            self.advice[named[1]] += 1
            if "--backlog" in named[1]:
                self._check_owners_moves()
                self._forgotten |= self._ambiguous
            self.scenario.command(*shlex.split(named[1]))
        return bool(named)

    def _reopen(self, name):
        """Create a folder again that counts as deleted, as `status` advises."""
        if not any(f"{gone}/".startswith(f"{name}/") for gone in self._as_if_deleted):
            self._count("false lesson")
        elif name in self._as_if_deleted and name not in self.scenario.owner.folders():
            self.advice["(create the folder again)"] += 1
            self.scenario.owner.create(name)

    # Faults

    def _inject_some(self, action):
        for _ in range(self._random.randint(1, 8)):  # each hits the recovery from the one before
            if action == self._cycle:
                self._tidy()
            fault = self._random.choice([fault for fault in FAULTS if self._is_possible(fault, action)])
            if self._inject(fault, action):
                self.faults.append(fault)
            if not self._unfiled(self._filed()) and action == self._cycle:
                self._deliver()  # so that the next fault has writes to hit

    def _is_possible(self, fault, action):
        # Between our COPY and EXPUNGE only the journal prevents a duplicate, and only from ourselves.
        half_moved = fault in ("rival client", "store lost") and self.scenario.journal()[0]
        return {
            **dict.fromkeys(_ON_DOVECOT, bool(self._backups)),
            "namespace migrated": self.variant in _MIGRATING,
            "full quota": self.variant in ("copying", "icloud"),
            "rival client": self.mode == "folders" and action == self._cycle and not half_moved,
            "store lost": not (half_moved and self.variant in _WITHOUT_MOVE),
        }.get(fault, True)

    def _inject(self, fault, action):
        """Returns whether the fault struck: a run may end before the command that was picked."""
        scenario, choose, armed = self.scenario, self._random.choice, []
        verbs, nth = choose([(None, self._random.randrange(45)), (WRITES, self._random.randrange(4))])

        def at(quirk, verbs=verbs, nth=nth):
            armed.append(quirks.on(verbs, quirk, nth))
            return armed[-1]

        if fault in _ON_THE_LINK:
            self._attempt(action, at(_ON_THE_LINK[fault]))
        elif fault == "throttled in unknown words":
            return self._throttle(action, choose((None, ["UID FETCH"], WRITES)), nth)
        elif fault == "short replies":
            return self._shorten_replies(action, choose((0, nth)))
        elif fault == "late command":
            late = faults.LateCommand(scenario.proxy)
            self._attempt(action, at(late, (*FILING, "UID EXPUNGE"), nth % 3))
            self._attempt(action, quirks.on(None, quirks.before(late.arrive), self._random.randrange(50)))
            late.arrive()
        elif fault == "SIGKILL":
            self._reported([faults.kill(scenario, action, at, choose((quirks.before, quirks.after))) or ""])
        elif fault == "full disk":
            self._reported([faults.fill_disk(scenario, action, at) or ""])
        elif fault == "rival client":
            self._attempt(action, at(quirks.before(self._take), MOVING, nth % 2))
        elif fault == "full quota":
            return self._fill_quota(action)
        else:  # between two runs, of which the first may have been cut
            cut = choose((True, False)) and not (fault == "store lost" and self.variant in _WITHOUT_MOVE)
            self._attempt(action, *[at(quirks.cut_after)] * cut)
            return self._change_surroundings(fault)
        return armed[0].struck

    def _throttle(self, action, verbs, nth):
        log, words, refused = self.scenario.proxy.log, self._random.choice(_UNKNOWN_WORDS), []

        def refuse(command, forward):
            refused.append(command)
            return words(command, forward)

        start = len(log)
        self._attempt(action, quirks.on(verbs, quirks.starting_at(nth % 4 if verbs else nth, refuse)))
        logins = sum(command.verb == "LOGIN" for command in log[start:]) - 1  # one is the poll's
        self._count("unbounded retries", logins > MAX_LOGINS or len(refused) > MAX_REFUSED)
        return bool(refused)

    def _shorten_replies(self, action, nth):
        part, shortened = self._random.choice(_PARTS), []
        verbs = self._random.choice((["LIST"], ["UID SEARCH"], ["UID FETCH"], ["UID SEARCH", "UID FETCH"]))

        def keep(results):
            shortened.append(part(results) != results)
            return part(results)

        self._attempt(
            action, quirks.starting_at(nth * ("LIST" not in verbs), quirks.short_replies(keep, verbs))
        )
        return any(shortened)

    def _fill_quota(self, action):
        owner, room = self.scenario.owner, self._random.choice((0, 1, 2))
        owner.server.set_user(owner, max_messages=self.scenario.expected.total() + room)
        problems = self._attempt(action)
        owner.server.set_user(owner)
        return any("quota" in problem.lower() for problem in problems)

    def _take(self):
        owner = self.scenario.owner
        if waiting := [held for held in owner.messages() if self._is_due(held.raw)]:
            owner.move(held := self._random.choice(waiting), "Mine")
            self._taken.add(held.raw)

    def _change_surroundings(self, fault):
        scenario, choose = self.scenario, self._random.choice
        if fault.startswith("clock"):
            step = choose((7200, DAY, 40 * DAY))
            if fault == "clock set back":
                self._clock_error -= step
                self._forgotten |= self._unreviewed - self._ever_filed  # known only by their dates
                self.habits.overdue_before = 0
            elif self._clock_error:
                self._clock_error = 0
            else:
                self._passed += step
            return True
        if fault == "store lost":
            self._filed()
            self._not_journalled |= self._ever_filed
            self._forgotten |= self.habits.touched
            self._was_store_lost, self.habits.overdue_before = True, 0
            shutil.rmtree(scenario.job.state_dir)
        elif fault == "new UIDVALIDITY":
            choose((faults.renumber, faults.rebuild))(scenario.owner)
        elif fault == "namespace migrated":
            faults.migrate(
                scenario, self._server("dovecot" if scenario.owner.server.prefix else "dovecot_dotted")
            )
            # A backup from between COPY and EXPUNGE would itself hold a message twice.
            self._backups = [] if scenario.damage() else [self._back_up()]
        else:
            self._check_owners_moves()
            backup, placed = choose(self._backups)
            self.habits.placed = dict(placed)
            self._restore(backup, renumbered=fault.endswith("UIDVALIDITYs"))
        self._was_reset = True
        self._journal_is_whole &= fault == "new UIDVALIDITY"
        return True

    def _restore(self, backup, renumbered):
        scenario, owner = self.scenario, self.scenario.owner
        folders, inbox, (unfinished, _) = owner.folders(), owner.messages(), scenario.journal()
        filed = _raws(self._filed())
        faults.restore(scenario, backup)
        restored = _raws(self._filed())
        # The journal cannot take back what a restore put into a folder.
        self._not_journalled |= restored - filed
        if renumbered:
            faults.renumber(owner, *owner.folders())
        elif unfinished or {held.raw for held in owner.messages()} <= {held.raw for held in inbox}:
            # No mail that is known to have left the inbox is back: the owner's deletion looks the same.
            self._as_if_deleted |= set(folders) - set(owner.folders())

    # Checks

    def _count(self, harm, times=1):
        self.harm += {harm: int(times)}

    def _is_due(self, raw):
        stays = raw in self._taken or raw in (samples.FLAGGED.raw, samples.BYSTANDER.raw)
        # An advert that was dragged back unread has its sender's unread mail held.
        topic = samples.topic_of(raw)
        stays |= topic in ("adverts", "fennel") and self.habits.dragged[topic] > 0
        return topic and not stays and raw not in self.habits.touched

    def _filed(self):
        filed = self.scenario.filed()
        self._ever_filed |= _raws(filed)
        return filed

    def _unfiled(self, filed):
        due = Counter(raw for raw, _, _ in self.scenario.expected.elements() if self._is_due(raw))
        in_folders = Counter(held.raw for mail in filed.values() for held in mail)
        sizes = Counter(map(samples.topic_of, in_folders))
        unknown = [topic for topic in ("garden", "chess") if self._has_forgotten_topics and sizes[topic] < 8]
        return [raw for raw in due - in_folders if samples.topic_of(raw) not in unknown]

    @property
    def _has_forgotten_topics(self):
        """The store was lost, and the owner has taken mail out of the folders that it is rebuilt from."""
        return self._was_store_lost and not {*self.habits.done} <= {"snooze", "wake", "rescue", "tag"}

    def _check_filing(self):
        """All mail gets filed without help, or by doing what `status` says."""
        if self._was_reset:
            self._ambiguous |= self._unreviewed
        for _ in range(PATIENCE):
            self._attempt(self._cycle)
            (status,) = self.scenario.command("status", "--json").json["accounts"]
            for name in (folder["name"] for folder in status["switched_off"]):
                self._reopen(name)
            filed, healthy = self._filed(), status["health"] == "healthy"
            if healthy and not self._unfiled(filed):
                break
            error = [status["last_error"]["text"]] if status["health"] == "stuck" else []
            advised = self._follow([*error, *["`gspfolder resume`"] * status["paused"], *status["staying"]])
        else:
            self._count("silently stuck" if healthy and not advised else "stuck despite advice")
        self._check_folders(filed)
        self._check_mail()
        self._unreviewed, self._was_reset = set(), False
        self.habits.overdue_before = time.time() - DAY - 60

    def _check_folders(self, filed):
        """Each topic has one folder, or its section if that folder is forgotten or seemed deleted."""
        topics, relaxed = defaultdict(set), self._has_forgotten_topics or self._as_if_deleted
        for name, mail in filed.items():
            if not (relaxed and re.search("/(Lists|Offers)(/General)?$", name)):
                topics[name] = {samples.topic_of(h.raw) for h in mail if h.raw not in self.habits.touched}
        found = [topic for some in topics.values() for topic in some]
        mixed = any(len(some) > (OLD_INBOX not in name) for name, some in topics.items())
        self._count("misfiled", None in found or mixed or (len(found) > len(set(found)) and not relaxed))

    def _check_owners_moves(self):
        self._count("owner's move reversed", len(self.habits.reversed_moves() - self._forgotten))

    def _check_undo(self):
        for _ in range(PATIENCE):
            if not (problems := self._attempt(self._undo)):
                break
            self._follow(problems)
        else:
            self._count("stuck despite advice")
        self._count(
            "left behind by undo", len(_raws(self._filed()) - self._not_journalled - self.habits.touched)
        )
        self._check_mail()

    def _check_mail(self):
        scenario = self.scenario
        self.harm += scenario.damage()
        self._check_owners_moves()
        self._count("forbidden commands", len(scenario.forbidden_commands()))
        scenario.proxy.log.clear()
        # After a restore the journal also holds writes that were rolled back.
        true = scenario.journal_is_true() if self._journal_is_whole else not scenario.journal()[0]
        self._count("untrue journal", not true)
