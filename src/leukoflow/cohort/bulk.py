"""Gathers bulk results into shares, QC rows and the grades of the types."""

from dataclasses import dataclass

import pandas as pd

from leukoflow.cohort.single_cell import describe_inputs
from leukoflow.methods.bulk import POOR_FIT
from leukoflow.methods.units import describe_units
from leukoflow.store.abundance import Abundance, joined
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


def gather_bulk(results: list[Abundance]) -> GatheredBulk | None:
    if not results:
        return None
    qc = []
    for result in results:
        described = result.record["samples"]
        inputs = describe_inputs(result.record["libraries"])
        columns = (
            *(result.table[name].to_pylist() for name in ("sample", "fit")),
            described["units"],
            described["log_base"],
        )
        for sample, fit, units, base in zip(*columns, strict=True):
            warnings = {
                "it is unlike anything that the reference explains": fit is not None and fit < POOR_FIT,
                "under half of the marker genes were measured": inputs["marker_coverage"] < 0.5,
            }
            row = {"sample": sample, "assay": "bulk", **inputs, "scale": describe_units(units, base), "fit": fit}
            qc.append(row | {"warnings": "; ".join(text for text, applies in warnings.items() if applies)})
    whole = joined(results)
    return GatheredBulk(
        whole.table.to_pandas(),
        qc,
        pd.DataFrame(whole.record["types"]),
        whole.record["parents"],
        whole.record["values"] == "relative scores",
    )
