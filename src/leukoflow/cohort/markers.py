"""The genes behind each type, over the cohort."""

from collections import Counter

import numpy as np
import pandas as pd

from leukoflow.cell_types import TYPES
from leukoflow.methods.cells import membership, types_of
from leukoflow.store.summary import Profile, Summary

TEXTBOOK_MARKERS = ["PTPRC", *(gene for cell_type in TYPES for gene in cell_type.marker_genes)]
_TOP_MARKERS = 8
_FEWEST_FOR_MARKERS = 10


def _widened(sums: np.ndarray, genes: int) -> np.ndarray:
    return np.pad(sums, ((0, 0), (0, genes - sums.shape[1]))) if genes > sums.shape[1] else sums


class Markers:
    """Expression by type over the cohort. A gene counts only in the samples that measured it."""

    def __init__(self) -> None:
        self._cells: Counter[str] = Counter()
        self._sums: dict[str, np.ndarray] = {}
        """For each type, three rows over the genes: the cells that measured it, that express it, and their levels."""

    def add(self, summary: Summary, profile: Profile, columns: np.ndarray) -> None:
        """`columns` are the places of the profile's genes among the cohort's."""
        members = membership(summary.states).T
        by_type = (members @ part for part in (summary.cells, profile.detected, profile.counts))
        for name, cells, expressing, counts in zip(types_of(summary.states), *by_type, strict=True):
            self._cells[name] += int(cells)
            sums = self._sums[name] = _widened(self._sums.get(name, np.zeros((3, 0))), columns.max() + 1)
            levels = 1e4 * counts * (cells / max(counts.sum(), 1e-9))
            for row, part in zip(sums, (cells, expressing, levels), strict=True):
                row[columns] += part

    def table(self, cohort_genes: pd.Index) -> pd.DataFrame:
        """For each type: the textbook markers, and the genes that this cohort's own cells set it apart by."""
        sums = np.array([_widened(own, len(cohort_genes)) for own in self._sums.values()])
        cells, detected, level = sums.reshape(len(sums), 3, len(cohort_genes)).swapaxes(0, 1)
        with np.errstate(invalid="ignore"):
            share, mean = detected / cells, level / cells
        enough = np.array(list(self._cells.values())) >= _FEWEST_FOR_MARKERS
        rows = []
        for number, name in enumerate(self._cells):
            if not self._cells[name]:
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
                    (name, self._cells[name], gene, kind, share[number, at], mean[number, at])
                    for gene, at in places
                    if at >= 0
                ]
        columns = ["cell_type", "cells", "gene", "marker", "share_expressing", "mean_per_10k"]
        return pd.DataFrame(rows, columns=columns).dropna().round(3)
