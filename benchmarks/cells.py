"""Single-cell accuracy on studies left out of training, beside the peers. Run `python -m training cells` first."""

import pandas as pd

from benchmarks.markdown import show
from leukoflow.cell_types import SUBSET_NAMES, TYPE_NAMES
from training.data import DATA
from training.held_out.cell_scores import calibration_error, correct, recall_by_type, subset_f1, type_measures
from training.held_out.cells import doublets_flagged, label_held_out
from training.held_out.subsets import CELLTYPIST_SUBSETS

METHODS = {
    "leukoflow": "cell_type",
    "ImmunIC": "immunic",
    "CellTypist": "celltypist",
    "CellTypist, majority vote": "celltypist_vote",
}


def with_peers(cells: pd.DataFrame) -> pd.DataFrame:
    peers = (
        pd.read_parquet(DATA / "peers" / "single_cell_labels.parquet").astype(str).rename(columns={"cell": "barcode"})
    )
    peers["celltypist_subset"] = peers["celltypist_fine"].map(CELLTYPIST_SUBSETS)
    return cells.merge(peers, on=["set", "barcode"], how="left", validate="one_to_one")


def accuracy_by_set(cells: pd.DataFrame) -> pd.DataFrame:
    accuracy = {name: correct(cells, column).groupby(cells["set"]).mean() for name, column in METHODS.items()}
    return pd.DataFrame({"Cells": cells.groupby("set").size(), **accuracy}).rename_axis("Set")


def main() -> None:
    cells = with_peers(label_held_out())
    f1 = pd.DataFrame({"leukoflow": subset_f1(cells, "subset"), "CellTypist": subset_f1(cells, "celltypist_subset")})
    doublets = doublets_flagged()
    measures = pd.DataFrame({name: type_measures(cells, column) for name, column in METHODS.items()})
    measures.loc["Subsets, mean F1"] = f1.mean()
    measures.loc["Expected calibration error", "leukoflow"] = calibration_error(cells, "cell_type")
    measures.loc["Doublets of two lineages flagged", "leukoflow"] = doublets.mean()
    measures.loc["Single cells flagged as doublets", "leukoflow"] = (
        (cells["status"] == "doublet").groupby(cells["set"]).mean().mean()
    )
    third_of_gap = f1["CellTypist"].mean() + (1 - f1["CellTypist"].mean()) / 3
    measures["Target"] = ["0.94", "0.87", "0.90", "0.98", "0.98", f"{third_of_gap:.3f}", "≤ 0.04", "0.80", "≤ 0.03"]
    show("Summary", measures.rename_axis("Measure"))
    recall = pd.DataFrame({name: recall_by_type(cells, column) for name, column in METHODS.items()})
    show("Recall by type", recall.reindex(TYPE_NAMES).rename_axis("Type"), 2)
    show("F1 by subset", f1.reindex(SUBSET_NAMES).dropna().rename_axis("Subset"), 2)
    by_status = correct(cells, "cell_type").groupby([cells["status"], cells["set"]]).mean().groupby("status").mean()
    share = pd.crosstab(cells["set"], cells["status"], normalize="index").mean()
    show("By status", pd.DataFrame({"Share of cells": share, "Accuracy": by_status}).rename_axis("Status"))
    show("Accuracy by set", accuracy_by_set(cells).assign(**{"Doublets flagged": doublets}), 2)
    show("Sets with few genes", accuracy_by_set(with_peers(label_held_out(full=False))), 2)


if __name__ == "__main__":
    main()
