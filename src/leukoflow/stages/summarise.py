"""Reduces a labelled sample to cell counts and pseudobulk expression, so that the gather never opens a matrix."""

import shutil
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from zlib import crc32

import numpy as np
from scipy import sparse

from leukoflow.cell_types import State
from leukoflow.genes import GeneMap
from leukoflow.methods.cells import types_of
from leukoflow.readers.samplesheet import published_names
from leukoflow.stages.steps import beside
from leukoflow.store.blocks import Block, read_blocks
from leukoflow.store.files import Record, whole_file
from leukoflow.store.summary import SomeCells, Summary, write_summary
from leukoflow.store.tables import table_writer

STATUSES = ("ok", "uncertain", "doublet", "low_quality")
COUNTED = ("ok", "uncertain")
SOME_CELLS = 500
_MEASURES = ("counts", "genes", "mito_percent", "confidence")
_NOMINAL_DEPTH = 2000.0
"""A cell without counts adds this much to the pseudobulk, about what a droplet would."""


class _Summariser:
    """The pseudobulk has the genes that every library measured."""

    def __init__(self, record: Record, maps: list[GeneMap]) -> None:
        self._record, self._genes = record, sorted(frozenset.intersection(*(features.measured for features in maps)))
        self._selectors = [features.selector(self._genes) for features in maps]
        known = [State(*state) for state in record["states"]]
        self._states = {
            state: number
            for number, state in enumerate(dict.fromkeys(known + [State(name) for name in types_of(known)]))
        }
        self._cells = np.zeros(len(self._states), dtype=np.int64)
        self._totals, self._detected = np.zeros((2, len(self._states), len(self._genes)))
        self._described = ["cell_type", *(("max_correlation", "immune_expression") if "gate" in record else ())]
        self._statuses: Counter[str] = Counter()
        self._measures: list[np.ndarray] = []
        self._some = (
            np.zeros(0, dtype=np.int64),
            np.zeros((0, len(self._described)), dtype=object),
            sparse.csr_array((0, len(self._genes)), dtype=np.float32),
        )

    def add(self, block: Block) -> None:
        cell_type, subset, status = (block.cells[name].to_pylist() for name in ("cell_type", "subset", "status"))
        self._statuses.update(status)
        counted, values, selector = (
            np.flatnonzero(np.isin(status, COUNTED)),
            block.values,
            self._selectors[block.library],
        )
        rows = np.array([self._states[State(cell_type[cell], subset[cell] or "")] for cell in counted], dtype=int)
        measures = np.column_stack([block.cells[name].to_numpy(zero_copy_only=False)[counted] for name in _MEASURES])
        weights = (
            np.ones(len(rows))
            if self._record["libraries"][block.library]["scale"] == "counts"
            else _NOMINAL_DEPTH / measures[:, 0]
        )
        seen = sparse.csr_array(
            ((values.data > 0).astype(np.float32), values.indices, values.indptr), shape=values.shape
        )
        for sums, weight, matrix in (
            (self._totals, weights, values),
            (self._detected, np.ones(len(rows), dtype=np.float32), seen),
        ):
            members = sparse.csr_array(
                (weight, (rows.astype(np.int32), counted.astype(np.int32))), shape=(len(self._states), len(status))
            )
            sums += (members @ matrix @ selector).toarray()
        self._cells += np.bincount(rows, minlength=len(self._states))
        self._measures.append(measures.astype(np.float32))
        # The cells whose barcodes hash lowest are a fair sample that does not depend on the blocks.
        hashes = np.array([crc32(barcode.encode()) for barcode in block.cells["barcode"].to_pylist()], dtype=np.int64)
        kept = counted[hashes[counted] <= (self._some[0].max() if len(self._some[0]) == SOME_CELLS else np.inf)]
        every = np.append(self._some[0], hashes[kept])
        lowest = np.argsort(every, kind="stable")[:SOME_CELLS]
        described = np.array([block.cells[name].to_pylist() for name in self._described], dtype=object).T
        types = np.vstack([self._some[1], described[kept]])
        self._some = (
            every[lowest],
            types[lowest],
            sparse.vstack([self._some[2], values[kept] @ selector], format="csr")[lowest],
        )

    def summary(self) -> Summary:
        columns = zip(_MEASURES, np.vstack(self._measures).T, strict=True)
        medians = {
            f"median_{name}": round(float(np.nanmedian(column)), 3)
            for name, column in columns
            if not np.isnan(column).all()
        }
        record = self._record | {
            "statuses": {status: self._statuses[status] for status in STATUSES},
            "medians": medians,
        }
        detected = np.minimum(self._detected, self._cells[:, None]).astype(np.int32)
        some = SomeCells(
            self._genes,
            dict(zip(self._described, self._some[1].T.tolist(), strict=True)),
            self._some[2].sorted_indices(),
        )
        return Summary(
            record, list(self._states), self._cells, self._genes, self._totals.astype(np.float32), detected, some
        )


def summarise_blocks(blocks: Iterable[Block], record: Record, genes: list[GeneMap], cells_out: Path, out: Path) -> None:
    """Writes the cell table on the way."""
    summariser = _Summariser(record, genes)
    with table_writer(cells_out, "cells", record) as write:
        for block in blocks:
            write(block.cells)
            summariser.add(block)
    write_summary(out, summariser.summary())


def publish(cells: Path, summary: Path, folder: Path, file_name: str) -> None:
    """Copy a sample's two files to where the results have them."""
    for source, name in zip((cells, summary), published_names(file_name), strict=True):
        with whole_file(folder / name) as draft:
            shutil.copyfile(source, draft)


def summarise(counts: Path, cells: Path, cells_out: Path, out: Path) -> None:
    with read_blocks(counts, "counts") as file:
        record, blocks = beside(file, cells, "cells")
        summarise_blocks(blocks, record, file.genes, cells_out, out)
