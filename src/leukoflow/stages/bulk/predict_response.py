"""Scores each bulk tumour for response to checkpoint blockade."""

import numpy as np
import pyarrow as pa

from leukoflow.errors import InputError
from leukoflow.methods.response import FIVE_GENES, ResponseModel
from leukoflow.stages.bulk.qc import Bulk
from leukoflow.stages.features import checked_coverage
from leukoflow.store.bulk_model import load_yardstick

VALID_FOR = "tumours before treatment"
MIN_COVERAGE = 0.6
_FEWEST_STEADY_GENES = 10


def log_expression(table: Bulk, genes: list[str]) -> np.ndarray:
    """log2(TPM + 1), with each sample's scale taken from genes that all cells express, not from its total."""
    yardstick = load_yardstick()
    steady = table.genes.covers(yardstick.genes)
    if steady.sum() < _FEWEST_STEADY_GENES:
        raise InputError(
            f"it measures {steady.sum()} of the housekeeping genes that set a sample's scale, and "
            f"{_FEWEST_STEADY_GENES} are needed"
        )
    values = np.maximum(table.expression([*yardstick.genes, *genes]), 0)
    scale = (
        np.sqrt(values[:, : len(steady)][:, steady] / np.exp(yardstick.levels[steady])).mean(axis=1, keepdims=True) ** 2
    )
    if not scale.all():
        raise InputError(f"all housekeeping genes are zero in {table.table.samples[int(scale.argmin())]!r}")
    return np.asarray(np.log2(values[:, len(steady) :] / scale + 1))


def predict_response(table: Bulk, model: ResponseModel) -> pa.Table:
    measured = table.genes.covers(model.genes)
    checked_coverage(table.record["libraries"][0], measured, MIN_COVERAGE, "response model")
    values, five = np.split(log_expression(table, [*model.genes, *FIVE_GENES]), [len(measured)], axis=1)
    baseline = five.mean(axis=1) if table.genes.covers(FIVE_GENES).all() else None
    return response_table(table.table.samples, model.score(values, measured), baseline, model.measured_auc)


def response_table(
    samples: list[str], scores: np.ndarray, five_gene_mean: np.ndarray | None, measured_auc: float | None
) -> pa.Table:
    """The score never travels without how well it works, and for which samples."""
    return pa.table(
        {
            "sample": pa.array(samples, pa.string()),
            "score": scores.round(6),
            "five_gene_mean": pa.nulls(len(samples), pa.float64())
            if five_gene_mean is None
            else five_gene_mean.round(5),
            "measured_auc": pa.array([measured_auc] * len(samples), pa.float64()),
            "valid_for": pa.array([VALID_FOR] * len(samples), pa.string()),
        }
    )
