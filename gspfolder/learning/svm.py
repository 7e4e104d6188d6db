"""A linear SVM for each class against the rest, on the features with the most information gain."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from gspfolder import parameters
from gspfolder.arrays import Floats, Ints, Rows, as_stored, by_label, similarity, top_k
from gspfolder.progress import Progress, no_progress

CLASSES_AT_ONCE = 40
_OTHER = np.iinfo(np.int32).min


def information_gain(rows: Rows, labels: Ints) -> Floats:
    """How much each feature's presence says about the class, up to a constant."""
    from scipy.special import xlogy

    classes = np.unique(labels, return_inverse=True)[1]
    sizes = np.bincount(classes)
    member = sparse.csr_matrix((np.ones(len(classes)), (classes, np.arange(len(classes)))))
    cells = (member @ (rows != 0)).tocoo()
    having, size = cells.data, sizes[cells.row]
    within = xlogy(having, having) + xlogy(size - having, size - having) - xlogy(size, size)
    total = np.bincount(cells.col, having, rows.shape[1])
    split = xlogy(total, total) + xlogy(len(labels) - total, len(labels) - total)
    return np.asarray(np.bincount(cells.col, within, rows.shape[1]) - split)


def informative(rows: Rows, labels: Ints, count: int) -> Ints:
    return np.sort(np.argsort(-information_gain(rows, labels), kind="stable")[:count])


@dataclass(frozen=True)
class Linear:
    """A score is 1 for typical mail of a class and about -1 for mail with nothing of it."""

    classes: Ints
    weights: Rows  # one row a class
    bias: Floats

    @classmethod
    def train(
        cls,
        rows: Rows,
        labels: Ints,
        costs: Floats,
        classes: Collection[int],
        progress: Progress = no_progress,
        *,
        columns: Ints | None = None,
        recency: Floats | None = None,
    ) -> Self:
        """`costs` is the SVM's C for each row. Rows with other labels than `classes` count against each.

        With `recency`, each feature gets a second weight, which a row trains only as far as it is recent
        and which counts in full for new mail. So a word can lead elsewhere now than it used to.
        """
        from sklearn.svm import LinearSVC  # a second to import, which filing by a stored model can save

        present, width = sorted(set(classes).intersection(labels.tolist())), rows.shape[1]
        if not present:
            return cls(np.empty(0, int), sparse.csr_matrix((0, width), dtype=np.float32), np.empty(0))
        columns = informative(rows, labels, parameters.SELECTED_FEATURES) if columns is None else columns
        selected = rows[:, columns]
        if recency is not None:
            selected = sparse.hstack([selected, sparse.diags(recency) @ selected], "csr")
        # An empty row as a heavy counter-example: no evidence means "none of these", even with one class.
        selected = sparse.vstack([selected, sparse.csr_matrix((1, selected.shape[1]))], "csr", np.float64)
        costs = np.append(costs, parameters.EMPTY_ROW_COST)
        wanted = max(parameters.WEIGHTS_PER_EXAMPLE * len(labels), parameters.MIN_WEIGHTS)
        each = min(parameters.MAX_WEIGHTS, wanted) // len(present)
        found, bias = [], []
        for start in range(0, len(present), CLASSES_AT_ONCE):
            progress("Training", start, len(present))
            some = present[start : start + CLASSES_AT_ONCE]
            svm = LinearSVC(dual=True, tol=0.05, max_iter=100, random_state=0)
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # convergence, tiny classes
                svm.fit(selected, np.append(np.where(np.isin(labels, some), labels, _OTHER), _OTHER), costs)
            summed = svm.coef_[-len(some) :].reshape(len(some), -1, len(columns)).sum(axis=1)
            found.append(top_k(sparse.csr_matrix(summed, dtype=np.float32), each))
            bias.append(svm.intercept_[-len(some) :])
        kept = sparse.vstack(found, "csr")
        wide = sparse.csr_matrix((kept.data, columns[kept.indices], kept.indptr), (len(present), width))
        return cls(np.array(present), as_stored(wide), np.concatenate(bias))

    def scores(self, rows: Rows) -> Floats:
        return similarity(self.weights, rows) + self.bias


def balanced_costs(weights: Floats, labels: Ints, classes: Collection[int]) -> Floats:
    """Examples of a small folder weigh more, so that it is not outvoted."""
    weights = weights.copy()
    for label, rows in by_label(labels).items():
        lift = np.clip(np.sqrt(parameters.SMALL_FOLDER / weights[rows].sum()), 1, parameters.MAX_LIFT)
        weights[rows] *= lift if label in classes else parameters.NO_FOLDER_WEIGHT
    return parameters.SVM_C * weights


def best_two(scores: Floats) -> tuple[Ints, Floats, Floats]:
    """Each row's best column, its score, and the next best score, which is -1 if there is no other."""
    ranked = np.sort(scores, axis=1).astype(float)
    second = ranked[:, -2] if scores.shape[1] > 1 else np.full(len(scores), -1.0)
    return scores.argmax(axis=1), ranked[:, -1], second
