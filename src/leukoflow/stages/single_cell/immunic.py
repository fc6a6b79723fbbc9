"""ImmunIC's form of the four stages after qc."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy import sparse

from leukoflow.cell_types import NON_IMMUNE
from leukoflow.genes import GeneMap, Picker, as_authors_match
from leukoflow.methods.immunic import SCALE, Immunic
from leukoflow.methods.quality import is_poor
from leukoflow.stages.features import checked_coverage
from leukoflow.store.blocks import Block, with_columns
from leukoflow.store.files import Record

MIN_COVERAGE = 0.15
"""Of the signature. The method takes a missing gene as 0, so little is left to go on below this."""


class ImmunicNormaliser:
    """Keeps counts, and each cell's total beside them, so that the later stages can scale in double precision."""

    def __init__(self, record: Record, genes: list[GeneMap], signature: Immunic) -> None:
        record |= {
            "method": "immunic",
            "model": signature.digest,
            "states": signature.states,
            "gate": [signature.slope, signature.threshold],
        }
        self._record = record
        self._pickers, self._counted, self.measured = [], [], []
        for library, features in zip(record["libraries"], genes, strict=True):
            own = as_authors_match(features, signature.signature_genes) if signature.own_names else features
            covered = own.covers(signature.signature_genes)
            library["marker_coverage"] = checked_coverage(library, covered, MIN_COVERAGE, "signature")
            selectors = [own.selector(signature.signature_genes), features.selector(signature.t_genes)]
            self._pickers.append(Picker(sparse.hstack(selectors, format="csr")))
            counted = np.array(features.names) != "" if signature.own_names else features.is_gene
            self._counted.append(counted.astype(float))
            self.measured.append(np.append(covered, features.covers(signature.t_genes)))

    def __call__(self, block: Block) -> Block:
        total = block.values @ self._counted[block.library]
        genes, mito = (block.cells[name].to_numpy() for name in ("genes", "mito_percent"))
        poor = is_poor(total, genes, mito, self._record["limits"], self._record["libraries"][block.library]["scale"])
        cells = with_columns(block.cells, low_quality=poor, total=total)
        return replace(block, cells=cells, values=self._pickers[block.library](block.values))


def _scaled(cells: pa.RecordBatch, counts: np.ndarray) -> np.ndarray:
    return np.asarray(counts * (SCALE / np.maximum(cells["total"].to_numpy(), 1e-9))[:, None])


def gate_cells(cells: pa.RecordBatch, counts: np.ndarray, measured: np.ndarray, signature: Immunic) -> pa.RecordBatch:
    correlation, profile, total = signature.correlate(_scaled(cells, counts))
    score = signature.margin(correlation, total)
    return with_columns(
        cells, max_correlation=correlation, immune_expression=total, immune_score=score, profile=profile
    )


def annotate_cells(
    cells: pa.RecordBatch, counts: np.ndarray, measured: np.ndarray, signature: Immunic
) -> pa.RecordBatch:
    names = np.array(signature.profile_types, dtype=object)[cells["profile"].to_numpy()]
    names[cells["immune_score"].to_numpy() < 0] = NON_IMMUNE
    return with_columns(cells, cell_type=pa.array(names, pa.string()))


def split_cells(cells: pa.RecordBatch, counts: np.ndarray, measured: np.ndarray, signature: Immunic) -> pa.RecordBatch:
    """The method gives no subset, confidence or doublet, so those are missing."""
    cell_type, poor = (np.array(cells[name].to_numpy(zero_copy_only=False)) for name in ("cell_type", "low_quality"))
    t_cells = cell_type == "T"
    cell_type[t_cells] = np.where(
        signature.is_cd8(_scaled(cells.filter(pa.array(t_cells)), counts[t_cells])), "CD8_T", "CD4_T"
    )
    digits = {"max_correlation": 2, "immune_expression": 1, "immune_score": 1}
    return pa.record_batch(
        {
            "barcode": cells["barcode"],
            "cell_type": pa.array(cell_type, pa.string(), mask=poor),
            "subset": pa.nulls(len(cells), pa.string()),
            "confidence": pa.nulls(len(cells), pa.float64()),
            "status": pa.array(np.where(poor, "low_quality", "ok"), pa.string()),
            **{name: pa.array(cells[name].to_numpy().round(places), mask=poor) for name, places in digits.items()},
            "counts": cells["counts"],
            "genes": cells["genes"],
            "mito_percent": pa.array(mito := cells["mito_percent"].to_numpy(), mask=np.isnan(mito)),
        }
    )
