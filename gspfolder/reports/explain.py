"""Why one message went where it did, or stayed."""

from collections.abc import Iterator
from contextlib import suppress
from sqlite3 import Row
from typing import Any

from gspfolder.account.job import Job
from gspfolder.account.plan import current_plan, current_rules, folders_named, titles
from gspfolder.errors import GspfolderError, NoSuchFolder
from gspfolder.filing.feedback import TURNED_UP
from gspfolder.filing.folders import closed_reason
from gspfolder.filing.requests import meaning
from gspfolder.filing.rules import exclusion_reason
from gspfolder.learning.types import LabelSource
from gspfolder.store import filing_states, folders, lessons, mailboxes, messages, mirror, queries
from gspfolder.store.database import Database, model
from gspfolder.store.queries import LEFT_ALONE, NO_FIT, Line
from gspfolder.store.state import AccountState

_ARCHIVED = "it was read, had no folder and was older than archive_after"


class Explainer:
    def __init__(self, db: Database, job: Job) -> None:
        from gspfolder.learning.predict import Predictor

        self.db, self.job, self.names, self.state = db, job, titles(db, job), AccountState(db)
        self.folders = folders.load(db)
        self.rules = current_rules(db, job, self.state.mode)
        plan, trained = current_plan(db, job, self.state.mode), model(db, "model")
        self.holds = {one.message: hold for one, hold in plan.held}
        self.archiving = {one.message for one in plan.archiving}
        streams = model(db, "streams"), job.engine, lessons.load(db)
        self.predictor = Predictor.from_bytes(trained, *streams) if trained else None

    def explain(self, line: Line) -> dict[str, Any]:
        """The fields of `explain --json`. The folder is where it is, is bound for, or came closest."""
        from gspfolder.learning import evidence

        db, hold = self.db, self.holds.get(line.key)
        if (message := messages.text(db, line.key)) is None:
            raise GspfolderError("This message's stored text is damaged; the next cycle fetches it again.")
        (state, row), writes = filing_states.load(db, line.key), queries.writes_to(db, line.key)
        folder = state.folder or row["requested"] or row["prediction"] or row["nearest"]
        pattern, clues = evidence.explain(self.predictor, message, folder) if self.predictor else ("", ())
        copies = [copy for copy in mirror.of_message(db, line.key) if copy.present]
        paths = [mailboxes.get(db, copy.mailbox).path for copy in copies] or [w[2] for w in writes[-1:]]
        journal = []
        for time, into, path, back in writes:
            verb = "taken back out of" if back else "filed in"
            journal.append({"time": time, "text": f"{verb} {self.names.get(into, path)}"})
        flags = copies[-1].flags if copies else frozenset()
        outcome = self._outcome(row, exclusion_reason(message, flags, self.rules))
        if any(into is None and not back and path in paths for _, into, path, back in writes[-1:]):
            outcome = outcome if state.folder else f"archived, because {_ARCHIVED}"
        if folder and folder == self.rules.muted:
            clues = ("you muted mail like it",)
        elif folder in self.folders and self.folders[folder].purpose:
            clues = (f"that folder {meaning(self.folders[folder])}",)
        return {
            "account": self.job.name,
            "message_id": line.message_id,
            "subject": line.subject,
            "sender": line.sender,
            "arrived": line.arrived,
            "in": paths,
            "outcome": outcome,
            "until": hold.until if hold and hold.is_temporary else None,
            "folder": self.names.get(folder),
            "section": self.folders[folder].section if folder in self.folders else None,
            "confidence": None if state.label_source else row["confidence"],
            "need": row["need"] if row["machine"] or row["attention"] else None,
            "kind": row["kind"],
            "pattern": pattern,
            "evidence": clues,
            "journal": journal,
        }

    def _outcome(self, row: Row, excluded: str | None) -> str:
        if row["folder"]:
            found = "it was found in" if row["label_source"] == LabelSource.PLACED else "you moved it to"
            return f"{found if row['pinned'] else 'filed in'} {self._title(row['folder'])}"
        if row["pinned"]:
            source = f" out of {self._title(row['not_folder'])}" if row["not_folder"] else ""
            return f"stays, because {TURNED_UP if row['reason'] == TURNED_UP else 'you moved it' + source}"
        if row["undone"]:
            return "stays, because you undid its filing; `gspfolder resume --refile` files it again"
        if hold := self.holds.get(row["id"]):
            return f"{'waits' if hold.is_temporary else 'stays'}, because {hold.reason}"
        verb = "archived" if row["id"] in self.archiving else "filed"
        if verb == "archived" or row["requested"] or (row["prediction"] and not row["backlog"]):
            paused = self.state.paused
            return "waits, because filing is paused" if paused else f"will be {verb} by the next cycle"
        if row["backlog"]:
            return f"stays, because {LEFT_ALONE}"
        return f"stays, because {excluded or row['reason'] or NO_FIT}"

    def _title(self, folder: int | None) -> str:
        return self.names.get(folder, "a folder")


def explain_folders(db: Database, job: Job, written: str) -> Iterator[dict[str, Any]]:
    """What each folder of that name takes."""
    names, sizes, every = titles(db, job), folders.sizes(db), folders.load(db).values()
    with suppress(NoSuchFolder):
        for folder in (folder for folder in folders_named(db, job, written) if folder.was_created):
            closed = closed_reason(folder, every, AccountState(db).mode)
            usual = "its section's mail that has no folder" if folder.is_section else "mail like its own"
            takes = f"takes no mail, because {closed}" if closed else meaning(folder) or f"takes {usual}"
            name, size = names[folder.id], sizes[folder.id]
            yield {"name": name, "meaning": takes, "messages": size, "patterns": folder.patterns}
