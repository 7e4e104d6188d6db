"""The array types that the engine shares, its small operations on them, and their stored form."""

import io
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = Any  # a SciPy CSR matrix, one row a message; SciPy has no type hints


def lookup(known: Ints, wanted: Ints) -> Ints:
    """Each wanted value's position in a sorted array, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    at = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    return np.where(known[at] == wanted, at, -1)


def to_array(hashes: Iterable[int]) -> Ints:
    return np.array(sorted(hashes), dtype=np.uint64)


def means(rows: Rows, members: Sequence[Ints]) -> Rows:
    """The mean of each set of rows. Works on dense rows too."""
    sizes = np.array([len(some) for some in members], int)
    columns = np.concatenate([np.empty(0, int), *members])
    shares = np.repeat(1 / np.maximum(sizes, 1), sizes).astype(np.float32)
    starts = np.r_[0, np.cumsum(sizes)]
    return sparse.csr_matrix((shares, columns, starts), (len(sizes), rows.shape[0])) @ rows


def similarity(centroids: Rows, vectors: Rows) -> Floats:
    """The dot products, with one row for each vector and one column for each centroid."""
    return np.asarray((centroids @ vectors.T).T.toarray())


def normalize(rows: Rows) -> Rows:
    """Rows scaled to length 1; empty rows stay empty."""
    from sklearn import preprocessing  # slow to import, and only training needs it

    return preprocessing.normalize(rows) if all(rows.shape) else rows


def cohesion(rows: Rows) -> float:
    """The mean product of two different rows; 0 for fewer than two."""
    total, count = np.bincount(rows.indices, rows.data), rows.shape[0]
    return float(max(total @ total - rows.data @ rows.data, 0) / (count * (count - 1))) if count > 1 else 0.0


def by_label(labels: Ints) -> dict[int, Ints]:
    """The positions of each label, in order of label."""
    order = np.argsort(labels, kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))


def components(size: int, links: Sequence[tuple[int, int]]) -> Ints:
    """Which connected component each of `size` things is in."""
    from scipy.sparse.csgraph import connected_components

    ends = np.array(links, int).reshape(-1, 2).T
    graph = sparse.coo_matrix((np.ones(len(links), bool), tuple(ends)), (size, size))
    return np.asarray(connected_components(graph, directed=False)[1])


def top_k(rows: Rows, count: int) -> Rows:
    """Each row with only its largest entries, by size."""
    rows = rows.tocsr(copy=True)
    rows.sort_indices()
    for start, end in zip(rows.indptr, rows.indptr[1:], strict=False):
        if end - start > count:
            values = rows.data[start:end]
            values[np.argpartition(-np.abs(values), count)[count:]] = 0
    rows.eliminate_zeros()
    return rows


def pack(values: Mapping[str, Any]) -> bytes:
    """Of arrays and sparse matrices. Equal values give equal bytes, which an .npz with its time stamps
    would not."""
    arrays, file = {}, io.BytesIO()
    for name, value in values.items():
        if sparse.issparse(value):
            arrays[f"{name}.values"] = value.data.astype(np.float16)
            arrays[f"{name}.columns"] = value.indices.astype(np.min_scalar_type(value.shape[1] - 1))
            arrays[f"{name}.starts"], arrays[f"{name}.shape"] = value.indptr, np.array(value.shape)
        else:
            arrays[name] = value
    for array in (np.array(list(arrays), "S"), *arrays.values()):
        np.save(file, array, allow_pickle=False)
    return file.getvalue()


def unpack(packed: bytes) -> dict[str, Any]:
    """The values, in the order in which they were packed."""
    file, values = io.BytesIO(packed), {}
    names = iter(np.load(file).astype(str).tolist())
    for name in names:
        if name.endswith(".values"):
            data, columns, starts, shape = np.load(file), *(np.load(file) for _ in islice(names, 3))
            parts = data.astype(np.float32), columns.astype(np.int64), starts
            values[name.removesuffix(".values")] = sparse.csr_matrix(parts, tuple(shape))
        else:
            values[name] = np.load(file)
    return values


def as_stored(rows: Rows) -> Rows:
    """Rounded as by packing, so that a training predicts just what its stored model will."""
    return unpack(pack({"rows": rows}))["rows"]
