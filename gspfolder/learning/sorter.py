"""Decides where messages go, by a stored model."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from gspfolder.learning import evidence
from gspfolder.learning.arrays import Floats, Ints, Rows
from gspfolder.learning.corpus import days_of
from gspfolder.learning.features import count
from gspfolder.learning.lessons import Evidence, Verdict
from gspfolder.learning.model import Model
from gspfolder.learning.origins import origin_keys
from gspfolder.learning.own_judge import WEIGHTS as OWN_WEIGHTS
from gspfolder.learning.reading import Reading
from gspfolder.learning.rendering import generalized
from gspfolder.learning.settings import Settings
from gspfolder.learning.teaching import REST, STAY
from gspfolder.learning.watch import Watch
from gspfolder.mail.message import Message
from gspfolder.text.sample import fingerprint, is_instructive

UNLIKE = "it is not like the mail in any folder"
UNSURE = "it is not clearly of one folder's kind"
THREAD = "the rest of its thread has no folder"
TAKEN_BACK = "you moved mail like it back to the inbox"
CLOSED = "you removed the folder for this kind of mail"
STRANGER = "the nearest folder holds only one sender's or list's mail, and this comes from elsewhere"

STEEPNESS = 3.0  # from the distance to the threshold to a confidence, which is 0.5 at the threshold
FAR = -0.5


class Sorter:
    def __init__(self, model: bytes, settings: Settings) -> None:
        self._model = Model.from_bytes(model, settings)
        self._settings = settings

    def decide(self, messages: Sequence[Message]) -> list[Verdict]:
        """One verdict for each message, which does not depend on the others."""
        return self._verdicts(self._model.reader.read(messages))

    def explain(self, message: Message, folder: int | None) -> Evidence:
        """What speaks for the folder, or for the nearest one."""
        model = self._model
        [reading] = model.reader.read([message])
        if folder is None:
            [verdict] = self._verdicts([reading])
            folder = verdict.nearest if verdict.folder is None else verdict.folder
        vector, svm = self._vectors([reading]), model.judge.svm
        if folder in model.own.svm.classes.tolist():
            vector, svm = model.space.reweighted(vector, OWN_WEIGHTS), model.own.svm
        clues: tuple[str, ...] = ()
        if folder in (classes := svm.classes.tolist()):
            contributions = vector.multiply(svm.weights[classes.index(folder)]).tocsr()
            clues = evidence.clues(reading, contributions, model.space, model.reader.stems)
        answers = reading.subject.reply or message.references
        if answers and folder is not None and model.threads.find(reading) == folder:
            clues = ("other mail of its thread", *clues)
        return Evidence(generalized(reading.subject), clues)

    def observe(self, groups: bytes, messages: Sequence[Message]) -> tuple[bytes, bool]:
        """The groups with this mail added, and whether one without a folder has newly proved itself."""
        distinct = list({fingerprint(m): m for m in messages if is_instructive(m)}.values())
        if not distinct:
            return groups, False
        readings = self._model.reader.read(distinct)
        homeless = [
            v.folder is None and v.reason not in (TAKEN_BACK, CLOSED) for v in self._verdicts(readings)
        ]
        before = Watch.from_bytes(groups)
        sentences = [reading.sentence for reading in readings]
        after = before.extended(sentences, days_of(distinct), np.array(homeless), self._settings)
        return after.to_bytes(), bool(after.proved - before.proved)

    def _vectors(self, readings: Sequence[Reading]) -> Rows:
        return self._model.space.vectors(count(readings))

    def _verdicts(self, readings: Sequence[Reading]) -> list[Verdict]:
        return verdicts(self._model, readings, self._vectors(readings))


def verdicts(model: Model, readings: Sequence[Reading], vectors: Rows) -> list[Verdict]:
    ruled = model.judge.rule(model.judge.scores(vectors))
    labels, margins = better(ruled, model.own.rule(model.space, vectors))
    return [_verdict(model, *row) for row in zip(readings, labels.tolist(), margins.tolist(), strict=True)]


def _verdict(model: Model, reading: Reading, label: int, margin: float) -> Verdict:
    thread = model.threads.find(reading)
    reason = "" if margin >= 0 else UNSURE if margin > FAR else UNLIKE
    if thread == REST:
        margin, reason = min(margin, -0.01), reason or THREAD
    elif thread is not None:
        label, margin, reason = thread, max(margin if label == thread else 0, 0.2), ""
    confidence = round(float(expit(STEEPNESS * margin)), 3)
    if label < 0 or label in model.closed:
        return Verdict(None, 0.0, None, UNLIKE if reason else TAKEN_BACK if label == STAY else CLOSED)
    if (
        not reason
        and label in model.origins
        and model.origins[label].isdisjoint(origin_keys(reading.message))
    ):
        reason = STRANGER
    return Verdict(None, confidence, label, reason) if reason else Verdict(label, confidence)


def better(sorted_: tuple[Ints, Floats], own: tuple[Ints, Floats]) -> tuple[Ints, Floats]:
    """The owner's own folder if it is sure or nearer, unless the mail is of a kind that they took back."""
    taken_back = (sorted_[0] == STAY) & (sorted_[1] >= 0)
    use_own = ((own[1] >= 0) | (own[1] > sorted_[1])) & ~taken_back
    return np.where(use_own, own[0], sorted_[0]), np.where(use_own, own[1], sorted_[1])
