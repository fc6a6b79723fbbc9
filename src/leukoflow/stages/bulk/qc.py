"""Reads a bulk table, maps its genes and recognises each sample's units."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from leukoflow.errors import InputError, listing, reading
from leukoflow.genes import USUAL_LENGTH, GeneMap, lengths_of
from leukoflow.methods.scale import LARGEST_LOG
from leukoflow.methods.units import BASES, Extent, log_bases, name_units, undo_logs
from leukoflow.options import BulkOptions
from leukoflow.readers.bulk import BulkTable, open_bulk
from leukoflow.stages.features import describe_genes, resolve_features
from leukoflow.store.bulk_model import load_yardstick
from leukoflow.store.bulk_tables import TABLE, read_bulk_table, write_bulk_table
from leukoflow.store.files import Record, sha256
from leukoflow.store.hdf5 import kind_of

PER_READ = ("counts", "cpm")
"""Units in which a long gene gets more."""


@dataclass(frozen=True)
class Bulk:
    """A table with all that was decided about it. The record lists each sample's units and how to undo them."""

    table: BulkTable
    genes: GeneMap
    record: Record

    def rows(self, wanted: np.ndarray) -> np.ndarray:
        """Samples by the features that a mask picks, as the file has them."""
        return np.vstack([block[wanted[rows]] for rows, block in self.table.row_blocks()]).T

    def linear(self, genes: Sequence[str]) -> np.ndarray:
        """Samples by `genes`. Names that collide are summed once logs are undone."""
        if len(set(genes)) < len(genes):
            distinct, positions = np.unique(genes, return_inverse=True)
            return self.linear(distinct.tolist())[:, positions]
        selector = self.genes.selector(genes)
        wanted = np.diff(selector.indptr) > 0
        described = self.record["samples"]
        values = undo_logs(self.rows(wanted), np.array(described["log_base"]), np.array(described["lowest"]))
        return np.asarray(values @ selector[wanted])

    def expression(self, genes: Sequence[str]) -> np.ndarray:
        """As `linear`, without the effect of gene length."""
        slopes = np.array(self.record["samples"]["length_slope"])
        return np.asarray(self.linear(genes) * np.exp(-np.outer(slopes, np.log(lengths_of(genes) / USUAL_LENGTH))))


def inspect_table(table: BulkTable, name: str, options: BulkOptions) -> Bulk:
    genes = resolve_features(table.features)
    extent = _extent(table, genes.is_gene)

    def refuse(which: np.ndarray, message: str) -> None:
        if which.any():
            raise InputError(f"{message} (in {listing(np.array(table.samples)[which], 3)})")

    refuse(extent.highest == extent.lowest, "all genes have the same value. Remove the empty samples")
    bases = np.full(len(table.samples), options.log_base) if options.log_base else log_bases(extent)
    refuse((bases != "none") & (extent.highest > 2 * LARGEST_LOG), "its values are too large to be logs")
    described = {"log_base": np.where(bases == "", "2", bases).tolist(), "lowest": extent.lowest.tolist()}
    bulk = Bulk(
        table, genes, {"libraries": [{"file": name, **table.detected, **describe_genes(genes)}], "samples": described}
    )
    yardstick = load_yardstick()
    measured, steady = genes.covers(yardstick.genes), bulk.linear(yardstick.genes)
    if (extent.lowest < 0).any():
        # Genes that every cell expresses stand well above zero on any scale, unless they were centred.
        raw = bulk.rows(np.isin(genes.symbols, yardstick.genes) if measured.sum() >= 10 else genes.is_gene)
        centred = (extent.lowest < 0) & (
            ((raw < 0).mean(axis=1) > 0.15) | (np.median(raw, axis=1) < 2.5) | (bases == "")
        )
        refuse(centred, "its values are centred or z-scored. Give counts, TPM or array intensities, logged or not")
    refuse(bases == "", "its values are too small to tell their scale. Set --log-base to none, 2, e or 10")
    slope = yardstick.length_slope(steady, measured)
    whole = (np.abs(steady - steady.round()) < 1e-3).all(axis=1) & measured.any()
    units = (
        np.full(len(bases), told)
        if (told := options.units or table.detected.get("units"))
        else name_units(extent, bases, whole, slope)
    )
    described["units"] = units.tolist()
    described["length_slope"] = (1.0 * np.isin(units, PER_READ) if options.units else slope.round(4)).tolist()
    return bulk


def _extent(table: BulkTable, is_gene: np.ndarray) -> Extent:
    size = len(table.samples)
    lowest = np.full(size, np.inf)
    highest = np.full(size, -np.inf)
    at_lowest = np.zeros(size)
    totals = {base: np.zeros(size) for base in BASES}
    for rows, block in table.row_blocks():
        if not len(block := block[is_gene[rows]]):
            continue
        lower = np.minimum(lowest, block.min(axis=0))
        at_lowest = at_lowest * (lower == lowest) + (block == lower.astype(block.dtype)).sum(axis=0)
        lowest, highest = lower, np.maximum(highest, block.max(axis=0))
        totals["none"] += block.sum(axis=0, dtype=np.float64)
        if (may_be_logs := highest <= LARGEST_LOG).any():
            logs = block[:, may_be_logs]
            for name, base in list(BASES.items())[1:]:
                totals[name][may_be_logs] += (np.exp(logs * np.float32(np.log(base))) - 1).sum(axis=0, dtype=np.float64)
    return Extent(lowest, highest, at_lowest / is_gene.sum(), totals)


def open_table(
    path: Path, options: BulkOptions, tx2gene: Path | None, sample: str | None, threads: int, stack: ExitStack
) -> Bulk:
    """`sample` names the sample of a file that holds only one."""
    with reading(path):
        table = open_bulk(path, options.genes_in, tx2gene, threads, stack)
        if sample and len(table.samples) == 1:
            table = replace(table, samples=[sample])
        return inspect_table(table, path.name, options)


def bulk_qc(
    path: Path, out: Path, options: BulkOptions, tx2gene: Path | None, sample: str | None, threads: int
) -> None:
    with ExitStack() as stack:
        bulk = open_table(path, options, tx2gene, sample, threads, stack)
        write_bulk_table(out, bulk.table, bulk.genes, bulk.record | {"checksums": [sha256([path])]})


@contextmanager
def table_in(path: Path, options: BulkOptions, tx2gene: Path | None, threads: int) -> Iterator[Bulk]:
    """From the output of `qc`, or from a table as the user has it."""
    with ExitStack() as stack:
        if path.suffix == ".h5" and kind_of(path) == TABLE:
            yield Bulk(*stack.enter_context(read_bulk_table(path)))
        else:
            yield open_table(path, options, tx2gene, None, threads, stack)
