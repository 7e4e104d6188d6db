"""Clusters mail by topic: threads, lists and GSP groups start as leaves, and average link joins them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from gspfolder import parameters
from gspfolder.arrays import Floats, Ints, Rows, by_label, cohesion, components, means, normalize
from gspfolder.features.corpus import Corpus
from gspfolder.features.documents import Document
from gspfolder.features.threads import threads
from gspfolder.learning.linkage import Merge, average_link
from gspfolder.patterns.groups import Index, group
from gspfolder.patterns.mining import mine
from gspfolder.progress import Progress
from gspfolder.sections.authors import Author, list_key
from gspfolder.settings import Settings


@dataclass(frozen=True)
class Dendrogram:
    rows: Ints  # of the corpus, sorted
    leaves: Ints  # the leaf that each row starts in
    merges: Sequence[Merge]  # of leaves, the closest first
    centroids: Floats  # of the leaves, in the latent space
    words: Rows  # of each row of the corpus, with length 1

    def cut_into(self, k: int) -> Ints:
        """Each row's cluster, of k."""
        labels = self._after(max(len(self.merges) + 1 - k, 0))
        for _ in range(parameters.RELABELLINGS):
            labels = self._relabelled(labels)
        return labels

    def cut_where_cohesive(self) -> list[Ints]:
        """The largest branches that are cohesive."""
        return [found for at in by_label(self._cuts[0]).values() for found in self._cohesive(self.rows[at])]

    def split(self, rows: Ints) -> list[Ints]:
        """The cohesive parts of a cluster, if it has parts."""
        return [found for part in self._parts(rows)[1] for found in self._cohesive(part)]

    def cohesion(self, rows: Ints) -> float:
        """How close a branch's parts are, times how alike its words are; 1 is just enough for a cluster.

        The same people write about many things, so closeness alone would join too much.
        """
        alike = cohesion(self.words[rows]) + parameters.COHESION_FLOOR
        return float(self._parts(rows)[0] * alike / parameters.MIN_COHESION)

    def _relabelled(self, labels: Ints) -> Ints:
        """The label that each row's leaf would get from a classifier trained on all the other leaves.

        Average link cannot take back an early merge, and an SVM would only recall it. Ridge regression
        gives every leave-one-out prediction in closed form.
        """
        firsts = np.unique(self.leaves, return_index=True)[1]
        classes, given = np.unique(labels[firsts], return_inverse=True)
        targets, points = np.eye(len(classes), dtype=np.float32)[given], self.centroids
        solved = points @ np.linalg.inv(points.T @ points + parameters.RIDGE * np.eye(points.shape[1]))
        scores = solved @ (points.T @ targets) - (solved * points).sum(axis=1, keepdims=True) * targets
        alone = np.bincount(given)[given] == 1  # nothing else could speak for its label
        found = np.where(alone, given, scores.argmax(axis=1))
        return np.asarray(classes[keeping_every_label(found, given)][self.leaves])

    def _cohesive(self, rows: Ints) -> Iterator[Ints]:
        loose = len(rows) >= parameters.MIN_MESSAGES and self.cohesion(rows) < 1
        parts = self._parts(rows)[1] if loose else []
        if not parts:
            yield rows
        for part in parts:
            yield from self._cohesive(part)

    def _parts(self, rows: Ints) -> tuple[float, list[Ints]]:
        """The last similarity at which these rows are together, and their parts at the next cut."""
        cuts = self._cuts[:, np.searchsorted(self.rows, rows)]
        for at in np.flatnonzero((cuts != cuts[:, :1]).any(axis=1))[:1]:
            return self._levels[max(at - 1, 0)], [rows[part] for part in by_label(cuts[at]).values()]
        return self._levels[-1], []

    @cached_property
    def _levels(self) -> list[float]:
        return list(np.geomspace(parameters.LOOSEST_CUT, parameters.TIGHTEST_CUT, parameters.CUTS))

    @cached_property
    def _cuts(self) -> Ints:
        return np.array([self._after(sum(m[0] >= level for m in self.merges)) for level in self._levels])

    def _after(self, merges: int) -> Ints:
        return components(len(self.merges) + 1, [merge[1:] for merge in self.merges[:merges]])[self.leaves]


