"""Labels each single-cell set with the model that never saw its study."""

from collections.abc import Iterator

import anndata
import numpy as np
import pandas as pd

import leukoflow
from leukoflow.cell_types import COARSE_LABELS, lineage_of
from training.data import labelled_cells, manifest
from training.folds import CELL_FOLDS, cell_fold_folder
from training.held_out.subsets import author_subset

FULL_GENES = 6000
"""Sets with fewer genes are not scored with the rest. They test missing genes."""


def held_out_sets(full: bool = True) -> Iterator[tuple[str, int, anndata.AnnData]]:
    for name, row in manifest("single_cell").iterrows():
        if (row["genes"] >= FULL_GENES) == full:
            yield (
                name,
                next(fold for fold, groups in enumerate(CELL_FOLDS) if row["group"] in groups),
                labelled_cells(name),
            )


def label_held_out(full: bool = True) -> pd.DataFrame:
    tables = []
    for name, fold, cells in held_out_sets(full):
        result = leukoflow.classify(cells, model=cell_fold_folder(fold))
        truth = {
            "label": cells.obs["label"].to_numpy(),
            "true_subset": cells.obs["words"].map(author_subset).to_numpy(),
        }
        tables.append(result.assign(set=name, fold=fold, **truth))
    every = pd.concat(tables, ignore_index=True)
    return every[every["label"] != "Unknown"]


def doublets_flagged(pairs: int = 300) -> pd.Series:
    """For each set with two lineages, the share flagged of random sums of two real cells of different lineages."""
    rng, flagged = np.random.default_rng(0), {}
    for name, fold, cells in held_out_sets():
        labels = cells.obs["label"].to_numpy()
        known = np.flatnonzero(~np.isin(labels, ["Unknown", "Immune"]))
        lineages = np.array([lineage_of(COARSE_LABELS.get(label, [label])[0]) for label in labels])
        first, second = rng.choice(known, (2, 200 * pairs))
        mixed = np.flatnonzero(lineages[first] != lineages[second])[:pairs]
        if len(mixed) == pairs:
            sums = cells.X[first[mixed]] + cells.X[second[mixed]]
            result = leukoflow.classify(sums, list(cells.var_names), model=cell_fold_folder(fold))
            flagged[name] = (result["status"] == "doublet").mean()
    return pd.Series(flagged)
