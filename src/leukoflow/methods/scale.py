"""Recognises the scale of single-cell values, and undoes logs."""

import numpy as np
from scipy import sparse

from leukoflow.errors import InputError
from leukoflow.methods.cells import row_sums

LOG_BASES = {"log": np.e, "log2": 2.0, "log10": 10.0}
LARGEST_LOG = 25.0
"""log2 of a million is 20."""


def to_linear(values: np.ndarray, scale: str) -> np.ndarray:
    return np.expm1(values * values.dtype.type(np.log(LOG_BASES[scale]))) if scale in LOG_BASES else values


def detect_scale(cells: sparse.csr_array) -> str:
    """One of `counts`, `linear` and the logs, from some cells with no negative values.

    The base of a log shows in either of two ways: undone in the right base, all cells have one total, or each cell's
    two smallest values, which were one molecule and two, stand as 1 to 2.
    """
    cells = cells.astype(np.float64)
    cells.eliminate_zeros()
    cells = cells[np.diff(cells.indptr) > 0]
    if (cells.data % 1 == 0).all():
        return "counts"
    if cells.data.max() > LARGEST_LOG:
        return "linear"
    scales = ["linear", *LOG_BASES]
    totals = {scale: row_sums(to_linear(cells.data, scale), cells.indptr) for scale in scales}
    spread = {scale: float(np.median(np.abs(np.log(total / np.median(total))))) for scale, total in totals.items()}
    steadiest, runner_up = sorted(scales, key=spread.__getitem__)[:2]
    enough = cells.shape[0] >= 5
    if enough and spread[steadiest] < min(0.003, spread[runner_up] / 5):
        return steadiest
    distinct = (np.unique(row)[:2] for row in np.split(cells.data, cells.indptr[1:-1])[:300])
    if pairs := [pair for pair in distinct if len(pair) == 2]:
        undone = {scale: to_linear(np.array(pairs), scale) for scale in scales}
        error = {scale: float(np.median(np.abs(pair[:, 1] / pair[:, 0] - 2))) for scale, pair in undone.items()}
        if error[best := min(scales, key=error.__getitem__)] < 0.03:
            return best
    largest = cells.max(axis=1).toarray().ravel()
    if np.median(largest / (totals["linear"] / np.diff(cells.indptr))) > 6:
        return "linear"  # logs never span so wide a range within a cell
    for scale in LOG_BASES:
        powers = np.log10(totals[scale])
        if 3.9 < np.median(powers) < 6.01 and np.median(np.abs(powers - powers.round())) < 0.002:
            return scale
    if enough and spread[steadiest] < min(0.1, spread[runner_up] / 2):
        return steadiest
    raise InputError(
        "its values are not counts, and could be on more than one scale. Give the counts if you have them, or say "
        "which it is with --scale (linear, log, log2 or log10)"
    )
