"""Labels cells from their counts. Every function treats each cell alone."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from leukoflow.cell_types import State

SCALE = 3000.0
"""Counts are scaled to this total over the model's genes, which is near a typical droplet's."""
EXPRESSION_STEPS, WEIGHT_STEPS = 1024, 128
"""Expression and the first layer's weights are whole multiples of one over these.

Their products and sums are then exact in single precision, so a cell's scores do not depend on the order in which a
matrix library adds them up: not on its neighbours, the block size, the threads or the machine.
"""


def normalise(counts: sparse.csr_array) -> sparse.csr_array:
    """log(1 + SCALE * counts / total), then each cell scaled to unit length.

    Both steps ignore a cell's depth, so counts, CPM and un-logged normalised values give the same result.
    """
    lengths = np.diff(counts.indptr)
    values = counts.data.astype(np.float32)
    values *= np.repeat(_inverse(row_sums(values, counts.indptr)) * np.float32(SCALE), lengths)
    np.log1p(values, out=values)
    values *= np.repeat(_inverse(np.sqrt(row_sums(values * values, counts.indptr))), lengths)
    values = np.rint(values * EXPRESSION_STEPS) / EXPRESSION_STEPS
    return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


def row_sums(values: np.ndarray, indptr: np.ndarray) -> np.ndarray:
    """The sum of each row of a compressed sparse matrix."""
    sums = np.zeros(len(indptr) - 1)
    filled = np.flatnonzero(np.diff(indptr))
    sums[filled] = np.add.reduceat(values, indptr[filled], dtype=np.float64)
    return sums


def _inverse(totals: np.ndarray) -> np.ndarray:
    return np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0).astype(np.float32)


class Call(NamedTuple):
    cell_type: np.ndarray
    subset: np.ndarray
    chance: np.ndarray
    """Of the type."""


def call(chances: np.ndarray, states: list[State]) -> Call:
    """The likeliest type, summed over its states, then its subset if one outweighs all the others together."""
    members = membership(states)
    by_type = chances @ members
    cell_type, chance = by_type.argmax(axis=1), by_type.max(axis=1)
    within = chances * members.T[cell_type]
    subsets = np.array([state.subset for state in states], dtype=object)[within.argmax(axis=1)]
    subsets[within.max(axis=1) <= chance / 2] = ""
    return Call(np.array(types_of(states), dtype=object)[cell_type], subsets, chance)


def types_of(states: list[State]) -> list[str]:
    return list(dict.fromkeys(state.cell_type for state in states))


def membership(states: list[State]) -> np.ndarray:
    """States by types: 1 where the state belongs to the type."""
    return np.array([[state.cell_type == name for name in types_of(states)] for state in states], dtype=np.float64)
