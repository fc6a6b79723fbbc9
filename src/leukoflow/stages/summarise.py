"""Reduces a labelled sample to cell counts and pseudobulk expression, so that the gather never opens a matrix."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy import sparse

from leukoflow.cell_types import State
from leukoflow.genes import GeneMap
from leukoflow.methods.cells import types_of
from leukoflow.stages.steps import beside
from leukoflow.store.blocks import Block, read_blocks
from leukoflow.store.files import Record
from leukoflow.store.summary import Summary, write_summary
from leukoflow.store.tables import table_writer

STATUSES = ("ok", "uncertain", "doublet", "low_quality")
COUNTED = ("ok", "uncertain")
_MEASURES = ("counts", "genes", "mito_percent", "confidence")


def summarise_blocks(
    blocks: Iterable[Block], record: Record, genes: list[list[str]], cells_out: Path, out: Path
) -> None:
    """Writes the cell table on the way. The pseudobulk has the genes that every library measured."""
    maps = [GeneMap(symbols) for symbols in genes]
    shared = sorted(frozenset.intersection(*(features.measured for features in maps)))
    selectors = [features.selector(shared) for features in maps]
    known = [State(*state) for state in record["states"]]
    states = list(dict.fromkeys(known + [State(name) for name in types_of(known)]))
    number = {state: position for position, state in enumerate(states)}
    cells = np.zeros(len(states), dtype=np.int64)
    totals, detected = np.zeros((2, len(states), len(shared)))
    statuses: Counter[str] = Counter()
    measures = []
    with table_writer(cells_out, "cells", record) as write:
        for block in blocks:
            write(block.cells)
            cell_type, subset, status = (block.cells[name].to_pylist() for name in ("cell_type", "subset", "status"))
            statuses.update(status)
            counted = np.flatnonzero(np.isin(status, COUNTED))
            rows = np.array([number[State(cell_type[cell], subset[cell] or "")] for cell in counted], dtype=int)
            members = sparse.csr_array((np.ones(len(rows)), (rows, counted)), shape=(len(states), len(status)))
            cells += np.bincount(rows, minlength=len(states))
            totals += (members @ block.values @ selectors[block.library]).toarray()
            detected += (members @ (block.values > 0) @ selectors[block.library]).toarray()
            columns = [block.cells[name].to_numpy(zero_copy_only=False)[counted] for name in _MEASURES]
            measures.append(np.column_stack(columns).astype(np.float32))
    every = np.vstack(measures)
    medians = {
        f"median_{name}": round(float(np.nanmedian(column)), 3)
        for name, column in zip(_MEASURES, every.T, strict=True)
        if not np.isnan(column).all()
    }
    figures = {"statuses": {status: statuses[status] for status in STATUSES}, "medians": medians}
    write_summary(
        out,
        Summary(record | figures, states, cells, shared, totals, np.minimum(detected, cells[:, None]).astype(np.int32)),
    )


def summarise(counts: Path, cells: Path, cells_out: Path, out: Path) -> None:
    with read_blocks(counts, "counts") as file:
        record, blocks = beside(file, cells, "cells")
        summarise_blocks(blocks, record, file.genes, cells_out, out)
