"""Scores a result against the truth. `leukoflow evaluate` and the benchmarks both use these."""

import numpy as np
import pandas as pd

from leukoflow.cell_types import COARSE_LABELS, T_TYPES

_ACCEPTED = COARSE_LABELS | {"Other_T": T_TYPES}


def is_right(labels: pd.Series, called: pd.Series) -> pd.Series:
    """A coarse label accepts any of its children, and Other_T any T cell. A cell with no type is wrong."""
    hits = [
        set(COARSE_LABELS.get(own, [own])) <= set(_ACCEPTED.get(label, [label]))
        for label, own in zip(labels, called, strict=True)
    ]
    return pd.Series(hits, index=labels.index, dtype=bool)


def with_sums(estimates: pd.DataFrame) -> pd.DataFrame:
    """Adds the coarse types that cytometry often stops at."""
    sums = {
        name: estimates.reindex(columns=list(COARSE_LABELS[name])).sum(axis=1, min_count=1)
        for name in ("T", "Lymphocyte")
    }
    return estimates.assign(**{name: values for name, values in sums.items() if name not in estimates})


def closeness(truth: pd.Series, estimate: pd.Series) -> dict[str, float]:
    """A constant estimate has r = 0."""
    varies = estimate.nunique() > 1 and truth.nunique() > 1
    return {
        "r": float(truth.corr(estimate)) if varies else 0.0,
        "rmse": float(np.sqrt(((truth - estimate) ** 2).mean())),
    }


def correlation_deviation(r: pd.Series) -> float:
    """The root of the mean of (1 - r) squared over types, as in ImmuCellAI's paper."""
    return float(np.sqrt(((1 - r) ** 2).mean()))
