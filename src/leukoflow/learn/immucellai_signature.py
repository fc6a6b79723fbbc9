"""Builds ImmuCellAI's markers, reference profiles and compensation matrix, and its response machine.

docs/published-methods.md gives our reading of what the paper leaves open.
"""

from dataclasses import replace

import numpy as np

from leukoflow.methods.immucellai import Immucellai, ResponseSvm
from leukoflow.statistics.ranks import area_under_curve

CANDIDATES, FEWEST_MARKERS, MOST_MARKERS = 60, 10, 25
SIMULATED_TUMOURS, ROUNDS = 500, 10
_FOLDS = 5


def _kin(types: list[str], parents: dict[str, list[str]]) -> np.ndarray:
    child = np.array([np.isin(types, parents.get(name, [])) for name in types])
    return np.asarray(child | child.T)


def build_immucellai(
    types: list[str],
    parents: dict[str, list[str]],
    genes: list[str],
    profiles: np.ndarray,
    background: np.ndarray,
    tumours: np.ndarray,
    seed: int,
) -> Immucellai:
    """`profiles` is types by genes and `background` the highest non-immune level, in TPM. `tumours` are log2."""
    rng = np.random.default_rng(seed)
    logs = np.log2(profiles + 1)
    others = ~_kin(types, parents) & ~np.eye(len(types), dtype=bool)
    damped = np.log2(np.vstack([profiles, background]) + 8)
    rivals = [damped[np.append(row, True)] for row in others]
    lead = np.array(
        [own - (2 * rest.max(axis=0) + rest.mean(axis=0)) / 3 for own, rest in zip(damped, rivals, strict=False)]
    )
    candidates = np.argsort(np.argsort(-lead, axis=1, kind="stable"), axis=1) < CANDIDATES
    used = np.flatnonzero(candidates.any(axis=0))
    correlation = _correlations(np.maximum(logs - np.median(logs, axis=0), 0)[:, used], tumours[:, used], rng)
    markers = np.zeros_like(candidates)
    for number, row in enumerate(others):
        own, rest = correlation[number], correlation[row if row.any() else ~row]
        passes = candidates[number, used] & (own >= 0.6) & (own > rest.mean(axis=0) + 1.5 * rest.std(axis=0))
        order = np.lexsort((-lead[number, used], ~passes))
        markers[number, used[order[: np.clip(passes.sum(), FEWEST_MARKERS, MOST_MARKERS)]]] = True
    kept = markers.any(axis=0)
    signature = Immucellai(
        types,
        np.array(genes)[kept].tolist(),
        markers[:, kept],
        np.maximum(logs[:, kept], 1).round(4),
        np.eye(len(types)),
        parents,
        None,
    )
    return replace(signature, compensation=_compensation(signature, logs[:, kept], others))


def _correlations(profiles: np.ndarray, tumours: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Types by genes: the mean correlation of a gene with a type's weight, over rounds of simulated tumours."""
    scatter, rounds = (tumours - tumours.mean(axis=0)) / np.sqrt(len(tumours) - 1), []
    for _ in range(ROUNDS):
        weights = rng.random((SIMULATED_TUMOURS, len(profiles)))
        simulated = weights @ profiles + rng.normal(size=(SIMULATED_TUMOURS, len(tumours))) @ scatter
        x, y = ((part - part.mean(axis=0)) / np.maximum(part.std(axis=0), 1e-9) for part in (weights, simulated))
        rounds.append(x.T @ y / SIMULATED_TUMOURS)
    return np.asarray(np.mean(rounds, axis=0))


def _compensation(signature: Immucellai, logs: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Column j says how much of each set's score a pure sample of type j gives."""
    scores = np.maximum(signature.enrichment(logs, np.arange(logs.shape[1]), np.arange(len(logs))).T, 0)
    spill = scores / np.maximum(np.diag(scores), 1e-9) * ~np.eye(len(logs), dtype=bool)
    spill = spill * spill / np.maximum(spill.sum(axis=0), 1e-9) * others
    return np.asarray((spill * np.minimum(1, 0.5 / np.maximum(spill.sum(axis=0), 1e-9)) + np.eye(len(logs))).round(6))


def fit_svm(features: list[str], abundances: np.ndarray, responded: np.ndarray, seed: int) -> ResponseSvm:
    """Undersamples the larger class, then drops features one at a time while five-fold AUC does not fall."""
    from sklearn.feature_selection import SequentialFeatureSelector
    from sklearn.model_selection import StratifiedKFold
    from sklearn.svm import SVC

    rng, size = np.random.default_rng(seed), min(responded.sum(), (~responded).sum())
    rows = np.sort(
        np.concatenate([rng.permutation(np.flatnonzero(responded == side))[:size] for side in (False, True)])
    )
    known = abundances[rows]
    folds = StratifiedKFold(min(_FOLDS, size), shuffle=True, random_state=seed)
    selector = SequentialFeatureSelector(SVC(gamma="auto"), tol=0, direction="backward", scoring="roc_auc", cv=folds)
    kept = selector.fit(
        (known - known.mean(axis=0)) / np.maximum(known.std(axis=0, ddof=1), 1e-12), responded[rows]
    ).get_support()
    return ResponseSvm(np.array(features)[kept].tolist(), known[:, kept], responded[rows], None)


def checked_svm(
    features: list[str], abundances: np.ndarray, responded: np.ndarray, cohort: np.ndarray, seed: int
) -> ResponseSvm:
    """With its mean AUC on each cohort left out in turn, or on five folds of a single cohort."""
    from sklearn.model_selection import LeaveOneGroupOut, StratifiedKFold

    several = len(set(cohort)) > 1
    splitter = LeaveOneGroupOut() if several else StratifiedKFold(_FOLDS, shuffle=True, random_state=seed)
    aucs = []
    for seen, unseen in splitter.split(abundances, responded, cohort if several else None):
        svm = fit_svm(features, abundances[seen], responded[seen], seed)
        aucs.append(
            area_under_curve(
                svm.predict(abundances[unseen][:, np.isin(features, svm.features)])[0], responded[unseen]
            ).effect
        )
    return replace(fit_svm(features, abundances, responded, seed), measured_auc=round(float(np.mean(aucs)), 3))
