"""Cox regression, Kaplan-Meier curves and the log-rank test, through statsmodels."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.optimize import minimize
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight, survdiff

from leukoflow.statistics.ranks import Result

_RUNAWAY = 10.0
"""A log hazard ratio for one standard deviation beyond this means that the likelihood has no maximum."""


@dataclass(frozen=True)
class CoxFit:
    terms: list[Result]
    """Hazard ratios with Wald's tests."""
    proportional_p_values: np.ndarray
    """Small where a term's hazard ratio drifts over time."""
    log_likelihood: float


def cox(time: np.ndarray, event: np.ndarray, design: np.ndarray) -> CoxFit | None:
    """Ties are handled by Efron's method, as in R. None where the fit does not converge."""
    spread = design.std(axis=0)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            model = PHReg(time, (design - design.mean(axis=0)) / spread, event, ties="efron")
            # Newton's method alone can overshoot on a skewed share, so a line search brings it near first.
            near = minimize(
                lambda slopes: (-model.loglike(slopes), -model.score(slopes)), np.zeros(len(spread)), jac=True, tol=1e-2
            )
            fit = model.fit(start_params=near.x, tol=1e-10)
        except np.linalg.LinAlgError:
            return None
        if not (np.isfinite(fit.bse).all() and abs(fit.params[0]) < _RUNAWAY):
            return None
        # Grambsch and Therneau's test: do the scaled Schoenfeld residuals rise or fall with the rank of time?
        residuals, when = fit.schoenfeld_residuals[event], stats.rankdata(time)[event]
        when, covariance = when - when.mean(), fit.cov_params()
        drift = (when @ residuals @ covariance) ** 2 * event.sum() / (np.diag(covariance) * (when @ when))
        ratios = np.exp(np.column_stack([fit.params, fit.conf_int()]) / spread[:, None])
    terms = [Result(*row, p_value) for row, p_value in zip(ratios, fit.pvalues, strict=True)]  # type: ignore[call-arg]
    return CoxFit(terms, stats.chi2.sf(drift, 1), float(fit.llf))


def null_log_likelihood(time: np.ndarray, event: np.ndarray) -> float:
    return float(PHReg(time, np.zeros((len(time), 1)), event, ties="efron").loglike(np.zeros(1)))


def log_rank(time: np.ndarray, event: np.ndarray, group: np.ndarray) -> float:
    if len(set(group)) < 2:
        return np.nan
    try:
        return float(survdiff(time, event.astype(int), group)[1])
    except np.linalg.LinAlgError:  # a group that has left before the first event
        return np.nan


def kaplan_meier(time: np.ndarray, event: np.ndarray) -> dict[str, np.ndarray]:
    """The curve at 0 and at each time that a patient dies or is censored."""
    times = np.unique(np.append(time, 0))
    with np.errstate(all="ignore"):
        curve = SurvfuncRight(time, event.astype(int))
    survival = np.append(1, curve.surv_prob)[np.searchsorted(curve.surv_times, times, side="right")]
    at = np.searchsorted(times, time)
    return {
        "time": times,
        "survival": survival,
        "at_risk": len(time) - np.searchsorted(np.sort(time), times),
        "censored": np.bincount(at[~event], minlength=len(times)),
    }
