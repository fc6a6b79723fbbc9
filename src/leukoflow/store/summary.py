"""What the gather needs of one single-cell sample, in a size that does not depend on its cells."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from leukoflow.cell_types import State
from leukoflow.store.files import Record, stamp
from leukoflow.store.hdf5 import hdf5_reader, hdf5_writer

KIND = "sample summary"


@dataclass(frozen=True)
class SomeCells:
    """A few cells for the map, in an order of which any first part is a fair sample."""

    genes: list[str]
    described: dict[str, list[Any]]
    """Their `cell_type`, and for ImmunIC their place on the gate's plane."""
    counts: sparse.csr_array


@dataclass(frozen=True)
class Summary:
    record: Record
    states: list[State]
    cells: np.ndarray
    """The `ok` and `uncertain` cells of each state."""
    genes: list[str]
    counts: np.ndarray
    """States by genes: the pseudobulk."""
    detected: np.ndarray
    """States by genes: how many cells express the gene."""
    some: SomeCells


def write_summary(path: Path, summary: Summary) -> None:
    # In one order, so that the stages in turn and the single pass write the same bytes.
    some, record = (
        summary.some.counts,
        json.loads(stamp(KIND, summary.record), object_pairs_hook=lambda pairs: dict(sorted(pairs))),
    )
    with hdf5_writer(path, KIND, record) as file:
        file.attrs["states"], file["some/described"] = json.dumps(summary.states), json.dumps(summary.some.described)
        file["cells"], file["some/indptr"] = summary.cells, some.indptr
        arrays = {"genes": np.array(summary.genes, dtype="S"), "some/data": some.data, "some/indices": some.indices}
        for name, values in (arrays | {"counts": summary.counts, "detected": summary.detected}).items():
            by_state = (1, values.shape[1]) if values.ndim == 2 else None
            file.create_dataset(
                name, data=values, chunks=by_state, compression="gzip", compression_opts=1, shuffle=True
            )


def _states(file: h5py.File) -> list[State]:
    return [State(*state) for state in json.loads(file.attrs["states"])]


def read_summary(path: Path, some_cells: int = 0) -> Summary:
    with hdf5_reader(path, KIND) as (file, record):
        genes, indptr = file["genes"][:].astype(str).tolist(), file["some/indptr"][: some_cells + 1]
        arrays = file["some/data"][: indptr[-1]], file["some/indices"][: indptr[-1]], indptr
        some = SomeCells(
            genes,
            {name: values[:some_cells] for name, values in json.loads(file["some/described"][()]).items()},
            sparse.csr_array(arrays, shape=(len(indptr) - 1, len(genes))),
        )
        return Summary(record, _states(file), file["cells"][:], genes, file["counts"][:], file["detected"][:], some)


def read_pseudobulk(path: Path, cell_type: str) -> tuple[np.ndarray, np.ndarray]:
    """One type's summed counts, and their genes."""
    with hdf5_reader(path, KIND) as (file, _):
        rows = [number for number, state in enumerate(_states(file)) if state.cell_type == cell_type]
        return file["counts"][rows].sum(axis=0), file["genes"][:].astype(str)
