"""AnnData objects, data frames and arrays, as layers."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from leukoflow.errors import InputError
from leukoflow.readers.layers import Axis, Layer, Stored, stored_dense


def layers_in(data: Any, genes: Sequence[str] | None, barcodes: Sequence[str] | None) -> list[Layer]:
    if hasattr(data, "obs"):
        cells, features = _frame(data.obs), _frame(data.var)
        matrices = {"X": (data.X, features)} | {name: (layer, features) for name, layer in data.layers.items() if name}
        if data.raw is not None:
            matrices["raw.X"] = data.raw.X, _frame(data.raw.var)
        return [Layer(name, cells, axis, _stored(x)) for name, (x, axis) in matrices.items() if x is not None]
    if hasattr(data, "columns"):
        return [Layer("X", _axis(data.index), _axis(data.columns), _stored(data.to_numpy()))]
    if genes is None or getattr(data, "ndim", 0) != 2:
        raise InputError("pass an AnnData, a DataFrame, a path, or a matrix of cells by genes together with `genes`")
    stored = _stored(data)
    if data.shape[0] == len(genes) != data.shape[1]:
        stored = _stored(data.T)
    count = stored.shape[stored.transposed]
    return [Layer("X", _axis(range(count) if barcodes is None else barcodes), _axis(genes), stored)]


def _axis(names: Any) -> Axis:
    return Axis(pa.array([str(name) for name in names], pa.string()), {})


def _frame(frame: Any) -> Axis:
    def column(name: Any) -> list[str]:
        return list(frame[name].astype("string").fillna(""))

    return Axis(_axis(frame.index).names, {str(name): partial(column, name) for name in frame.columns})


def _stored(matrix: Any) -> Stored:
    if not sparse.issparse(matrix):
        # Slices of a backed AnnData come back sparse or dense.
        return stored_dense(matrix.shape, lambda start, stop: _densified(matrix[start:stop]))
    rows = sparse.csr_array(matrix)
    return Stored(
        rows.shape,
        lambda start, stop: rows[start:stop].astype(np.float32),
        lambda: np.diff(rows.indptr),
        lambda: rows.data[:100_000],
    )


def _densified(block: Any) -> np.ndarray:
    return np.asarray(block.toarray() if sparse.issparse(block) else block)
