"""Wilcoxon's tests, partial correlation and the area under a ROC curve."""

import numpy as np
from scipy import stats

from leukoflow.statistics.result import NO_RESULT, Z_95, Result

_EXACT_BELOW = 50
"""R's rule: exact p-values for smaller groups without ties."""


def _hodges_lehmann(estimates: np.ndarray, spread: float, p_value: float) -> Result:
    """Reorders the `estimates`, of which there may be millions."""
    size = len(estimates)
    cut = int(size / 2 - Z_95 * spread + 0.5)
    estimates.sort()
    low, high = (estimates[cut - 1], estimates[-cut]) if cut > 0 else (np.nan, np.nan)
    return Result(float(estimates[(size - 1) // 2] + estimates[size // 2]) / 2, low, high, float(p_value))


def rank_sum(values: np.ndarray, reference: np.ndarray) -> Result:
    """The effect is the median of all differences between the groups."""
    both, n, m = np.concatenate([values, reference]), len(values), len(reference)
    if min(n, m) < 2 or np.ptp(both) == 0:
        return NO_RESULT
    exact = max(n, m) < _EXACT_BELOW and len(np.unique(both)) == len(both)
    p_value = stats.mannwhitneyu(values, reference, method="exact" if exact else "asymptotic").pvalue
    return _hodges_lehmann(np.subtract.outer(values, reference).ravel(), np.sqrt(n * m * (n + m + 1) / 12), p_value)


def signed_rank(differences: np.ndarray) -> Result:
    n = len(differences)
    if n < 2 or not differences.any():
        return NO_RESULT
    exact = n < _EXACT_BELOW and differences.all() and len(np.unique(np.abs(differences))) == n
    p_value = stats.wilcoxon(differences, correction=True, method="exact" if exact else "asymptotic").pvalue
    averages = np.add.outer(differences, differences)[np.triu_indices(n)] / 2
    return _hodges_lehmann(averages, np.sqrt(n * (n + 1) * (2 * n + 1) / 24), p_value)


def partial_correlation(x: np.ndarray, y: np.ndarray, covariates: np.ndarray, ranks: bool) -> Result:
    """The correlation of what the covariates leave of `x` and of `y`. With `ranks`, all are ranked first."""
    columns = np.column_stack([x, y, covariates])
    columns = stats.rankdata(columns, axis=0) if ranks else columns
    given = np.column_stack([np.ones(len(x)), columns[:, 2:]])
    slopes, _, rank, _ = np.linalg.lstsq(given, columns[:, :2])
    rest, freedom = columns[:, :2] - given @ slopes, len(x) - rank - 1
    if freedom < 2 or (rest.std(axis=0) <= 1e-9 * np.abs(columns[:, :2]).max(axis=0)).any():
        return NO_RESULT
    r = float(np.clip(np.corrcoef(rest.T)[0, 1], -1 + 1e-12, 1 - 1e-12))
    low, high = np.tanh(np.arctanh(r) + np.array([-Z_95, Z_95]) * np.sqrt((1.06 if ranks else 1) / (freedom - 1)))
    return Result(r, low, high, 2 * stats.t.sf(abs(r) * np.sqrt(freedom / (1 - r * r)), freedom))


def area_under_curve(score: np.ndarray, positive: np.ndarray) -> Result:
    """With DeLong's interval on the logit scale, and the rank-sum test against 0.5."""
    high, low, ranks = score[positive], score[~positive], stats.rankdata(score)
    beaten = (ranks[positive] - stats.rankdata(high)) / len(low)
    beating = (ranks[~positive] - stats.rankdata(low)) / len(high)
    area = float(beaten.mean())
    if min(len(high), len(low)) < 2:
        return Result(area, np.nan, np.nan, np.nan)
    exact = max(len(high), len(low)) < _EXACT_BELOW and len(np.unique(score)) == len(score)
    p_value = float(stats.mannwhitneyu(high, low, method="exact" if exact else "asymptotic").pvalue)
    if not 0 < area < 1:
        return Result(area, np.nan, np.nan, p_value)
    error = np.sqrt(beaten.var(ddof=1) / len(high) + beating.var(ddof=1) / len(low)) / (area * (1 - area))
    bounds = 1 / (1 + (1 - area) / area * np.exp(np.array([Z_95, -Z_95]) * error))
    return Result(area, bounds[0], bounds[1], p_value)


def roc_curve(score: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates, from the highest threshold down."""
    from sklearn import metrics

    return metrics.roc_curve(positive, score)[:2]
