"""A linear SVM that may reject, for gspfolder's folders and the owner's alike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from gspfolder import parameters
from gspfolder.arrays import Floats, Ints, Mask, Rows, as_stored, means, similarity, top_k
from gspfolder.learning.svm import Linear, balanced_costs, best_two
from gspfolder.learning.types import NO_FOLDER
from gspfolder.progress import Progress, no_progress


class Guess(NamedTuple):
    """The best label, and by how much it passes the thresholds."""

    label: int
    margin: float


@dataclass(frozen=True)
class Classifier:
    """An SVM with a novelty check: mail far from a folder's centroid is rejected."""

    svm: Linear
    centroids: Rows  # scaled so that mail which is typical enough of its folder scores at least 1
    own: Ints  # the classes that are the owner's own folders, where a mistake costs more
    own_margin: float  # the lead over the next folder that filing there takes

    @classmethod
    def train(
        cls,
        vectors: Rows,
        labels: Ints,
        weights: Floats,
        classes: Collection[int],
        own: Collection[int],
        must_accept: Mask,
        progress: Progress = no_progress,
    ) -> Self:
        """The rows are in order of date. `must_accept` rows count as typical, whatever they are like."""
        ours = Linear.train(vectors, labels, balanced_costs(weights, labels, classes), classes, progress)
        owners = train_in_order(vectors, labels, weights, own, progress)
        stacked = sparse.vstack([ours.weights, owners.weights], "csr")
        svm = Linear(np.r_[ours.classes, owners.classes], stacked, np.r_[ours.bias, owners.bias])
        members = [np.flatnonzero(labels == label) for label in svm.classes]
        centroids = top_k(means(vectors, members), parameters.CENTROID_FEATURES)
        for at, rows in enumerate(members):
            typical = similarity(centroids[at], vectors[rows])[:, 0]
            least = typical[must_accept[rows]].min(initial=np.quantile(typical, parameters.ATYPICAL_QUANTILE))
            start, end = centroids.indptr[at : at + 2]
            centroids.data[start:end] /= max(parameters.ATYPICAL_LEEWAY * least, 1e-3)
        return cls(svm, as_stored(centroids), owners.classes, _precise_margin(vectors, labels, weights, own))

    def scores(self, vectors: Rows) -> Floats:
        """The SVM's scores, held below the threshold where the mail is not typical enough."""
        typical, scores = similarity(self.centroids, vectors), self.svm.scores(vectors)
        exempt = np.isin(self.svm.classes, self.own)  # their own thresholds are stricter
        capped = np.minimum(scores, parameters.MIN_SCORE - 1 + typical)
        return np.where((typical >= 1) | exempt, scores, capped)

    def decide(self, scores: Floats) -> list[Guess]:
        if not len(self.svm.classes):
            return [Guess(NO_FOLDER, -np.inf)] * len(scores)
        best, top, second = best_two(scores)
        labels = self.svm.classes[best]
        margins = np.where(
            np.isin(labels, self.own),
            np.minimum(top - parameters.OWN_MIN_SCORE, top - second - self.own_margin),
            np.minimum(top - parameters.MIN_SCORE, top - second - parameters.MIN_MARGIN),
        )
        return list(map(Guess, labels.tolist(), margins.tolist()))

    def predict(self, vectors: Rows) -> list[Guess]:
        return self.decide(self.scores(vectors))

    def without(self, labels: Sequence[int]) -> Self:
        kept = ~np.isin(self.svm.classes, labels)
        svm = Linear(self.svm.classes[kept], self.svm.weights[kept], self.svm.bias[kept])
        return replace(self, svm=svm, centroids=self.centroids[kept])


def train_in_order(
    vectors: Rows, labels: Ints, weights: Floats, classes: Collection[int], progress: Progress = no_progress
) -> Linear:
    """An SVM on examples in order of date. People change how they file, so recent mail counts more."""
    age = np.arange(len(labels))[::-1] / (len(labels) + parameters.HISTORY_PADDING)
    by_age = parameters.OLDEST_WEIGHT + 0.5 ** (age / parameters.HALF_LIFE)
    folder = np.unique(labels, return_inverse=True)[1]
    by_age /= np.sqrt(np.bincount(folder, by_age))[folder]  # so that a small folder is not outvoted
    total = max(parameters.OWN_C * len(labels), parameters.OWN_LEAST_COST)
    costs = weights * by_age / max(by_age.sum(), 1e-9) * total
    costs[~np.isin(labels, list(classes))] *= parameters.NO_FOLDER_WEIGHT
    recency = 0.5 ** (age / parameters.HABIT_HALF_LIFE)
    columns = np.arange(vectors.shape[1])  # even a feature that was seen once says where the next belongs
    return Linear.train(vectors, labels, costs, classes, progress, columns=columns, recency=recency.round(1))


def _precise_margin(vectors: Rows, labels: Ints, weights: Floats, own: Collection[int]) -> float:
    """The lowest margin at which the owner's latest mail would have been filed precisely enough."""
    filed = np.flatnonzero(np.isin(labels, list(own)))
    if len(filed) < parameters.OWN_MIN_HISTORY:
        return parameters.OWN_CAUTIOUS_MARGIN
    trials: list[tuple[float, bool]] = []
    for rows in np.array_split(filed[int(len(filed) * (1 - parameters.OWN_HELD_OUT)) :], 2):
        svm = train_in_order(vectors[: rows[0]], labels[: rows[0]], weights[: rows[0]], own)
        best, top, second = best_two(svm.scores(vectors[rows]))
        trials += zip(top - second, svm.classes[best] == labels[rows], strict=True)
    margins, right = np.array(sorted(trials, reverse=True)).T
    # Half a mistake is assumed, so that a few right answers prove nothing.
    precise = np.cumsum(right) >= parameters.OWN_PRECISION * (np.arange(len(right)) + 1.5)
    if not precise.any() and right[: len(right) // 2].mean() < parameters.OWN_HOPELESS:
        return np.inf  # the owner files by something that is not in the mail
    return float(np.clip(margins[precise].min(initial=np.inf), *parameters.OWN_MARGINS))
