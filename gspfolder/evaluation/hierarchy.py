"""A classifier for each node of a folder tree, after "Teaching Machines to Read Emails" (McDonnell).

Trials report it beside the flat SVM, which measures better and does the filing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gspfolder.arrays import Floats, Ints, Rows, by_label
from gspfolder.learning.svm import Linear, balanced_costs, best_two, informative

Path = tuple[str, ...]

FEATURES_PER_NODE = 10_000
STARVED = 3  # a branch with fewer messages is pruned, and its mail is its parent's
BOOST = 2.0


@dataclass(frozen=True)
class Node:
    path: Path
    children: Sequence["Node"]  # one of them has this node's path if the folder holds mail of its own
    svm: Linear | None
    columns: Ints

    def classify(self, vectors: Rows) -> tuple[list[Path], Floats]:
        """Each row's folder, and the narrowest lead on the way down to it."""
        paths, leads = [self.path] * vectors.shape[0], np.full(vectors.shape[0], np.inf)
        if self.svm:
            best, top, second = best_two(self.svm.scores(vectors))
            for child, rows in by_label(best).items():
                below, below_leads = self.children[child].classify(vectors[rows])
                leads[rows] = np.minimum(below_leads, (top - second)[rows])
                for row, path in zip(rows.tolist(), below, strict=True):
                    paths[row] = path
        return paths, leads


def grow(vectors: Rows, paths: Sequence[Path], at: Path = ()) -> Node:
    """The classifiers at and below a node, from its mail in order of date."""
    branches: dict[Path, list[int]] = {}
    for row, path in enumerate(paths):
        branches.setdefault(path[: len(at) + 1], []).append(row)
    for branch in [branch for branch, rows in branches.items() if len(rows) < STARVED and branch != at]:
        branches.setdefault(at, []).extend(branches.pop(branch))
    leaf = Node(at, (), None, np.empty(0, int))
    children, labels = [], np.zeros(len(paths), int)
    for label, (branch, rows) in enumerate(branches.items()):
        labels[rows] = label
        children.append(leaf if branch == at else grow(vectors[rows], [paths[row] for row in rows], branch))
    if len(children) < 2:
        return next(iter(children), leaf)
    # What tells a node's children apart is rolled up into its own features.
    own = informative(vectors, labels, FEATURES_PER_NODE)
    columns = np.unique(np.concatenate([own, *(child.columns for child in children)]))
    classes = range(len(children))
    costs = balanced_costs(np.ones(len(labels)), labels, classes)
    svm = Linear.train(vectors, labels, costs, classes, columns=columns)
    costs[svm.scores(vectors).argmax(axis=1) != labels] *= BOOST
    return Node(at, children, Linear.train(vectors, labels, costs, classes, columns=columns), columns)
