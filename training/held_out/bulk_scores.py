"""The bulk measures, on a long table with `set`, `type`, `truth` and `estimate`."""

import numpy as np
import pandas as pd

from leukoflow.statistics.scores import closeness, correlation_deviation
from training.data import DATA, manifest

MAIN = ["B", "CD4_T", "CD8_T", "T", "NK", "Monocyte", "Neutrophil", "Lymphocyte"]
REPEATED_SET = "finotello2019_pbmc_counts"


def mixture_sets() -> list[str]:
    return list(manifest("mixtures").index.drop(REPEATED_SET))


def truth_of(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "mixtures" / name / "truth.tsv", sep="\t", dtype={"sample": str}, index_col="sample")


def paired(name: str, truth: pd.DataFrame, **columns: pd.DataFrame) -> pd.DataFrame:
    """A row for each sample and type that has both a truth and an `estimate`."""
    tables = {"truth": truth} | {key: table.reindex_like(truth) for key, table in columns.items()}
    long = pd.DataFrame({key: table.to_numpy(dtype=float).ravel() for key, table in tables.items()})
    return long.assign(set=name, type=np.tile(truth.columns, len(truth))).dropna(subset=["truth", "estimate"])


def by_set_and_type(pairs: pd.DataFrame) -> pd.DataFrame:
    def scores(one: pd.DataFrame) -> pd.Series:
        found = closeness(one["truth"], one["estimate"])
        if "low" in one:
            found |= {
                "inside": one["truth"].between(one["low"], one["high"]).mean(),
                "width": (one["high"] - one["low"]).mean(),
            }
        return pd.Series(found)

    return pairs.groupby(["set", "type"], sort=False).apply(scores, include_groups=False).reset_index()


def main_by_set(scores: pd.DataFrame) -> pd.DataFrame:
    main = scores[scores["type"].isin(MAIN)].drop(columns="type")
    by_set = main.groupby("set", sort=False)
    return by_set.mean().assign(deviation=by_set["r"].agg(correlation_deviation))


def fine_by_type(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[~scores["type"].isin(MAIN)].drop(columns="set").groupby("type", sort=False).mean()
