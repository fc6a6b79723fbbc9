"""Fits a network by AdamW.

Plain NumPy runs these small networks twice as fast per core as JAX does, and lets users train with nothing more
installed.
"""

from collections.abc import Callable, Iterable

import numpy as np

from leukoflow.methods.network import Network

LossGradient = Callable[[np.ndarray], np.ndarray]
"""From a batch's outputs to the gradient of each row's loss."""


def gradients(
    network: Network, centred: np.ndarray, loss_gradient: LossGradient, dropout: float, rng: np.random.Generator
) -> list[np.ndarray]:
    """The gradient of the batch's mean loss: the weights', then the biases'."""
    layers = [centred]
    for weight, bias in zip(network.weights[:-1], network.biases[:-1], strict=True):
        hidden = np.maximum(layers[-1] @ weight + bias, 0)
        if dropout:
            hidden *= (rng.random(hidden.shape, dtype=np.float32) >= dropout) / np.float32(1 - dropout)
        layers.append(hidden)
    error = (loss_gradient(layers[-1] @ network.weights[-1] + network.biases[-1]) / len(centred)).astype(centred.dtype)
    of_weights: list[np.ndarray] = []
    of_biases: list[np.ndarray] = []
    for depth in reversed(range(len(layers))):
        of_weights.insert(0, layers[depth].T @ error)
        of_biases.insert(0, error.sum(axis=0))
        if depth:
            error = (error @ network.weights[depth].T) * (layers[depth] > 0) / np.float32(1 - dropout)
    return of_weights + of_biases


def descend(
    network: Network,
    batches: Iterable[tuple[np.ndarray, LossGradient]],
    *,
    steps: int,
    rate: float,
    decay: float,
    dropout: float,
    rng: np.random.Generator,
) -> None:
    """Update `network` in place, one step a batch of centred inputs. The rate warms up, then falls to 0."""
    parameters = network.weights + network.biases
    first_moments = [np.zeros_like(parameter) for parameter in parameters]
    second_moments = [np.zeros_like(parameter) for parameter in parameters]
    for step, (centred, loss_gradient) in zip(range(1, steps + 1), batches, strict=False):
        now = rate * min(step / (0.03 * steps), 1 - (step - 1) / steps)
        size = np.float32(now * np.sqrt(1 - 0.99**step) / (1 - 0.9**step))
        slopes = gradients(network, centred, loss_gradient, dropout, rng)
        for parameter, slope, first, second in zip(parameters, slopes, first_moments, second_moments, strict=True):
            # The offset keeps moments from decaying into subnormal numbers, which are many times slower.
            slope += np.float32(1e-15)
            first *= 0.9
            first += 0.1 * slope
            slope *= slope
            second *= 0.99
            second += 0.01 * slope
            change = np.sqrt(second, out=slope)
            change += 1e-7
            np.divide(first, change, out=change)
            change *= size
            parameter -= change
        for weight in network.weights:
            weight *= np.float32(1 - now * decay)
