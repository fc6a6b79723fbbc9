"""ImmuCellAI's form of the bulk stages after qc."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from leukoflow.cell_types import SUBSET_NAMES, TYPE_NAMES
from leukoflow.errors import InputError, listing
from leukoflow.genes import as_authors_match, lengths_of
from leukoflow.methods.immucellai import Immucellai
from leukoflow.methods.response import FIVE_GENES
from leukoflow.methods.units import undo_logs
from leukoflow.stages.bulk.predict_response import response_table
from leukoflow.stages.bulk.qc import PER_READ, Bulk
from leukoflow.stages.features import checked_coverage
from leukoflow.store.abundance import Abundance
from leukoflow.store.bulk_tables import Expression

MIN_COVERAGE = 0.25
_WHOLE_TRANSCRIPTOME = 5000
"""With fewer genes a table's total is not a million transcripts, so FPKM are left as they are."""


def prepare(table: Bulk, signature: Immucellai) -> Expression:
    """log2(TPM + 1) or the log2 signal, of the signature's measured genes in the order that they will be ranked in."""
    described, library = table.record["samples"], table.record["libraries"][0]
    units = Counter(described["units"]).most_common(1)[0][0]
    described["units"] = [units] * len(described["units"])
    matched = replace(table, genes=as_authors_match(table.genes, signature.genes)) if signature.own_names else table
    known = set(signature.genes) & matched.genes.measured
    genes = [
        gene
        for gene in dict.fromkeys(matched.genes.symbols if signature.own_names else signature.genes)
        if gene in known
    ]
    library["marker_coverage"] = checked_coverage(
        library, matched.genes.covers(signature.genes), MIN_COVERAGE, "signature"
    )
    if bare := [
        name
        for name, own in zip(signature.types, signature.markers, strict=True)
        if not np.isin(np.array(signature.genes)[own], genes).any()
    ]:
        raise InputError(f"{library['file']}: it measures none of the marker genes of {listing(bare)}")
    five = FIVE_GENES if table.genes.covers(FIVE_GENES).all() else []
    values = np.maximum(np.hstack([matched.linear(genes), *([table.linear(five)] if five else [])]), 0)
    if units in PER_READ:
        current = dict(zip(matched.genes.symbols, table.genes.symbols, strict=True))
        values /= lengths_of([current[gene] for gene in genes] + five)
    if units in PER_READ or (units == "fpkm" and len(table.genes.measured) >= _WHOLE_TRANSCRIPTOME):
        values *= 1e6 / _totals(table, per_base=units in PER_READ)[:, None]
    logs = np.log2(values + 1)
    if units == "array":
        linear = np.array(described["log_base"]) == "none"
        logs[linear] = np.log2(np.maximum(values[linear], 1))
    record = table.record | {
        "method": "immucellai",
        "model": signature.digest,
        "five_gene_mean": logs[:, len(genes) :].mean(axis=1).tolist() if five else None,
    }
    return Expression(table.table.samples, genes, np.ones(len(genes), dtype=bool), logs[:, : len(genes)], record)


def _totals(table: Bulk, per_base: bool) -> np.ndarray:
    """Over the genes of known length. Those without are mostly small or non-coding."""
    described, symbols = table.record["samples"], table.genes.symbols
    weights = table.genes.is_gene / (lengths_of(symbols) if per_base else 1)
    bases, lowest = np.array(described["log_base"]), np.array(described["lowest"])
    return np.asarray(
        sum(undo_logs(block.T, bases, lowest) @ weights[rows] for rows, block in table.table.row_blocks())
    )


def _scores(expressions: list[Expression], signature: Immucellai, layered: bool) -> list[np.ndarray]:
    """For each table. Files of one sample are scored together, on the genes that all have; others each by itself."""
    singles = [number for number, own in enumerate(expressions) if len(own.samples) == 1]
    scores: dict[int, np.ndarray] = {}
    for numbers in filter(None, [singles, *([number] for number in range(len(expressions)) if number not in singles)]):
        cohort = [expressions[number] for number in numbers]
        shared = set.intersection(*(set(own.genes) for own in cohort))
        genes = [gene for gene in min(cohort, key=lambda own: own.samples).genes if gene in shared]
        columns = np.array([signature.genes.index(gene) for gene in genes], dtype=int)
        if not signature.markers[:, columns].any(axis=1).all():
            raise InputError("the files of single samples have too few marker genes in common to be scored together")
        found = (signature.layered if layered else signature.flat)(
            np.vstack([own.on(genes)[0] for own in cohort]), columns
        )
        scores |= dict(zip(numbers, np.split(found, len(numbers)), strict=True))
    return [scores[number] for number in range(len(expressions))]


def deconvolve(expressions: list[Expression], signature: Immucellai, layered: bool) -> Iterator[Abundance]:
    """What the method cannot estimate, intervals and fit included, is missing."""
    names = [*signature.types, "infiltration"]
    for expression, scores in zip(expressions, _scores(expressions, signature, layered), strict=True):
        size, measured = len(scores), np.isin(signature.genes, expression.genes)
        blank = dict.fromkeys([*TYPE_NAMES, *SUBSET_NAMES, *names, "fit"], pa.nulls(size, pa.float64()))
        columns = {
            "sample": pa.array(expression.samples, pa.string()),
            **blank,
            **dict(zip(names, scores.T, strict=True)),
            "values": ["relative scores"] * size,
        }
        types = [
            {
                "name": name,
                "is_type": name in signature.types and name not in signature.parents,
                "markers_measured": int((own & measured).sum()),
            }
            | {
                "marker_coverage": round(float(measured[own].mean()), 2),
                "grade": "relative score",
                "validation_r": None,
            }
            for name, own in zip(names, [*signature.markers, signature.markers.any(axis=0)], strict=True)
        ]
        described = {
            "types": types,
            "parents": signature.parents,
            "values": "relative scores",
            "method": "immucellai" + " layered" * layered,
        }
        yield Abundance(pa.table(columns), expression.record | described)


def flat_features(expressions: list[Expression], signature: Immucellai, features: list[str]) -> list[np.ndarray]:
    return [
        scores[:, [signature.types.index(name) for name in features]]
        for scores in _scores(expressions, signature, layered=False)
    ]


def predict_response(expressions: list[Expression], signature: Immucellai) -> Iterator[pa.Table]:
    if (svm := signature.svm) is None:
        raise InputError(
            "this signature has no response model. Add one with: leukoflow train response --method immucellai"
        )
    for expression, abundances in zip(expressions, flat_features(expressions, signature, svm.features), strict=True):
        scores, responds = svm.predict(abundances)
        baseline = expression.record["five_gene_mean"]
        table = response_table(
            expression.samples, scores, None if baseline is None else np.array(baseline), svm.measured_auc
        )
        yield table.add_column(2, "class", pa.array(np.where(responds, "R", "NR"), pa.string()))
