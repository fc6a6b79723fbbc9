"""Cuts a bulk table down to a model's genes, on a linear scale and corrected for gene length."""

from leukoflow.errors import InputError, listing
from leukoflow.methods.bulk import MIN_MARKERS, BulkModel
from leukoflow.stages.bulk.qc import Bulk
from leukoflow.stages.features import checked_coverage
from leukoflow.store.bulk_tables import Expression

MIN_COVERAGE = 0.15
"""Of the model's genes."""


def prepare(table: Bulk, model: BulkModel) -> Expression:
    """Refuses a table that measures too few of the genes."""
    measured, library = table.genes.covers(model.genes), table.record["libraries"][0]
    library["marker_coverage"] = checked_coverage(library, measured, MIN_COVERAGE, "model")
    seen = dict(zip(model.outputs, (model.markers & measured).sum(axis=1), strict=True))
    if bare := [name for name in model.types if seen[name] < MIN_MARKERS]:
        raise InputError(
            f"{library['file']}: it measures fewer than {MIN_MARKERS} of the marker genes of {listing(bare)}"
        )
    record = table.record | {"method": "leukoflow", "model": model.digest}
    return Expression(table.table.samples, model.genes, measured, table.expression(model.genes), record)
