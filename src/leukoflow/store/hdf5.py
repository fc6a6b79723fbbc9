"""Opens our own HDF5 files, each stamped with its kind."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
from isal import isal_zlib

from leukoflow.errors import reading
from leukoflow.readers.hdf5_arrays import open_hdf5
from leukoflow.store.files import Record, read_stamp, stamp, whole_file


@contextmanager
def hdf5_writer(path: Path, kind: str, record: Record) -> Iterator[h5py.File]:
    # Through a Python file, a full disk is an ordinary OSError.
    with whole_file(path) as draft, draft.open("w+b") as raw, h5py.File(raw, "w") as file:
        file.attrs["leukoflow"] = stamp(kind, record)
        yield file


@contextmanager
def hdf5_reader(path: Path, kind: str) -> Iterator[tuple[h5py.File, Record]]:
    with reading(path):
        file = open_hdf5(path)
        record = read_stamp(file.attrs.get("leukoflow"), kind)
    with file:
        yield file, record


def kind_of(path: Path) -> str:
    with reading(path), open_hdf5(path) as file:
        return str(json.loads(file.attrs.get("leukoflow", "{}")).get("kind"))


def write_text_array(group: h5py.Group, name: str, texts: Sequence[str]) -> None:
    group[name] = np.array([text.encode() for text in texts], dtype="S")


def write_compressed(group: h5py.Group, name: str, values: np.ndarray) -> None:
    """In HDF5's usual shuffle and gzip, but through ISA-L, which is several times faster. Rows are read singly."""
    if not values.size:
        group[name] = values
        return
    width = values.shape[1] if values.ndim == 2 else min(len(values), 1 << 15)
    chunk = (1, width)[-values.ndim :]
    dataset = group.create_dataset(name, values.shape, values.dtype, chunks=chunk, compression="gzip", shuffle=True)
    padded = np.resize(values, -(-values.size // width) * width)
    for number, part in enumerate(padded.view(np.uint8).reshape(-1, width, values.itemsize)):
        start = (number, 0) if values.ndim == 2 else (number * width,)
        dataset.id.write_direct_chunk(start, isal_zlib.compress(part.T.tobytes()))
