"""Finds the kinds of mail: pattern groups, threads and lists seed them, and those on one topic merge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gspfolder.learning.arrays import Floats, Ints, Rows, by_label, joined, means, unit
from gspfolder.learning.corpus import Corpus
from gspfolder.learning.linkage import Merge, average_link
from gspfolder.learning.threads import threads
from gspfolder.patterns.groups import Group, Index
from gspfolder.progress import Progress

DIMENSIONS = 200
MESSAGES_PER_DIMENSION = 4
MIN_COHESION = 0.6  # the mean similarity within a GSP group that seeds a pseudo class
MIN_SIMILARITY = 0.22  # between the parts of one kind
TIME_WEIGHT = 0.3
TIME_SCALE = 60  # days


@dataclass(frozen=True)
class Tree:
    seeds: Ints  # the seed that each message starts in
    merges: Sequence[Merge]  # of seeds, the closest first

    def cut(self, merges: int) -> Ints:
        return joined(len(self.merges) + 1, [merge[1:] for merge in self.merges[:merges]])[self.seeds]

    def into(self, k: int) -> Ints:
        return self.cut(max(len(self.merges) + 1 - k, 0))

    def kinds(self) -> Ints:
        return self.cut(sum(merge[0] >= MIN_SIMILARITY for merge in self.merges))


def grow(
    corpus: Corpus, rows: Ints, groups: Sequence[Group], seed: int, progress: Progress, least: int = 1
) -> Tree:
    """The tree of these rows of the corpus, with at least `least` seeds."""
    if not len(rows):
        return Tree(rows, ())
    progress("Finding kinds of mail", 0, 3)
    points = embed(corpus.vectors[rows], seed)
    progress("Finding kinds of mail", 1, 3)
    readings = [corpus.readings[row] for row in rows.tolist()]
    lists = [reading.message.list_id if reading.message.discussion else "" for reading in readings]
    listed = np.array(list(map(bool, lists)))
    index = Index(
        frozenset() if on else reading.sentence for reading, on in zip(readings, listed, strict=True)
    )
    tied = [
        *by_label(threads(readings, repeats=True)).values(),
        *(some for some in by_label(np.unique(lists, return_inverse=True)[1]).values() if listed[some[0]]),
        *_cohesive(groups, index, points),
    ]
    seeds = joined(len(rows), [(some[0], row) for some in tied for row in some[1:]])
    if seeds.max() + 1 < least:
        seeds, listed = np.arange(len(rows)), np.zeros(len(rows), bool)
    members = list(by_label(seeds).values())
    similarity = _similarity(unit(means(points, members)), means(corpus.days[rows, None], members)[:, 0])
    apart = np.unique(seeds[listed])  # a discussion list is a kind of its own
    similarity[apart] *= MIN_SIMILARITY / 2
    similarity[:, apart] = similarity[apart].T
    progress("Finding kinds of mail", 2, 3)
    return Tree(seeds, average_link(similarity, np.bincount(seeds).astype(float)))


def embed(vectors: Rows, seed: int) -> Floats:
    """Latent semantic analysis by subspace iteration, on the side of the messages, which is the short one."""
    size = vectors.shape[0]
    dimensions = min(DIMENSIONS, max(size // MESSAGES_PER_DIMENSION, 20), size)
    basis = np.random.default_rng(seed).standard_normal((size, min(dimensions + 10, size)), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(vectors @ (vectors.T @ basis))[0]
    image = vectors @ (vectors.T @ basis)
    values, axes = np.linalg.eigh(basis.T @ image)
    return np.asarray(unit(image @ (axes / np.sqrt(np.maximum(values, 1e-4)))[:, -dimensions:]))


def _cohesive(groups: Sequence[Group], index: Index, points: Floats) -> Iterator[Ints]:
    """The mail of each GSP group that is also alike in content and people."""
    for group in groups:
        rows = np.array(index.matching(group), int)
        if len(rows) > 1:
            alike = (points[rows] @ points[rows].sum(axis=0) - 1) / (len(rows) - 1)
            if alike.mean() >= MIN_COHESION:
                yield rows[alike >= MIN_COHESION]


def _similarity(points: Floats, days: Floats) -> Floats:
    """The cosine, a little less for mail that lies months apart."""
    similarity = points @ points.T.copy()
    for start in range(0, len(days), 256):
        gap = np.nan_to_num(np.abs(days[start : start + 256, None] - days))
        similarity[start : start + 256] *= 1 - TIME_WEIGHT * (1 - np.exp(-gap / TIME_SCALE))
    return np.asarray(similarity)
