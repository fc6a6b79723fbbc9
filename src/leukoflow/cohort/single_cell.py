"""Gathers sample summaries into counts, shares, QC rows and marker genes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from leukoflow.cell_types import NON_IMMUNE, TYPES, State
from leukoflow.methods.cells import membership, types_of
from leukoflow.store.files import Record
from leukoflow.store.summary import SomeCells, Summary

TEXTBOOK_MARKERS = ["PTPRC", *(gene for cell_type in TYPES for gene in cell_type.marker_genes)]
FEW_CELLS = 100
_TOP_MARKERS = 8
_FEWEST_FOR_MARKERS = 10


@dataclass(frozen=True)
class GatheredCells:
    counts: pd.DataFrame
    """Samples by types and subsets."""
    types: list[str]
    qc: list[Record]
    markers: pd.DataFrame
    parents: dict[str, list[str]]
    some: dict[str, SomeCells]
    gate: list[float] | None
    """The slope and threshold of ImmunIC's line."""

    def shares(self) -> pd.DataFrame:
        cells = self.counts[self.types].sum(axis=1)
        shares = self.counts.div(cells.where(cells > 0), axis=0)
        immune = [name for name in self.types if name != NON_IMMUNE]
        return shares.assign(infiltration=shares[immune].sum(axis=1, min_count=1), cells=cells)


def gather_cells(summaries: Iterable[tuple[str, Summary]], with_markers: bool) -> GatheredCells:
    """Takes one summary at a time, so that memory does not grow with the cohort."""
    counts, qc, markers = {}, [], _Markers()
    some: dict[str, SomeCells] = {}
    states: list[State] = []
    gate = None
    for sample, summary in summaries:
        tally: dict[str, int] = dict.fromkeys(types_of(summary.states), 0)
        for state, cells in zip(summary.states, summary.cells.tolist(), strict=True):
            for name in filter(None, state):
                tally[name] = tally.get(name, 0) + cells
        counts[sample] = tally
        qc.append({"sample": sample, "assay": "single_cell", **_qc_row(summary.record)})
        states = list(dict.fromkeys(states + summary.states))
        gate = summary.record.get("gate")
        some |= {sample: summary.some} if summary.some.counts.shape[0] else {}
        if with_markers:
            markers.add(summary)
    parents = {
        subset: [state.cell_type for state in states if state.subset == subset] for _, subset in states if subset
    }
    return GatheredCells(
        pd.DataFrame.from_dict(counts, orient="index"), types_of(states), qc, markers.table(), parents, some, gate
    )


def _qc_row(record: Record) -> Record:
    libraries, statuses = record["libraries"], record["statuses"]
    row = {"cells": sum(statuses.values()), **statuses, **record["medians"], "libraries": len(libraries)}
    for name in ("empty_droplets", "pool_doublets", "pool_unassigned"):
        row[name] = sum(library.get(name, 0) for library in libraries)
    row |= describe_inputs(libraries)
    counted = statuses["ok"] + statuses["uncertain"]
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


class _Markers:
    """Expression by type over the cohort. A gene counts only in the samples that measured it."""

    def __init__(self) -> None:
        self.cells: dict[str, int] = defaultdict(int)
        self._genes = pd.Index([], dtype=object)
        self._sums = np.zeros((3, 0, 0))

    def add(self, summary: Summary) -> None:
        members = membership(summary.states).T
        cells, counts = members @ summary.cells, members @ summary.counts.astype(float)
        for name, number in zip(types_of(summary.states), cells, strict=True):
            self.cells[name] += int(number)
        genes = pd.Index(summary.genes)
        self._genes = self._genes.append(genes.difference(self._genes))
        grown = (0, 0), (0, len(self.cells) - self._sums.shape[1]), (0, len(self._genes) - self._sums.shape[2])
        self._sums = np.pad(self._sums, grown)
        level = 1e4 * counts * (cells / np.maximum(counts.sum(axis=1), 1e-9))[:, None]
        rows = [list(self.cells).index(name) for name in types_of(summary.states)]
        place = np.ix_(range(3), rows, self._genes.get_indexer(genes))
        self._sums[place] += np.stack([np.broadcast_to(cells[:, None], level.shape), members @ summary.detected, level])

    def table(self) -> pd.DataFrame:
        """For each type: the textbook markers, and the genes that this cohort's own cells set it apart by."""
        cells, detected, level = self._sums
        with np.errstate(invalid="ignore"):
            share, mean = detected / cells, level / cells
        enough = np.array(list(self.cells.values())) >= _FEWEST_FOR_MARKERS
        rows = []
        for number, name in enumerate(self.cells):
            if not self.cells[name]:
                continue
            others = enough & (np.arange(len(enough)) != number)
            top: list[str] = []
            if enough[number] and others.any():
                rest = np.nan_to_num(share[others])
                lead = np.nan_to_num(share[number]) - (rest.max(axis=0) + rest.mean(axis=0)) / 2
                top = [
                    self._genes[gene] for gene in np.argsort(-lead, kind="stable")[:_TOP_MARKERS] if lead[gene] > 0.05
                ]
            for kind, genes in (("textbook", TEXTBOOK_MARKERS), ("found", top)):
                places = zip(genes, self._genes.get_indexer(genes), strict=True)
                rows += [
                    (name, self.cells[name], gene, kind, share[number, at], mean[number, at])
                    for gene, at in places
                    if at >= 0
                ]
        columns = ["cell_type", "cells", "gene", "marker", "share_expressing", "mean_per_10k"]
        return pd.DataFrame(rows, columns=columns).dropna().round(3)
