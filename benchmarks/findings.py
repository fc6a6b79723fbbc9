"""The papers' findings beside ours, and each test's false-positive rate when labels are shuffled."""

from typing import Any

import numpy as np
import pandas as pd

import leukoflow
from benchmarks.markdown import show
from leukoflow.analyses.answers import Study, answer
from leukoflow.analyses.measures import Amounts
from leukoflow.cell_types import SUBSET_NAMES, TYPE_NAMES
from leukoflow.cohort.study import gene_sets_from
from leukoflow.questions import Question
from training.data import DATA, labelled_cells

SHUFFLES = 30
CLAIMS: list[tuple[str, str, dict[str, Any], list[str]]] = [
    (
        "riaz",
        "On against before treatment, paired",
        {"group": "timepoint", "reference": "pre", "paired": True},
        ["Tc", "Gamma_delta", "DC"],
    ),
    (
        "riaz",
        "Responders against others, on treatment",
        {"group": "response", "reference": "0", "where": "timepoint=on"},
        ["Tc", "Gamma_delta", "DC"],
    ),
    (
        "riaz",
        "Responders against others, before",
        {"group": "response", "reference": "0", "where": "timepoint=pre"},
        ["Tc", "Gamma_delta", "DC"],
    ),
    (
        "tcga_chol",
        "Tumour against adjacent tissue, paired",
        {"group": "tissue", "reference": "normal", "paired": True},
        ["infiltration", "nTreg", "iTreg", "Tr1", "Tc", "NKT", "Monocyte"],
    ),
    ("tcga_coadread", "MSI against MSS", {"group": "msi", "reference": "MSS"}, ["Tc", "CD8_T", "NK"]),
]


def bulk_study(name: str, method: str = "leukoflow") -> Study:
    folder = DATA / "cohorts" / name
    signature = DATA / "published" if method == "immucellai" else None
    table = leukoflow.deconvolve(folder / "expression.parquet", method=method, signature=signature)
    values = table[[*TYPE_NAMES, *SUBSET_NAMES]].assign(**{"all immune": table["infiltration"]})
    samples = pd.read_csv(folder / "samples.tsv", sep="\t", dtype=object, keep_default_na=False).assign(assay="bulk")
    return Study(samples, {"bulk": Amounts(values, list(TYPE_NAMES), "scores" if signature else "shares", {})})


def claims() -> pd.DataFrame:
    rows: dict[str, dict[str, str]] = {}
    for name, title, asked, measures in CLAIMS:
        for column, method in (("ImmuCellAI, the authors' tables", "immucellai"), ("leukoflow", "leukoflow")):
            tests = answer([Question(test="wilcoxon", merge=True, **asked)], bulk_study(name, method))[
                "composition"
            ].set_index("measure")
            for measure in (own.replace("infiltration", "all immune") for own in measures):
                found = tests.loc[measure]
                rows.setdefault(f"{name}: {title}: {measure}", {})[column] = (
                    f"{'higher' if found.effect > 0 else 'lower'}, FDR {found.fdr:.2g}"
                )
    return pd.DataFrame(rows).T.rename_axis("Comparison")


def kang_study() -> Study:
    """The control cells of eight donors, with their authors' labels."""
    cells = labelled_cells("kang2018_ifnb")
    obs = pd.DataFrame({"sample": cells.obs["sample"], "label": cells.obs["label"]})[
        lambda own: own["sample"].str.endswith("ctrl") & (own["label"] != "Unknown")
    ]
    obs = obs[obs["label"].isin(["Monocyte", "CD4_T", "B"])]
    sums = cells[obs.index].to_df().groupby([obs["label"], obs["sample"]]).sum()
    counts = pd.crosstab(obs["sample"], obs["label"])
    samples = pd.DataFrame({"sample": counts.index, "assay": "single_cell", "arm": ["a", "b"] * 4})
    return Study(
        samples,
        {"single_cell": Amounts(counts, list(counts), "counts", {})},
        lambda kind, names: sums.loc[kind].loc[names],
        gene_sets_from(None),
    )


def false_positives() -> pd.DataFrame:
    tumours, rng = bulk_study("tcga_coadread"), np.random.default_rng(0)
    adjusted: dict[str, Any] = {"covariates": "age,sex", "merge": True}
    survival = Question(survival_time="os_days", survival_event="os_event", **adjusted)
    cases = [
        ("Moderated test", tumours, ["msi"], Question(group="msi", **adjusted), "composition", ["p_value"]),
        ("Wilcoxon", tumours, ["msi"], Question(group="msi", test="wilcoxon", merge=True), "composition", ["p_value"]),
        (
            "Partial correlation",
            tumours,
            ["stage"],
            Question(correlate=("stage",), **adjusted),
            "correlation",
            ["p_value"],
        ),
        (
            "Cox",
            tumours,
            ["os_days", "os_event"],
            survival,
            "survival",
            ["p_value", "log_rank_p_value", "proportional_p_value"],
        ),
        ("Genes", kang_study(), ["arm"], Question(group="arm"), "genes", ["p_value"]),
    ]
    rates: dict[str, list[float]] = {}
    for title, study, shuffled, question, table, columns in cases:
        real = study.samples.drop_duplicates("patient" if "patient" in study.samples else "sample")
        for _ in range(SHUFFLES):
            samples = real.assign(**dict(zip(shuffled, rng.permutation(real[shuffled].to_numpy()).T, strict=True)))
            tables = answer([question], Study(samples, study.amounts, study.pseudobulk, study.gene_sets))
            for column in columns:
                rates.setdefault(f"{title}: {column}", []).append((tables[table][column].dropna() < 0.05).mean())
            if table == "genes":
                rates.setdefault("Pathways: any listed at p < 0.05", []).append(
                    float("pathways" in tables and (tables["pathways"]["p_value"] < 0.05).any())
                )
    found = pd.DataFrame(rates)
    return pd.DataFrame({"Share under 0.05": found.mean(), "Standard error": found.sem()}).rename_axis("Test")


if __name__ == "__main__":
    show("The papers' comparisons", claims())
    show(f"False positives in {SHUFFLES} shuffles", false_positives())
