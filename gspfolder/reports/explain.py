"""Why one message went where it did, or stayed."""

from sqlite3 import Row
from typing import Any

from gspfolder.account.job import Job
from gspfolder.account.plan import current_plan, current_rules, titles
from gspfolder.errors import GspfolderError
from gspfolder.filing.feedback import TURNED_UP
from gspfolder.filing.rules import exclusion_reason
from gspfolder.learning.types import LabelSource
from gspfolder.store import filing_states, folders, mailboxes, messages, mirror, queries
from gspfolder.store.database import Database, model
from gspfolder.store.queries import LEFT_ALONE, NO_FIT, Line
from gspfolder.store.state import AccountState


class Explainer:
    def __init__(self, db: Database, job: Job) -> None:
        from gspfolder.learning.predict import Predictor

        self.db, self.job, self.names, self.state = db, job, titles(db, job), AccountState(db)
        self.sections: dict[int | None, str | None] = {f.id: f.section for f in folders.load(db).values()}
        self.rules = current_rules(db, job, self.state.mode)
        self.holds = {one.message: hold for one, hold in current_plan(db, job, self.state.mode).held}
        trained = model(db, "model")
        self.predictor = Predictor.from_bytes(trained, model(db, "streams"), job.engine) if trained else None

    def explain(self, line: Line) -> dict[str, Any]:
        """The fields of `explain --json`. The folder is where it is, is bound for, or came closest."""
        from gspfolder.learning import evidence

        db, hold = self.db, self.holds.get(line.key)
        if (stored := next(messages.load(db, [line.key]), None)) is None:
            raise GspfolderError("This message's stored text is damaged; the next cycle fetches it again.")
        state, row = filing_states.load(db, line.key)
        folder, message = state.folder or row["prediction"] or row["nearest"], stored.example.message
        pattern, clues = evidence.explain(self.predictor, message, folder) if self.predictor else ("", ())
        copies = (copy for copy in mirror.of_message(db, line.key) if copy.present)
        journal = [
            {"time": time, "text": f"{'taken back out of' if undoing else 'filed in'} {self._title(into)}"}
            for time, into, undoing in queries.writes_to(db, line.key)
        ]
        return {
            "account": self.job.name,
            "message_id": line.message_id,
            "subject": line.subject,
            "sender": line.sender,
            "arrived": line.arrived,
            "in": [mailboxes.get(db, copy.mailbox).path for copy in copies],
            "outcome": self._outcome(row, exclusion_reason(message, stored.flags, self.rules)),
            "until": hold.until if hold and hold.is_temporary else None,
            "folder": self.names.get(folder),
            "section": self.sections.get(folder),
            "confidence": None if state.label_source else row["confidence"],
            "need": row["need"],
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
        if row["backlog"]:
            return f"stays, because {LEFT_ALONE}"
        if hold := self.holds.get(row["id"]):
            return f"{'waits' if hold.is_temporary else 'stays'}, because {hold.reason}"
        if row["prediction"]:
            return (
                "waits, because filing is paused" if self.state.paused else "will be filed by the next cycle"
            )
        return f"stays, because {excluded or row['reason'] or NO_FIT}"

    def _title(self, folder: int | None) -> str:
        return self.names.get(folder, "a folder")
