"""Gathers bulk results into shares, QC rows and the grades of the types."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from leukoflow.cohort.single_cell import describe_inputs
from leukoflow.methods.bulk import POOR_FIT
from leukoflow.methods.units import describe_units
from leukoflow.store.abundance import Abundance
from leukoflow.store.files import Record


@dataclass(frozen=True)
class GatheredBulk:
    abundance: pd.DataFrame
    qc: list[Record]
    grades: pd.DataFrame
    """A row for each type and subset, with its marker coverage in the worst table."""
    parents: dict[str, list[str]]
    scores: bool

    @property
    def types(self) -> list[str]:
        return list(self.grades.loc[self.grades["is_type"], "name"])


def gather_bulk(results: Iterable[Abundance]) -> GatheredBulk | None:
    tables, qc, grades = [], [], []
    for result in results:
        tables.append(table := result.table.to_pandas())
        grades += result.record["types"]
        described, inputs = result.record["samples"], describe_inputs(result.record["libraries"])
        for sample, fit, units, base in zip(
            table["sample"], table["fit"], described["units"], described["log_base"], strict=True
        ):
            warnings = {
                "it is unlike anything that the reference explains": fit < POOR_FIT,
                "under half of the marker genes were measured": inputs["marker_coverage"] < 0.5,
            }
            row = {"sample": sample, "assay": "bulk", **inputs, "scale": describe_units(units, base), "fit": fit}
            qc.append(row | {"warnings": "; ".join(text for text, applies in warnings.items() if applies)})
    if not tables:
        return None
    every = pd.DataFrame(grades)
    worst = every.loc[every.groupby("name", sort=False)["markers_measured"].idxmin()]
    return GatheredBulk(
        pd.concat(tables, ignore_index=True),
        qc,
        worst.reset_index(drop=True),
        result.record["parents"],
        result.record["values"] == "relative scores",
    )
