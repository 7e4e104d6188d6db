"""One mailbox behind a proxy, gspfolder's real cycle and undo, and the checks that every test ends with."""

import contextlib
import re
import shutil
from collections import Counter

from gspfolder.account.job import Job
from gspfolder.errors import GspfolderError
from gspfolder.service.cycle import cycle
from gspfolder.service.undo import Scope, undo
from gspfolder.settings import Settings
from gspfolder.store.database import open_store
from tests.faults import samples
from tests.household import command
from tests.servers import quirks, simulated
from tests.servers.proxy import Proxy

# variant: (server, what the proxy makes of it)
SERVERS = {
    "dovecot": ("dovecot", None),
    "dotted": ("dovecot_dotted", None),
    "mbox": ("dovecot_mbox", None),
    "no-acl": ("dovecot", lambda: quirks.capabilities(hide=["ACL"])),
    "copying": ("dovecot", lambda: quirks.capabilities(hide=["MOVE"])),
    "cyrus": ("cyrus", None),
    "cyrus-copying": ("cyrus", lambda: quirks.capabilities(hide=["MOVE"])),
    "gmail": ("gmail", None),
    "microsoft": ("dovecot", simulated.microsoft),
    "icloud": ("dovecot", simulated.icloud),
    "yahoo": ("dovecot", simulated.yahoo),
    "proton": ("dovecot", simulated.proton_bridge),
}
MOVING = ("UID MOVE", "UID COPY")
FILING = (*MOVING, "UID STORE")


@contextlib.contextmanager
def open_scenario(server, folder, quirk=None, messages=samples.EVERYTHING, **settings):
    with contextlib.closing(server.owner()) as owner, Proxy(owner, *filter(None, [quirk])) as proxy:
        scenario = Scenario(owner, proxy, folder / owner.user, settings)
        scenario.deliver(*messages)
        with contextlib.ExitStack() as ending:
            ending.callback(lambda: scenario.owner.close())  # a migration replaces the owner
            yield scenario
    shutil.rmtree(scenario.folder, ignore_errors=True)


class Scenario:
    def __init__(self, owner, proxy, folder, settings):
        self.owner, self.proxy, self.folder, self.settings = owner, proxy, folder, settings
        self.job = Job("test", owner.account(**settings), Settings(), folder / "state" / "test")
        self.expected = Counter()

    def config(self, **changes):
        self.folder.mkdir(exist_ok=True)
        return self.owner.config(self.folder, **self.settings | changes)

    def command(self, *arguments):
        return command("--config", self.config(), *arguments)

    def deliver(self, *messages, folder="INBOX"):
        self.owner.seed(messages, folder)
        self.expected.update((message.raw, frozenset(message.flags), message.arrived) for message in messages)

    def accept(self):
        """What the mailbox holds now is the owner's doing."""
        self.expected = self.census()

    def cycle(self, **options):
        return cycle(self.job, **options)

    def undo(self, **scope):
        return undo(self.job, Scope(**scope))

    def attempt(self, action, *faults):
        """Run a cycle or an undo while the proxy misbehaves. Returns the problems it reported."""
        with self.proxy.misbehaving(*faults):
            try:
                result = action()
            except GspfolderError as problem:
                return [str(problem)]
        return getattr(result, "stats", result).problems if result else []

    def census(self):
        found = Counter()
        for (raw, flags, arrived), count in self.owner.census().items():
            found[raw, frozenset(flag for flag in flags if not flag.startswith("sorted-")), arrived] += count
        return found

    def filed(self):
        """The messages in each folder, label or keyword of ours, by its name."""
        found = {}
        for folder in self.owner.folders():
            if "Sorted/" in folder or (folder == "INBOX" and self.job.account.mode == "keywords"):
                for held in self.owner.messages(folder):
                    names = [flag for flag in held.flags if flag.startswith("sorted-")]
                    for name in names if folder == "INBOX" else [folder]:
                        found.setdefault(name, []).append(held)
        return found

    def name_of(self, topic):
        filed = self.filed().items()
        (name,) = {name for name, mail in filed for held in mail if samples.topic_of(held.raw) == topic}
        return name

    def damage(self):
        """Messages lost, duplicated, marked read, and otherwise changed."""
        now = self.census()
        before, after = (Counter(raw for raw, _, _ in census.elements()) for census in (self.expected, now))
        read_before, read_after = (
            Counter(raw for raw, flags, _ in census.elements() if r"\Seen" in flags)
            for census in (self.expected, now)
        )
        lost = (before - after).total()
        counts = {
            "lost": lost,
            "duplicated": (after - before).total(),
            "marked read": (read_after - read_before - (after - before)).total(),
            "changed": (self.expected - now).total() - lost,
        }
        return +Counter(counts)

    def journal(self):
        """How many entries are still open, and how many messages the journal says lie under each name."""
        with open_store(self.job.database) as db:
            (still_open,) = db.execute(
                "SELECT count(*) FROM journal WHERE state IN ('open', 'deleting')"
            ).fetchone()
            names = db.execute(
                """SELECT name FROM journal JOIN journal_items ON entry = id
                   WHERE outcome = 'done' AND NOT undoing"""
            )
            return still_open, Counter(name for (name,) in names)

    def journal_is_true(self):
        """Only for a mailbox in which the owner has not touched filed mail."""
        on_server = {
            name if name.startswith("sorted-") else self.owner.path(name): len(held)
            for name, held in self.filed().items()
        }
        return self.journal() == (0, Counter(on_server))

    def forbidden_commands(self):
        """Those that could destroy mail that is not ours, set \\Seen or replace flags."""
        found = self.proxy.sent("EXPUNGE", "CLOSE", "STORE", "COPY", "MOVE", "APPEND")
        found += [
            c for c in self.proxy.sent("UID FETCH") if re.search(rb"BODY\[|RFC822(?!\.SIZE)", c.arguments)
        ]
        stores = self.proxy.sent("UID STORE")
        found += [c for c in stores if not re.match(rb"\S+ [+-]", c.arguments) or b"Seen" in c.arguments]
        return found + [c for c in stores if b"Deleted" in c.arguments and hasattr(self.owner, "box")]

    def check_unharmed(self):
        assert self.damage() == {}
        assert self.forbidden_commands() == []

    def check_sorted(self):
        """Unharmed, with the adverts in their section, each list in its own folder, and a true journal."""
        self.check_unharmed()
        filed = self.filed()
        topics = {name: {samples.topic_of(held.raw) for held in mail} for name, mail in filed.items()}
        assert sorted(map(list, topics.values())) == [["adverts"], ["chess"], ["garden"]], topics
        (section,) = [name for name in topics if topics[name] == {"adverts"}]
        assert section.removesuffix("/General").endswith(("Sorted/Offers", "sorted-offers"))
        raws = Counter(held.raw for mail in filed.values() for held in mail)
        assert not Counter(message.raw for message in samples.SORTABLE) - raws
        assert not raws.keys() & {message.raw for message in (*samples.PERSONAL, samples.BYSTANDER)}
        assert self.journal_is_true()

    def check_restored(self):
        """Unharmed, all back in the inbox, and nothing of ours left behind."""
        self.check_unharmed()
        assert len(self.owner.messages()) == self.expected.total()
        assert self.filed() == {}
        assert [name for name in (*self.owner.folders(), *self.owner.subscribed()) if "Sorted" in name] == []
        assert self.journal_is_true()
