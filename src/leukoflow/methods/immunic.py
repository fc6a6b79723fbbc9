"""ImmunIC, from Ha Youn Lee's laboratory: correlation with 0/1 leukocyte profiles, a linear gate, and XGBoost."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from leukoflow.cell_types import NON_IMMUNE, State
from leukoflow.methods.trees import load_trees

if TYPE_CHECKING:
    import xgboost

SCALE = 10_000.0


@dataclass(frozen=True)
class Immunic:
    signature_genes: list[str]
    profiles: np.ndarray
    """Profiles by genes, 0 or 1."""
    profile_types: list[str]
    """T cells of all kinds are `T`."""
    slope: float
    threshold: float
    """A cell is non-immune when slope * correlation + immune expression is below this."""
    t_genes: list[str]
    trees: np.ndarray
    own_names: bool = False
    """Whether genes match a file's own symbols and unknown features count in the total, as in the authors' program."""
    digest: str = ""

    @property
    def genes(self) -> list[str]:
        """A gene may stand twice: once in the signature, and once for the trees."""
        return self.signature_genes + self.t_genes

    @property
    def states(self) -> list[State]:
        names = (own for name in self.profile_types for own in (("CD4_T", "CD8_T") if name == "T" else (name,)))
        return [State(name) for name in dict.fromkeys([*names, NON_IMMUNE])]

    @cached_property
    def booster(self) -> "xgboost.Booster":
        return load_trees(self.trees)

    def correlate(self, scaled: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each cell: the largest Pearson correlation, to three decimals; its profile; and the total expression."""
        cells = scaled[:, : len(self.signature_genes)]
        total = cells.sum(axis=1)
        profiles = self.profiles - self.profiles.mean(axis=1, keepdims=True)
        spread = np.sqrt(np.maximum(np.einsum("ij,ij->i", cells, cells) - total**2 / cells.shape[1], 1e-12))
        correlations = (cells @ profiles.T / spread[:, None] / np.linalg.norm(profiles, axis=1)).round(3)
        return correlations.max(axis=1), correlations.argmax(axis=1), total

    def margin(self, correlation: np.ndarray, total: np.ndarray) -> np.ndarray:
        """Negative for non-immune cells."""
        return np.asarray(self.slope * correlation + total - self.threshold)

    def is_cd8(self, scaled: np.ndarray) -> np.ndarray:
        if not len(scaled):
            return np.zeros(0, dtype=bool)
        return np.asarray(self.booster.inplace_predict(np.log1p(scaled[:, len(self.signature_genes) :])) > 0.5)
