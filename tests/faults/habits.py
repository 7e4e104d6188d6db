"""What an owner does between the campaign's faults, and where they have left each message."""

from collections import Counter

from tests.faults import samples

HABITS = ("snooze", "wake", "rescue", "tag", "select all", "empty folders", "drag back", "drag all back")
_WITH_FOLDERS_ONLY = ("select all", "empty folders", "drag back", "drag all back")
OLD_INBOX = "Sorted/Old inbox"


class Habits:
    """Each habit returns the messages that it has moved or tagged."""

    def __init__(self, scenario, random, mode):
        self._scenario, self._random = scenario, random
        self._possible = [one for one in HABITS if mode == "folders" or one not in _WITH_FOLDERS_ONLY]
        self.done = []
        self.placed = {}  # by a message's bytes, the mailbox that the owner left it in
        self.touched = set()  # ever, also if a restore has taken that back
        self.dragged = Counter()  # by topic; each is a correction
        self.overdue_before = 0  # mail from before then is over a day older than the last good cycle

    @property
    def _owner(self):
        return self._scenario.owner

    def prepare(self):
        for folder in {"Snoozed", "Junk", "Trash"} - set(self._owner.folders()):
            self._owner.create(folder)

    def act(self):
        habit = self._random.choice(self._possible)
        if mail := getattr(self, "_" + habit.replace(" ", "_"))():
            self.done.append(habit)
            self.touched |= {held.raw for held in mail}
        return mail

    def reversed_moves(self):
        """The messages that are no longer where the owner left them."""
        lying = {(held.raw, folder) for folder in set(self.placed.values()) for held in self._in(folder)}
        return {raw for raw, folder in self.placed.items() if (raw, folder) not in lying}

    def _in(self, folder):
        return self._owner.messages(folder) if folder in self._owner.folders() else []

    def _move(self, mail, to):
        self._owner.move(mail, to)
        self.placed |= {held.raw: to for held in mail}
        return mail

    def _one_of(self, mail):
        """One that is sorted by its topic, and has no twin."""
        plain = [held for held in mail if samples.topic_of(held.raw) and held.raw not in samples.AWKWARD]
        return self._random.sample(plain, min(len(plain), 1))

    def _filed(self):
        return [
            held for name, mail in self._scenario.filed().items() for held in mail if OLD_INBOX not in name
        ]

    def _snooze(self):
        return self._move(self._one_of(self._in("INBOX")), "Snoozed")

    def _bring_in(self, folder):
        overdue = [held for held in self._in(folder) if held.arrived.timestamp() < self.overdue_before]
        return self._move(overdue[: self._random.randint(1, 2)], "INBOX")

    def _wake(self):
        return self._bring_in("Snoozed")

    def _rescue(self):
        return self._bring_in("Junk")

    def _tag(self):
        mail, tag = self._one_of(self._in("INBOX")), self._random.choice(("$label1", "$label4", "todo"))
        self._owner.flag(mail, tag)
        for held in mail:
            flags = frozenset(flag for flag in held.flags if not flag.startswith("sorted-"))
            self._scenario.expected -= {(held.raw, flags, held.arrived): 1}
            self._scenario.expected += {(held.raw, flags | {tag}, held.arrived): 1}
            self.placed[held.raw] = "INBOX"
        return mail

    def _select_all(self):
        mail, filed = self._in("INBOX"), self._filed()
        if not filed or len(mail) < 8 or "select all" in self.done:
            return []
        folder = filed[0].folder.partition("Sorted/")[0] + OLD_INBOX
        self._owner.create(folder)
        return self._move(mail, folder)

    def _empty_folders(self):
        mail = self._filed()
        chosen = {folder for folder in sorted({held.folder for held in mail}) if self._random.random() < 0.7}
        return self._move([held for held in mail if held.folder in chosen], "Trash")

    def _drag_back(self):
        """At most two of a topic, since three would rightly keep its later mail in the inbox."""
        mail = self._one_of([held for held in self._filed() if self.dragged[samples.topic_of(held.raw)] < 2])
        self.dragged.update(samples.topic_of(held.raw) for held in mail)
        return self._move(mail, "INBOX")

    def _drag_all_back(self):
        mail = self._filed()
        return self._move(mail, "INBOX") if len(mail) > 30 else []
