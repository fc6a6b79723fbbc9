"""Names each cell's lineage, and its subset outside T cells."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from leukoflow.cell_types import State
from leukoflow.methods.cells import call
from leukoflow.methods.immunic import Immunic
from leukoflow.stages.single_cell import immunic
from leukoflow.stages.single_cell.steps import run_step
from leukoflow.store.blocks import with_columns
from leukoflow.store.models import CellMethod


def annotate_cells(
    cells: pa.RecordBatch, expression: np.ndarray, measured: np.ndarray, model: CellMethod
) -> pa.RecordBatch:
    """T cells are called `T`, and take along the network's scores for the next stage."""
    if isinstance(model, Immunic):
        return immunic.annotate_cells(cells, expression, measured, model)
    scores = model.state_scores(expression, measured)
    chances = model.within_gate(scores, cells["immune_chance"].to_numpy())
    called = call(
        chances, [State("T") if is_t else state for state, is_t in zip(model.states, model.is_t, strict=True)]
    )
    columns = {
        "cell_type": pa.array(called.cell_type, pa.string()),
        "subset": pa.array(called.subset, pa.string()),
        "chance": called.chance,
    }
    if model.is_t.any():
        columns["t_scores"] = pa.FixedSizeListArray.from_arrays(scores[:, model.is_t].ravel(), int(model.is_t.sum()))
    return with_columns(cells, **columns)


def annotate(normalised: Path, gated: Path, out: Path, model: CellMethod, threads: int) -> None:
    run_step(annotate_cells, normalised, (gated, "gated cells"), (out, "annotated cells"), model, threads)
