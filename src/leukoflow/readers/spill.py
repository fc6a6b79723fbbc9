"""Regroups entries by cell through a temporary file, for formats that store them in any other order."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from tempfile import TemporaryFile

import numpy as np
from scipy import sparse

from leukoflow.limits import check_limit
from leukoflow.readers.matrix import RUN_CELLS

_WRAP = 0xFFFF
"""Only these bits of a cell's number are stored. A block has fewer cells, so they tell its cells apart."""


class Segment:
    """Some entries, ordered by runs of cells. It may be made on any thread."""

    def __init__(self, cells: np.ndarray, features: np.ndarray, values: np.ndarray) -> None:
        first, last = (int(cells.min()), int(cells.max())) if len(cells) else (0, 0)
        check_limit("barcodes", last + 1)
        self.first_run = first // RUN_CELLS
        self.entries = np.bincount(cells - self.first_run * RUN_CELLS, minlength=1).astype(np.int32)
        """Of each cell from the start of the first run."""
        self.starts = np.append(0, np.add.reduceat(self.entries, np.arange(0, len(self.entries), RUN_CELLS)).cumsum())
        with np.errstate(invalid="ignore"):
            small = features.max(initial=0) <= _WRAP and np.array_equal(values.astype(np.uint16), values)
        self.triples = np.empty((len(cells), 3), dtype=np.uint16 if small else np.float32)
        self.triples[:, 0] = cells & _WRAP
        self.triples[:, 1] = features
        self.triples[:, 2] = values
        runs = (cells // RUN_CELLS).astype(np.uint16)  # 16 bits, which NumPy sorts by radix
        if (runs[1:] < runs[:-1]).any():
            self.triples = self.triples.take(np.argsort(runs, kind="stable"), axis=0)


class Spill:
    """Takes segments in any order and gives rows back. The file has no name, so it cannot outlive the process."""

    def __init__(self, segments: Iterable[Segment], stack: ExitStack) -> None:
        self._file = stack.enter_context(TemporaryFile())  # noqa: SIM115
        self._places: list[tuple[int, np.dtype, int, np.ndarray]] = []
        self._entries = np.zeros(0, dtype=np.int32)
        for segment in segments:
            first = segment.first_run * RUN_CELLS
            if (end := first + len(segment.entries)) > len(self._entries):
                self._entries = np.pad(self._entries, (0, 2 * end - len(self._entries)))
            self._entries[first:end] += segment.entries
            starts = segment.starts.astype(np.int32)
            self._places.append((self._file.tell(), segment.triples.dtype, segment.first_run, starts))
            self._file.write(segment.triples.data)
        self._file.flush()

    def entries(self, cells: int) -> np.ndarray:
        return np.pad(self._entries[:cells], (0, max(cells - len(self._entries), 0)))

    def rows(self, start: int, stop: int, features: int) -> sparse.csr_array:
        low, high = start // RUN_CELLS, -(-stop // RUN_CELLS)
        if (high - low) * RUN_CELLS > _WRAP + 1:
            raise NotImplementedError("a spill is read a block at a time")
        parts = [np.zeros(0, dtype=np.uint16)]
        for offset, dtype, first, starts in self._places:
            if low - first < len(starts) - 1 and high > first:
                begin = starts.item(max(low - first, 0))
                end = starts.item(min(high - first, len(starts) - 1))
                size = 3 * dtype.itemsize
                parts.append(
                    np.frombuffer(os.pread(self._file.fileno(), size * (end - begin), offset + size * begin), dtype)
                )
        cell, feature, value = np.concatenate(parts).reshape(-1, 3).T
        base, height = low * RUN_CELLS, (high - low) * RUN_CELLS
        places = (cell.astype(np.int32) - base) & _WRAP, feature.astype(np.int32)
        rows = sparse.coo_array((value.astype(np.float32), places), shape=(height, features)).tocsr()
        return rows if height == stop - start else rows[start - base : stop - base]
