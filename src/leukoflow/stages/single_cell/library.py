"""One matrix of a sample: its genes, its scale, its empty droplets and the quality of each cell."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from leukoflow.errors import InputError, reading
from leukoflow.genes import GeneMap
from leukoflow.methods import droplets
from leukoflow.methods.cells import row_sums
from leukoflow.methods.quality import is_poor, measure_cells
from leukoflow.methods.scale import LARGEST_LOG, LOG_BASES, detect_scale, to_linear
from leukoflow.options import CellOptions
from leukoflow.parallel import in_order
from leukoflow.readers.matrix import CellMatrix
from leukoflow.stages.features import describe_genes, expression_features, resolve_features
from leukoflow.store.blocks import Block
from leukoflow.store.files import Record

WHOLE_TRANSCRIPTOME = 10_000


@dataclass
class Library:
    """A matrix, with all that was decided about it."""

    name: str
    matrix: CellMatrix
    options: CellOptions
    genes: GeneMap = field(init=False)
    scale: str = field(init=False)
    keep: np.ndarray = field(init=False)
    record: Record = field(init=False)

    def __post_init__(self) -> None:
        matrix = self.matrix
        if not len(matrix.barcodes):
            raise InputError("it holds no cells")
        self.genes = resolve_features(matrix.features)
        self._is_mitochondrial = np.array([symbol.startswith("MT-") for symbol in self.genes.symbols])
        self._limits = self.options.limits()
        if self.options.min_genes is None:  # a panel's cells cannot have as many
            self._limits["min_genes"] *= np.clip(len(self.genes.measured) / WHOLE_TRANSCRIPTOME, 0.2, 1)
        self.keep = np.ones(len(matrix.barcodes), dtype=bool)
        self.scale = self.options.scale or detect_scale(self._some_cells())
        self.record = {
            "file": Path(self.name).name,
            **matrix.detected,
            "scale": self.scale,
            **describe_genes(self.genes),
            "barcodes": len(matrix.barcodes),
            "empty_droplets": 0,
        }

    def _some_cells(self) -> sparse.csr_array:
        """A few cells from each end and the middle of the file."""
        filled = np.flatnonzero(self.matrix.entries >= np.mean(self.matrix.entries) / 2)
        starts = sorted({int(filled[len(filled) * third // 3]) for third in range(3)})
        stops = [min(start + 40, limit) for start, limit in zip(starts, [*starts[1:], len(self.keep)], strict=True)]
        cells = sparse.vstack([self._linear(*span, "linear") for span in zip(starts, stops, strict=True)], format="csr")
        kinds = self.matrix.features.kinds
        return cells[:, np.flatnonzero(expression_features(kinds))] if kinds else cells

    def _linear(self, start: int, stop: int, scale: str) -> sparse.csr_array:
        """Checked values, taken from that `scale` to a linear one."""
        counts = self.matrix.rows(start, stop)
        largest = LARGEST_LOG if scale in LOG_BASES else 1e30
        if counts.nnz and not 0 <= counts.data.min() <= counts.data.max() <= largest:
            counts.data *= self.genes.is_gene[counts.indices]  # antibodies may be centred, or on another scale
            bad = np.flatnonzero(~((counts.data >= 0) & (counts.data <= largest)))
            if len(bad):
                self._refuse(counts, int(bad[0]), start, scale)
        counts.data = to_linear(counts.data, scale)
        return counts

    def _refuse(self, counts: sparse.csr_array, entry: int, start: int, scale: str) -> None:
        value, gene = counts.data[entry], self.matrix.features.names[counts.indices[entry]]
        cell = self.matrix.barcodes[start + int(np.searchsorted(counts.indptr, entry, side="right")) - 1].as_py()
        if value < 0:
            remedy = "Centred or z-scored values cannot be used: give counts or log-normalised values"
        elif np.isfinite(value):
            remedy = f"That is too large for the {scale} scale: set --scale, or give the counts"
        else:
            remedy = "Correct it, or remove the gene if it was not measured"
        raise InputError(f"gene {gene!r} of cell {cell!r} has the value {value:g}. {remedy}")

    def drop_empty_droplets(self, threads: int) -> None:
        told = self.options.droplets
        if told == "filtered" or not (
            told or (self.scale == "counts" and droplets.looks_unfiltered(self.matrix.entries))
        ):
            return
        selector = self.genes.selector(sorted(self.genes.measured))

        def by_gene() -> Iterator[sparse.csr_array]:
            return in_order(lambda span: self._linear(*span, self.scale) @ selector, self.matrix.spans(), threads)

        ambient_counts, totals = np.zeros(selector.shape[1]), []
        for counts in by_gene():
            totals.append(row_sums(counts.data, counts.indptr).astype(np.float32))
            ambient_counts += (totals[-1] < droplets.EMPTY_COUNTS) @ counts
        total = np.concatenate(totals)
        self.keep = total >= (sure := droplets.surely_cells(total))
        if ambient_counts.sum() < 100 * droplets.EMPTY_COUNTS:
            self.keep = total >= droplets.EMPTY_COUNTS  # too little ambient RNA to describe, or to mistake for cells
        else:
            self.keep |= np.concatenate(list(map(droplets.Ambient.fit(ambient_counts, sure).holds_cell, by_gene())))
        if not self.keep.any():
            raise InputError("every droplet in it is empty. If its barcodes are all cells, pass --droplets filtered")
        self.record["empty_droplets"] = int((~self.keep).sum())

    def block(self, number: int, suffix: str, start: int, stop: int) -> Block:
        with reading(self.name):
            counts, barcodes = self._linear(start, stop, self.scale), self.matrix.barcodes[start:stop]
        if not (keep := self.keep[start:stop]).all():
            counts, barcodes = counts[keep], barcodes.filter(pa.array(keep))
        if suffix:
            barcodes = pa.array([barcode + suffix for barcode in barcodes.to_pylist()], pa.string())
        total, genes, mito = measure_cells(counts, self.genes.is_gene, self._is_mitochondrial)
        columns = {
            "barcode": barcodes,
            "counts": total.round(2),
            "genes": genes,
            "mito_percent": mito.round(2),
            "low_quality": is_poor(total, genes, mito, self._limits, self.scale),
        }
        return Block(number, pa.record_batch(columns), counts)
