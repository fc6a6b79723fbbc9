"""Kaplan-Meier curves and the log-rank test, through statsmodels."""

import numpy as np
from statsmodels.duration.survfunc import SurvfuncRight, survdiff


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
