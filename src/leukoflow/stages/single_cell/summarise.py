"""Reduces a labelled sample to cell counts and pseudobulk expression, so that the gather never opens a matrix."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from zlib import crc32

import numpy as np
from scipy import sparse

from leukoflow.cell_types import COUNTED, STATUSES, State
from leukoflow.genes import GeneMap
from leukoflow.methods.cells import types_of
from leukoflow.stages.single_cell.steps import beside
from leukoflow.store.blocks import Block, read_blocks
from leukoflow.store.files import Record, whole_file
from leukoflow.store.layout import published_names
from leukoflow.store.summary import DrawnCells, Profile, Summary, write_summary
from leukoflow.store.tables import table_writer

SOME_CELLS = 500
_MEASURES = ("counts", "genes", "mito_percent", "confidence")
_NOMINAL_DEPTH = 2000.0
"""A cell without counts adds this much to the pseudobulk, about what a droplet would."""


class _Pseudobulk:
    """Sums cells by state, on `genes`."""

    def __init__(self, states: int, genes: list[str], maps: list[GeneMap]) -> None:
        # Row 0 takes the cells that are not counted, and column 0 the features that are not among the genes.
        self._columns = [features.columns(genes) + 1 for features in maps]
        self._totals = np.zeros((states + 1, len(genes) + 1))
        self._detected = np.zeros(self._totals.shape, dtype=np.int32)
        self._cells = np.zeros(states + 1, dtype=np.int64)

    def add(self, block: Block, states: np.ndarray, weights: np.ndarray | None) -> None:
        """A cell of state -1 is not counted."""
        values, lengths = block.values, np.diff(block.values.indptr)
        places = np.repeat((states + 1) * self._totals.shape[1], lengths)
        places += self._columns[block.library].take(values.indices)
        amounts = values.data.astype(np.float64) if weights is None else values.data * np.repeat(weights, lengths)
        np.add.at(self._totals.ravel(), places, amounts)
        np.add.at(self._detected.ravel(), places, (values.data > 0).astype(np.int32))
        self._cells += np.bincount(states + 1, minlength=len(self._cells))

    def sums(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each state's cells, its counts, and how many of its cells express each gene."""
        detected = np.minimum(self._detected, self._cells[:, None]).astype(np.int32)
        return self._cells[1:], self._totals[1:, 1:].astype(np.float32), detected[1:, 1:]


class _Draw:
    """Keeps the cells whose barcodes hash lowest: a fair sample that does not depend on the blocks."""

    def __init__(self, genes: list[str], maps: list[GeneMap], described: list[str]) -> None:
        self._described = described
        self._selectors = [features.selector(genes) for features in maps]
        self._hashes = np.zeros(0, dtype=np.int64)
        self._labels = np.zeros((0, len(described)), dtype=object)
        self._counts = sparse.csr_array((0, len(genes)), dtype=np.float32)

    def add(self, block: Block, counted: np.ndarray) -> None:
        hashes = np.array([crc32(barcode.encode()) for barcode in block.cells["barcode"].to_pylist()], dtype=np.int64)
        lowest = np.sort(np.argsort(np.append(self._hashes, hashes[counted]), kind="stable")[:SOME_CELLS])
        old = lowest[lowest < len(self._hashes)]
        new = counted[lowest[lowest >= len(self._hashes)] - len(self._hashes)]
        if not len(new):
            return
        labels = np.array([block.cells[name].to_pylist() for name in self._described], dtype=object).T
        self._hashes = np.append(self._hashes[old], hashes[new])
        self._labels = np.vstack([self._labels[old], labels[new]])
        counts = block.values[new] @ self._selectors[block.library]
        self._counts = sparse.vstack([self._counts[old], counts], format="csr")

    def cells(self) -> DrawnCells:
        order = np.argsort(self._hashes, kind="stable")
        described = dict(zip(self._described, self._labels[order].T.tolist(), strict=True))
        return DrawnCells(described, self._counts[order].tocsc().tocsr())  # the quickest way to sort the indices


def _medians(measures: np.ndarray) -> Record:
    columns = zip(_MEASURES, measures.T, strict=True)
    return {
        f"median_{name}": round(float(np.nanmedian(column)), 3)
        for name, column in columns
        if not np.isnan(column).all()
    }


def summarise_blocks(blocks: Iterable[Block], record: Record, maps: list[GeneMap], cells_out: Path, out: Path) -> None:
    """Writes the cell table on the way. The summary has the genes that every library measured."""
    genes = sorted(frozenset.intersection(*(features.measured for features in maps)))
    known = [State(*state) for state in record["states"]]
    states = list(dict.fromkeys(known + [State(name) for name in types_of(known)]))
    number_of = {(state.cell_type, state.subset or None): number for number, state in enumerate(states)}
    pseudobulk = _Pseudobulk(len(states), genes, maps)
    draw = _Draw(genes, maps, ["cell_type", *(("max_correlation", "immune_expression") if "gate" in record else ())])
    statuses, measures = dict.fromkeys(STATUSES, 0), []
    with table_writer(cells_out, "cells", record) as write:
        for block in blocks:
            write(block.cells)
            cell_type, subset, status = (block.cells[name].to_pylist() for name in ("cell_type", "subset", "status"))
            statuses = {name: count + status.count(name) for name, count in statuses.items()}
            counted, state = np.flatnonzero(np.isin(status, COUNTED)), np.full(len(status), -1)
            state[counted] = [number_of[cell_type[cell], subset[cell]] for cell in counted]
            measured = np.column_stack([block.cells[name].to_numpy(zero_copy_only=False) for name in _MEASURES])
            has_counts = record["libraries"][block.library]["scale"] == "counts"
            pseudobulk.add(block, state, None if has_counts else _NOMINAL_DEPTH / np.maximum(measured[:, 0], 0.01))
            draw.add(block, counted)
            measures.append(measured[counted].astype(np.float32))
    cells, counts, detected = pseudobulk.sums()
    record = record | {"statuses": statuses, "medians": _medians(np.vstack(measures))}
    write_summary(out, Summary(record, states, cells), Profile(genes, counts, detected, draw.cells()))


def publish(cells: Path, summary: Path, folder: Path, file_name: str) -> None:
    """Copy a sample's two files to where the results have them."""
    for source, name in zip((cells, summary), published_names(file_name), strict=True):
        with whole_file(folder / name) as draft:
            shutil.copyfile(source, draft)


def summarise(counts: Path, cells: Path, cells_out: Path, out: Path) -> None:
    with read_blocks(counts, "counts") as file:
        record, blocks = beside(file, cells, "cells")
        summarise_blocks(blocks, record, file.genes, cells_out, out)
