"""Opens a single-cell matrix in any format."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
from xopen import xopen

from leukoflow.errors import InputError
from leukoflow.limits import check_limit
from leukoflow.readers.hdf5_arrays import open_hdf5
from leukoflow.readers.hdf5_formats import layers_of
from leukoflow.readers.layers import choose_layer, open_layer
from leukoflow.readers.matrix import CellMatrix, Features, genes_side, naming_column
from leukoflow.readers.source import Source
from leukoflow.readers.spill import Segment, Spill

_R_SUFFIXES = (".rds", ".rda", ".rdata", ".qs", ".h5seurat")


def refuse_r_objects(path: Path) -> None:
    if any(suffix in _R_SUFFIXES for suffix in map(str.lower, path.suffixes[-2:])):
        raise InputError(
            "R objects cannot be read. Export Seurat counts with DropletUtils::write10xCounts('folder', "
            "LayerData(object, layer = 'counts')), or a table with write.csv()"
        )


def open_cells(source: Source, layer: str | None, genes_in: str | None, threads: int, stack: ExitStack) -> CellMatrix:
    """`stack` keeps open whatever the matrix goes on reading from."""
    path = source.path
    path.stat()
    refuse_r_objects(path)
    if path.is_file() and (h5py.is_hdf5(path) or path.suffix.lower() in (".h5", ".h5ad", ".loom", ".hdf5")):
        kind, layers = layers_of(stack.enter_context(open_hdf5(path)))
        matrix = open_layer(choose_layer(layers, layer), genes_in, threads, stack)
        matrix.detected["format"] = kind
        return matrix
    if files := source.matrix_market_files():
        from leukoflow.readers.matrix_market import open_matrix_market

        return open_matrix_market(files, genes_in, threads, stack)
    return _open_delimited(path, genes_in, threads, stack)


def _open_delimited(path: Path, genes_in: str | None, threads: int, stack: ExitStack) -> CellMatrix:
    from leukoflow.readers.delimited import NumberTable, lines_of

    labels: list[list[str]] = []
    with xopen(path, "rt", encoding="utf-8-sig", threads=0) as text:
        table = NumberTable(lines_of(text))
        genes_in = genes_in or genes_side(table.columns, table.first_labels)

        def segments() -> Iterator[Segment]:
            for chunk in table.chunks(threads):
                rows, columns = np.nonzero(chunk.values)
                values, rows = chunk.values[rows, columns], rows + len(labels)
                labels.extend(chunk.labels)
                check_limit("features" if genes_in == "rows" else "barcodes", len(labels))
                yield Segment(columns, rows, values) if genes_in == "rows" else Segment(rows, columns, values)

        spill = Spill(segments(), stack)
    described = [list(column) for column in zip(*labels, strict=True)]
    if genes_in == "rows":
        barcodes, features = table.columns, Features.among(described)
    else:
        barcodes = naming_column(described)
        features = Features(table.columns)
    rows = partial(spill.rows, features=len(features.names))
    detected = {"format": "delimited text", "genes_in": genes_in}
    return CellMatrix(pa.array(barcodes, pa.string()), features, rows, spill.entries(len(barcodes)), detected)
