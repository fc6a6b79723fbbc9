"""Opens our own HDF5 files, each stamped with its kind."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from leukoflow.readers.hdf5_arrays import open_hdf5
from leukoflow.readers.matrix import reading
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
