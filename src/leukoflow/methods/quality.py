"""Measures each cell's quality, and says which cells are too poor to label."""

import numpy as np
from scipy import sparse


def measure_cells(
    counts: sparse.csr_array, is_gene: np.ndarray, is_mitochondrial: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Total counts, genes seen and the mitochondrial percentage, which is missing if no such gene was measured."""

    def with_values(values: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)

    exact = with_values(counts.data.astype(np.float64))
    total = exact @ is_gene
    genes = with_values((counts.data > 0).astype(np.int32)) @ is_gene
    mitochondrial = exact @ is_mitochondrial if is_mitochondrial.any() else np.nan
    return total, genes, 100 * mitochondrial / np.maximum(total, 1e-9)


def is_poor(
    total: np.ndarray, genes: np.ndarray, mito_percent: np.ndarray, limits: dict[str, float], scale: str
) -> np.ndarray:
    """A total says something of a cell only where the values are counts."""
    few_counts = (total < limits["min_counts"]) & (scale == "counts")
    return np.asarray(few_counts | (genes < max(limits["min_genes"], 1)) | (mito_percent > limits["max_mito"]))
