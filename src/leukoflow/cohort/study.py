"""Assembles what the questions draw on: from a run's tables, or from the user's own labels or abundances."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from leukoflow.analyses.genes import GeneSets, Pseudobulk
from leukoflow.analyses.measures import Amounts
from leukoflow.cell_types import COUNTED, STATUSES, SUBSET_NAMES, TYPE_NAMES
from leukoflow.errors import InputError, reading
from leukoflow.gene_sets import BUILT_IN, read_gene_sets
from leukoflow.readers.abundances import NOT_AMOUNTS, read_abundances, read_labels
from leukoflow.store.files import Record
from leukoflow.store.summary import read_pseudobulk


def amounts_of_run(composition: pd.DataFrame, cell_counts: pd.DataFrame, vocabulary: Record) -> dict[str, Amounts]:
    """`vocabulary` gives each assay's types, the parents of its subsets, and the kind of its values."""
    amounts = {}
    for assay, rows in composition.groupby("assay", sort=False):
        table = (
            (cell_counts if assay == "single_cell" else rows)
            .set_index("sample")
            .drop(columns=list(NOT_AMOUNTS), errors="ignore")
        )
        own = vocabulary[assay]
        amounts[assay] = Amounts(
            table.dropna(axis=1, how="all"),
            own["types"],
            own["kind"],
            {name: tuple(parents) for name, parents in own["parents"].items()},
        )
    return amounts


def pseudobulk_from(path_of: Callable[[str], Path]) -> Pseudobulk:
    def read(cell_type: str, samples: list[str]) -> pd.DataFrame:
        counts, genes = read_pseudobulk([path_of(sample) for sample in samples], cell_type)
        return pd.DataFrame(counts, columns=genes, copy=False)

    return read


def gene_sets_from(gmt: Path | None) -> GeneSets:
    if gmt is None:
        return {name: read_gene_sets(path) for name, path in BUILT_IN.items()}
    with reading(gmt):
        if not any((pathways := read_gene_sets(gmt)).values()):
            raise InputError(
                "it holds no human gene. A GMT file has a name, a description and genes on each line, parted by tabs"
            )
    return {gmt.stem: pathways}


def amounts_of_labels(path: Path) -> Amounts:
    """From a table with a row for each cell: `sample`, `cell_type`, and optionally `subset` and `status`."""
    with reading(path):
        cells = read_labels(path)
        samples = cells["sample"].unique()
        cells = cells[~cells["cell_type"].isin(["", "NA"])]
        if "status" in cells:
            cells = cells[~cells["status"].isin(set(STATUSES) - set(COUNTED))]
        counts, parents = pd.crosstab(cells["sample"], cells["cell_type"]), {}
        types = list(counts.columns)
        if "subset" in cells and len(finer := cells[~cells["subset"].isin(["", "NA", *types])]):
            parents = finer.groupby("subset")["cell_type"].agg(lambda names: tuple(sorted(set(names)))).to_dict()
            counts = counts.join(pd.crosstab(finer["sample"], finer["subset"]))
    return Amounts(counts.reindex(samples).fillna(0), types, "counts", parents)


def amounts_of_table(path: Path, samples: list[str]) -> Amounts:
    """Values are shares only where each sample's add up to 1 or 100."""
    table = read_abundances(path, samples)
    ours = [name for name in table if name not in (*SUBSET_NAMES, "infiltration")]
    for types in (list(table), ours) if set(ours) <= set(TYPE_NAMES) else (list(table),):
        for whole in (1, 100):
            if np.allclose(table[types].sum(axis=1), whole, rtol=0.02) and not (table < 0).any(axis=None):
                return Amounts(table / whole, types, "shares", {})
    return Amounts(table, list(table), "scores", {})
