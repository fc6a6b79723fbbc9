"""Separates immune from non-immune cells, and scores doublets."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from leukoflow.methods.immunic import Immunic
from leukoflow.stages.single_cell import immunic
from leukoflow.stages.single_cell.steps import run_step
from leukoflow.store.blocks import with_columns
from leukoflow.store.models import CellMethod


def gate_cells(
    cells: pa.RecordBatch, expression: np.ndarray, measured: np.ndarray, model: CellMethod
) -> pa.RecordBatch:
    if isinstance(model, Immunic):
        return immunic.gate_cells(cells, expression, measured, model)
    immune, doublet = model.gate(expression, measured)
    return with_columns(cells, immune_chance=immune, doublet_score=doublet)


def gate(normalised: Path, out: Path, model: CellMethod, threads: int) -> None:
    run_step(gate_cells, normalised, None, (out, "gated cells"), model, threads)
