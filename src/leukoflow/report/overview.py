"""The report's opening sentences and its methods paragraph."""

import pandas as pd

from leukoflow import __version__
from leukoflow.errors import listing
from leukoflow.report.parts import Section, counted
from leukoflow.report.samples import ASSAY_NAMES, DESCRIPTIONS
from leukoflow.store.files import Record


def in_sentence(name: str) -> str:
    """A type's description, lower-cased unless it starts with an abbreviation."""
    words = DESCRIPTIONS.get(name, name)
    return words[0].lower() + words[1:] if name in DESCRIPTIONS and words[1].islower() else words


def cohort_findings(composition: pd.DataFrame, qc: pd.DataFrame, types: dict[str, list[str]]) -> list[str]:
    findings = []
    for assay, rows in composition.groupby("assay", sort=False):
        size = counted(len(rows), f"{ASSAY_NAMES[assay].lower()} sample")
        size += f" with {counted(int(rows['cells'].sum()), 'usable cell')}" if assay == "single_cell" else ""
        commonest = rows[types[assay]].median().dropna().nlargest(3)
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
    if model := provenance["models"].get("single_cell"):
        options = provenance["options"]
        sentences.append(
            f"Cells with fewer than {options['min_counts']} counts or {options['min_genes']} genes, or over "
            f"{options['max_mito']:g}% mitochondrial counts, were set aside. Each other cell was labelled by itself, "
            f"by two neural networks and, for T cells, XGBoost (model {model})."
        )
    credits = "Gene names are from HGNC, and cell-type ids from the Cell Ontology. Charts are drawn by Plotly.js (MIT)."
    return Section(
        "Methods",
        " ".join(sentences),
        [credits, "Options, versions and input checksums are in pipeline_info/run.json."],
    )
