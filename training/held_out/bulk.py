"""Estimates each set of known composition with a model that never saw its study."""

from pathlib import Path

import numpy as np
import pandas as pd

import leukoflow
from leukoflow.methods.bulk import angle
from leukoflow.statistics.scores import with_sums
from leukoflow.store.bulk_model import load_bulk_model
from training.data import DATA, manifest
from training.folds import BULK_FOLDS, bulk_fold_folder
from training.held_out.bulk_scores import MAIN, mixture_sets, paired, truth_of
from training.held_out.pseudobulk import SUBSET_SETS, TISSUE_SETS, pseudobulk

_SHARES_OF_RNA = "becht2016_rnamix"
"""Its truth is not shares of cells, so it is scored but does not set the width of intervals."""


def model_without(study: str) -> Path | None:
    """None, the built-in model, for a study that gave no reference."""
    return next((bulk_fold_folder(fold) for fold, studies in enumerate(BULK_FOLDS) if study in studies), None)


def mixture_table(name: str) -> pd.DataFrame:
    return pd.read_parquet(DATA / "mixtures" / name / "expression.parquet")


def _pairs(name: str, expression: pd.DataFrame, truth: pd.DataFrame, study: str) -> pd.DataFrame:
    """With the `spread` of simulated mixtures, before any widening."""
    model = load_bulk_model(model_without(study))
    result = leukoflow.deconvolve(expression, model=model_without(study))
    shares, low, high = (
        result[[output + end for output in model.outputs]].to_numpy(dtype=float) for end in ("", "_low", "_high")
    )
    half_width = np.maximum(angle(high) - angle(shares), angle(shares) - angle(low))
    spread = pd.DataFrame(half_width / model.widening, result.index, model.outputs)
    return paired(name, truth, estimate=with_sums(result[model.outputs]), spread=spread)


def mixture_pairs() -> pd.DataFrame:
    return pd.concat(_pairs(name, mixture_table(name), truth_of(name), name.split("_")[0]) for name in mixture_sets())


def pseudobulk_pairs(subsets: bool = False) -> pd.DataFrame:
    study = manifest("single_cell")["group"]
    names = SUBSET_SETS if subsets else TISSUE_SETS
    return pd.concat(_pairs(name, *pseudobulk(name, subsets), study[name]) for name in names)


def widening(pairs: pd.DataFrame) -> dict[bool, float]:
    """The factor on the spread that takes in nine truths of ten, for main types (True) and for the others.

    It aims a little higher, as ten sets are few and a new one may differ from them all.
    """
    pairs = pairs[pairs["set"] != _SHARES_OF_RNA].dropna(subset="spread")
    needed = np.abs(angle(pairs["truth"].to_numpy()) - angle(pairs["estimate"].to_numpy())) / pairs["spread"].to_numpy()
    main = pairs["type"].isin(MAIN).to_numpy()
    weight = 1 / pairs.groupby(["set", main])["set"].transform("size").to_numpy()
    return {
        kind: float(np.quantile(needed[main == kind], 0.905, weights=weight[main == kind], method="inverted_cdf"))
        for kind in (True, False)
    }
