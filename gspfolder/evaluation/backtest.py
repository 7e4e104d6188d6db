"""How well the owner's own folders could be filed into, tried on the owner's own past."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gspfolder import parameters
from gspfolder.arrays import Floats, Mask
from gspfolder.evaluation import hierarchy
from gspfolder.evaluation.scores import share
from gspfolder.features.corpus import Corpus
from gspfolder.learning.classifier import Classifier, Guess
from gspfolder.mail.message import Message
from gspfolder.progress import Progress, no_progress
from gspfolder.settings import Settings
from gspfolder.text.hashes import content_hash, is_instructive


class Trial(NamedTuple):
    accuracy: float  # of the best guesses, sure or not
    precision: float  # of those that are sure enough to be filed
    coverage: float

    @classmethod
    def of(cls, right: Mask, margins: Floats) -> "Trial":
        filed, tested = right[margins >= 0].tolist(), len(right)
        return cls(share(int(right.sum()), tested), share(sum(filed), len(filed)), share(len(filed), tested))


def outcomes(
    messages: Sequence[Message],
    folders: Sequence[tuple[str, ...]],
    settings: Settings,
    progress: Progress = no_progress,
    *,
    by_node: bool = False,
) -> tuple[Mask, Floats]:
    """For each tested message, whether the best guess was right, and how far above the threshold it was.

    Sorts by date and, for each of the last five tenths, trains on all before it. Mail whose folder did not
    exist yet counts as got wrong. Of a long history, the latest part is tried.
    `by_node` tries the classifier per node instead of the flat one.
    """
    pairs = zip(messages, folders, strict=True)
    history = sorted(pairs, key=lambda p: (p[0].date or 0, content_hash(p[0]), p[1]))
    history = history[-parameters.OWN_FOLDER_SAMPLE :]
    ids = {path: id_ for id_, path in enumerate(sorted(set(folders)))}
    guesses: list[Guess] = []
    truth: list[int] = []
    for tenth in range(5, 10):
        progress("Trying your folders", tenth - 5, 5)
        start, end = len(history) * tenth // 10, len(history) * (tenth + 1) // 10
        past = list({content_hash(m): (m, path) for m, path in history[:start] if is_instructive(m)}.values())
        if not past or start == end:
            continue
        corpus = Corpus.read([message for message, _ in past], settings, filed=range(len(past)))
        new = corpus.vectors_of([message for message, _ in history[start:end]])
        if by_node:
            paths, leads = hierarchy.grow(corpus.vectors, [path for _, path in past]).classify(new)
            leads -= parameters.OWN_CAUTIOUS_MARGIN
            guesses += map(Guess, (ids.get(path, -1) for path in paths), leads)
        else:
            labels, ones = np.array([ids[path] for _, path in past]), np.ones(len(past))
            flat = Classifier.train(corpus.vectors, labels, ones, (), ids.values(), np.isnan(corpus.days))
            guesses += flat.predict(new)
        truth += [ids[path] for _, path in history[start:end]]
    return np.equal([g.label for g in guesses], truth), np.array([g.margin for g in guesses])
