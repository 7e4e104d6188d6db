"""Average-link clustering of weighted points, which SciPy's linkage does not offer."""

import numpy as np

from gspfolder.arrays import Floats

Merge = tuple[float, int, int]  # the similarity, and one point from each side


def average_link(similarity: Floats, weights: Floats) -> list[Merge]:
    """Every merge, the closest first, by the nearest-neighbour chain. Overwrites `similarity`."""
    np.fill_diagonal(similarity, -np.inf)
    sizes = weights.astype(float).tolist()
    gone = np.zeros(len(sizes), similarity.dtype)
    merges: list[Merge] = []
    chain: list[int] = []
    while len(merges) < len(sizes) - 1:
        chain = chain or [int(gone.argmax())]
        last = chain[-1]
        row = similarity[last] + gone
        nearest = int(row.argmax())
        # Rounding leaves the matrix a little unsymmetric, so a chain could run in a circle.
        if len(chain) == 1 or (row[nearest] > row[chain[-2]] and nearest not in chain):
            chain.append(nearest)
            continue
        other = chain[-2]
        del chain[-2:]
        merges.append((float(row[other]), other, last))
        share = sizes[last] / (sizes[last] + sizes[other])
        similarity[:, other] = similarity[other] = similarity[last] * share + similarity[other] * (1 - share)
        sizes[other] += sizes[last]
        gone[last] = -np.inf
    return sorted(merges, key=lambda merge: -merge[0])
