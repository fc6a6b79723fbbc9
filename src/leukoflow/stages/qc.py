"""Reads a sample's libraries, and measures the quality of each cell."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from leukoflow.errors import InputError
from leukoflow.genes import GeneMap, map_genes
from leukoflow.methods import droplets
from leukoflow.methods.cells import row_sums
from leukoflow.methods.scale import LARGEST_LOG, LOG_BASES, detect_scale, to_linear
from leukoflow.options import CellOptions
from leukoflow.parallel import in_order
from leukoflow.readers.cells import open_cells
from leukoflow.readers.matrix import CellMatrix, Features, reading
from leukoflow.readers.source import Source
from leukoflow.species import check_human
from leukoflow.store.blocks import Block, block_writer
from leukoflow.store.files import Record, sha256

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
        self._is_gene = np.array([bool(symbol) for symbol in self.genes.symbols])
        # 0 for a feature that is no gene, 1 for a nuclear gene and 2 for a mitochondrial one.
        self._kinds = self._is_gene + np.array(
            [symbol.startswith("MT-") for symbol in self.genes.symbols], dtype=np.int32
        )
        self.keep = np.ones(len(matrix.barcodes), dtype=bool)
        self.scale = "linear"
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
        cells = sparse.vstack([self._counts(*span) for span in zip(starts, stops, strict=True)], format="csr")
        kinds = self.matrix.features.kinds
        return cells[:, np.flatnonzero(_expression_features(kinds))] if kinds else cells

    def _counts(self, start: int, stop: int) -> sparse.csr_array:
        """Checked values on a linear scale."""
        counts = self.matrix.rows(start, stop)
        largest = LARGEST_LOG if self.scale in LOG_BASES else 1e30
        if counts.nnz and not 0 <= counts.data.min() <= counts.data.max() <= largest:
            counts.data *= self._is_gene[counts.indices]  # antibodies may be centred, or on another scale
            bad = np.flatnonzero(~((counts.data >= 0) & (counts.data <= largest)))
            if len(bad):
                self._refuse(counts, int(bad[0]), start)
        counts.data = to_linear(counts.data, self.scale)
        return counts

    def _refuse(self, counts: sparse.csr_array, entry: int, start: int) -> None:
        value, gene = counts.data[entry], self.matrix.features.names[counts.indices[entry]]
        cell = self.matrix.barcodes[start + int(np.searchsorted(counts.indptr, entry, side="right")) - 1].as_py()
        if value < 0:
            remedy = "Centred or z-scored values cannot be used: give counts or log-normalised values"
        elif np.isfinite(value):
            remedy = f"That is too large for the {self.scale} scale: set --scale, or give the counts"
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
            return in_order(lambda span: self._counts(*span) @ selector, self.matrix.spans(), threads)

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
            counts, barcodes = self._counts(start, stop), self.matrix.barcodes[start:stop]
        if not (keep := self.keep[start:stop]).all():
            counts, barcodes = counts[keep], barcodes.filter(pa.array(keep))
        if suffix:
            barcodes = pa.array([barcode + suffix for barcode in barcodes.to_pylist()], pa.string())
        # Giving each entry its kind as a column, and making that dense, sums the kinds in one pass.
        kinds = self._kinds.take(counts.indices)
        _, nuclear, mitochondrial = (
            sparse.csr_array((counts.data.astype(np.float64), kinds, counts.indptr), shape=(counts.shape[0], 3))
            .toarray()
            .T
        )
        total, genes = nuclear + mitochondrial, row_sums((kinds > 0) & (counts.data > 0), counts.indptr, np.int32)
        mito = 100 * mitochondrial / np.maximum(total, 1e-9) + (0 if self._kinds.max() == 2 else np.nan)
        limits, panel = self.options.limits(), np.clip(len(self.genes.measured) / WHOLE_TRANSCRIPTOME, 0.2, 1)
        few_genes = genes < max(limits["min_genes"] * (panel if self.options.min_genes is None else 1), 1)
        poor = few_genes | (mito > limits["max_mito"]) | ((total < limits["min_counts"]) & (self.scale == "counts"))
        columns = {
            "barcode": barcodes,
            "counts": total.round(2),
            "genes": genes,
            "mito_percent": mito.round(2),
            "low_quality": poor,
        }
        return Block(number, pa.record_batch(columns), counts)


def describe_genes(genes: GeneMap) -> Record:
    return {
        "genes": len(genes.measured),
        "genes_matched_by": dict(sorted(genes.matched_by.items())),
        "genes_summed": genes.collisions,
    }


def _expression_features(kinds: list[str]) -> list[bool]:
    """CELLxGENE uses the same column name for biotypes, so a column counts only if it is in Cell Ranger's words."""
    if not {"Gene Expression", "Antibody Capture", "Peaks"} & set(kinds):
        return [True] * len(kinds)
    return [kind == "Gene Expression" for kind in kinds]


def resolve_features(features: Features) -> GeneMap:
    """Antibodies, hashtags, guides and peaks are set aside, so that the antibody CD4 never joins the gene."""
    check_human(features.names, features.ids)
    genes = map_genes(features.names, features.ids, _expression_features(features.kinds) if features.kinds else None)
    if not genes.measured:
        raise InputError(
            f"none of its features is a human gene that leukoflow knows (the first is {features.names[0][:60]!r}). "
            "It reads gene symbols, Ensembl ids and Entrez ids"
        )
    return genes


@dataclass(frozen=True)
class Sample:
    libraries: list[Library]

    @classmethod
    def open(cls, sources: Sequence[Source], options: CellOptions, threads: int, stack: ExitStack) -> "Sample":
        libraries = []
        for source in sources:
            with reading(source.path):
                matrix = open_cells(source, options.layer, options.genes_in, threads, stack)
                library = Library(str(source.path), matrix, options)
                library.drop_empty_droplets(threads)
                if source.demux is not None:
                    from leukoflow.readers.demux import select_cells

                    library.keep, left_out = select_cells(matrix, source.demux, source.demux_id, library.keep)
                    library.record |= left_out
            libraries.append(library)
        return cls(libraries)

    def record(self) -> Record:
        return {
            "libraries": [library.record for library in self.libraries],
            "limits": self.libraries[0].options.limits(),
        }

    def genes(self) -> list[GeneMap]:
        return [library.genes for library in self.libraries]

    def block_readers(self) -> Iterator[Callable[[], Block]]:
        """A call for each block, to be made on any thread. Barcodes of several libraries end in `_1`, `_2`..."""
        for number, library in enumerate(self.libraries):
            suffix = f"_{number + 1}" if len(self.libraries) > 1 else ""
            for start, stop in library.matrix.spans():
                if library.keep[start:stop].any():
                    yield partial(library.block, number, suffix, start, stop)


def checksums(sources: Sequence[Source]) -> list[str]:
    """For each library, of its files' bytes."""
    return [sha256(source.files()) for source in sources]


def qc(sources: Sequence[Source], out: Path, options: CellOptions, threads: int) -> None:
    with ExitStack() as stack:
        sample = Sample.open(sources, options, threads, stack)
        record = sample.record() | {"checksums": checksums(sources)}
        with block_writer(out, "counts", record, sample.genes()) as write:
            for block in in_order(lambda read: read(), sample.block_readers(), threads):
                write(block)
