"""The bulk stages after qc, for either method, on one table or several."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from leukoflow.errors import InputError
from leukoflow.methods.immucellai import Immucellai
from leukoflow.methods.response import ResponseModel
from leukoflow.options import BulkOptions
from leukoflow.stages.bulk import deconvolve, immucellai, normalise, predict_response
from leukoflow.stages.bulk.qc import Bulk, table_in
from leukoflow.store.abundance import Abundance
from leukoflow.store.bulk_tables import EXPRESSION, Expression, read_expression
from leukoflow.store.hdf5 import kind_of
from leukoflow.store.models import BulkMethod, ResponseMethod


@dataclass(frozen=True)
class BulkJob:
    options: BulkOptions
    tx2gene: Path | None
    threads: int

    def prepare(self, source: Path | Bulk, model: BulkMethod) -> Expression:
        """From the output of `normalise` or of `qc`, or from a table as the user has it."""
        if isinstance(source, Bulk):
            return (
                immucellai.prepare(source, model) if isinstance(model, Immucellai) else normalise.prepare(source, model)
            )
        if source.suffix == ".h5" and kind_of(source) == EXPRESSION:
            expression = read_expression(source)
            if expression.record["model"] != model.digest:
                raise InputError(f"{source} was made for another model. Run normalise again with this one")
            return expression
        with table_in(source, self.options, self.tx2gene, self.threads) as table:
            return self.prepare(table, model)

    def deconvolve(self, sources: Sequence[Path | Bulk], model: BulkMethod) -> list[Abundance]:
        expressions = [self.prepare(source, model) for source in sources]
        if isinstance(model, Immucellai):
            return list(immucellai.deconvolve(expressions, model, self.options.layered))
        return [deconvolve.deconvolve(expression, model, self.threads) for expression in expressions]

    def predict_response(self, sources: Sequence[Path | Bulk], model: ResponseMethod) -> list[pa.Table]:
        if isinstance(model, Immucellai):
            return list(immucellai.predict_response([self.prepare(source, model) for source in sources], model))
        return [self._score(source, model) for source in sources]

    def _score(self, source: Path | Bulk, model: ResponseModel) -> pa.Table:
        if isinstance(source, Bulk):
            return predict_response.predict_response(source, model)
        with table_in(source, self.options, self.tx2gene, self.threads) as table:
            return self._score(table, model)
