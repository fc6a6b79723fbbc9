"""Bulk samples of known composition, made by adding up real cells of tissues and tumours."""

import numpy as np
import pandas as pd
from scipy import sparse

from leukoflow.cell_types import NON_IMMUNE, SUBSET_NAMES, TYPE_NAMES
from training.data import labelled_cells
from training.held_out.subsets import author_subset

TISSUE_SETS = (
    *("baron2016_pancreas", "bassez2021_breast", "kanemaru2023_heart_nuclei", "kong2023_crohn", "liao2020_bal"),
    *("malt10k_cite", "moncada2020_pdac", "wu2021_breast"),
)
"""Every UMI set from a tissue with at least 6,000 genes, and two or more types that have ten cells."""
SUBSET_SETS = (*TISSUE_SETS, "kang2018_ifnb", "pbmc_5prime", "wu2020_til")
SAMPLES, CELLS = 100, 1000


def pseudobulk(name: str, subsets: bool = False) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Genes by samples, and each sample's shares of the types (or subsets) that the set has ten cells of.

    Immune types are mixed by a flat Dirichlet. Where there are non-immune cells, they take 10 to 90%.
    """
    rng, cells = np.random.default_rng(0), labelled_cells(name)
    labels = cells.obs["label"]
    if subsets:
        labels = cells.obs["words"].map(author_subset).replace("", None).fillna(labels)
    members = {kind: rows for kind in TYPE_NAMES + SUBSET_NAMES if len(rows := np.flatnonzero(labels == kind)) >= 10}
    immune = [kind for kind in members if kind != NON_IMMUNE]
    wanted = pd.DataFrame(rng.dirichlet(np.ones(len(immune)), SAMPLES), columns=immune)
    if NON_IMMUNE in members:
        background = rng.uniform(0.1, 0.9, SAMPLES)
        wanted = wanted.mul(1 - background, axis=0).assign(**{NON_IMMUNE: background})
    numbers = pd.DataFrame(rng.multinomial(CELLS, wanted.to_numpy()), columns=wanted.columns)
    picks = np.zeros((SAMPLES, len(cells)))
    for kind, rows in members.items():
        picks[:, rows] = rng.multinomial(numbers[kind], rng.dirichlet(np.ones(len(rows)), SAMPLES))
    expression = pd.DataFrame((sparse.csr_array(picks) @ cells.X).toarray().T, index=cells.var_names)
    return expression.rename(columns=str), (numbers / CELLS).rename(index=str).filter(
        SUBSET_NAMES if subsets else TYPE_NAMES
    )
