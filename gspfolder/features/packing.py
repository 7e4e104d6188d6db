"""Named arrays to bytes and back: the stored form of the model, the streams and the memories."""

import io
from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np
from scipy import sparse

from gspfolder.features.arrays import Rows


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
