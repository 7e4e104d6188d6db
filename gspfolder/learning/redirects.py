"""Three similar corrections relabel all mail like them, however many examples say otherwise."""

from collections.abc import Iterator

import numpy as np

from gspfolder import parameters
from gspfolder.arrays import Floats, Ints, Mask, Rows, by_label, components, normalize, similarity
from gspfolder.learning.linkage import average_link


def redirects(
    vectors: Rows, blocks: Ints, labels: Ints, corrected: Mask, days: Floats
) -> Iterator[tuple[int, Ints]]:
    """Each new label with its rows, the oldest first so that the owner's last word counts."""
    found = []
    for label, among in by_label(labels[corrected]).items():
        rows = np.flatnonzero(corrected)[among][: parameters.ALIKE_COMPARED]
        directions = normalize(vectors[rows])
        merges = average_link(similarity(directions, directions), np.ones(len(rows)))
        close = [merge[1:] for merge in merges if merge[0] >= parameters.ALIKE_COSINE]
        for alike in by_label(components(len(rows), close)).values():
            if len(alike) >= parameters.ALIKE:
                found.append((np.nan_to_num(days[rows[alike]]).max(), label, rows[alike]))
    for _, label, rows in sorted(found, key=lambda redirect: redirect[:2]):
        yield label, np.union1d(rows, _rows_like(vectors[rows], vectors, blocks))


def _rows_like(examples: Rows, vectors: Rows, blocks: Ints) -> Ints:
    """The rows that have what the examples have in common.

    If the examples also share something that sets them apart from those rows, such as one pattern
    among a sender's many, only the rows that have that too.
    """
    holders = np.bincount(examples.indices, minlength=examples.shape[1])
    common = np.flatnonzero(holders > parameters.COMMON_SHARE * examples.shape[0])
    if not len(common):
        return np.empty(0, int)
    # Within a block all weigh the same, or a rare word shared by chance would outweigh the template.
    block, squares = blocks[common], np.asarray(examples[:, common].mean(axis=0)).ravel() ** 2
    mass = np.bincount(block, squares)[block] / np.bincount(block)[block]
    has = (vectors[:, common] != 0).astype(np.float32)
    near = np.flatnonzero(has @ mass >= parameters.SHARED_MASS * mass.sum())
    if len(near):
        rare = mass * (np.asarray(has[near].mean(axis=0)).ravel() < 0.5)
        if rare.sum() >= parameters.DISTINCTIVE_MASS * mass.sum():
            return np.asarray(near[has[near] @ rare >= rare.sum() / 2])
    return np.asarray(near)
