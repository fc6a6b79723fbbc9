"""Builds the bulk model, and one model for each fold of studies left out, which grade it and set its intervals."""

from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd

from leukoflow.cell_types import NON_IMMUNE
from leukoflow.learn.bulk_model import fit_bulk_model
from leukoflow.learn.references import Reference
from leukoflow.methods.bulk import BulkModel
from leukoflow.store.bulk_model import save_bulk_model
from leukoflow.store.model_folder import BUILT_IN
from training.bulk_recipe import bulk_references, recipe
from training.folds import BULK_FOLDS, bulk_fold_folder, in_workers, provenance, seen_in
from training.held_out.bulk import mixture_pairs, pseudobulk_pairs, widening
from training.held_out.bulk_scores import MAIN, by_set_and_type

MIXTURES, NETWORKS = 140_000, 2


def _fit(references: list[Reference], seed: int) -> BulkModel:
    return fit_bulk_model(references, recipe(), MIXTURES, NETWORKS, seed)


def _grades(pairs: pd.DataFrame, grade: str) -> dict[str, dict[str, object]]:
    by_type = by_set_and_type(pairs).groupby("type")["r"].mean()
    return {name: {"grade": grade, "validation_r": round(float(r), 2)} for name, r in by_type.items()}


def build(seed: int, workers: int) -> None:
    seen = seen_in(bulk_references(), BULK_FOLDS)
    models = in_workers(_fit, workers, seen, count(seed))
    folders = [*map(bulk_fold_folder, range(len(BULK_FOLDS))), BUILT_IN / "bulk"]
    for folder, model, used in zip(folders, models, seen, strict=True):
        save_bulk_model(folder, model, provenance(used, seed))
    measured = mixture_pairs()
    summed = pd.concat([pseudobulk_pairs(), pseudobulk_pairs(subsets=True)])
    grades = _grades(summed, "simulated") | _grades(measured, "cytometry")
    grades["infiltration"] = grades[NON_IMMUNE]
    factors, outputs = widening(measured), models[-1].outputs
    checked = {name: grades[name] for name in outputs if name in grades}
    widened = replace(
        models[-1], widening=np.array([factors[name in MAIN] for name in outputs]).round(3), grades=checked
    )
    save_bulk_model(folders[-1], widened, provenance(seen[-1], seed))
