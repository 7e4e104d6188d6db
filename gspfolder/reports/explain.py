"""Why one message went where it did, or stayed."""

from dataclasses import dataclass

from gspfolder.account.job import Job
from gspfolder.account.plan import current_plan, current_rules, stored_mode, titles
from gspfolder.errors import GspfolderError
from gspfolder.filing.feedback import TURNED_UP
from gspfolder.filing.rules import exclusion_reason
from gspfolder.learning.types import Evidence, LabelSource
from gspfolder.reports.status import LEFT_ALONE, NO_FOLDER
from gspfolder.store import filing_states, folders, mailboxes, messages, mirror, queries
from gspfolder.store.database import Database, model
from gspfolder.store.queries import Line
from gspfolder.store.state import AccountState


@dataclass(frozen=True)
class Explanation:
    line: Line
    where: list[str]
    outcome: str
    until: float | None  # when its wait is over
    folder: str | None  # the one it is in, is bound for, or came closest to
    section: str | None  # of that folder
    confidence: float | None
    evidence: Evidence
    history: list[tuple[float, str]]


def explain(db: Database, job: Job, lines: list[Line]) -> list[Explanation]:
    explainer = _Explainer(db, job)
    return [explainer.explain(line) for line in lines]


class _Explainer:
    def __init__(self, db: Database, job: Job) -> None:
        from gspfolder.learning.predict import Predictor

        self.db, self.job, self.names = db, job, titles(db, job)
        self.sections: dict[int | None, str | None] = {f.id: f.section for f in folders.load(db).values()}
        self.rules = current_rules(db, job, stored_mode(db))
        self.holds = {one.message: hold for one, hold in current_plan(db, job, stored_mode(db)).held}
        trained = model(db, "model")
        self.predictor = Predictor.from_bytes(trained, model(db, "streams"), job.engine) if trained else None

    def explain(self, line: Line) -> Explanation:
        from gspfolder.learning import evidence

        db = self.db
        stored = next(messages.load(db, [line.key]), None)
        if stored is None:
            raise GspfolderError(
                "The stored text of this message is damaged; the next cycle fetches it again."
            )
        state, prediction = filing_states.load(db, line.key)
        predicted, hold = queries.stored_prediction(db, line.key), self.holds.get(line.key)
        folder = next((f for f in (state.folder, prediction, predicted.nearest) if f is not None), None)
        message = stored.example.message
        if state.folder is not None:
            found = "it was found in" if state.label_source is LabelSource.PLACED else "you moved it to"
            how = found if state.pinned else "filed in"
            outcome = f"{how} {self.names[folder]}"
        elif predicted.reason == TURNED_UP:
            outcome = f"stays, because {TURNED_UP}"
        elif state.pinned:
            source = f" out of {self.names[state.not_folder]}" if state.not_folder is not None else ""
            outcome = f"stays, because you moved it{source}"
        elif predicted.undone:
            outcome = "stays, because you undid its filing; `gspfolder resume --refile` files it again"
        elif predicted.backlog:
            outcome = f"stays, because {LEFT_ALONE}"
        elif hold:
            outcome = f"{'waits' if hold.is_temporary else 'stays'}, because {hold.reason}"
        elif prediction is not None:
            outcome = (
                "waits, because filing is paused"
                if AccountState(db).paused
                else "will be filed by the next cycle"
            )
        else:
            reason = exclusion_reason(message, stored.flags, self.rules) or predicted.reason or NO_FOLDER
            outcome = f"stays, because {reason}"
        return Explanation(
            line,
            [
                mailboxes.get(db, copy.mailbox).path
                for copy in mirror.of_message(db, line.key)
                if copy.present
            ],
            outcome,
            hold.until if hold and hold.is_temporary else None,
            self.names.get(folder),
            self.sections.get(folder),
            None if state.label_source else predicted.confidence,
            evidence.explain(self.predictor, message, folder) if self.predictor else Evidence("", ()),
            [(write.time, self._describe(write)) for write in queries.writes_to(db, line.key)],
        )

    def _describe(self, write: queries.Write) -> str:
        verb = "taken back out of" if write.undoing else "filed in"
        return f"{verb} {self.names.get(write.folder, 'a folder')}"
