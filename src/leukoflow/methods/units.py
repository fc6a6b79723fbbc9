"""Recognises the units of bulk samples, each from its own values."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leukoflow.methods.scale import LARGEST_LOG

BASES = {"none": 0.0, "2": 2.0, "e": np.e, "10": 10.0}
_FEWEST_GENES = 30


@dataclass(frozen=True)
class Yardstick:
    """Genes that all cells express alike, with their usual log TPM and the log of their lengths."""

    genes: list[str]
    levels: np.ndarray
    lengths: np.ndarray

    def length_slope(self, linear: np.ndarray, measured: np.ndarray) -> np.ndarray:
        """How steeply each sample's excess over the usual level rises with gene length.

        It is 1 higher in counts than in the same sample's TPM, and lower where RNA was degraded or only 3' ends were
        read. Dividing by length to this power thus corrects any of them exactly once. With too few genes it is 0.
        """
        if measured.sum() < _FEWEST_GENES:
            return np.zeros(len(linear))
        seen = linear[:, measured]
        lengths = self.lengths[measured] - self.lengths[measured].mean()
        excess = (
            np.log(np.maximum(seen, 0) + 0.002 * np.median(seen, axis=1, keepdims=True) + 1e-9) - self.levels[measured]
        )
        slope = np.zeros(len(linear))
        for _ in range(4):  # clipping the residuals keeps a few lost or amplified genes from tilting the line
            residual = excess - slope[:, None] * lengths
            residual = np.clip(residual - np.median(residual, axis=1, keepdims=True), -1.5, 1.5)
            slope += residual @ lengths / (lengths @ lengths)
        return np.clip(slope, -1, 1.5)


class Extent(NamedTuple):
    """Figures of each sample over all its genes."""

    lowest: np.ndarray
    highest: np.ndarray
    at_lowest: np.ndarray
    """The share of genes at the lowest value."""
    totals: dict[str, np.ndarray]
    """The sum of the values, read as logs of value + 1 in each of `BASES`."""


def log_bases(extent: Extent) -> np.ndarray:
    """A key of `BASES` for each sample, or an empty string where it cannot be told.

    Logs are to base 2 by convention, unless another base makes the values add up to a million.
    """

    def adds_up(base: str, total: float) -> np.ndarray:
        return np.asarray(
            (extent.totals[base] > 0.6 * total) & (extent.totals[base] < 1.05 * total) & (extent.lowest >= 0)
        )

    fractions = adds_up("none", 1) | adds_up("none", 100)
    return np.select(
        [
            (extent.highest > LARGEST_LOG) | fractions,
            adds_up("2", 1e6),
            adds_up("e", 1e6),
            adds_up("10", 1e6),
            extent.highest > 7,
        ],
        ["none", "2", "e", "10", "2"],
        "",
    )


def name_units(extent: Extent, bases: np.ndarray, whole_numbers: np.ndarray, length_slope: np.ndarray) -> np.ndarray:
    total = np.choose([list(BASES).index(base) for base in bases], list(extent.totals.values()))
    linear = bases == "none"
    per_read = length_slope > 0.42
    per_million = (total > 0.6e6) & (total < 1.05e6)
    background = np.where(linear, extent.lowest, 2.0 ** np.minimum(extent.lowest, 50))
    array = (extent.at_lowest < 0.1) & ((background > 1.5) | (linear & (extent.lowest < 0))) & ~per_read
    counts = (whole_numbers & (np.abs(total - 1e6) > 2e4)) | (total > 3e6)
    return np.select(
        [array, counts, per_million & per_read, per_million, per_read],
        ["array", "counts", "cpm", "tpm", "counts"],
        "fpkm",
    )


def undo_logs(values: np.ndarray, bases: np.ndarray, lowest: np.ndarray) -> np.ndarray:
    """Samples by genes. The lowest value of a logged sample stands for zero, whatever its pseudocount was."""
    linear = values.astype(np.float64)
    for name in set(bases) - {"none"}:
        rows = bases == name
        linear[rows] = BASES[name] ** linear[rows] - BASES[name] ** np.minimum(lowest[rows, None], 0)
    return linear


def describe_units(units: str, log_base: str) -> str:
    """FPKM stands for any length-corrected values that do not add up to a million."""
    name = {"counts": "counts", "cpm": "CPM", "tpm": "TPM", "fpkm": "FPKM or the like", "array": "array signal"}[units]
    return name if log_base == "none" else f"{'ln' if log_base == 'e' else f'log{log_base}'} {name}"
