"""The one shape that every single-cell format is read into."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from scipy import sparse

from leukoflow.genes import map_genes

BLOCK_ENTRIES = 1_500_000
BLOCK_CELLS = 2048
"""Counting only barcodes with some values, since an unfiltered matrix has millions with next to none."""


RUN_CELLS = 256
"""Blocks hold whole runs of this many cells where they can, since a spill is read by runs."""

Rows = Callable[[int, int], sparse.csr_array]
"""Reads the rows from a start to a stop. It may be called from several threads."""


@dataclass(frozen=True)
class Features:
    names: list[str]
    ids: list[str] | None = None
    kinds: list[str] | None = None
    """Cell Ranger's feature types."""

    def __hash__(self) -> int:
        return hash(tuple(self.names))

    @classmethod
    def among(cls, columns: list[list[str]]) -> "Features":
        """From a table's label columns: the one that names most genes, and the one of Ensembl ids."""
        ids = next((column for column in columns if column[len(column) // 2].startswith("ENS")), None)
        others = [column for column in columns if column is not ids] or columns
        names = max(others, key=gene_share)
        return cls(ids if ids and gene_share(names) < 0.1 else names, ids)


@dataclass
class CellMatrix:
    """Cells by features, read a block of cells at a time."""

    barcodes: pa.Array
    features: Features
    rows: Rows
    entries: np.ndarray
    """How many values each cell stores."""
    detected: dict[str, str] = field(default_factory=dict)
    cell_column: Callable[[str], list[str] | None] = lambda name: None
    """A column that describes the cells, where the format has such."""

    def spans(self) -> Iterator[tuple[int, int]]:
        return spans_of(self.entries)


def spans_of(entries: np.ndarray) -> Iterator[tuple[int, int]]:
    """Starts and stops of blocks that hold about equally many values."""
    ends = np.cumsum(entries, dtype=np.int64)
    filled = np.cumsum(entries >= 20, dtype=np.int32)
    start = 0
    while start < len(ends):
        full = np.searchsorted(ends, ends[start] + BLOCK_ENTRIES, side="right")
        stop = int(min(full, np.searchsorted(filled, filled[start] + BLOCK_CELLS), start + 8 * BLOCK_CELLS))
        if start < stop - stop % RUN_CELLS and stop < len(ends):
            stop -= stop % RUN_CELLS
        yield start, stop
        start = stop


def gene_share(names: list[str]) -> float:
    """The share of names, judged on some hundreds, that are genes. Numbers count for little: any may be an id."""
    some = names[:: max(len(names) // 400, 1)]
    numbers = [int(name) for name in names[:50] if name.isdecimal()]
    if len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(names[:50]))):
        return 0  # row numbers
    found = {
        gene: 0.3 if name.isdecimal() else 1 for name, gene in zip(some, map_genes(some).symbols, strict=True) if gene
    }
    return sum(found.values()) / max(len(some), 1)


def naming_column(labels: list[list[str]]) -> list[str]:
    """Of the columns that describe samples or cells, the one that tells most of them apart."""
    return max(labels, key=lambda column: len(set(column)))


def genes_side(header: list[str], labels: list[list[str]]) -> str:
    """Whether a table has its genes in `rows` or in `columns`. A few sample names, like C3, may be genes by chance."""
    in_header = gene_share(header) if len(header) >= 30 else 0
    return "columns" if in_header > 0.05 + max(map(gene_share, labels)) else "rows"
