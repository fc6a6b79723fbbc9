"""How often the cell simulator draws each labelled row."""

import numpy as np

from leukoflow.cell_types import State
from leukoflow.learn.noise import shares
from leukoflow.learn.references import Reference
from leukoflow.methods.cells import membership, types_of

RAREST_STATE = 0.008
"""Each state gets at least this share of draws from rows that can be nothing else. Coarse labels would otherwise let
a common state swallow it."""


def row_weights(references: list[Reference], states: list[State], prior: dict[str, float]) -> list[np.ndarray]:
    """Types as in `prior`, and a large study or label only a little more than a small one."""
    members = membership(states)
    weights = []
    for reference in references:
        _, label, sizes = np.unique(reference.allowed, axis=0, return_inverse=True, return_counts=True)
        per_label = 4.5 * sizes**0.6 if reference.kind == "profiles" else sizes**0.4
        weights.append(
            (per_label / sizes)[label] / np.sqrt(sum(other.study == reference.study for other in references))
        )
    weight = np.concatenate(weights)
    allowed = np.vstack([reference.allowed for reference in references])
    open_types = shares(1.0 * (allowed @ members > 0))
    wanted = np.array([prior.get(name, 1 / members.shape[1]) for name in types_of(states)])
    for _ in range(5):
        weight *= np.exp(open_types @ np.log(wanted / np.maximum(weight @ open_types, 1e-12)))
    exact = allowed & (allowed.sum(axis=1, keepdims=True) == 1)
    weight *= 1 + exact @ np.maximum(RAREST_STATE * weight.sum() / np.maximum(weight @ exact, 1e-12) - 1, 0)
    return np.split(weight, np.cumsum([len(part) for part in weights])[:-1])
