"""Gmail's model of a mailbox: each message exists once, and a folder is a view of one label."""

import itertools
from dataclasses import dataclass, field

# Translated, and under the other of Gmail's two roots, so that only their attributes give them away.
ALL, TRASH, SPAM, SENT, DRAFTS, STARRED = (
    f"[Google Mail]/{name}"
    for name in ("Alle Nachrichten", "Papierkorb", "Werbung", "Gesendet", "Entwuerfe", "Markiert")
)
ATTRIBUTES = {
    ALL: r"\All",
    TRASH: r"\Trash",
    SPAM: r"\Junk",
    SENT: r"\Sent",
    DRAFTS: r"\Drafts",
    STARRED: r"\Flagged",
}
SYSTEM_LABELS = {
    "INBOX": r"\Inbox",
    SENT: r"\Sent",
    DRAFTS: r"\Draft",
    STARRED: r"\Starred",
    TRASH: r"\Trash",
    SPAM: r"\Spam",
}

_message_ids = itertools.count(2**63 + 1)  # too large for a signed 64-bit column
_validities = itertools.count(1)


@dataclass(eq=False)
class Mail:
    raw: bytes
    flags: set[str]
    arrived: str
    id: int = field(default_factory=lambda: next(_message_ids))


@dataclass(eq=False)
class Label:
    name: str  # in modified UTF-7
    validity: int = field(default_factory=lambda: next(_validities))
    uids: dict[Mail, int] = field(default_factory=dict)
    next_uid: int = 1

    def add(self, mail):
        if mail not in self.uids:
            self.uids[mail] = self.next_uid
            self.next_uid += 1


class Labelled:
    def __init__(self):
        self.labels = [Label(name) for name in ("INBOX", *ATTRIBUTES)]
        self.allowance = 2500 * 10**6  # bytes left to download today

    def find(self, name):
        """By folder or system label, ignoring case."""
        wanted = name.lower()
        return next(
            (x for x in self.labels if wanted in (x.name.lower(), SYSTEM_LABELS.get(x.name, x.name).lower())),
            None,
        )

    def create(self, name):
        """Gmail makes the missing parents too, as labels that can hold mail."""
        for path in itertools.accumulate(name.split("/"), lambda parent, leaf: f"{parent}/{leaf}"):
            if not self.find(path):
                self.labels.append(Label(path))
        return self.find(name)

    def rename(self, old, new):
        for label in self.labels:
            if f"{label.name}/".lower().startswith(f"{old}/".lower()):
                label.name = new + label.name[len(old) :]

    def add(self, mail, label):
        """Mail in Trash or Spam shows nowhere else, and all other mail shows in All Mail."""
        hidden = (TRASH, SPAM)
        for other in self.labels:
            if other is not label and (label.name in hidden or other.name in hidden):
                other.uids.pop(mail, None)
        label.add(mail)
        if label.name not in hidden:
            self.find(ALL).add(mail)
            self.star(mail)

    def remove(self, mail, label):
        if label.name != ALL:
            label.uids.pop(mail, None)

    def star(self, mail):
        if r"\Flagged" in mail.flags and mail in self.find(ALL).uids:
            self.find(STARRED).add(mail)
        else:
            self.remove(mail, self.find(STARRED))

    def labels_of(self, mail, selected):
        """Gmail leaves out the label of the selected folder."""
        others = [x.name for x in self.labels if mail in x.uids and x is not selected and x.name != ALL]
        return [SYSTEM_LABELS.get(name, name) for name in others]
