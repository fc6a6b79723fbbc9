"""Splits T cells into CD4, CD8 and others with their subsets, then gives every cell its confidence and status."""

from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa

from leukoflow.methods.cells import call
from leukoflow.methods.immunic import Immunic
from leukoflow.stages.single_cell import immunic
from leukoflow.stages.single_cell.steps import run_step
from leukoflow.store.models import CellMethod

CONFIDENT = 0.7
"""A cell with less confidence is `uncertain`."""


def split_cells(
    cells: pa.RecordBatch, expression: np.ndarray, measured: np.ndarray, model: CellMethod
) -> pa.RecordBatch:
    if isinstance(model, Immunic):
        return immunic.split_cells(cells, expression, measured, model)
    cell_type, subset, chance = (
        np.array(cells[name].to_numpy(zero_copy_only=False)) for name in ("cell_type", "subset", "chance")
    )
    if model.is_t.any():
        t_cells = cell_type == "T"
        t_scores = cells["t_scores"].flatten().to_numpy().reshape(len(cells), -1)
        chances = model.split_t(expression[t_cells], measured, t_scores[t_cells])
        called = call(chances, list(compress(model.states, model.is_t)))
        cell_type[t_cells], subset[t_cells] = called.cell_type, called.subset
        chance[t_cells] *= called.chance
    confidence = model.calibration.confidence(chance).round(3)
    poor = cells["low_quality"].to_numpy(zero_copy_only=False)
    doublet_score = cells["doublet_score"].to_numpy()
    doublet = doublet_score > model.calibration.doublet_threshold
    status = np.select([poor, doublet, confidence < CONFIDENT], ["low_quality", "doublet", "uncertain"], "ok")
    return pa.record_batch(
        {
            "barcode": cells["barcode"],
            "cell_type": pa.array(cell_type, pa.string(), mask=poor),
            "subset": pa.array(subset, pa.string(), mask=poor | (subset == "")),
            "confidence": pa.array(confidence, mask=poor),
            "status": pa.array(status, pa.string()),
            "immune_score": pa.array(cells["immune_chance"].to_numpy().round(4), mask=poor),
            "doublet_score": pa.array(doublet_score.round(3), mask=poor),
            "counts": cells["counts"],
            "genes": cells["genes"],
            "mito_percent": pa.array(mito := cells["mito_percent"].to_numpy(), mask=np.isnan(mito)),
        }
    )


def split_tcells(normalised: Path, annotated: Path, out: Path, model: CellMethod, threads: int) -> None:
    run_step(split_cells, normalised, (annotated, "annotated cells"), (out, "cells"), model, threads)
