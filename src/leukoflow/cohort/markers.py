"""The genes behind each type, over the cohort."""

from collections import defaultdict

import numpy as np
import pandas as pd

from leukoflow.cell_types import TYPES, State
from leukoflow.methods.cells import membership, types_of
from leukoflow.store.summary import Profile

TEXTBOOK_MARKERS = ["PTPRC", *(gene for cell_type in TYPES for gene in cell_type.marker_genes)]
_TOP_MARKERS = 8
_FEWEST_FOR_MARKERS = 10


class Markers:
    """Expression by type over the cohort. A gene counts only in the samples that measured it."""

    def __init__(self) -> None:
        self.cells: dict[str, int] = defaultdict(int)
        self._sums = np.zeros((3, 0, 0))

    def add(self, states: list[State], cells: np.ndarray, profile: Profile, columns: np.ndarray) -> None:
        """`columns` are the places of the profile's genes among the cohort's."""
        members, names = membership(states).T, types_of(states)
        cells, counts = members @ cells, members @ profile.counts.astype(float)
        for name, number in zip(names, cells, strict=True):
            self.cells[name] += int(number)
        lacking = np.maximum(np.array([3, len(self.cells), columns.max() + 1]) - self._sums.shape, 0)
        if lacking.any():
            self._sums = np.pad(self._sums, [(0, more) for more in lacking])
        level = 1e4 * counts * (cells / np.maximum(counts.sum(axis=1), 1e-9))[:, None]
        for name, *parts in zip(names, cells, members @ profile.detected, level, strict=True):
            for sums, part in zip(self._sums[:, list(self.cells).index(name)], parts, strict=True):
                np.add.at(sums, columns, part)

    def table(self, cohort_genes: pd.Index) -> pd.DataFrame:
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
                    cohort_genes[gene] for gene in np.argsort(-lead, kind="stable")[:_TOP_MARKERS] if lead[gene] > 0.05
                ]
            for kind, genes in (("textbook", TEXTBOOK_MARKERS), ("found", top)):
                places = zip(genes, cohort_genes.get_indexer(genes), strict=True)
                rows += [
                    (name, self.cells[name], gene, kind, share[number, at], mean[number, at])
                    for gene, at in places
                    if at >= 0
                ]
        columns = ["cell_type", "cells", "gene", "marker", "share_expressing", "mean_per_10k"]
        return pd.DataFrame(rows, columns=columns).dropna().round(3)
