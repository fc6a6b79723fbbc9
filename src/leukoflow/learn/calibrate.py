"""Sets a cell model's confidence and doublet threshold from cells that it never saw."""

import numpy as np
from scipy.optimize import minimize

from leukoflow.methods.cell_model import Calibration
from leukoflow.methods.network import logit

SINGLES_FLAGGED = 0.024
"""The share of labelled cells to call doublets. Some of them are, since authors do not remove them all."""


def calibrate(chance: np.ndarray, right: np.ndarray, doublet_score: np.ndarray, weight: np.ndarray) -> Calibration:
    """Platt scaling of the uncalibrated `chance`, and a weighted quantile of the doublet scores."""
    odds, sign = logit(chance), np.where(right, 1, -1)

    def loss(line: np.ndarray) -> float:
        return float(np.average(np.logaddexp(0, -sign * (line[0] * odds + line[1])), weights=weight))

    slope, intercept = minimize(loss, [1.0, 0.0], bounds=[(0.2, 2), (-2, 2)]).x
    threshold = np.quantile(doublet_score, 1 - SINGLES_FLAGGED, weights=weight, method="inverted_cdf")
    return Calibration(
        round(float(slope), 3), round(float(intercept), 3), round(float(np.clip(threshold, 0.3, 0.95)), 3)
    )
