"""Bulk accuracy on studies left out of training, beside the peers. Run `python -m training bulk` first."""

import pandas as pd

import leukoflow
from benchmarks.markdown import show
from leukoflow.cell_types import NON_IMMUNE, SUBSET_NAMES, TYPE_NAMES
from leukoflow.methods.bulk import interval
from training.data import DATA, labelled_profiles
from training.held_out.bulk import mixture_pairs, mixture_table, model_without, pseudobulk_pairs, widening
from training.held_out.bulk_scores import (
    MAIN,
    REPEATED_SET,
    by_set_and_type,
    fine_by_type,
    main_by_set,
    mixture_sets,
    paired,
    truth_of,
)

PEERS = {
    "immucellai": "ImmuCellAI",
    "immucellai_layered": "ImmuCellAI, layered",
    "immucellai2": "ImmuCellAI 2.0",
    "cibersort": "CIBERSORT (re-implemented)",
    "quantiseq": "quanTIseq (re-implemented)",
    "epic": "EPIC",
    "xcell": "xCell",
}
SCORES_NOT_SHARES = ["ImmuCellAI", "xCell"]


def peer_scores() -> dict[str, pd.DataFrame]:
    every = pd.read_csv(
        DATA / "peers" / "bulk_estimates.tsv", sep="\t", dtype={"sample": str}, index_col=["method", "set", "sample"]
    ).sort_index()
    return {
        title: by_set_and_type(
            pd.concat(paired(name, truth_of(name), estimate=every.loc[method, name]) for name in mixture_sets())
        )
        for method, title in PEERS.items()
    }


def with_intervals(pairs: pd.DataFrame, measured: pd.DataFrame) -> pd.DataFrame:
    """Each set's intervals, with a width set on the other measured sets."""
    parts = []
    for name, one in pairs.dropna(subset="spread").groupby("set", sort=False):
        factor = one["type"].isin(MAIN).map(widening(measured[measured["set"] != name]))
        low, high = interval(one["estimate"].to_numpy(), (one["spread"] * factor).to_numpy())
        parts.append(one.assign(low=low.round(7), high=high.round(7)))
    return by_set_and_type(pd.concat(parts))


def main() -> None:
    measured, summed = mixture_pairs(), pseudobulk_pairs()
    scores = {"leukoflow": by_set_and_type(measured), **peer_scores()}
    by_set = {title: main_by_set(table) for title, table in scores.items()}
    fine = pd.DataFrame({title: fine_by_type(table)["r"] for title, table in scores.items()})
    summary = pd.DataFrame({title: table.mean() for title, table in by_set.items()}).loc[["r", "deviation", "rmse"]]
    summary.loc["rmse", SCORES_NOT_SHARES] = None
    summary.loc["fine"] = fine.mean()
    summary.index = pd.Index(
        ["Main types, mean r", "Correlation deviation", "RMSE", "Fine types, mean r over those it has"], name="Measure"
    )
    show("Summary", summary.assign(Target=["0.84", "≤ 0.19", "≤ 0.06", "0.50"]))
    intervals = with_intervals(measured, measured)
    tissue = with_intervals(summed, measured).groupby("type").mean(numeric_only=True)
    lines = leukoflow.deconvolve(
        labelled_profiles("hpa_cell_lines_tissues")[0], model=model_without("hpa_cell_lines_tissues")
    )
    counts, tpm = (
        leukoflow.deconvolve(mixture_table(name)).drop(columns="sample")
        for name in (REPEATED_SET, REPEATED_SET.removesuffix("_counts"))
    )
    checks = {
        "Main types: truth inside the interval": (main_by_set(intervals)["inside"].mean(), "0.85 to 0.95"),
        "Main types: width of the interval": (main_by_set(intervals)["width"].mean(), "≤ 0.20"),
        "Fine types: truth inside the interval": (fine_by_type(intervals)["inside"].mean(), ""),
        "Tissue pseudobulk: mean r over the twelve types": (tissue["r"].mean(), "0.85"),
        "Tissue pseudobulk: RMSE": (tissue["rmse"].mean(), ""),
        "Tissue pseudobulk: truth inside the interval": (tissue["inside"].mean(), ""),
        f"Of {len(lines)} non-blood cell lines, at least 95% non-immune": ((lines[NON_IMMUNE] >= 0.95).mean(), "0.90"),
        "Largest difference between counts and TPM": (
            (counts - tpm)[[*TYPE_NAMES, *SUBSET_NAMES]].abs().max(axis=None),
            "≤ 0.02",
        ),
    }
    show("Other checks", pd.DataFrame(checks, index=["leukoflow", "Target"]).T.rename_axis("Check"))
    show(
        "Main types, r by set",
        pd.DataFrame({title: table["r"] for title, table in by_set.items()}).rename_axis("Set"),
        2,
    )
    by_type = pd.DataFrame({title: table.groupby("type")["r"].mean() for title, table in scores.items()})
    show(
        "r by type",
        by_type.reindex(["T", "Lymphocyte", *TYPE_NAMES, *SUBSET_NAMES]).dropna(how="all").rename_axis("Type"),
        2,
    )
    show("Tissue pseudobulk by type", tissue.reindex(TYPE_NAMES).rename_axis("Type"), 2)


if __name__ == "__main__":
    main()
