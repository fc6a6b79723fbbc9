"""Opens a bulk expression table, or the file of one sample, in any format."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from scipy import sparse
from xopen import xopen

from leukoflow.errors import InputError, listing, reading, repeated
from leukoflow.limits import check_limit
from leukoflow.readers.cells import refuse_r_objects
from leukoflow.readers.delimited import Chunk, NumberTable, annotates, lines_of
from leukoflow.readers.matrix import Features, genes_side, naming_column
from leukoflow.readers.sheets import read_rows, unescaped

_TRANSCRIPT = re.compile(r"ENST\d{11}|[NX][MR]_\d+|uc\d{3}[a-z]{3}")
_PROBE = re.compile(r".*_[as]t$|ILMN_\d|A_\d+_P\d|TC\w{2,10}\d{4}\.hg|1?[78]\d{6}$|1[67]\d{6}$")
_QUANTIFIERS = {
    # The columns that give a one-sample file away, and the one to read.
    "salmon": ({"TPM", "NumReads"}, "TPM"),
    "kallisto": ({"est_counts", "tpm"}, "tpm"),
    "RSEM": ({"expected_count", "TPM"}, "TPM"),
    "STAR, from the GDC": ({"unstranded", "tpm_unstranded"}, "tpm_unstranded"),
    "StringTie": ({"Coverage", "FPKM", "TPM"}, "TPM"),
}


@dataclass(frozen=True)
class BulkTable:
    samples: list[str]
    features: Features
    values: Any
    """Features by samples: an array, or anything on disk that gives rows as one does."""
    detected: dict[str, str]

    def row_blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        step = max(1_000_000 // len(self.samples), 1)
        for start in range(0, len(self.features.names), step):
            yield slice(start, start + step), np.asarray(self.values[start : start + step])


class _RowsOnDisk:
    """Holds a table's values in a nameless temporary file, so that memory does not grow with them."""

    def __init__(self, chunks: Iterable[Chunk], stack: ExitStack) -> None:
        self._file = stack.enter_context(TemporaryFile())  # noqa: SIM115
        self.labels: list[list[str]] = []
        for chunk in chunks:
            self._file.write(chunk.values.astype(np.float32).data)
            self.labels += chunk.labels
            self._width = chunk.values.shape[1]
            check_limit("features", len(self.labels))

    def __getitem__(self, rows: slice) -> np.ndarray:
        start, stop, _ = rows.indices(len(self.labels))
        self._file.seek(4 * start * self._width)
        return np.frombuffer(self._file.read(4 * (stop - start) * self._width), dtype=np.float32).reshape(
            -1, self._width
        )


def open_bulk(path: Path, genes_in: str | None, tx2gene: Path | None, threads: int, stack: ExitStack) -> BulkTable:
    refuse_r_objects(path)
    path.stat()
    suffix = path.suffix.lower()
    if suffix in (".h5", ".h5ad", ".loom") or path.is_dir():
        raise InputError("a bulk table must be text, xlsx or Parquet. Is this a single-cell sample?")
    if suffix == ".parquet":
        import pandas as pd

        return checked(from_frame(pd.read_parquet(path), genes_in, "Parquet"), tx2gene)
    if suffix == ".xlsx":
        from leukoflow.readers.workbook import workbook_rows

        rows = ("\t".join(" ".join(field.split()) for field in row) for row in workbook_rows(path, "%d-%b") if any(row))
        return checked(_from_lines(NumberTable(rows), "xlsx", path, genes_in, threads, stack), tx2gene)
    with xopen(path, "rt", encoding="utf-8-sig", threads=0) as text:
        return checked(
            _from_lines(NumberTable(lines_of(text)), "delimited text", path, genes_in, threads, stack), tx2gene
        )


def _from_lines(
    table: NumberTable, kind: str, path: Path, genes_in: str | None, threads: int, stack: ExitStack
) -> BulkTable:
    in_header = (genes_in or genes_side(table.columns, table.first_labels)) == "columns"
    check_limit("features" if in_header else "samples", len(table.columns))
    stored = _RowsOnDisk(table.chunks(threads), stack)
    labels = [list(column) for column in zip(*stored.labels, strict=True)]
    genes_in = genes_in or genes_side(table.columns, labels)
    detected = {"format": kind, "genes_in": genes_in}
    if genes_in == "columns":
        return BulkTable(naming_column(labels), Features(table.columns), stored[:].T, detected)
    features, name = Features.among(labels), path.name.split(".")[0]
    for tool, (signs, column) in _QUANTIFIERS.items():
        if signs <= set(table.columns):
            values = stored[:][:, [table.columns.index(column)]]
            if _TRANSCRIPT.match(labels[0][0]):
                features = Features(labels[0])
            return BulkTable([name], features, values, detected | {"format": tool, "units": "tpm"})
    if table.has_header:
        return BulkTable(table.columns, features, stored, detected)
    values = stored[:]
    if values.shape[1] == 1:
        return BulkTable([name], features, values, detected | {"format": "two columns, as HTSeq writes"})
    # STAR counts unstranded, forward and reverse. A stranded library has nearly all its reads in one of the last two.
    totals = values[[not gene.startswith("N_") for gene in features.names]].sum(axis=0)
    strand = int(totals[1:].argmax()) + 1 if totals[1:].max() > 4 * totals[1:].min() else 0
    return BulkTable(
        [name],
        features,
        values[:, [strand]],
        detected | {"format": f"STAR, {('unstranded', 'forward', 'reverse')[strand]}"},
    )


