"""Random faults at random commands. A trial is decided by its seed alone."""

import random
from collections import Counter
from dataclasses import dataclass, field

from tests.faults import mishaps, post
from tests.faults.scene import FILING
from tests.servers import quirks, simulated
from tests.servers.wire import WRITES

SETUPS = [
    *((kind, "folders") for kind in ("dovecot", "dotted", "cyrus", "gmail", "microsoft", "yahoo", "proton")),
    *((kind, "folders") for kind in ("copying", "copying", "cyrus-copying", "icloud")),
    ("gmail", "labels"),
    ("dovecot", "keywords"),
    ("cyrus", "keywords"),
]
_ON_THE_LINK = {
    "cut before a command": quirks.cut_before,
    "cut after a command": quirks.cut_after,
    "cut within a reply": quirks.cut_within,
    "command refused": quirks.answer("NO [SERVERBUG] Internal error"),
    "throttled": quirks.answer(simulated.THROTTLED),
}
FAULTS = (
    *_ON_THE_LINK,
    "late command",
    "SIGKILL",
    "full disk",
    "new UIDVALIDITY",
    "full quota",
    "rival client",
)


@dataclass
class Trial:
    """Files a backlog, files new mail and undoes it all, each under faults and then once more without."""

    seed: int
    faults: Counter = field(default_factory=Counter)  # only those that struck
    harm: Counter = field(default_factory=Counter)

    def run(self, staging):
        self.random = random.Random(self.seed)
        self.kind, self.mode = self.random.choice(SETUPS)
        with staging(self.kind, mode=self.mode) as self.scene:
            scene = self.scene
            scene.owner.create("Mine")
            scene.cycle(write=False)
            self._step(scene.cycle)
            scene.deliver(*(post.posting(topic, n) for topic in ("garden", "chess") for n in (30, 31)))
            self._step(scene.cycle)
            self._step(scene.undo)
            self.harm["left behind by undo"] += sum(map(len, scene.filed().values()))
            self.harm["forbidden commands"] += len(scene.forbidden_commands())
        self.harm = +self.harm
        return self

    def _step(self, action):
        scene = self.scene
        for _ in range(self.random.choice((1, 1, 2))):  # a second fault hits the recovery from the first
            self._strike(self.random.choice(FAULTS), action)
        scene.attempt(action)
        self.harm |= scene.damage()
        self.harm["untrue journal"] |= not scene.journal_is_true()
        if action == scene.cycle:
            filed = {held.raw for mail in scene.filed().values() for held in mail}
            waiting = {held.raw for held in scene.owner.messages()} - filed
            self.harm["left unfiled"] |= bool(waiting & {letter.raw for letter in post.POSTINGS})

    def _strike(self, fault, action):
        scene, owner, choose = self.scene, self.scene.owner, self.random.choice
        undoing, armed = action == scene.undo, []
        verbs, nth = choose([(None, self.random.randrange(40)), (WRITES, self.random.randrange(6))])

        def at(quirk, verbs=verbs, nth=nth):
            armed.append(quirks.on(verbs, quirk, nth))
            return armed[-1]

        if fault in _ON_THE_LINK:
            scene.attempt(action, at(_ON_THE_LINK[fault]))
        elif fault == "late command":
            straggler = mishaps.Straggler(scene.proxy)
            scene.attempt(action, at(straggler, (*FILING, "UID EXPUNGE"), nth % 3))
            scene.attempt(action, quirks.on(None, quirks.before(straggler.arrive), self.random.randrange(50)))
            straggler.arrive()
        elif fault == "SIGKILL":
            mishaps.kill(scene, at, undoing, choose((quirks.before, quirks.after)))
        elif fault == "full disk":
            mishaps.fill_disk(scene, at, undoing)
        elif fault == "new UIDVALIDITY" and hasattr(owner, "home"):
            scene.attempt(action, at(quirks.cut_after))
            choose((mishaps.renumber, mishaps.migrate))(owner)
            self.faults[fault] += 1
            return
        elif fault == "full quota" and self.kind in ("copying", "icloud"):
            owner.server.set_user(owner, max_messages=scene.expected.total() + choose((0, 1, 15)))
            problems = scene.attempt(action)
            self.faults[fault] += any("quota" in problem.lower() for problem in problems)
            owner.server.set_user(owner)
        elif fault == "rival client" and self.mode == "folders" and not undoing and not scene.journal()[0]:
            # Not between our COPY and EXPUNGE, where no client can avoid a duplicate: see test_races.py.
            scene.attempt(action, at(quirks.before(self._take), ("UID MOVE", "UID COPY"), nth % 2))
        self.faults[fault] += bool(armed and armed[0].struck)

    def _take(self):
        owner = self.scene.owner
        waiting = [
            held for held in owner.messages(subject="[") if not held.flags & {r"\Flagged", r"\Deleted"}
        ]
        owner.move(self.random.choice(waiting), "Mine")
