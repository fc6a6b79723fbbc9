"""Files that MultiQC picks up as custom content."""

import json
from html import escape

import pandas as pd

from leukoflow.cohort.gather import Cohort
from leukoflow.report.samples import ASSAY_NAMES

_QC = ["cells", "ok", "uncertain", "doublet", "low_quality", "median_counts", "median_genes", "fit", "marker_coverage"]


def custom_content(qc: pd.DataFrame, composition: pd.DataFrame, cohort: Cohort) -> dict[str, str]:
    files = {}
    for assay, rows in composition.groupby("assay", sort=False):
        scores = assay == "bulk" and cohort.has_scores
        parts = {
            "qc": ("quality", "table", qc[(qc["assay"] == assay) & qc["error"].isna()].set_index("sample").filter(_QC)),
            "composition": (
                "relative scores" if scores else "shares of cells",
                "table" if scores else "bargraph",
                rows.set_index("sample")[cohort.types[assay]],
            ),
        }
        for name, (words, plot, table) in parts.items():
            key = f"leukoflow_{assay}_{name}"
            title = f"leukoflow: {ASSAY_NAMES[assay].lower()} {words}"
            data = {
                escape(sample): {escape(column): value for column, value in row.dropna().items()}
                for sample, row in table.astype(float).iterrows()
            }
            settings = {"id": f"{key}_plot", "title": title} | (
                {"cpswitch": False, "tt_decimals": 3} if plot == "bargraph" else {}
            )
            files[f"multiqc/{key}_mqc.json"] = json.dumps(
                {"id": key, "section_name": title, "plot_type": plot, "pconfig": settings, "data": data}
            )
    return files
