"""An owner and their gspfolder, side by side."""

import contextlib
import io
import json
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass

from gspfolder import config
from gspfolder.account.job import Job
from gspfolder.cli.main import invoke
from gspfolder.sections import Section
from gspfolder.service.cycle import cycle
from gspfolder.store.database import open_store
from gspfolder.store.state import AccountState
from tests import letters


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def command(*arguments):
    """Run a command line in this process."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = invoke([str(argument) for argument in arguments])
    return Ran(code, out.getvalue(), err.getvalue())


class Household:
    def __init__(self, owner, folder, **settings):
        self.owner, self.folder = owner, folder
        self.configure(**settings)

    def configure(self, **settings):
        self.config = self.owner.config(self.folder, **settings)
        self.job = Job.of(config.load(self.config)[0], "test")

    def command(self, *arguments):
        self.owner.close()  # a server hangs up on a session whose open folder is removed
        return command("--config", self.config, *arguments)

    def cycle(self):
        stats = cycle(self.job).stats
        assert not stats.problems, stats.problems
        return stats

    def sorted(self, mail=None):
        self.owner.seed(letters.inbox() if mail is None else mail)
        self.cycle()
        return self

    def copy_of(self, other):
        """Take over the mail and the store of another account on the same Dovecot."""
        self.owner.log_out()
        shutil.rmtree(self.owner.home, ignore_errors=True)
        subprocess.run(["cp", "-a", other.owner.home, self.owner.home], check=True)  # with the files' owner
        shutil.copytree(other.job.state_dir.parent, self.job.state_dir.parent)
        with open_store(self.job.database) as db, db:
            state = AccountState(db)
            state.login, state.setup = " ".join(self.job.account.login), self.job.setup
        return self

    def receive(self, kind, count, first=100, **options):
        """Deliver new mail, run a cycle, and count where that mail went."""
        mail = letters.letters(kind, count, first, **options)
        self.owner.seed(mail)
        self.cycle()
        raws = {letter.raw for letter in mail}
        return Counter(held.folder for held in self.everything() if held.raw in raws)

    def everything(self):
        return [held for folder in self.owner.snapshot().values() for held in folder]

    def mail(self, kind):
        return [held for held in self.everything() if letters.kind_of(held) == kind]

    def where(self, kind):
        return Counter(held.folder for held in self.mail(kind))

    def home(self, kind):
        """The one folder that all mail of this kind lies in."""
        (folder,) = self.where(kind)
        return folder

    def tree(self):
        """Every mailbox under the parent that can hold mail, except Muted."""
        return {folder for folder in self.owner.folders() if folder.startswith("Sorted/")} - {"Sorted/Muted"}

    def sections(self):
        """The mailboxes for the sections' own mail, if they have their first names."""
        return self.tree() & {f"Sorted/{section}{own}" for section in Section for own in ("", "/General")}

    def folders(self):
        return self.tree() - self.sections()

    def state_bytes(self):
        return b"".join(path.read_bytes() for path in self.job.state_dir.iterdir())
