"""Draws bulk samples of known composition from an atlas, as sequencing and arrays would measure them."""

from dataclasses import dataclass, field

import numpy as np

from leukoflow.cell_types import NON_IMMUNE, State
from leukoflow.genes import lengths_of
from leukoflow.learn.harmonise import FLOOR, Atlas
from leukoflow.learn.noise import Noise, shares
from leukoflow.methods.cells import membership, types_of

BATCH = 16
"""Samples that share one platform, one set of profiles and one set of hidden genes."""
_BLENDED = 2


@dataclass(frozen=True)
class Setting:
    """A kind of specimen. Shares scatter log-normally around these medians."""

    frequency: float
    types: dict[str, float]
    spread: float
    subsets: dict[State, float] = field(default_factory=dict)
    """Weights within each type. A state that is not listed has 1."""


class MixtureSimulator:
    def __init__(
        self,
        atlas: Atlas,
        genes: list[str],
        states: list[State],
        mrna: np.ndarray,
        settings: list[Setting],
        rng: np.random.Generator,
    ) -> None:
        """`mrna` is each state's mRNA per cell. Draws that no setting claims are arbitrary mixtures and pure types."""
        self.atlas = atlas
        self.states = states
        self.mrna = mrna
        self.settings = settings
        self.rng = rng
        self.members = membership(states)
        self.noise = Noise(len(genes), rng)
        self.own = np.log(atlas.consensus + FLOOR).astype(np.float32)
        self.non_immune = np.array([state.cell_type == NON_IMMUNE for state in states])
        self.cumulative = [np.cumsum(weights) for weights in atlas.weights]
        lengths = np.log(lengths_of(genes))
        self.lengths = (lengths - lengths.mean()).astype(np.float32)
        immune, other = (self.own[rows].max(axis=0, initial=0) for rows in (~self.non_immune, self.non_immune))
        self.leukocyte_genes = immune > other + 1.5

    def draw(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A batch's linear expression, its measured genes, and each state's share of cells."""
        rng, cells = self.rng, self._composition()
        mrna = self.mrna * (self.members @ rng.lognormal(0, 0.25, self.members.shape[1]))
        rna = shares(cells * mrna * rng.lognormal(0, 0.08, cells.shape))
        blend = rng.dirichlet(np.full(_BLENDED, 2.0), cells.shape) * rna[..., None]
        expression = blend.reshape(BATCH, -1).astype(np.float32) @ self._profiles()
        expression *= self.noise.lognormal(0.45 * rng.uniform(0.3, 1.7), BATCH)
        return self._measure(expression), self._visible_genes(), cells.astype(np.float32)

    def _composition(self) -> np.ndarray:
        rng, (states, types) = self.rng, self.members.shape
        chosen = np.searchsorted(np.cumsum([setting.frequency for setting in self.settings]), rng.random())
        if chosen < len(self.settings):
            setting = self.settings[chosen]
            medians = np.array([setting.types.get(name, 1e-4) for name in types_of(self.states)])
            spread = setting.spread * rng.uniform(0.6, 1.5)
            by_type = medians * rng.lognormal(0, spread, (BATCH, types))
            by_type[:, self.members[self.non_immune].any(axis=0)] *= rng.lognormal(0, spread, (BATCH, 1))
            within = np.array([setting.subsets.get(state, 1) for state in self.states]) * rng.lognormal(
                0, 0.3 + 0.7 * spread, (BATCH, states)
            )
        else:
            present = rng.random((BATCH, types)) < rng.uniform(0, 0.9, (BATCH, 1))
            present[np.arange(BATCH), rng.integers(types, size=BATCH)] = True
            by_type = present * rng.gamma(1, size=(BATCH, types)) + 1e-6
            within = rng.gamma(rng.choice([0.3, 1.5]), size=(BATCH, states)) + 1e-6
        return np.asarray(within / (within @ self.members @ self.members.T) * (shares(by_type) @ self.members.T))

    def _profiles(self) -> np.ndarray:
        """A few profiles for each state, each somewhere between the consensus and one study's view."""
        rng, count = self.rng, len(self.states) * _BLENDED
        picks = zip(
            self.atlas.variants, self.cumulative, rng.random((len(self.states), _BLENDED)) * 0.999999, strict=True
        )
        views = np.vstack([variants[np.searchsorted(cumulative, draws)] for variants, cumulative, draws in picks])
        own = np.repeat(self.own, _BLENDED, axis=0)
        non_immune = np.repeat(self.non_immune, _BLENDED)
        reach = np.where(non_immune, 1, rng.uniform(0.2, 1, count)).astype(np.float32)[:, None]
        levels = np.maximum(np.exp(own + reach * (views - own)) - np.float32(FLOOR), 0)
        levels *= self.noise.lognormal(np.where(non_immune, 0.7, 0.3)[:, None], count)
        # Tumours and tissues come in more kinds than any atlas has: some genes go wild, and others go quiet.
        rows = np.flatnonzero(non_immune)
        wild = self.noise.normal(len(rows))
        levels[rows] += (
            (wild > np.where(self.leukocyte_genes, 2.4, 1.5))
            * np.where(self.leukocyte_genes, 3, 20)
            * self.noise.lognormal(1.2, len(rows))
        )
        levels[rows] *= np.where(self.leukocyte_genes, rng.random((len(rows), 1)) ** 2, 1)
        return np.asarray(levels)

    def _measure(self, expression: np.ndarray) -> np.ndarray:
        rng, array = self.rng, self.rng.random() < 0.4
        platform = self.atlas.platforms[rng.integers(len(self.atlas.platforms))] * np.float32(
            rng.random() * (rng.random() < 0.6)
        )
        platform = platform + np.float32(rng.normal(0, 0.25)) * self.lengths
        expression *= np.exp(platform) * self.noise.lognormal(0.6 * rng.uniform(0.3, 1.3) * (1.8 if array else 1), 1)
        if not array:
            depth = np.float32(10 ** rng.uniform(-0.3, 1.7))  # reads for each transcript per million
            return np.asarray(np.maximum(expression + np.sqrt(expression / depth) * self.noise.normal(BATCH), 0))
        expression *= self.noise.normal(1) < rng.uniform(1, 2.5)  # probes that do not work
        background = np.float32(10 ** rng.uniform(0.2, 1.7)) * self.noise.lognormal(rng.uniform(0.05, 0.8), 1)
        signal = expression + background * self.noise.lognormal(rng.uniform(0.05, 0.3), BATCH)
        return np.asarray(
            (signal / (1 + signal / np.float32(10 ** rng.uniform(3.3, 5)))) ** np.float32(rng.uniform(0.65, 1.05))
        )

    def _visible_genes(self) -> np.ndarray:
        """Nearly all genes, a random part, or a panel that favours those of leukocytes."""
        rng, choice = self.rng, self.rng.random()
        hidden = (
            rng.uniform(0, 0.1) if choice < 0.55 else rng.uniform(0.1, 0.5) if choice < 0.88 else rng.uniform(0.5, 0.85)
        )
        order = self.noise.normal(1)[0] + self.leukocyte_genes * rng.uniform(0, 1.5) * (choice > 0.8)
        return np.asarray(order >= np.quantile(order, hidden))
