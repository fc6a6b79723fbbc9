"""Separates what a cell state expresses from what a study's platform adds."""

from dataclasses import dataclass

import numpy as np

from leukoflow.cell_types import NON_IMMUNE, State
from leukoflow.learn.references import Reference
from leukoflow.methods.cells import membership

FLOOR = 3.0
"""Added to counts per million before their log is taken."""
_FEWEST_CELLS = 10


@dataclass(frozen=True)
class Atlas:
    """Expression in transcripts per million of the anchoring platform."""

    consensus: np.ndarray
    """States by genes."""
    variants: list[np.ndarray]
    """For each state, the log(level + FLOOR) that each study suggests for it."""
    weights: list[np.ndarray]
    """For each state, how often to draw each variant."""
    platforms: np.ndarray
    """Studies by genes: the log of each gene's bias."""


@dataclass
class _Table:
    levels: np.ndarray
    allowed: np.ndarray
    measured: np.ndarray
    weight: np.ndarray
    anchor: bool
    bias: np.ndarray


def _table(reference: Reference, genes: list[str], anchor: bool, non_immune: np.ndarray) -> _Table:
    aligned = reference.on(genes)
    if reference.kind == "profiles":
        levels = aligned.values.toarray() * 1e6 / reference.values.sum(axis=1)[:, None]
        allowed = reference.allowed
        trust = np.ones(len(allowed))
    else:
        means, allowed, sizes = reference.label_means()
        enough = sizes >= min(_FEWEST_CELLS, sizes.max())
        levels = means[enough] @ reference.gene_map.selector(genes)
        allowed, trust = allowed[enough], (sizes / (sizes + 60))[enough]
    _, label, repeats = np.unique(allowed, axis=0, return_inverse=True, return_counts=True)
    # Many rows of one immune label are one opinion repeated. Non-immune rows are different kinds of cell.
    weight = trust / np.where(allowed @ non_immune, repeats[label] ** 0.3, repeats[label] ** 0.8)
    return _Table(levels, allowed, aligned.measured, weight, anchor, np.zeros(len(genes)))


def harmonise(references: list[Reference], states: list[State], genes: list[str], anchors: set[str]) -> Atlas:
    """Fits level = state x platform for each gene, by turns. `anchors` name the references on the wanted platform."""
    non_immune = np.array([state.cell_type == NON_IMMUNE for state in states])
    tables = [
        _table(reference, genes, reference.name in anchors or not anchors, non_immune) for reference in references
    ]
    members = membership(states)
    for _ in range(4):
        consensus = _consensus(tables, members)
        for table in tables:
            expected = table.allowed @ consensus / table.allowed.sum(axis=1, keepdims=True)
            weight = table.weight * np.where(table.allowed @ non_immune, 0.15, 1)
            if table.measured.mean() < 0.5:  # too few genes for their total to mean anything
                table.levels *= expected[:, table.measured].sum() / table.levels.sum()
            # Square roots let the states that express a gene set its bias, without one outlier doing so.
            table.bias = (
                2 * np.log((weight @ np.sqrt(table.levels) + 2) / (weight @ np.sqrt(expected) + 2)) * table.measured
            )
        anchored = [table for table in tables if table.anchor]
        shift = sum(table.bias for table in anchored) / (sum(table.measured for table in anchored) + 0.3)
        for table in tables:
            table.bias = (table.bias - shift) * table.measured
    consensus = _consensus(tables, members)
    variants, weights = zip(
        *(_variants(tables, consensus, members, state) for state in range(len(states))), strict=True
    )
    platforms = [
        table.bias for table in tables if table.measured.mean() > 0.7 and not (table.allowed @ non_immune).all()
    ]
    return Atlas(
        consensus, list(variants), list(weights), np.array(platforms or [np.zeros(len(genes))], dtype=np.float32)
    )


def _logs(table: _Table) -> np.ndarray:
    return np.asarray(np.log(table.levels * np.exp(-table.bias) + FLOOR))


def _consensus(tables: list[_Table], members: np.ndarray) -> np.ndarray:
    """Geometric means, which an impure sort moves little. A state with few rows leans on its type."""
    logs = np.vstack([_logs(table) for table in tables])
    allowed = np.vstack([table.allowed for table in tables])
    weights = np.vstack([np.outer(table.weight, table.measured) for table in tables])
    open_types = allowed @ members > 0
    one_type = open_types.sum(axis=1, keepdims=True) == 1

    def mean(rows: np.ndarray, prior: np.ndarray, strength: float) -> np.ndarray:
        return np.asarray((rows.T @ (weights * logs) + strength * prior) / (rows.T @ weights + strength))

    by_type = mean(open_types * np.where(one_type, 1, 0.02), np.median(logs, axis=0), 0.01)
    by_state = mean(allowed * one_type / allowed.sum(axis=1, keepdims=True) ** 3, members @ by_type, 0.1)
    return np.asarray(np.maximum(np.exp(by_state) - FLOOR, 0))


def _variants(
    tables: list[_Table], consensus: np.ndarray, members: np.ndarray, state: int
) -> tuple[np.ndarray, np.ndarray]:
    """A row of the state's own type, moved by the consensus fold change from its label to the state."""
    own = np.log(consensus[state] + FLOOR)
    rows, weights = [own[None]], [np.array([0.05])]
    siblings = members @ members[state] > 0
    for table in tables:
        related = ~(table.allowed @ ~siblings)
        allowed = table.allowed[related]
        size = allowed.sum(axis=1)
        departure = _logs(table)[related] - np.log(allowed @ consensus / size[:, None] + FLOOR)
        rows.append(own + departure * table.measured)
        weights.append(
            table.weight[related] * table.measured.mean() * np.where(allowed[:, state], 1 / np.sqrt(size), 0.03)
        )
    weight = np.concatenate(weights)
    return np.vstack(rows).astype(np.float32), weight / weight.sum()
