"""What the gather needs of one single-cell sample, in a size that does not depend on its cells."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from leukoflow.cell_types import State
from leukoflow.readers.hdf5_arrays import open_hdf5
from leukoflow.readers.matrix import reading
from leukoflow.store.files import Record, read_stamp, stamp, whole_file

KIND = "sample summary"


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


def write_summary(path: Path, summary: Summary) -> None:
    with whole_file(path) as draft, draft.open("w+b") as raw, h5py.File(raw, "w") as file:
        file.attrs["leukoflow"] = stamp(KIND, summary.record)
        file.attrs["states"] = json.dumps(summary.states)
        file["cells"] = summary.cells
        file.create_dataset("genes", data=np.array(summary.genes, dtype="S"), compression="gzip", compression_opts=1)
        for name in ("counts", "detected"):
            file.create_dataset(name, data=getattr(summary, name), compression="gzip", compression_opts=1, shuffle=True)


def read_summary(path: Path, genes: Sequence[str] | None = None) -> Summary:
    """With `genes`, only those of them that were measured."""
    with reading(path), open_hdf5(path) as file:
        record = read_stamp(file.attrs.get("leukoflow"), KIND)
        states = [State(*state) for state in json.loads(file.attrs["states"])]
        names = file["genes"][:].astype(str)
        kept = slice(None) if genes is None else np.isin(names, genes)
        counts, detected = file["counts"][:][:, kept], file["detected"][:][:, kept]
        return Summary(record, states, file["cells"][:], names[kept].tolist(), counts, detected)
