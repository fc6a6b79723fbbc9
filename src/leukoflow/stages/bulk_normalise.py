"""Cuts a bulk table down to a model's genes, on a linear scale and corrected for gene length."""

import numpy as np

from leukoflow.errors import InputError, listing
from leukoflow.methods.bulk import MIN_MARKERS, BulkModel
from leukoflow.stages.bulk_qc import Bulk
from leukoflow.store.bulk_tables import Expression

MIN_COVERAGE = 0.15
"""Of the model's genes."""


def prepare(table: Bulk, model: BulkModel) -> Expression:
    """Refuses a table that measures too few of the genes."""
    measured, library = table.genes.covers(model.genes), table.record["libraries"][0]
    if measured.mean() < MIN_COVERAGE:
        raise InputError(
            f"{library['file']}: it measures {measured.sum()} of the model's {len(measured):,} marker genes, and "
            f"{np.ceil(MIN_COVERAGE * len(measured)):.0f} are needed. Give the table with all its genes"
        )
    seen = dict(zip(model.outputs, (model.markers & measured).sum(axis=1), strict=True))
    if bare := [name for name in model.types if seen[name] < MIN_MARKERS]:
        raise InputError(
            f"{library['file']}: it measures fewer than {MIN_MARKERS} of the marker genes of {listing(bare)}"
        )
    library["marker_coverage"] = round(float(measured.mean()), 3)
    record = table.record | {"method": "leukoflow", "model": model.digest}
    return Expression(table.table.samples, model.genes, measured, table.expression(model.genes), record)
