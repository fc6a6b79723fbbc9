"""What the gather needs of one single-cell sample, in a size that does not depend on its cells."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from leukoflow.cell_types import State
from leukoflow.readers.hdf5_arrays import Chunked
from leukoflow.store.files import Record, stamp
from leukoflow.store.hdf5 import GzipRows, hdf5_reader, hdf5_writer, write_sparse

KIND = "sample summary"


@dataclass(frozen=True)
class DrawnCells:
    """A few cells for the map, in an order of which any first part is a fair sample."""

    described: dict[str, list[Any]]
    """Their `cell_type`, and for ImmunIC their place on the gate's plane."""
    counts: sparse.csr_array


@dataclass(frozen=True)
class Profile:
    """The part of a summary that has a column for each gene."""

    genes: list[str]
    """Sorted."""
    counts: np.ndarray
    """States by genes: the pseudobulk."""
    detected: np.ndarray
    """States by genes: how many cells express the gene."""
    drawn: DrawnCells


@dataclass(frozen=True)
class Summary:
    record: Record
    states: list[State]
    cells: np.ndarray
    """The `ok` and `uncertain` cells of each state."""


def write_summary(path: Path, summary: Summary, profile: Profile) -> None:
    # In one order, so that the stages in turn and the single pass write the same bytes.
    record = json.loads(stamp(KIND, summary.record), object_pairs_hook=lambda pairs: dict(sorted(pairs)))
    genes = np.array(profile.genes, dtype="S")
    with hdf5_writer(path, KIND, record) as file:
        file.attrs["states"], file["cells"] = json.dumps(summary.states), summary.cells
        write_sparse(file.create_group("some"), [profile.drawn.counts])
        file["some/described"] = json.dumps(profile.drawn.described)
        GzipRows(file, "genes", genes.dtype, genes.shape, shuffle=False).extend(genes)
        for name, by_state in {"counts": profile.counts, "detected": profile.detected}.items():
            GzipRows(file, name, by_state.dtype, (1, len(genes))).extend(by_state)


def _states(file: h5py.File) -> list[State]:
    return [State(*state) for state in json.loads(file.attrs["states"])]


def read_summary(path: Path) -> Summary:
    with hdf5_reader(path, KIND) as (file, record):
        return Summary(record, _states(file), file["cells"][:])


def _whole(dataset: h5py.Dataset) -> np.ndarray:
    return Chunked(dataset).read(0, len(dataset))


def read_profile(path: Path, map_cells: int) -> Profile:
    """With that many of its cells for the map."""
    with hdf5_reader(path, KIND) as (file, _):
        genes, indptr = list(map(bytes.decode, _whole(file["genes"]).tolist())), file["some/indptr"][: map_cells + 1]
        arrays = file["some/data"][: indptr[-1]], file["some/indices"][: indptr[-1]], indptr
        described = {name: values[:map_cells] for name, values in json.loads(file["some/described"][()]).items()}
        drawn = DrawnCells(described, sparse.csr_array(arrays, shape=(len(indptr) - 1, len(genes))))
        return Profile(genes, _whole(file["counts"]), _whole(file["detected"]), drawn)


def _type_counts(path: Path, cell_type: str) -> tuple[np.ndarray, np.ndarray]:
    with hdf5_reader(path, KIND) as (file, _):
        by_state = Chunked(file["counts"])
        rows = [by_state.read(row, row + 1) for row, state in enumerate(_states(file)) if state.cell_type == cell_type]
        return _whole(file["genes"]), np.vstack(rows).sum(axis=0)


def read_pseudobulk(paths: list[Path], cell_type: str) -> tuple[np.ndarray, list[str]]:
    """Samples by genes: one type's summed counts, on the genes that all the samples measured."""
    genes, _ = _type_counts(paths[0], cell_type)
    counts, shared = np.zeros((len(paths), len(genes)), dtype=np.float32), np.ones(len(genes), dtype=bool)
    for row, path in zip(counts, paths, strict=True):
        own, sums = _type_counts(path, cell_type)
        if not np.array_equal(own, genes):
            places = np.minimum(own.searchsorted(genes), len(own) - 1)
            shared, sums = shared & (own[places] == genes), sums[places]
        row[:] = sums
    return counts[:, shared], genes[shared].astype(str).tolist()
