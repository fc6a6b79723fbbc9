"""Tells cells from empty droplets in an unfiltered matrix.

The idea is EmptyDrops' (Lun 2019): a droplet holds a cell when its genes are not a draw from the ambient RNA. A plain
threshold on counts would lose the neutrophils, which have hardly more RNA than an empty droplet.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from leukoflow.methods.cells import row_sums

EMPTY_COUNTS = 100
"""Droplets with fewer counts are taken as empty, and show what the ambient RNA is."""
_SIMULATIONS = 200
_DEVIATIONS = 4.5


def looks_unfiltered(genes_per_barcode: np.ndarray) -> bool:
    return len(genes_per_barcode) >= 500 and bool(np.median(genes_per_barcode) < 50)


def surely_cells(totals: np.ndarray) -> float:
    """A total that no empty droplet reaches: a tenth of a large cell's, or ten times the limit of the empty ones."""
    large = np.sort(totals[totals >= EMPTY_COUNTS])[-3000:]
    return max(float(np.quantile(large, 0.99)) / 10 if len(large) else 0, 10 * EMPTY_COUNTS)


@dataclass(frozen=True)
class Ambient:
    shares: np.ndarray
    totals: np.ndarray
    mean: np.ndarray
    spread: np.ndarray
    """The mean and spread of the deviance of droplets that hold only ambient RNA, at each of `totals`."""

    @classmethod
    def fit(cls, ambient_counts: np.ndarray, largest_total: float) -> "Ambient":
        # Sorting makes the simulation the same whatever the order of the genes, and however many are never seen.
        shares = (ambient_counts + 0.5) / ambient_counts.sum()
        seen = np.sort(ambient_counts[ambient_counts > 0])
        rng = np.random.default_rng(0)
        totals = np.geomspace(EMPTY_COUNTS, largest_total, 12).round()
        draws = (rng.multinomial(int(total), seen / seen.sum(), _SIMULATIONS) for total in totals)
        null = np.array([_deviance(sparse.csr_array(draw), (seen + 0.5) / seen.sum()) for draw in draws])
        return cls(shares, totals, null.mean(axis=1), null.std(axis=1))

    def holds_cell(self, counts: sparse.csr_array) -> np.ndarray:
        totals = row_sums(counts.data, counts.indptr)
        depth, grid = np.log(np.maximum(totals, 1)), np.log(self.totals)
        expected, spread = (np.exp(np.interp(depth, grid, np.log(line + 1e-9))) for line in (self.mean, self.spread))
        # Real ambient RNA varies a little more than a multinomial draw does, hence the 5% margin.
        unlike = _deviance(counts, self.shares) > 1.05 * expected + _DEVIATIONS * spread
        return np.asarray((totals >= EMPTY_COUNTS) & unlike)


def _deviance(counts: sparse.csr_array, shares: np.ndarray) -> np.ndarray:
    totals = np.repeat(row_sums(counts.data, counts.indptr), np.diff(counts.indptr))
    ratios = np.maximum(counts.data, 1e-9) / np.maximum(totals * shares[counts.indices], 1e-12)
    return row_sums(counts.data * np.log(ratios), counts.indptr)
