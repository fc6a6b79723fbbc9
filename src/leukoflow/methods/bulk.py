"""Estimates cell shares in bulk expression. Every function treats each sample alone."""

from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from leukoflow.methods.network import Network, softmax

POOR_FIT = 0.4
MIN_MARKERS = 2
"""With fewer of its own markers measured, a type or subset cannot be estimated."""
_KNEE = 4.0
_ROUNDS = 20
_FAINT = 2.0
"""Added to both sides of a ratio, in transcripts per million, so that faint genes do not sway the regression."""


def above_floor(seen: np.ndarray) -> np.ndarray:
    """Takes off the level of a sample's faintest genes, which is an array's background or a pseudocount."""
    rank = seen.shape[1] // 20
    return np.asarray(np.maximum(seen - np.partition(seen, rank, axis=1)[:, [rank]], 0))


def _size(values: np.ndarray) -> np.ndarray:
    """A sample's scale, from square roots, so that a few huge genes do not set it."""
    return np.asarray(np.maximum(np.sqrt(values).mean(axis=-1, keepdims=True) ** 2, 1e-20))


def network_inputs(seen: np.ndarray, measured: np.ndarray, signature: np.ndarray) -> np.ndarray:
    """log(1 + 4x), where x is 1 for an ordinary level of the gene. `seen` has only the measured genes; others get 0."""
    relative = seen / (signature.mean(axis=0)[measured] + 10).astype(seen.dtype)
    values = np.zeros((len(seen), len(measured)), dtype=seen.dtype)
    values[:, measured] = np.log1p(relative * (_KNEE / _size(relative)))
    return values


def regress(seen: np.ndarray, signature: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Each state's share of the RNA, by multiplicative steps with momentum toward the least Hellinger distance.

    A gene counts less the further it is from the current mixture (Cauchy weights on the log ratio), since a tumour or
    a probe can put any one gene far off. Stopping early keeps states that look alike near their starting balance.
    """
    observed = seen * (_size(signature.mean(axis=0)) / _size(seen)) + _FAINT
    amounts, step = start.copy(), np.zeros_like(start)
    for _ in range(_ROUNDS):
        expected = amounts @ signature + _FAINT
        ratio = observed / expected
        weight = 1 / (expected * (1 + 0.4 * np.log(ratio) ** 2))
        pull = (weight * np.sqrt(ratio)) @ signature.T + 1e-30
        hold = weight @ signature.T + 1e-30
        step = 0.72 * step + 2 * np.log(pull / hold)
        amounts *= np.exp(step)
    return amounts


def angle(shares: np.ndarray) -> np.ndarray:
    """On this scale the error of a share hardly depends on its size."""
    return np.asarray(np.arcsin(np.sqrt(np.clip(shares, 0, 1))))


def interval(shares: np.ndarray, half_width: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`half_width` is an angle."""
    low, high = (np.sin(np.clip(angle(shares) + side * half_width, 0, np.pi / 2)) ** 2 for side in (-1, 1))
    return low, high


class Estimate(NamedTuple):
    """Samples by the model's outputs, and a fit for each sample."""

    shares: np.ndarray
    low: np.ndarray
    high: np.ndarray
    fit: np.ndarray


@dataclass(frozen=True)
class BulkModel:
    genes: list[str]
    types: list[str]
    outputs: list[str]
    """The types, the subsets and `infiltration`."""
    totals: np.ndarray
    """States by outputs: how much of each state an output counts."""
    signature: np.ndarray
    """States by genes, in transcripts per million."""
    mrna: np.ndarray
    """For each state, its mRNA per cell."""
    networks: list[Network]
    spread_network: Network
    """The log of the error, as an angle, that nine in ten simulated mixtures stay within."""
    components: np.ndarray
    """The directions in which simulated mixtures vary."""
    markers: np.ndarray
    """Outputs by genes: the genes that tell most about each."""
    widening: np.ndarray
    """For each output, how much wider real intervals must be than simulated ones."""
    grades: dict[str, dict[str, Any]]
    """For each output that was checked: its `grade` and its `validation_r`."""
    digest: str = ""

    def parents(self) -> dict[str, list[str]]:
        """For each subset, the types that it draws on."""
        overlaps = self.totals.T @ self.totals[:, : len(self.types)] > 0
        return {
            name: list(compress(self.types, row))
            for name, row in zip(self.outputs[:-1], overlaps, strict=False)
            if name not in self.types
        }

    def coverage(self, measured: np.ndarray) -> np.ndarray:
        return np.asarray((self.markers & measured).sum(axis=1) / np.maximum(self.markers.sum(axis=1), 1))

    def shares(self, seen: np.ndarray, values: np.ndarray, measured: np.ndarray) -> np.ndarray:
        """The mean of two estimates that err differently: the networks', and a regression started from their types."""
        by_networks = np.mean([softmax(network(values, measured)) for network in self.networks], axis=0)
        members = self.totals[:, : len(self.types)]
        start = (by_networks @ members / members.sum(axis=0)) @ members.T * self.mrna
        start = 0.9 * start / start.sum(axis=1, keepdims=True) + 0.1 / len(members)
        cells = regress(seen, self.signature[:, measured].astype(seen.dtype), start.astype(seen.dtype)) / self.mrna
        return np.asarray((by_networks + cells / cells.sum(axis=1, keepdims=True)) / 2 @ self.totals)

    def spread_inputs(self, shares: np.ndarray, measured: np.ndarray) -> np.ndarray:
        coverage = np.append(self.coverage(measured), measured.mean())
        return np.hstack([np.sqrt(shares), np.tile(coverage, (len(shares), 1))])

    def estimate(self, linear: np.ndarray, measured: np.ndarray) -> Estimate:
        seen = above_floor(linear[:, measured])
        values = network_inputs(seen, measured, self.signature)
        shares = self.shares(seen, values, measured)
        inputs = self.spread_inputs(shares, measured)
        spread = np.exp(self.spread_network(inputs, np.ones(inputs.shape[1], dtype=bool)))
        # Real errors vary less from case to case than simulated ones, and are a little larger near 0 and 1.
        spread = np.sqrt(spread * 0.1) / (4 * shares * (1 - shares) + 0.04) ** 0.1
        return Estimate(shares, *interval(shares, spread * self.widening), self._fit(values[:, measured], measured))

    def _fit(self, values: np.ndarray, measured: np.ndarray) -> np.ndarray:
        """The correlation, over genes, between a sample and the nearest that the reference's mixtures come to it."""
        basis = self.components[:, measured].astype(np.float64)
        centre = self.networks[0].centre[measured]
        weights = np.linalg.solve(basis @ basis.T + 1e-3 * np.eye(len(basis)), basis @ (values - centre).T)
        seen, explained = (part - part.mean(axis=1, keepdims=True) for part in (values, centre + weights.T @ basis))
        size = np.sqrt((seen**2).sum(axis=1) * (explained**2).sum(axis=1))
        return np.asarray(np.clip((seen * explained).sum(axis=1) / np.maximum(size, 1e-12), 0, 1))
