"""Fits the gate and the lineage network to simulated cells."""

from collections.abc import Callable, Iterator

import numpy as np

from leukoflow.learn.descent import LossGradient, descend
from leukoflow.learn.simulate_cells import SimulatedCells
from leukoflow.methods.cells import WEIGHT_STEPS
from leukoflow.methods.network import Network, softmax

BATCH = 512


def any_of_gradient(scores: np.ndarray, allowed: np.ndarray, mislabelled: float = 0.0) -> np.ndarray:
    """The gradient of -log(mislabelled + the chance of the allowed classes).

    A coarse label thus means "any of its children", and a cell that plainly belies its label stops pulling.
    """
    chances = softmax(scores)
    inside = (chances + 1e-12) * allowed
    total = inside.sum(axis=1, keepdims=True) + 1e-30
    return np.asarray((chances - inside / total) * total / (total + mislabelled))


def fit_network(
    cells: SimulatedCells,
    widths: list[int],
    gradient: Callable[[np.ndarray, np.ndarray], np.ndarray],
    *,
    centre: np.ndarray,
    passes: float,
    rng: np.random.Generator,
) -> Network:
    """`gradient` takes a batch's outputs and its row numbers. The weights are rounded as they will be stored."""
    count = len(cells.doublet)
    network = Network.random(centre, widths, 2.0, rng)
    centres = cells.batch_measured * network.centre

    def batches() -> Iterator[tuple[np.ndarray, LossGradient]]:
        while True:
            for rows in np.array_split(rng.permutation(count), max(count // BATCH, 1)):
                centred = cells.expression[rows].toarray()
                centred -= centres[cells.batch_of(rows)]
                yield centred, lambda scores, rows=rows: gradient(scores, rows)  # type: ignore[misc]

    descend(network, batches(), steps=int(passes * count / BATCH), rate=4e-3, decay=0.1, dropout=0.15, rng=rng)
    network.weights = [weight.astype(np.float16).astype(np.float32) for weight in network.weights]
    network.weights[0] = np.rint(network.weights[0] * WEIGHT_STEPS) / WEIGHT_STEPS
    return network
