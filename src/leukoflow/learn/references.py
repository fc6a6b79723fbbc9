"""Labelled expression to learn from, and the choice of genes from it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from leukoflow.genes import GeneMap, gene_table

Kind = Literal["umi_cells", "read_cells", "profiles"]
_RECEPTOR_CHAIN = re.compile(r"TR[ABDG]C\d?|TRDV\d|TRGV9|TRAV1-2|IGH[MDE]|IGH[AG]\d|IGKC|IGLC\d")
_NOT_OF_A_TYPE = re.compile(r"MT-.*|MTRNR.*|RPS4Y\d|DDX3Y|EIF1AY|KDM5D|UTY|USP9Y")


class LabelMeans(NamedTuple):
    """For each distinct label: mean counts per million, the states that it allows, and its number of rows."""

    means: np.ndarray
    labels: np.ndarray
    sizes: np.ndarray


@dataclass(frozen=True)
class Reference:
    """One data set: single cells or mean profiles, on a linear scale."""

    name: str
    study: str
    kind: Kind
    genes: list[str]
    values: sparse.csr_array
    """A row for each cell or profile."""
    allowed: np.ndarray
    """Rows by the model's states: the states that the row's label leaves open."""
    measured: np.ndarray

    @classmethod
    def from_features(
        cls, name: str, study: str, kind: Kind, features: GeneMap, values: sparse.csr_array, allowed: np.ndarray
    ) -> "Reference":
        """Sum features into genes, and leave out the rows that have no label."""
        genes = sorted(features.measured)
        labelled = allowed.any(axis=1)
        by_gene = sparse.csr_array(values[labelled].astype(np.float32) @ features.selector(genes))
        return cls(name, study, kind, genes, by_gene, allowed[labelled], np.ones(len(genes), dtype=bool))

    @cached_property
    def gene_map(self) -> GeneMap:
        return GeneMap(self.genes)

    def on(self, genes: Sequence[str]) -> "Reference":
        """The same data with these genes as its columns."""
        own = self.gene_map
        values = sparse.csr_array(self.values @ own.selector(genes))
        return replace(self, genes=list(genes), values=values, measured=own.covers(genes))

    def label_means(self) -> LabelMeans:
        labels, index, sizes = np.unique(self.allowed, axis=0, return_inverse=True, return_counts=True)
        weights = 1e6 / np.maximum(self.values.sum(axis=1), 1e-9) / sizes[index]
        average = sparse.csr_array((weights, (index, np.arange(len(index)))))
        return LabelMeans((average @ self.values).toarray(), labels, sizes)


def candidate_genes(references: list[Reference]) -> list[str]:
    """Coding genes and receptor chains that most references measure.

    Mitochondrial and sex-linked genes are left out: they tell of a cell's handling or its donor, not of its type.
    """
    seen = Counter(gene for reference in references for gene in reference.genes)
    coding = gene_table().protein_coding
    return sorted(
        gene
        for gene, count in seen.items()
        if count >= 0.3 * len(references)
        and (gene in coding or _RECEPTOR_CHAIN.fullmatch(gene))
        and not _NOT_OF_A_TYPE.fullmatch(gene)
    )


def choose_genes(references: list[Reference], groups: np.ndarray, candidates: list[str], count: int) -> list[str]:
    """The `count` genes that best tell pairs of states apart, and pairs of `groups` (states by groups, boolean).

    States are only ever compared within one data set, so that a platform's favourite genes do not pass for markers.
    Each comparison is averaged over data sets, shrunk toward no difference, and gives up its best genes in turn.
    """
    classes = np.hstack([np.eye(len(groups), dtype=bool), groups.astype(bool)])
    size = classes.shape[1]
    total = np.zeros((size, size, len(candidates)), dtype=np.float32)
    seen = np.zeros_like(total)
    for reference in references:
        aligned = reference.on(candidates)
        means, labels, sizes = aligned.label_means()
        trusted = (sizes >= 8) | (reference.kind == "profiles")
        inside = ~(labels @ ~classes) & (trusted & labels.any(axis=1))[:, None]
        present = np.flatnonzero(inside.any(axis=0))
        levels = np.log(np.array([means[inside[:, k]].mean(axis=0) for k in present]).reshape(-1, len(candidates)) + 30)
        pairs = np.ix_(present, present)
        total[pairs] += (levels[:, None] - levels[None]) * aligned.measured
        seen[pairs] += aligned.measured
    disjoint = ~(classes.T @ classes) & seen.any(axis=2)
    return [candidates[gene] for gene in best_of_contrasts(total[disjoint] / (seen[disjoint] + 1), count)]


def best_of_contrasts(contrasts: np.ndarray, count: int) -> np.ndarray:
    """The columns that come up first when each row gives its highest in turn."""
    ranks = np.argsort(np.argsort(-contrasts, axis=1, kind="stable"), axis=1)
    best = np.where(contrasts > 0, ranks, contrasts.shape[1]).min(axis=0) - 0.1 * contrasts.max(axis=0)
    return np.sort(np.argsort(best, kind="stable")[:count])
