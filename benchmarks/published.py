"""ImmunIC and ImmuCellAI with our built-in signatures and with the authors' tables. Run `python -m training` first."""

import pandas as pd

import leukoflow
from benchmarks.cells import with_peers
from benchmarks.markdown import show
from leukoflow.statistics.scores import with_sums
from leukoflow.store.signatures import load_immucellai
from training.data import DATA, manifest
from training.folds import FOLDER, SHARING_DONORS
from training.held_out.bulk import mixture_table
from training.held_out.bulk_scores import by_set_and_type, fine_by_type, main_by_set, mixture_sets, paired, truth_of
from training.held_out.cell_scores import correct, type_measures
from training.held_out.cells import held_out_sets


def immunic() -> None:
    """Without the 500-count filter, as the authors' program was scored."""
    tables = []
    for name, fold, cells in held_out_sets():
        result = leukoflow.classify(cells, method="immunic", signature=FOLDER / f"immunic_{fold}", min_counts=0)
        tables.append(result.assign(set=name, label=cells.obs["label"].to_numpy()))
    cells = with_peers(pd.concat(tables, ignore_index=True).query("label != 'Unknown'"))
    columns = {"Built-in signature": "cell_type", "The authors' program": "immunic"}
    measures = pd.DataFrame({title: type_measures(cells, column) for title, column in columns.items()})
    split = cells[cells[["label", *columns.values()]].isin(["CD4_T", "CD8_T"]).all(axis=1)]
    gated = split[split["set"].map(manifest("single_cell")["label_source"]).str.startswith("protein-gated")]
    measures.loc["CD4 against CD8, protein-gated sets"] = [
        correct(gated, column).groupby(gated["set"]).mean().mean() for column in columns.values()
    ]
    show("ImmunIC", measures.rename_axis("Measure"))


def immucellai() -> None:
    rows = {}
    for title, authors in (("Built-in signature", None), ("The authors' tables", DATA / "published" / "immucellai")):
        for layered in (False, True):
            pairs = []
            for name in mixture_sets():
                signature = authors or (FOLDER / "immucellai" if name.split("_")[0] in SHARING_DONORS else None)
                result = leukoflow.deconvolve(
                    mixture_table(name), method="immucellai", signature=signature, layered=layered
                ).select_dtypes("number")
                sums = {"Other_T": result["Gamma_delta"] + result["NKT"], "Treg": result["nTreg"] + result["iTreg"]}
                pairs.append(paired(name, truth_of(name), estimate=with_sums(result.assign(**sums))))
            scores, svm = by_set_and_type(pd.concat(pairs)), load_immucellai(authors).svm
            means = main_by_set(scores).mean()
            rows[title + ", layered" * layered] = [
                means["r"],
                means["deviation"],
                fine_by_type(scores)["r"].mean(),
                None if layered or not svm else svm.measured_auc,
            ]
    show(
        "ImmuCellAI",
        pd.DataFrame(
            rows,
            pd.Index(
                ["Main types, mean r", "Correlation deviation", "Fine types, mean r", "Response, mean AUC"],
                name="Measure",
            ),
        ),
    )


if __name__ == "__main__":
    immunic()
    immucellai()
