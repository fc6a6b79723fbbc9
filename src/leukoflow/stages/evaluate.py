"""Scores a cell table or an abundance table against the user's truth."""

from contextlib import ExitStack
from pathlib import Path

import pandas as pd
from scipy import stats

from leukoflow.analyses import Tables
from leukoflow.cell_types import COARSE_LABELS, NON_IMMUNE, SUBSET_NAMES, TYPE_NAMES
from leukoflow.cohort.study import amounts_of_labels
from leukoflow.errors import InputError, listing, reading
from leukoflow.readers.abundances import NOT_AMOUNTS, read_abundances
from leukoflow.readers.cells import open_cells
from leukoflow.readers.sheets import column_key, read_rows, read_sheet
from leukoflow.readers.source import Source
from leukoflow.statistics.ranks import area_under_curve, roc_curve
from leukoflow.statistics.scores import closeness, correlation_deviation, is_right, with_sums
from leukoflow.store.frames import read_result


def evaluate(result: Path, truth: Path, label: str) -> Tables:
    table = read_result(result)
    if "barcode" in table:
        return _score_cells(table, _true_labels(truth, label))
    if "sample" not in table:
        raise InputError(f"{result} is neither a table of cells nor one of abundances")
    return _score_bulk(table[table["assay"] == "bulk"] if "assay" in table else table, truth)


def _true_labels(path: Path, label: str) -> pd.Series:
    with reading(path), ExitStack() as stack:
        if path.suffix.lower() in (".h5ad", ".loom"):
            matrix = open_cells(Source(path), None, None, 1, stack)
            if (labels := matrix.cell_column(label)) is None:
                raise InputError(f"it has no column {label!r} that describes its cells. Name one with --label")
            truth = pd.Series(labels, matrix.barcodes.to_pylist())
        else:
            truth = pd.DataFrame(read_sheet(path, ("barcode", column_key(label)))).set_index("barcode")[
                column_key(label)
            ]
        if truth.index.has_duplicates:
            raise InputError(f"it has {listing(truth.index[truth.index.duplicated()], 3)} twice")
    return truth[~truth.isin(["", "NA", "Unknown"])]


def _score_cells(cells: pd.DataFrame, truth: pd.Series) -> Tables:
    scored = cells.assign(label=cells["barcode"].map(truth), called=cells["cell_type"].fillna("no type")).dropna(
        subset="label"
    )
    if scored.empty:
        raise InputError(
            f"no barcode of the result ({listing(cells['barcode'], 2)}) has a true label ({listing(truth.index, 2)})"
        )
    subsets = scored["label"].isin(SUBSET_NAMES)
    if unknown := sorted(set(scored["label"]) - {*TYPE_NAMES, *SUBSET_NAMES, *COARSE_LABELS, *scored["called"]}):
        raise InputError(
            f"the true labels {listing(unknown)} are not names that the result could have. Rename them, or call them "
            "Unknown"
        )
    right = is_right(scored["label"], scored["called"].mask(subsets, scored["subset"]))
    rows = []
    for name, hits in [("all cells", right), *right.groupby(scored["label"])]:
        low, high = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
        rows.append(
            {"measure": f"accuracy, {name}", "cells": len(hits), "value": hits.mean(), "low": low, "high": high}
        )
    tables = {"confusion": pd.crosstab(scored["label"], scored["called"]).reset_index().rename_axis(columns=None)}
    gated = scored[~subsets].dropna(subset="immune_score") if "immune_score" in scored else scored[:0]
    if (immune := (gated["label"] != NON_IMMUNE).to_numpy()).any() and not immune.all():
        area = area_under_curve(gated["immune_score"].to_numpy(), immune)
        rows.append(
            {
                "measure": "AUC of the gate",
                "cells": len(gated),
                "value": area.effect,
                "low": area.low,
                "high": area.high,
            }
        )
        rates = roc_curve(gated["immune_score"].to_numpy(), immune)
        tables["gate_roc"] = pd.DataFrame(dict(zip(("false_positive_rate", "true_positive_rate"), rates, strict=True)))
    return {"summary": pd.DataFrame(rows), **tables}


def _true_shares(path: Path, samples: list[str]) -> pd.DataFrame:
    """From cytometry as shares or percentages, from labelled single cells, or from a run's single-cell composition."""
    with reading(path):
        header = (
            []
            if path.suffix.lower() == ".parquet"
            else [column_key(name) for name in read_rows(path, ("sample", "cell_type"))[0]]
        )
    if "cell_type" in header:
        cells = amounts_of_labels(path)
        return cells.table.div(cells.table[cells.types].sum(axis=1), axis=0)
    if "assay" in header:
        return (
            read_result(path)
            .query("assay == 'single_cell'")
            .set_index("sample")
            .drop(columns=list(NOT_AMOUNTS), errors="ignore")
        )
    truth = read_abundances(path, samples)
    if truth.max(axis=None) > 100:
        raise InputError(
            f"{path}: the truth must be shares or percentages of all cells. Divide counts by each sample's total"
        )
    return truth / 100 if truth.max(axis=None) > 1.5 else truth


def _score_bulk(table: pd.DataFrame, truth_path: Path) -> Tables:
    scores = "values" in table or ("method" in table and table["method"].str.contains("relative").any())
    estimates = with_sums(table.set_index("sample").select_dtypes("number"))
    truth = _true_shares(truth_path, list(table["sample"]))
    rows = []
    for name in truth.columns.intersection(estimates.columns):
        if (
            len(both := pd.concat({"truth": truth[name], "estimate": estimates[name]}, axis=1).dropna()) >= 3
            and both["truth"].nunique() > 1
        ):
            rows.append({"measure": name, "samples": len(both), **closeness(both["truth"], both["estimate"])})
    if not rows:
        raise InputError(
            "the truth and the result share no type that varies in three samples. The truth has "
            f"{listing(truth.columns)} of {listing(truth.index, 3)}"
        )
    by_type = pd.DataFrame(rows).assign(**({"rmse": float("nan")} if scores else {}))
    summary = {
        "mean r": by_type["r"].mean(),
        "correlation deviation": correlation_deviation(by_type["r"]),
        "mean RMSE": by_type["rmse"].mean(),
    }
    return {"summary": pd.DataFrame(summary.items(), columns=["measure", "value"]), "by_type": by_type}
