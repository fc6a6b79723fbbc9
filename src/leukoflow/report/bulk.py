"""The section on how far to trust the bulk estimates."""

import pandas as pd

from leukoflow.cohort.bulk import GatheredBulk
from leukoflow.report.parts import Column, Section, Table
from leukoflow.report.samples import DESCRIPTIONS

_GRADES = {"cytometry": "against cytometry", "simulated": "on simulated mixtures only", "unchecked": "unchecked"}


def trust_section(bulk: GatheredBulk) -> Section:
    table, names = bulk.abundance, bulk.grades["name"]
    figures = pd.DataFrame(
        {suffix: [table[f"{name}{suffix}"].median() for name in names] for suffix in ("", "_low", "_high")}
    )
    rows = bulk.grades.assign(description=names.map(DESCRIPTIONS), grade=bulk.grades["grade"].map(_GRADES)).join(
        figures
    )
    columns = (
        Column("name", "Name"),
        Column("description", "Cells"),
        Column("", "Median share", ".1%"),
        Column("_low", "Median lower bound", ".1%"),
        Column("_high", "Median upper bound", ".1%"),
        Column("marker_coverage", "Markers measured", ".0%"),
        Column("grade", "Checked"),
        Column("validation_r", "Correlation in that check", ".2f"),
    )
    return Section(
        "Trust in the bulk estimates",
        "Each sample's 90% intervals are in abundance.tsv, and the grades in bulk_types.tsv. No public data holds the "
        "truth for Tr1, or for iTreg against nTreg: those rest on known markers and are unchecked.",
        [Table(rows, columns)],
        "Bulk shares are estimates of shares of cells, not of RNA. The correlation is between estimate and truth over "
        "the samples of studies that the model never saw: near 1 the order of samples can be trusted, and under 0.5 "
        "it says little. The cytometry was all on blood. Tumours were checked on sums of real single cells.",
    )