def keeping_every_label(new: Ints, old: Ints) -> Ints:
    """The new labels, except that a cluster which would vanish keeps its old members."""
    while len(lost := np.setdiff1d(old, new)):
        new = np.where(np.isin(old, lost), old, new)
    return new


def agglomerate(
    corpus: Corpus, rows: Ints, settings: Settings, progress: Progress, least: int = 1, by_time: bool = False
) -> Dendrogram:
    """The dendrogram of these rows of the corpus, with at least `least` leaves."""
    if not len(rows):
        return Dendrogram(rows, rows, (), np.empty((0, 0)), corpus.words)
    progress("Clustering", 0, 3)
    documents = corpus.at(rows)
    thread = threads(documents, repeats=True)
    # A long thread says one thing many times, and would take up dimensions for it.
    scarce = len(rows) < parameters.DIMENSIONS * parameters.MESSAGES_PER_DIMENSION
    damping = parameters.THREAD_DAMPING * (1 + scarce)
    damped = sparse.diags(np.bincount(thread)[thread] ** -damping, dtype=np.float32)
    vectors = corpus.vectorizer.reweighted(corpus.vectors[rows], parameters.CLUSTERING_WEIGHTS)
    points = _embedded(damped @ vectors, settings.seed)
    progress("Clustering", 1, 3)
    posted = corpus.written_by(Author.LIST)[rows]
    lists = np.unique([list_key(d.message, d.subject) for d in documents], return_inverse=True)[1]
    tied = [
        *_cohesive_groups(documents, points, settings),
        *by_label(thread).values(),
        *(some[posted[some]] for some in by_label(lists).values()),
    ]
    leaves = components(len(rows), [(some[0], row) for some in tied for row in some[1:]])
    if leaves.max() + 1 < least:
        leaves = np.arange(len(rows))
    centroids = normalize(means(points, list(by_label(leaves).values())))
    similarity = centroids @ centroids.T.copy()
    days = means(corpus.days[rows, None], list(by_label(leaves).values()))[:, 0]
    for leaf, day in enumerate(days if by_time else ()):  # a matter is dealt with and then ends
        gap = np.nan_to_num(abs(days - day))
        similarity[leaf] *= 1 + parameters.TIME_WEIGHT * np.expm1(-gap / parameters.TIME_SCALE)
    apart = np.unique(leaves[posted])  # a list is a cluster of its own
    similarity[apart] *= parameters.LOOSEST_CUT / 2
    similarity[:, apart] = similarity[apart].T
    progress("Clustering", 2, 3)
    merges = average_link(similarity, np.bincount(leaves) ** (1 - damping))
    return Dendrogram(rows, leaves, merges, centroids, corpus.words)


def _embedded(vectors: Rows, seed: int) -> Floats:
    """Latent semantic analysis."""
    from sklearn.utils.extmath import randomized_svd

    supported = vectors.shape[0] // parameters.MESSAGES_PER_DIMENSION
    dimensions = min(parameters.DIMENSIONS, max(supported, parameters.MIN_DIMENSIONS))
    used = vectors[:, np.union1d(vectors.indices[vectors.data > 0], [0])]
    points, scales, _ = randomized_svd(used, dimensions, n_iter=parameters.SVD_ITERATIONS, random_state=seed)
    return np.asarray(normalize(points * scales))


def _cohesive_groups(documents: Sequence[Document], points: Floats, settings: Settings) -> Iterator[Ints]:
    """The mail of each GSP group that is also alike in content and people."""
    sentences = [frozenset() if d.author is Author.LIST else d.sentence for d in documents]
    index = Index(sentences)
    for one in group(mine(sentences, settings.min_sup), settings.min_conf):
        rows = np.array(index.matching(one), int)
        alike = (points[rows] @ points[rows].sum(axis=0) - 1) / (len(rows) - 1)
        if alike.mean() >= parameters.SEED_COHESION:
            yield rows[alike >= parameters.SEED_COHESION]
