"""Opens our own HDF5 files, each stamped with its kind."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
from isal import isal_zlib
from numpy.typing import DTypeLike
from scipy import sparse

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


class GzipRows:
    """A dataset that grows by rows, in HDF5's usual gzip but through ISA-L, which is several times faster."""

    def __init__(
        self, group: h5py.Group, name: str, dtype: DTypeLike, chunk: tuple[int, ...] = (1 << 15,), shuffle: bool = True
    ) -> None:
        self._rows, self._shuffle = chunk[0], shuffle
        self._waiting = np.zeros((0, *chunk[1:]), dtype)
        self._dataset = group.create_dataset(
            name,
            self._waiting.shape,
            dtype,
            maxshape=(None, *chunk[1:]),
            chunks=chunk,
            compression="gzip",
            shuffle=shuffle,
        )

    def extend(self, values: np.ndarray) -> None:
        """The last chunk is written padded, and again when more rows come."""
        start = len(self._dataset) - len(self._waiting)
        values = np.concatenate([self._waiting, values], dtype=self._waiting.dtype, casting="unsafe")
        self._dataset.resize(start + len(values), axis=0)
        for first in range(0, len(values), self._rows):
            chunk = np.resize(values[first : first + self._rows], self._dataset.chunks)
            by_value = chunk.view(np.uint8).reshape(-1, values.itemsize)
            packed = isal_zlib.compress((by_value.T if self._shuffle else by_value).tobytes())
            self._dataset.id.write_direct_chunk((start + first, 0)[: values.ndim], packed)
        self._waiting = values[len(values) - len(values) % self._rows :]


def write_sparse(
    group: h5py.Group,
    blocks: Iterable[sparse.csr_array],
    dtypes: tuple[DTypeLike, DTypeLike] = (np.float32, np.int32),
    shuffle: bool = True,
) -> None:
    """Blocks of rows as one compressed sparse matrix. `dtypes` are those of its data and its indices."""
    data, indices = (
        GzipRows(group, name, dtype, shuffle=shuffle) for name, dtype in zip(("data", "indices"), dtypes, strict=True)
    )
    lengths = [np.zeros(1, dtype=np.int64)]
    for block in blocks:
        data.extend(block.data)
        indices.extend(block.indices)
        lengths.append(np.diff(block.indptr))
    group["indptr"] = np.concatenate(lengths).cumsum()
