"""The single-cell model: a gate, a network that names the lineage, and boosted trees that split the T cells."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from leukoflow.cell_types import NON_IMMUNE, T_TYPES, State
from leukoflow.methods.network import Network, logistic, logit, softmax
from leukoflow.methods.trees import load_trees

if TYPE_CHECKING:
    import xgboost


@dataclass(frozen=True)
class Calibration:
    """Fitted on studies that were left out of training. The defaults change nothing."""

    slope: float = 1.0
    intercept: float = 0.0
    doublet_threshold: float = 0.5

    def confidence(self, chance: np.ndarray) -> np.ndarray:
        return logistic(self.slope * logit(chance) + self.intercept)


@dataclass(frozen=True)
class CellModel:
    genes: list[str]
    states: list[State]
    gate_network: Network
    doublet_network: Network
    """It goes only by the genes that it sees, and fills in no unmeasured ones: a cell plus an average cell's markers
    would look like a doublet."""
    lineage_network: Network
    t_genes: np.ndarray
    """The columns that the trees read."""
    trees: np.ndarray
    """XGBoost's JSON as bytes. Empty when the model has no T cells to split."""
    calibration: Calibration = field(default_factory=Calibration)
    digest: str = ""

    @cached_property
    def immune(self) -> np.ndarray:
        return np.array([state.cell_type != NON_IMMUNE for state in self.states])

    @cached_property
    def is_t(self) -> np.ndarray:
        return np.array([state.cell_type in T_TYPES for state in self.states])

    @cached_property
    def booster(self) -> "xgboost.Booster":
        return load_trees(self.trees)

    def gate(self, expression: np.ndarray, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chance that each cell is immune, and that it is a doublet of two lineages."""
        immune = softmax(self.gate_network(expression, measured)) @ self.immune
        return immune, logistic(self.doublet_network(expression, measured)[:, 0])

    def state_scores(self, expression: np.ndarray, measured: np.ndarray) -> np.ndarray:
        return self.lineage_network(expression, measured)

    def within_gate(self, scores: np.ndarray, immune_chance: np.ndarray) -> np.ndarray:
        """The chance of each state, on the side of the gate that the cell fell on."""
        passed = immune_chance[:, None] > 0.5
        chances = softmax(np.where(self.immune == passed, scores, -np.inf))
        return np.asarray(chances * np.where(passed, immune_chance[:, None], 1 - immune_chance[:, None]))

    def tree_inputs(self, expression: np.ndarray, measured: np.ndarray) -> np.ndarray:
        """Marker genes, missing where unmeasured, and how many genes were seen, which says how much a zero means."""
        markers = np.where(measured[..., self.t_genes], expression[:, self.t_genes], np.nan)
        return np.column_stack([markers, np.count_nonzero(expression, axis=1)]).astype(np.float32)

    def split_t(self, expression: np.ndarray, measured: np.ndarray, t_scores: np.ndarray) -> np.ndarray:
        """The chance of each T state for a T cell, from the mean of the trees' scores and the network's."""
        if not len(self.trees) or not len(t_scores):
            return softmax(t_scores)
        margins = self.booster.inplace_predict(self.tree_inputs(expression, measured), predict_type="margin")
        return softmax((margins + t_scores) / 2)
