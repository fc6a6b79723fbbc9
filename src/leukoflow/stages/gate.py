"""Separates immune from non-immune cells, and scores doublets."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from leukoflow.methods.immunic import Immunic
from leukoflow.stages import immunic
from leukoflow.stages.steps import run_step
from leukoflow.store.models import CellMethod


def gate_cells(
    cells: pa.RecordBatch, expression: np.ndarray, measured: np.ndarray, model: CellMethod
) -> pa.RecordBatch:
    if isinstance(model, Immunic):
        return immunic.gate_cells(cells, expression, measured, model)
    immune, doublet = model.gate(expression, measured)
    return cells.append_column("immune_chance", pa.array(immune)).append_column("doublet_score", pa.array(doublet))


def gate(normalised: Path, out: Path, model: CellMethod, threads: int) -> None:
    run_step(gate_cells, normalised, None, (out, "gated cells"), model, threads)
