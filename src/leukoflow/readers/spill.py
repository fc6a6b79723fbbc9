"""Regroups entries by cell through a temporary file, for formats that store them in any other order."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from tempfile import TemporaryFile

import numpy as np
from scipy import sparse

from leukoflow.limits import check_limit

_SHIFT = 8
"""Entries are indexed by runs of 256 cells, whose numbers fit the 16 bits that NumPy sorts by radix."""

Entries = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Cells, features and values."""


class Spill:
    """Takes entries in any order and gives rows back. The file has no name, so it cannot outlive the process."""

    def __init__(self, chunks: Iterable[Entries], stack: ExitStack) -> None:
        self._file = stack.enter_context(TemporaryFile())  # noqa: SIM115
        self._segments: list[tuple[int, int, np.ndarray]] = []
        self._entries = np.zeros(0, dtype=np.int32)
        for chunk in chunks:
            if len(chunk[0]):
                self._append(*chunk)
        self._file.flush()

    def _append(self, cells: np.ndarray, features: np.ndarray, values: np.ndarray) -> None:
        first, last = int(cells.min()), int(cells.max())
        check_limit("barcodes", last + 1)
        runs = (cells >> _SHIFT).astype(np.uint16)
        if (runs[1:] < runs[:-1]).any():
            order = np.argsort(runs, kind="stable")
            runs, cells, features, values = runs[order], cells[order], features[order], values[order]
        if last >= len(self._entries):
            self._entries = np.pad(self._entries, (0, 2 * last + 1 - len(self._entries)))
        self._entries[first : last + 1] += np.bincount(cells - first).astype(np.int32)
        starts = np.searchsorted(runs, np.arange(first >> _SHIFT, (last >> _SHIFT) + 2, dtype=np.uint16))
        self._segments.append((self._file.tell(), first >> _SHIFT, starts.astype(np.int32)))
        for column, dtype in ((cells, np.int32), (features, np.int32), (values, np.float32)):
            self._file.write(np.ascontiguousarray(column, dtype=dtype).data)

    def entries(self, cells: int) -> np.ndarray:
        return np.pad(self._entries[:cells], (0, max(cells - len(self._entries), 0)))

    def rows(self, start: int, stop: int, features: int) -> sparse.csr_array:
        low, high = start >> _SHIFT, ((stop - 1) >> _SHIFT) + 1
        columns: list[list[bytes]] = [[], [], []]
        for offset, first, starts in self._segments:
            begin, end = (int(starts[min(max(run - first, 0), len(starts) - 1)]) for run in (low, high))
            for number, column in enumerate(columns if end > begin else ()):
                column.append(
                    os.pread(self._file.fileno(), 4 * (end - begin), offset + 4 * (number * int(starts[-1]) + begin))
                )
        cell, feature, value = (np.frombuffer(bytearray().join(column), dtype=np.int32) for column in columns)
        base = low << _SHIFT
        wide = sparse.coo_array(
            (value.view(np.float32), (cell - base, feature)), shape=((high - low) << _SHIFT, features)
        )
        return wide.tocsr()[start - base : stop - base]
