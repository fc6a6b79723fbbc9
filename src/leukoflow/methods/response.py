"""Scores a tumour for response to checkpoint blockade, from gene programmes with a known bearing on it."""

from dataclasses import dataclass

import numpy as np

from leukoflow.methods.network import logistic

FIVE_GENES = ["CD8A", "GZMA", "PRF1", "CXCL9", "IFNG"]


@dataclass(frozen=True)
class ResponseModel:
    genes: list[str]
    programmes: np.ndarray
    """Programmes by genes: true for a member."""
    centre: np.ndarray
    """Each gene's usual log2 level in tumours."""
    weights: np.ndarray
    """For each programme, the log odds of one more unit."""
    intercept: float
    measured_auc: float
    """On patients that the model never saw."""
    digest: str = ""

    def levels(self, log_expression: np.ndarray, measured: np.ndarray) -> np.ndarray:
        """Samples by programmes: the mean of its measured genes above their usual levels, or 0 if it has none."""
        members = self.programmes * measured
        return np.asarray(
            (log_expression - self.centre) @ (members / np.maximum(members.sum(axis=1, keepdims=True), 1)).T
        )

    def score(self, log_expression: np.ndarray, measured: np.ndarray) -> np.ndarray:
        return logistic(self.levels(log_expression, measured) @ self.weights + self.intercept)
