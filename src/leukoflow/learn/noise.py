"""Random distortions that both simulators use."""

import numpy as np


class Noise:
    """A bank of normal draws, since drawing them afresh would take most of a simulation's time."""

    def __init__(self, genes: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._windows = np.lib.stride_tricks.sliding_window_view(rng.standard_normal(1 << 21, dtype=np.float32), genes)

    def normal(self, rows: int) -> np.ndarray:
        return np.asarray(self._windows[self._rng.integers(len(self._windows), size=rows)])

    def lognormal(self, spread: float | np.ndarray, rows: int) -> np.ndarray:
        return np.asarray(np.exp(np.asarray(spread, dtype=np.float32) * self.normal(rows)))


def shares(values: np.ndarray) -> np.ndarray:
    """Each row divided by its sum."""
    return np.asarray(values / np.maximum(values.sum(axis=-1, keepdims=True), np.float32(1e-9)))
