"""Named arrays to bytes and back, and the array types that the engine shares."""

import io
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

Arrays: TypeAlias = dict[str, NDArray[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = Any  # a SciPy CSR matrix, one row a message; SciPy has no type hints


def pack(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """Equal arrays give equal bytes, which an .npz with its time stamps would not."""
    file = io.BytesIO()
    for array in (np.array(list(arrays), "S"), *arrays.values()):
        np.save(file, array, allow_pickle=False)
    return file.getvalue()


def unpack(packed: bytes) -> Arrays:
    file = io.BytesIO(packed)
    return {name.decode(): np.load(file) for name in np.load(file)}


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def part(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of under()."""
    return {name.partition(".")[2]: array for name, array in arrays.items() if name.startswith(f"{prefix}.")}


def lookup(known: Ints, wanted: Ints) -> Ints:
    """Each wanted value's position in a sorted array, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    at = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    return np.where(known[at] == wanted, at, -1)


def means(rows: Rows, members: Sequence[Ints]) -> Rows:
    """The mean of each set of rows. Works on dense rows too."""
    sizes = np.array([len(some) for some in members], int)
    columns = np.concatenate([np.empty(0, int), *members])
    shares = np.repeat(1 / np.maximum(sizes, 1), sizes).astype(np.float32)
    return (
        sparse.csr_matrix((shares, columns, np.r_[0, np.cumsum(sizes)]), (len(sizes), rows.shape[0])) @ rows
    )


def unit(rows: Rows) -> Rows:
    """Rows scaled to length 1; empty rows stay empty."""
    if not sparse.issparse(rows):
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    lengths = np.sqrt(rows.multiply(rows).sum(axis=1).A1)
    return sparse.diags(1 / np.maximum(lengths, 1e-9), dtype=np.float32).tocsr() @ rows


def cohesion(rows: Rows) -> float:
    """The mean product of two different rows; 0 for fewer than two."""
    total, count = np.bincount(rows.indices, rows.data), rows.shape[0]
    return float(max(total @ total - rows.data @ rows.data, 0) / (count * (count - 1))) if count > 1 else 0.0


def by_label(labels: Ints) -> dict[int, Ints]:
    """The positions of each label, in order of label."""
    order = np.argsort(labels, kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))


def joined(size: int, links: Sequence[tuple[int, int]]) -> Ints:
    """Which connected part each of `size` things is in."""
    ends = np.array(links, int).reshape(-1, 2).T
    graph = sparse.coo_matrix((np.ones(len(links), bool), tuple(ends)), (size, size))
    return np.asarray(connected_components(graph, directed=False)[1])


def strongest(rows: Rows, count: int) -> Rows:
    """Each row with only its largest entries, by size."""
    rows = rows.tocsr(copy=True)
    rows.sort_indices()
    for start, end in zip(rows.indptr, rows.indptr[1:], strict=False):
        if end - start > count:
            values = rows.data[start:end]
            values[np.argpartition(-np.abs(values), count)[count:]] = 0
    rows.eliminate_zeros()
    return rows


def rows_to_arrays(rows: Rows) -> Arrays:
    return {
        "values": rows.data.astype(np.float16),
        "columns": rows.indices.astype(np.min_scalar_type(rows.shape[1] - 1)),
        "starts": rows.indptr.astype(np.int32),
        "shape": np.array(rows.shape),
    }


def rows_from_arrays(arrays: Arrays) -> Rows:
    parts = arrays["values"].astype(np.float32), arrays["columns"].astype(np.int64), arrays["starts"]
    return sparse.csr_matrix(parts, tuple(arrays["shape"]))
