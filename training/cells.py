"""Builds the single-cell model, and one model for each fold of studies left out, which calibrate and score it."""

from dataclasses import replace
from itertools import count

import pandas as pd

from leukoflow.learn.calibrate import calibrate
from leukoflow.learn.cell_model import fit_cell_model
from leukoflow.learn.references import Reference
from leukoflow.methods.cell_model import Calibration, CellModel
from leukoflow.store.cell_model import save_cell_model
from leukoflow.store.model_folder import BUILT_IN
from training.cell_references import PRIOR, STATES, cell_references
from training.folds import CELL_FOLDS, cell_fold_folder, in_workers, provenance, seen_in
from training.held_out.cell_scores import correct
from training.held_out.cells import label_held_out

CELLS = 250_000


def _fit(references: list[Reference], seed: int) -> CellModel:
    return fit_cell_model(references, STATES, PRIOR, CELLS, seed)


def _calibration(cells: pd.DataFrame) -> Calibration:
    cells = cells.dropna(subset="cell_type")
    weight = 1 / cells.groupby("set")["set"].transform("size")
    columns = cells["confidence"], correct(cells, "cell_type"), cells["doublet_score"], weight
    return calibrate(*(column.to_numpy() for column in columns))


def build(seed: int, workers: int) -> None:
    seen = seen_in(cell_references(), CELL_FOLDS)
    models = in_workers(_fit, workers, seen, count(seed))
    folders = [*map(cell_fold_folder, range(len(CELL_FOLDS))), BUILT_IN / "single_cell"]
    for folder, model, used in zip(folders[:-1], models, seen, strict=False):
        save_cell_model(folder, model, provenance(used, seed))
    cells = label_held_out()
    # A fold's calibration comes from the other folds, so that its error too is measured on unseen studies.
    for fold, (folder, model, used) in enumerate(zip(folders, models, seen, strict=True)):
        calibrated = replace(model, calibration=_calibration(cells[cells["fold"] != fold]))
        save_cell_model(folder, calibrated, provenance(used, seed))
