"""The single-cell measures, on a table with `set`, `label`, and the columns of a result."""

import numpy as np
import pandas as pd

from leukoflow.cell_types import COARSE_LABELS, NON_IMMUNE, TYPE_NAMES
from leukoflow.statistics.scores import is_right

TEN_TYPES = [name for name in TYPE_NAMES if name not in ("Other_T", NON_IMMUNE)]


def correct(cells: pd.DataFrame, column: str) -> pd.Series:
    return is_right(cells["label"], cells[column])


def recall_by_type(cells: pd.DataFrame, column: str) -> pd.Series:
    """Mean over the sets that have ten or more cells of the type."""
    groups = correct(cells, column).groupby([cells["label"], cells["set"]])
    return groups.mean()[groups.size() >= 10].groupby("label").mean()


def type_measures(cells: pd.DataFrame, column: str) -> dict[str, float]:
    recall = recall_by_type(cells, column)
    immune = cells[cells["label"] != NON_IMMUNE]
    return {
        "Accuracy, mean over sets": correct(cells, column).groupby(cells["set"]).mean().mean(),
        "Ten-type recall": recall[TEN_TYPES].mean(),
        "CD4 and CD8 recall": recall[["CD4_T", "CD8_T"]].mean(),
        "Non-immune recall": recall[NON_IMMUNE],
        "Immune cells passing the gate": immune[column]
        .isin(COARSE_LABELS["Immune"])
        .groupby(immune["set"])
        .mean()
        .mean(),
    }


def subset_f1(cells: pd.DataFrame, column: str) -> pd.Series:
    """Each subset's F1 among all scored cells, averaged over the sets that name ten or more cells of it."""
    scores = [
        (
            subset,
            2
            * ((one["true_subset"] == subset) & (one[column] == subset)).sum()
            / (named + (one[column] == subset).sum()),
        )
        for _, one in cells.groupby("set")
        for subset, named in one["true_subset"].value_counts().items()
        if subset and named >= 10
    ]
    return pd.DataFrame(scores, columns=["subset", "f1"]).groupby("subset")["f1"].mean()


def calibration_error(cells: pd.DataFrame, column: str) -> float:
    """Ten equal-width bins of confidence, with each set weighted equally."""
    weight = 1 / cells.groupby("set")["set"].transform("size") / cells["set"].nunique()
    confidence = cells["confidence"].fillna(0)
    gaps = (correct(cells, column) - confidence) * weight
    return float(gaps.groupby(np.minimum(confidence * 10, 9).astype(int)).sum().abs().sum())
