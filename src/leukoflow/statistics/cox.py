"""Cox regression, with tied times handled by Efron's method as in R.

The likelihood is written here as sums over arrays. That of statsmodels loops over the times of death in Python, which
takes half a minute for all pairs of types in a thousand patients.
"""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from leukoflow.statistics.result import Z_95, Result

_MOST_STEPS = 200
_LONGEST_STEP = 5.0
"""In log hazard between two patients. A category of one patient who dies first would otherwise swamp all the rest."""
_FAINT_INFORMATION = 1e-9
"""Added for every term, so that a covariate of which the deaths say nothing leaves the other terms as they are."""
_RUNAWAY = 10.0
"""A log hazard ratio for one standard deviation, or its error, beyond this means that the likelihood has no maximum."""


@dataclass(frozen=True)
class CoxFit:
    terms: list[Result]
    """Hazard ratios with Wald's tests."""
    proportional_p_values: np.ndarray
    """Small where a term's hazard ratio drifts over time."""
    log_likelihood: float


class _Likelihood:
    """Patients are in order of time, so that those at risk at a death are all from some row on."""

    def __init__(self, time: np.ndarray, event: np.ndarray, design: np.ndarray) -> None:
        order = np.argsort(time, kind="stable")
        self.time, self.event, self.design = time[order], event[order], design[order]
        deaths = self.time[self.event]
        self._at_risk_from = np.searchsorted(self.time, deaths)
        _, self._firsts, self._tie, sizes = np.unique(
            deaths, return_index=True, return_inverse=True, return_counts=True
        )
        self._gone = (np.arange(len(deaths)) - self._firsts[self._tie]) / sizes[self._tie]

    def _at_risk(self, values: np.ndarray) -> np.ndarray:
        """Sums for each death. At the k-th of d tied deaths, k/d of each of them counts as gone."""
        later = np.cumsum(values[::-1], axis=0)[::-1][self._at_risk_from]
        return np.asarray(later - self._gone[:, None] * np.add.reduceat(values[self.event], self._firsts)[self._tie])

    def at(self, slopes: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log likelihood, each death's Schoenfeld residuals (whose sum is the gradient), and the information."""
        design, scores = self.design, self.design @ slopes
        scores -= scores.max()
        risk = np.exp(scores)[:, None]
        total = self._at_risk(risk)
        mean = self._at_risk(risk * design) / total
        # Each patient's part in all the sums above, which gives the second moments without forming them.
        part = np.bincount(self._at_risk_from, 1 / total[:, 0], len(design)).cumsum()
        part[self.event] -= np.bincount(self._tie, self._gone / total[:, 0])[self._tie]
        information = design.T @ (design * risk * part[:, None]) - mean.T @ mean
        information += _FAINT_INFORMATION * np.eye(len(slopes))
        return float(scores[self.event].sum() - np.log(total).sum()), design[self.event] - mean, information


def _maximum(likelihood: _Likelihood, terms: int) -> np.ndarray | None:
    """Newton's method, with a step halved while it does harm, as it can on a skewed share."""
    slopes = np.zeros(terms)
    best, residuals, information = likelihood.at(slopes)
    for _ in range(_MOST_STEPS):
        step = np.linalg.solve(information, residuals.sum(axis=0))
        step /= max(np.ptp(likelihood.design @ step) / _LONGEST_STEP, 1)
        for _ in range(_MOST_STEPS):
            if best - 1e-9 <= (reached := likelihood.at(slopes + step))[0] <= 0:
                break
            step /= 2
        slopes, gain = slopes + step, reached[0] - best
        best, residuals, information = reached
        if abs(gain) < 1e-10:
            return slopes
    return None


def cox(time: np.ndarray, event: np.ndarray, design: np.ndarray, tested: int) -> CoxFit | None:
    """The terms are the first `tested` columns; the rest are adjusted for. None where a term has no estimate."""
    spread = design.std(axis=0)
    with np.errstate(all="ignore"):
        likelihood = _Likelihood(time, event, (design - design.mean(axis=0)) / spread)
        try:
            if (slopes := _maximum(likelihood, len(spread))) is None:
                return None
            log_likelihood, residuals, information = likelihood.at(slopes)
            covariance = np.linalg.inv(information)
        except np.linalg.LinAlgError:
            return None
        errors = np.sqrt(np.diag(covariance))
        if not (np.isfinite(errors).all() and (np.maximum(np.abs(slopes), errors)[:tested] < _RUNAWAY).all()):
            return None
        # Grambsch and Therneau's test: do the scaled Schoenfeld residuals rise or fall with the rank of time?
        when = stats.rankdata(likelihood.time)[likelihood.event]
        when -= when.mean()
        drift = (when @ residuals @ covariance) ** 2 * len(when) / (errors**2 * (when @ when))
        ratios = np.exp((slopes + np.outer([0, -Z_95, Z_95], errors)) / spread)
    terms = map(Result, *ratios, 2 * stats.norm.sf(np.abs(slopes / errors)))
    return CoxFit(list(terms)[:tested], stats.chi2.sf(drift[:tested], 1), log_likelihood)
