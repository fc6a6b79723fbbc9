"""Gathers sample summaries into counts, shares, QC rows and marker genes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
import pandas as pd

from leukoflow.cell_types import COUNTED, NON_IMMUNE, State, parents_in
from leukoflow.cohort.cell_map import MapCells, MapDraw
from leukoflow.cohort.markers import Markers
from leukoflow.methods.cells import types_of
from leukoflow.store.files import Record
from leukoflow.store.summary import Profile, Summary

FEW_CELLS = 100


@dataclass(frozen=True)
class GatheredCells:
    counts: pd.DataFrame
    """Samples by types and subsets."""
    types: list[str]
    qc: list[Record]
    markers: pd.DataFrame
    parents: dict[str, list[str]]
    drawn: MapCells | None
    gate: list[float] | None
    """The slope and threshold of ImmunIC's line."""

    def shares(self) -> pd.DataFrame:
        cells = self.counts[self.types].sum(axis=1)
        shares = self.counts.div(cells.where(cells > 0), axis=0)
        immune = [name for name in self.types if name != NON_IMMUNE]
        return shares.assign(infiltration=shares[immune].sum(axis=1, min_count=1), cells=cells)


def gather_cells(summaries: Iterable[tuple[str, Summary, Profile | None]]) -> GatheredCells:
    """Takes one summary at a time, so that memory does not grow with the cohort."""
    counts, qc, markers, drawn = {}, [], Markers(), MapDraw()
    column_of: dict[str, int] = defaultdict(count().__next__)
    states: list[State] = []
    gate = None
    for sample, summary, profile in summaries:
        tally: dict[str, int] = dict.fromkeys(types_of(summary.states), 0)
        for state, cells in zip(summary.states, summary.cells.tolist(), strict=True):
            for name in filter(None, state):
                tally[name] = tally.get(name, 0) + cells
        counts[sample] = tally
        qc.append({"sample": sample, "assay": "single_cell", **_qc_row(summary.record)})
        states = list(dict.fromkeys(states + summary.states))
        gate = summary.record.get("gate")
        if profile:
            columns = np.fromiter(map(column_of.__getitem__, profile.genes), np.int32)
            markers.add(summary, profile, columns)
            drawn.add(sample, profile.drawn, columns)
    parents = parents_in(states)
    table = pd.DataFrame.from_dict(counts, orient="index")
    genes = pd.Index(list(column_of))
    return GatheredCells(table, types_of(states), qc, markers.table(genes), parents, drawn.cells(len(genes)), gate)


def _qc_row(record: Record) -> Record:
    libraries, statuses = record["libraries"], record["statuses"]
    row = {"cells": sum(statuses.values()), **statuses, **record["medians"], "libraries": len(libraries)}
    for name in ("empty_droplets", "pool_doublets", "pool_unassigned"):
        row[name] = sum(library.get(name, 0) for library in libraries)
    row |= describe_inputs(libraries)
    counted = sum(statuses[status] for status in COUNTED)
    warnings = {
        f"only {counted} usable cells": counted < FEW_CELLS,
        "over 30% of cells are low quality": statuses["low_quality"] > 0.3 * row["cells"],
        "over 30% of labels are uncertain": statuses["uncertain"] > 0.3 * counted,
        "over 15% of cells are doublets": statuses["doublet"] > 0.15 * row["cells"],
        "under half of the marker genes were measured": row["marker_coverage"] < 0.5,
    }
    return row | {"warnings": "; ".join(text for text, applies in warnings.items() if applies)}


def describe_inputs(libraries: list[Record]) -> Record:
    """What was detected in a sample's files. Figures are those of the worst file."""
    words = ("file", "format", "layer", "genes_in", "scale")
    row: Record = {name: "; ".join(dict.fromkeys(library.get(name, "") for library in libraries)) for name in words}
    ways = (", ".join(f"{way}: {count}" for way, count in library["genes_matched_by"].items()) for library in libraries)
    return row | {
        "genes_measured": min(library["genes"] for library in libraries),
        "genes_summed": max(library["genes_summed"] for library in libraries),
        "genes_matched_by": "; ".join(dict.fromkeys(ways)),
        "marker_coverage": min(library["marker_coverage"] for library in libraries),
    }
