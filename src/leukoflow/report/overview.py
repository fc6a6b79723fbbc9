"""The report's opening sentences and its methods paragraph."""

import pandas as pd

from leukoflow import __version__
from leukoflow.cohort.gather import Cohort
from leukoflow.errors import listing
from leukoflow.report.parts import Section, counted
from leukoflow.report.samples import ASSAY_NAMES, DESCRIPTIONS
from leukoflow.store.files import Record

_METHODS = {
    "single_cell": {
        "leukoflow": "Each other cell was labelled by itself, by neural networks and, for T cells, XGBoost",
        "immunic": "The others were labelled by ImmunIC, from Ha Youn Lee's laboratory",
    },
    "bulk": {
        "leukoflow": "Each bulk sample's shares were estimated from it alone, by neural networks and robust regression",
        "immucellai": "Bulk samples were given relative scores by ImmuCellAI (Miao 2020)",
        "immucellai layered": "Bulk samples were given relative scores by the layered form of ImmuCellAI (Miao 2020)",
    },
}


def in_sentence(name: str) -> str:
    """A type's description, lower-cased unless it starts with an abbreviation."""
    words = DESCRIPTIONS.get(name, name)
    return words[0].lower() + words[1:] if name in DESCRIPTIONS and words[1].islower() else words


def cohort_findings(composition: pd.DataFrame, qc: pd.DataFrame, cohort: Cohort) -> list[str]:
    findings = []
    for assay, rows in composition.groupby("assay", sort=False):
        size = counted(len(rows), f"{ASSAY_NAMES[assay].lower()} sample")
        size += f" with {counted(int(rows['cells'].sum()), 'usable cell')}" if assay == "single_cell" else ""
        if assay == "bulk" and cohort.has_scores:
            findings.append(f"The cohort has {size}. Their values are ImmuCellAI's relative scores, not shares.")
            continue
        commonest = rows[cohort.types[assay]].astype(float).median().dropna().nlargest(3)
        shares = ", ".join(f"{in_sentence(name)} ({share:.0%})" for name, share in commonest.items() if share > 0)
        findings.append(
            f"The cohort has {size}." + (f" By median share, the commonest are {shares}." if shares else "")
        )
    warned = qc.loc[qc["warnings"].fillna("") != "", "sample"]
    if len(warned):
        findings.append(f"The sample table has warnings for {counted(len(warned), 'sample')}: {listing(warned)}.")
    return findings


def methods_section(provenance: Record) -> Section:
    sentences = [f"Samples were profiled with leukoflow {__version__}."]
    if "single_cell" in provenance["models"]:
        sentences.append(
            (
                "Cells with fewer than {min_counts} counts or {min_genes} genes, or over {max_mito:g}% mitochondrial "
                "counts, were set aside."
            ).format(**provenance["options"])
        )
    for assay, method in provenance.get("methods", {}).items():
        sentences.append(f"{_METHODS[assay][method]} (model {provenance['models'][assay]}).")
    if model := provenance["models"].get("response"):
        sentences.append(f"Response was scored by model {model}.")
    questions = provenance["questions"]
    used = {
        "Shares were compared on the log-odds scale by linear models with moderated variances, as in propeller.": any(
            q["group"] and q["test"] == "moderated" for q in questions
        ),
        "Groups were compared by Wilcoxon's tests (SciPy).": any(
            q["group"] and q["test"] == "wilcoxon" for q in questions
        ),
        "Genes were tested on each patient's summed counts, as in limma-trend, and pathways by over-representation "
        "(gseapy). The built-in pathways are MSigDB v2025.1's Hallmark and Reactome sets (CC BY 4.0).": any(
            q["group"] and q["genes"] for q in questions
        ),
        "Survival was modelled by Cox regression with Efron's ties.": any(q["survival_time"] for q in questions),
        "False discovery rates are Benjamini and Hochberg's.": bool(questions),
    }
    sentences += [sentence for sentence, applies in used.items() if applies]
    credits = "Gene names are from HGNC, and cell-type ids from the Cell Ontology. Charts are drawn by Plotly.js (MIT)."
    return Section(
        "Methods",
        " ".join(sentences),
        [credits, "Options, versions and input checksums are in pipeline_info/run.json."],
    )
