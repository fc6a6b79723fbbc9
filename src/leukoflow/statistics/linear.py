"""Linear models with variances moderated across features (Smyth 2004), as limma fits them for propeller."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats


@dataclass(frozen=True)
class LinearTests:
    """For the tested columns of the design. Arrays are features by columns, and NaN where a feature has no test."""

    effect: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray
    overall_p_value: np.ndarray
    """For each feature, of all tested columns together."""


def independent_columns(design: np.ndarray) -> np.ndarray:
    """Which columns add something to those before them."""
    basis, kept = np.zeros(design.shape[::-1]), np.zeros(design.shape[1], dtype=bool)
    for number, column in enumerate(design.T):
        rest = column - (basis[:number] @ column) @ basis[:number]
        if (length := np.linalg.norm(rest)) > 1e-7 * np.linalg.norm(column):
            basis[number], kept[number] = rest / length, True
    return kept


def moderated_tests(values: np.ndarray, adjusted: np.ndarray, tested: np.ndarray, trend: bool = False) -> LinearTests:
    """`values` is samples by features and may hold NaN. With `trend`, the prior variance follows a feature's mean."""
    features, columns = values.shape[1], tested.shape[1]
    effect, unscaled = np.full((2, features, columns), np.nan)
    variance, freedom, explained = np.full((3, features), np.nan)
    known = np.isfinite(values)
    by_pattern = defaultdict(list)
    for feature, pattern in enumerate(np.packbits(known, axis=0).T):
        by_pattern[pattern.tobytes()].append(feature)
    for these in by_pattern.values():
        rows = known[:, these[0]]
        kept = independent_columns(np.hstack([adjusted, tested])[rows])
        if not kept[-columns:].all() or rows.sum() <= kept.sum():
            continue
        basis = np.linalg.qr(adjusted[rows][:, kept[:-columns]])[0]
        x, y = (part - basis @ (basis.T @ part) for part in (tested[rows], values[np.ix_(rows, these)]))
        inverse = np.linalg.inv(x.T @ x)
        slopes = inverse @ x.T @ y
        effect[these] = slopes.T
        unscaled[these] = np.diag(inverse)
        freedom[these] = rows.sum() - kept.sum()
        variance[these] = ((y - x @ slopes) ** 2).sum(axis=0) / freedom[these]
        explained[these] = ((x @ slopes) ** 2).sum(axis=0)
    if (fitted := np.isfinite(variance)).any():
        level = np.nanmean(values[:, fitted], axis=0) if trend else None
        variance[fitted], freedom[fitted] = _squeeze(variance[fitted], freedom[fitted], level)
    error, df = np.sqrt(unscaled * variance[:, None]), freedom[:, None]
    margin = stats.t.isf(0.025, df) * error
    overall = stats.f.sf(explained / columns / variance, columns, freedom)
    return LinearTests(effect, effect - margin, effect + margin, 2 * stats.t.sf(np.abs(effect / error), df), overall)


def _squeeze(variance: np.ndarray, freedom: np.ndarray, level: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Fits a scaled F distribution to the variances by the moments of their logs, and gives the posterior."""
    floored = np.maximum(variance, 1e-5 * (np.median(variance) or 1))
    if len(variance) < 3:
        return floored, freedom
    logs = np.log(floored) - special.digamma(freedom / 2) + np.log(freedom / 2)
    basis = np.ones((len(logs), 1)) if level is None or len(logs) < 30 else _natural_spline(level)
    centre = basis @ np.linalg.lstsq(basis, logs)[0]
    excess = ((logs - centre) ** 2).sum() / (len(logs) - basis.shape[1]) - special.polygamma(1, freedom / 2).mean()
    if excess <= 1e-7:
        return (np.exp(centre) if basis.shape[1] > 1 else np.full(len(logs), floored.mean())), np.full(
            len(logs), freedom.sum()
        )
    half = optimize.brentq(lambda x: special.polygamma(1, x) - excess, 1e-6, 1e8)
    prior = np.exp(centre + special.digamma(half) - np.log(half))
    return (2 * half * prior + freedom * variance) / (2 * half + freedom), np.minimum(freedom + 2 * half, freedom.sum())


def _natural_spline(x: np.ndarray) -> np.ndarray:
    knots = np.unique(np.quantile(x, [0, 1 / 3, 2 / 3, 1]))
    cubes = [np.maximum(x - knot, 0) ** 3 / (knots[-1] - knot) for knot in knots[:-1]]
    return np.column_stack([np.ones(len(x)), x, *(cube - cubes[-1] for cube in cubes[:-1])])


def adjust(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's false discovery rate, over the tests that could be made."""
    p_values = np.asarray(p_values, dtype=float)
    rates, made = np.full(len(p_values), np.nan), np.isfinite(p_values)
    if made.any():
        rates[made] = stats.false_discovery_control(np.clip(p_values[made], 0, 1))
    return rates
