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
from leukoflow.store.hdf5 import Compressed, hdf5_reader, hdf5_writer, write_sparse

KIND = "sample summary"


@dataclass(frozen=True)
class SomeCells:
    """A few cells for the map, in an order of which any first part is a fair sample."""

    described: dict[str, list[Any]]
    """Their `cell_type`, and for ImmunIC their place on the gate's plane."""
    counts: sparse.csr_array


@dataclass(frozen=True)
class Profile:
    """The part of a summary that has a column for each gene."""

    genes: list[str]
    counts: np.ndarray
    """States by genes: the pseudobulk."""
    detected: np.ndarray
    """States by genes: how many cells express the gene."""
    some: SomeCells


@dataclass(frozen=True)
class Summary:
    record: Record
    states: list[State]
    cells: np.ndarray
    """The `ok` and `uncertain` cells of each state."""
    profile: Profile | None


def write_summary(path: Path, summary: Summary) -> None:
    # In one order, so that the stages in turn and the single pass write the same bytes.
    record = json.loads(stamp(KIND, summary.record), object_pairs_hook=lambda pairs: dict(sorted(pairs)))
    with hdf5_writer(path, KIND, record) as file:
        file.attrs["states"], file["cells"] = json.dumps(summary.states), summary.cells
        if profile := summary.profile:
            write_sparse(file.create_group("some"), [profile.some.counts])
            file["some/described"] = json.dumps(profile.some.described)
            genes = np.array(profile.genes, dtype="S")
            Compressed(file, "genes", genes.dtype, genes.shape, shuffle=False).extend(genes)
            for name, by_state in {"counts": profile.counts, "detected": profile.detected}.items():
                Compressed(file, name, by_state.dtype, (1, len(genes))).extend(by_state)


def _states(file: h5py.File) -> list[State]:
    return [State(*state) for state in json.loads(file.attrs["states"])]


def read_summary(path: Path, some_cells: int | None) -> Summary:
    """With that many of its cells for the map. With None, it has no profile at all."""
    with hdf5_reader(path, KIND) as (file, record):
        profile = None if some_cells is None else _profile(file, some_cells)
        return Summary(record, _states(file), file["cells"][:], profile)


def _whole(dataset: h5py.Dataset) -> np.ndarray:
    return Chunked(dataset).read(0, len(dataset))


def _profile(file: h5py.File, some_cells: int) -> Profile:
    genes = list(map(bytes.decode, _whole(file["genes"]).tolist()))
    indptr = file["some/indptr"][: some_cells + 1]
    arrays = file["some/data"][: indptr[-1]], file["some/indices"][: indptr[-1]], indptr
    described = {name: values[:some_cells] for name, values in json.loads(file["some/described"][()]).items()}
    some = SomeCells(described, sparse.csr_array(arrays, shape=(len(indptr) - 1, len(genes))))
    return Profile(genes, _whole(file["counts"]), _whole(file["detected"]), some)


def read_pseudobulk(paths: list[Path], cell_type: str) -> tuple[np.ndarray, list[str]]:
    """Samples by genes: one type's summed counts, on the genes that all the samples measured."""
    for number, path in enumerate(paths):
        with hdf5_reader(path, KIND) as (file, _):
            rows = [row for row, state in enumerate(_states(file)) if state.cell_type == cell_type]
            own, by_state = _whole(file["genes"]), Chunked(file["counts"])
            sums = np.vstack([by_state.read(row, row + 1) for row in rows]).sum(axis=0)
        if not number:
            genes = own
            counts = np.zeros((len(paths), len(own)), np.float32)
            shared = np.ones(len(own), dtype=bool)
        if not np.array_equal(own, genes):
            places = own.searchsorted(genes) % len(own)
            shared, sums = shared & (own[places] == genes), sums[places]
        counts[number] = sums
    return counts[:, shared], genes[shared].astype(str).tolist()
