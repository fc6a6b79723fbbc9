"""A two-dimensional map of some cells of each sample, drawn from their genes and not from their labels."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

from leukoflow.methods.cells import normalise
from leukoflow.store.summary import DrawnCells

MAP_CELLS = 2000
_FEWEST, _GENES, _COMPONENTS = 30, 1500, 25


class MapCells(NamedTuple):
    described: pd.DataFrame
    counts: sparse.csr_array
    """On the genes that all their samples measured."""


class MapDraw:
    """Collects each sample's cells."""

    def __init__(self) -> None:
        self._described: list[pd.DataFrame] = []
        self._counts: list[tuple[sparse.csr_array, np.ndarray]] = []
        self._shared: np.ndarray | None = None

    def add(self, sample: str, drawn: DrawnCells, columns: np.ndarray) -> None:
        """`columns` are the places of the sample's genes among the cohort's."""
        if drawn.counts.shape[0]:
            self._described.append(pd.DataFrame({"sample": sample, **drawn.described}))
            self._counts.append((drawn.counts, columns[drawn.counts.indices]))
            self._shared = columns if self._shared is None else self._shared[np.isin(self._shared, columns)]

    def cells(self, cohort_genes: int) -> MapCells | None:
        if self._shared is None:
            return None
        parts = [
            sparse.csr_array((own.data, columns, own.indptr), shape=(own.shape[0], cohort_genes))
            for own, columns in self._counts
        ]
        return MapCells(
            pd.concat(self._described, ignore_index=True), sparse.vstack(parts, format="csr")[:, self._shared]
        )


def cell_map(cells: MapCells) -> pd.DataFrame:
    """t-SNE of the leading principal components of the most variable genes that all samples measured."""
    if cells.counts.shape[0] < _FEWEST or cells.counts.shape[1] <= _COMPONENTS:
        return pd.DataFrame()
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    values = normalise(cells.counts)
    mean = values.mean(axis=0)
    dispersion = (values.power(2).mean(axis=0) - mean**2) / np.sqrt(mean + 1e-4)
    dense = values[:, np.sort(np.argsort(-dispersion, kind="stable")[:_GENES])].toarray().astype(np.float64)
    with threadpool_limits(1):
        components = PCA(_COMPONENTS, svd_solver="randomized", random_state=0).fit_transform(dense).round(4)
        places = TSNE(perplexity=min(30, len(dense) / 4), max_iter=400, angle=0.8, random_state=0).fit_transform(
            components
        )
    return cells.described[["sample", "cell_type"]].assign(
        x=places[:, 0].astype(float).round(2), y=places[:, 1].astype(float).round(2)
    )