def _as_text(values: Iterable[object]) -> list[str]:
    """Missing values too, which pandas' own conversion leaves as they are."""
    return [str(value) for value in values]


def from_frame(frame: Any, genes_in: str | None, kind: str = "DataFrame") -> BulkTable:
    """Genes may be in the index, in columns of text or in the header."""
    import pandas as pd

    names = [str(name) for name in frame.columns]
    check_limit("features", max(frame.shape))
    if frame.empty:
        raise InputError("it is empty")
    head = frame.iloc[:40].to_numpy(dtype=object)
    is_label = np.array([annotates(name, _as_text(head[:, number])) for number, name in enumerate(names)])
    labels = [_as_text(frame.iloc[:, number]) for number in np.flatnonzero(is_label)]
    if not (labels and isinstance(frame.index, pd.RangeIndex)):
        labels = [_as_text(frame.index.get_level_values(level)) for level in range(frame.index.nlevels)] + labels
    numbers = frame.loc[:, ~is_label]
    columns = [name for name, label in zip(names, is_label, strict=True) if not label]
    if not all(map(pd.api.types.is_numeric_dtype, numbers.dtypes)):
        numbers = numbers.apply(pd.to_numeric, errors="coerce")
    values = numbers.to_numpy(dtype=np.float32, na_value=np.nan)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(
            f"row {labels[0][row]!r}, column {columns[column]!r} holds no finite number. Correct it, or remove the "
            "gene if it was not measured"
        )
    genes_in = genes_in or genes_side(columns, labels)
    detected = {"format": kind, "genes_in": genes_in}
    if genes_in == "columns":
        return BulkTable(naming_column(labels), Features(columns), values.T, detected)
    return BulkTable(columns, Features.among(labels), values, detected)


def checked(table: BulkTable, tx2gene: Path | None) -> BulkTable:
    """The table with one row a gene and one name a sample, or the reason why it cannot have them."""
    samples = [unescaped(sample) for sample in table.samples]
    check_limit("samples", len(samples))
    if not samples or "" in samples:
        raise InputError("a column of values has no sample name" if samples else "it has no columns of numbers")
    if twice := repeated(samples):
        raise InputError(f"it has more than one sample called {listing(twice)}")
    table, names = replace(table, samples=samples), table.features.names
    some = names[:: max(len(names) // 200, 1)]
    if sum(bool(_PROBE.match(name)) for name in some) > len(some) / 2:
        raise InputError(
            f"its rows are array probes, such as {some[0]!r}. Map them to gene symbols with the platform's annotation "
            "(in R, AnnotationDbi::mapIds), and keep one probe for each gene"
        )
    if sum(bool(_TRANSCRIPT.match(name)) for name in some) <= len(some) / 2:
        return table
    if tx2gene is None:
        raise InputError(
            f"its rows are transcripts, such as {some[0]!r}. Give --tx2gene, a table of transcripts and their genes"
        )
    return _summed_to_genes(table, tx2gene)


def _summed_to_genes(table: BulkTable, tx2gene: Path) -> BulkTable:
    def bare(transcript: str) -> str:
        return transcript.split("|")[0].split(".")[0]

    with reading(tx2gene):
        gene_of = {bare(row[0]): row[1] for row in read_rows(tx2gene, ()) if len(row) > 1}
    genes = np.array([gene_of.get(bare(name), "") for name in table.features.names])
    if (genes != "").mean() < 0.5:
        raise InputError(
            f"{tx2gene.name} has only {(genes != '').sum():,} of its {len(genes):,} transcripts in its first column"
        )
    values = table.values[:]
    if values.min() < 0 or values.max() < 25:
        raise InputError("transcripts can be summed to genes only on a linear scale, and these values look logged")
    names, rows = np.unique(genes, return_inverse=True)
    summed = sparse.csr_array((np.ones(len(rows), dtype=np.float32), (rows, np.arange(len(rows))))) @ values
    return replace(table, features=Features(names.tolist()), values=summed)
