"""Reads arrays, text and sparse matrices out of HDF5."""

from math import prod
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
from isal import isal_zlib
from scipy import sparse

from leukoflow.errors import InputError
from leukoflow.limits import check_limit
from leukoflow.readers.layers import Stored


def open_hdf5(path: Path) -> h5py.File:
    """Open a file that stands alone. One that points at others could read what its user did not mean to share."""
    path.stat()  # its error is plainer than HDF5's
    file = h5py.File(path, "r", locking=False)

    def foreign(name: str, link: Any) -> str | None:
        if isinstance(link, h5py.ExternalLink):
            return name
        node = file[name] if isinstance(link, h5py.HardLink) else None
        return name if isinstance(node, h5py.Dataset) and (node.is_virtual or node.external) else None

    if name := file.visititems_links(foreign):
        file.close()
        raise InputError(f"{name!r} in it links to another file. Save it again as one file")
    return file


def text(dataset: h5py.Dataset, field: str | None = None) -> pa.Array:
    check_limit("barcodes", prod(dataset.shape))
    source = dataset.fields(field) if field else dataset
    parts = (source[start : start + 50_000].ravel() for start in range(0, len(dataset), 50_000))
    arrays = [pa.array((part if part.dtype.kind in "SO" else part.astype(str)).tolist(), pa.string()) for part in parts]
    return pa.concat_arrays(arrays) if arrays else pa.array([], pa.string())


class Chunked:
    """A long dataset, read by ranges of rows.

    HDF5 inflates with zlib under a global lock. Taking the chunks raw lets ISA-L do it, faster and on every core.
    """

    def __init__(self, dataset: h5py.Dataset) -> None:
        self._dataset, self._dtype, self._row = dataset, dataset.dtype, dataset.shape[1:]
        properties = dataset.id.get_create_plist()
        filters = [properties.get_filter(number)[0] for number in range(properties.get_nfilters())]
        self._shuffled = filters == [h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE]
        gzipped = self._shuffled or filters == [h5py.h5z.FILTER_DEFLATE]
        self._chunk = dataset.chunks[0] if gzipped and dataset.chunks[1:] == self._row else 0

    def read(self, start: int, stop: int) -> np.ndarray:
        if not self._chunk or start == stop:
            return np.asarray(self._dataset[start:stop])
        first, size = start - start % self._chunk, self._dtype.itemsize
        offsets = range(first, stop, self._chunk)
        out = np.empty((len(offsets), self._chunk * prod(self._row), size), dtype=np.uint8)
        for target, offset in zip(out, offsets, strict=True):
            skipped_filters, packed = self._dataset.id.read_direct_chunk((offset, *[0] * len(self._row)))
            if skipped_filters:
                return np.asarray(self._dataset[start:stop])
            raw = np.frombuffer(isal_zlib.decompress(packed, bufsize=target.size), dtype=np.uint8)
            if self._shuffled:
                for byte, plane in enumerate(raw.reshape(size, -1)):
                    target[:, byte] = plane
            else:
                target[:] = raw.reshape(-1, size)
        return out.view(self._dtype).reshape(-1, *self._row)[start - first : stop - first]


def stored_sparse(group: h5py.Group, shape: tuple[int, int], transposed: bool = False) -> Stored:
    """A compressed sparse matrix, checked as it is read, since SciPy trusts its indices blindly."""
    check_limit("barcodes", max(*shape, len(group["indptr"]) - 1))
    check_limit("matrix entries", len(group["data"]))
    indptr = group["indptr"][:].astype(np.int64)
    entries = np.diff(indptr)
    stored = {len(group["data"]), len(group["indices"])}
    if len(entries) != shape[0] or indptr[0] or stored != {indptr[-1]} or ((entries < 0) | (entries > shape[1])).any():
        raise InputError("its sparse matrix is damaged: the offsets do not fit its shape or its values")
    data, indices = Chunked(group["data"]), Chunked(group["indices"])

    def rows(start: int, stop: int) -> sparse.csr_array:
        begin, end = int(indptr[start]), int(indptr[stop])
        columns = indices.read(begin, end)
        if len(columns) and not 0 <= columns.min() <= columns.max() < shape[1]:
            raise InputError("its sparse matrix is damaged: an index lies outside its shape")
        values = data.read(begin, end)
        offsets = (indptr[start : stop + 1] - begin).astype(np.int32)
        arrays = values.astype(np.float32, copy=False), columns.astype(np.int32, copy=False), offsets
        return sparse.csr_array(arrays, shape=(stop - start, shape[1]))

    return Stored(shape, rows, lambda: entries, lambda: data.read(0, min(int(indptr[-1]), 100_000)), transposed)
