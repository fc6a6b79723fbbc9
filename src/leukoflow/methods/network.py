"""A small feed-forward network as plain arrays."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np


@dataclass
class Network:
    """Rectified hidden layers and a linear output, on inputs centred by `centre`."""

    centre: np.ndarray
    weights: list[np.ndarray]
    biases: list[np.ndarray]

    def __call__(self, inputs: np.ndarray, measured: np.ndarray) -> np.ndarray:
        """Outputs for each row of `inputs`, which must hold 0 for the genes that were not `measured`.

        An unmeasured gene is not centred, so it counts as average rather than as absent. Later layers use doubles,
        so that a row's result does not depend, in any digit that we print, on where it falls in a block.
        """
        offset = self.biases[0] - np.where(measured, self.centre, 0).astype(np.float64) @ self.weights[0]
        values = inputs @ self.weights[0] + offset
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            values = np.maximum(values, 0, out=values) @ weight + bias
        return np.asarray(values)

    @classmethod
    def random(cls, centre: np.ndarray, widths: list[int], input_scale: float, rng: np.random.Generator) -> "Network":
        """He initialisation. `input_scale` is the typical length of a centred input row."""
        shapes = list(pairwise([len(centre), *widths]))
        spreads = [1 / input_scale] + [np.sqrt(2 / fan_in) for fan_in, _ in shapes[1:]]
        weights = [rng.normal(0, sd, shape).astype(np.float32) for sd, shape in zip(spreads, shapes, strict=True)]
        return cls(centre.astype(np.float32), weights, [np.zeros(width, dtype=np.float32) for width in widths])

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        arrays = {f"{name}.centre": self.centre}
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays |= {f"{name}.weight{layer}": weight.astype(np.float16), f"{name}.bias{layer}": bias}
        return arrays

    @classmethod
    def from_arrays(cls, name: str, arrays: dict[str, np.ndarray]) -> "Network":
        layers = range(sum(key.startswith(f"{name}.weight") for key in arrays))
        return cls(
            arrays[f"{name}.centre"],
            [arrays[f"{name}.weight{layer}"].astype(np.float32) for layer in layers],
            [arrays[f"{name}.bias{layer}"] for layer in layers],
        )


def softmax(scores: np.ndarray) -> np.ndarray:
    """Row-wise. Written here because importing scipy.special takes longer than labelling a small sample."""
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def logistic(scores: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 * (1 + np.tanh(scores / 2)))


def logit(chance: np.ndarray) -> np.ndarray:
    clipped = np.clip(chance, 1e-4, 1 - 1e-4)
    return np.asarray(np.log(clipped / (1 - clipped)))
