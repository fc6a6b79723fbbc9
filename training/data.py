"""Loads the public data that `LEUKOFLOW_DATA` points to."""

import os
import tomllib
import warnings
from functools import cache
from pathlib import Path

import anndata
import numpy as np
import pandas as pd

from training.labels import allowed_names

DATA = Path(os.environ.get("LEUKOFLOW_DATA", Path(__file__).parents[2] / "shared" / "data"))


def manifest(folder: str) -> pd.DataFrame:
    return pd.read_csv(DATA / folder / "MANIFEST.tsv", sep="\t", index_col="name")


@cache
def labelled_cells(name: str) -> anndata.AnnData:
    """A single-cell set. `obs.words` is the authors' finest label, and `obs.reading` the names that it allows."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # repeated gene names, which we sum
        cells = anndata.read_h5ad(DATA / "single_cell" / f"{name}.h5ad")
    obs = cells.obs.astype(object).reindex(columns=["label", "label_original", "subset", "sample"]).fillna("")
    obs["words"] = np.where(obs["subset"] != "", obs["subset"], obs["label_original"])
    obs["reading"] = [
        allowed_names(name, label, words) for label, words in zip(obs["label"], obs["words"], strict=True)
    ]
    cells.obs = obs
    return cells


def labelled_profiles(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """A table of profiles, genes by columns on a linear scale, and the names that each column may have."""
    table = pd.read_parquet(DATA / "profiles" / f"{name}.parquet").set_index("gene")
    columns = pd.read_csv(DATA / "profiles" / "COLUMNS.tsv", sep="\t", keep_default_na=False)
    ours = tomllib.loads((Path(__file__).parent / "profile_labels.toml").read_text()).get(name, {})
    by_words = {words: names for names, listed in ours.items() for words in listed}
    readings = pd.Series(
        {
            row.column: allowed_names(name, row.label, row.cell_type)
            if row.label
            else by_words.get(row.cell_type, "Unknown")
            for row in columns[columns["table"] == name].itertuples()
        }
    )
    readings = readings[readings != "Unknown"]
    table = table[readings.index].dropna()
    units = manifest("profiles")["units"][name]
    if units.startswith("z-scores"):
        # A gene whose lowest value is near its mean is silent in most samples, so that lowest value stands for zero.
        lowest = table.min(axis=1)
        table = table.sub(lowest - 0.05, axis=0)[lowest > -0.9]
    if "array" in units:
        # An array's background would be drawn as molecules, and its range is narrower than sequencing's.
        signal = 2**table if units.startswith("log2") else table
        table = (signal - signal.quantile(0.55)).clip(lower=0) ** 1.25
    return table, readings


def study_of(profile_table: str) -> str:
    """Tables of one study share the first part of their names, which is also its `group` among the single cells."""
    return profile_table if profile_table.startswith("hpa_") else profile_table.split("_")[0]
