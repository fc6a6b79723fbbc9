"""Picks the matrix to use among those that a file or an AnnData holds, and turns it to cells by features."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from scipy import sparse

from leukoflow.errors import InputError, listing
from leukoflow.limits import check_limit
from leukoflow.parallel import in_order
from leukoflow.readers.matrix import BLOCK_ENTRIES, CellMatrix, Features, Rows, gene_share, spans_of
from leukoflow.readers.spill import Segment, Spill

_PARTIAL_LAYERS = ("spliced", "unspliced", "ambiguous", "spanning", "nascent", "mature")
_NAME_COLUMNS = ("feature_name", "gene_symbols", "gene_symbol", "gene_name", "gene_names", "symbol", "gene")
_ID_COLUMNS = ("gene_ids", "gene_id", "ensembl_id", "feature_id", "accession")


@dataclass(frozen=True)
class Axis:
    """The names along one side of a matrix, and the columns that describe them."""

    names: pa.Array
    columns: dict[str, Callable[[], list[str]]]

    def column(self, *names: str) -> list[str] | None:
        folded = {name.lower(): read for name, read in self.columns.items()} | self.columns
        return next((folded[name]() for name in names if name in folded), None)

    def features(self) -> Features:
        check_limit("features", len(self.names))
        names, ids = self.names.to_pylist(), self.column(*_ID_COLUMNS)
        if (symbols := self.column(*_NAME_COLUMNS)) and (gene_share(names) < 0.31 or names[0].startswith("ENS")):
            names, ids = symbols, ids or names
        return Features(names, ids, self.column("feature_types", "feature_type"))

    def gene_share(self) -> float:
        some = [self.names[number].as_py() for number in range(0, len(self.names), max(len(self.names) // 400, 1))]
        return max(gene_share(some), gene_share(self.column(*_NAME_COLUMNS, *_ID_COLUMNS) or []))


@dataclass(frozen=True)
class Stored:
    """A matrix as it lies in a file: `rows` reads along whichever side the format keeps together."""

    shape: tuple[int, int]
    rows: Rows
    entries: Callable[[], np.ndarray]
    some_values: Callable[[], np.ndarray]
    transposed: bool = False
    """Whether its rows are the layer's second axis."""


@dataclass(frozen=True)
class Layer:
    name: str
    cells: Axis
    features: Axis
    stored: Stored


def choose_layer(layers: list[Layer], wanted: str | None) -> Layer:
    """Counts over all genes if there are such; else the fullest matrix that has not been centred."""
    if wanted is not None:
        named = [layer for layer in layers if layer.name == wanted]
        if not named:
            raise InputError(f"it has no layer {wanted!r}. It has {listing(layer.name for layer in layers)}")
        return named[0]
    if not layers:
        raise InputError("it holds no matrix")
    whole = [layer for layer in layers if layer.name.lower() not in _PARTIAL_LAYERS] or layers
    if len(whole) == 1:
        return whole[0]
    values = {layer.name: layer.stored.some_values() for layer in whole}
    usable = [layer for layer in whole if (values[layer.name] >= 0).all() and values[layer.name].any()] or whole
    most = max(len(layer.features.names) for layer in usable)
    return max(
        usable,
        key=lambda layer: (
            len(layer.features.names) >= 0.7 * most,
            bool((values[layer.name] % 1 == 0).all()),
            len(layer.features.names),
            layer.name == "counts",
        ),
    )


def open_layer(layer: Layer, genes_in: str | None, threads: int, stack: ExitStack) -> CellMatrix:
    """`genes_in` speaks of the layer as its format shows it, with cells in rows."""
    cells, features, stored = layer.cells, layer.features, layer.stored
    shape = stored.shape[::-1] if stored.transposed else stored.shape
    if shape != (len(cells.names), len(features.names)):
        raise InputError(
            f"its matrix is {shape[0]} by {shape[1]}, but it names {len(cells.names)} by {len(features.names)}"
        )
    swap = genes_in == "rows" if genes_in else features.gene_share() < 0.31 < cells.gene_share()
    if swap:
        cells, features = features, cells
    detected = {"layer": layer.name, "genes_in": "rows" if swap else "columns"}
    rows, entries = stored.rows, stored.entries()
    if stored.transposed != swap:
        spill = Spill(in_order(partial(_segment, stored), spans_of(entries), threads), stack)
        rows = partial(spill.rows, features=len(features.names))
        entries = spill.entries(len(cells.names))
    return CellMatrix(cells.names, features.features(), rows, entries, detected, cells.column)


def _segment(by_feature: Stored, span: tuple[int, int]) -> Segment:
    block = by_feature.rows(*span)
    return Segment(block.indices, np.repeat(np.arange(*span, dtype=np.int32), np.diff(block.indptr)), block.data)


def stored_dense(shape: tuple[int, int], read: Callable[[int, int], np.ndarray], transposed: bool = False) -> Stored:
    check_limit("matrix entries", shape[0] * shape[1])
    return Stored(
        shape,
        lambda start, stop: sparse.csr_array(np.asarray(read(start, stop), dtype=np.float32)),
        lambda: np.full(shape[0], -(-shape[1] // 3)),
        lambda: np.asarray(read(0, max(BLOCK_ENTRIES // max(shape[1], 1) // 8, 1))).ravel(),
        transposed,
    )
