"""A two-dimensional map of some cells of each sample, drawn from their genes and not from their labels."""

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

from leukoflow.genes import GeneMap
from leukoflow.methods.cells import normalise
from leukoflow.store.summary import SomeCells

MAP_CELLS = 2000
_FEWEST, _GENES, _COMPONENTS = 30, 1500, 25


def described_cells(samples: dict[str, SomeCells]) -> pd.DataFrame:
    return pd.concat(
        [pd.DataFrame({"sample": sample, **some.described}) for sample, some in samples.items()], ignore_index=True
    )


def cell_map(samples: dict[str, SomeCells]) -> pd.DataFrame:
    """t-SNE of the leading principal components of the most variable genes that all samples measured."""
    shared = sorted(frozenset.intersection(*(frozenset(some.genes) for some in samples.values()))) if samples else []
    if sum(some.counts.shape[0] for some in samples.values()) < _FEWEST or len(shared) <= _COMPONENTS:
        return pd.DataFrame()
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    values = normalise(
        sparse.vstack([some.counts @ GeneMap(some.genes).selector(shared) for some in samples.values()], format="csr")
    )
    mean = values.mean(axis=0)
    dispersion = (values.power(2).mean(axis=0) - mean**2) / np.sqrt(mean + 1e-4)
    dense = values[:, np.sort(np.argsort(-dispersion, kind="stable")[:_GENES])].toarray().astype(np.float64)
    with threadpool_limits(1):
        components = PCA(_COMPONENTS, svd_solver="randomized", random_state=0).fit_transform(dense).round(4)
        places = TSNE(perplexity=min(30, len(dense) / 4), max_iter=400, angle=0.8, random_state=0).fit_transform(
            components
        )
    return described_cells(samples)[["sample", "cell_type"]].assign(
        x=places[:, 0].astype(float).round(2), y=places[:, 1].astype(float).round(2)
    )
