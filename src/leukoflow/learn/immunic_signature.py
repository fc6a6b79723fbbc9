"""Builds ImmunIC's 0/1 marker matrix, its gate line and its CD4/CD8 trees from labelled cells."""

from dataclasses import replace

import numpy as np
import xgboost

from leukoflow.cell_types import NON_IMMUNE, T_TYPES, State
from leukoflow.learn.references import Reference, candidate_genes
from leukoflow.methods.immunic import SCALE, Immunic
from leukoflow.methods.trees import store_trees
from leukoflow.store.files import Record

MARKERS_A_PROFILE = 40
CELLS_A_SET, REPEATS = 1000, 5
RECIPE = {
    "max_depth": 3,
    "eta": 0.1,
    "lambda": 0,
    "gamma": 0.1,
    "alpha": 0.5,
    "subsample": 0.5,
    "objective": "binary:logistic",
    "nthread": 1,
    "max_bin": 32,
}
"""The paper's, but for the learning rate, which is that of the released model."""


def _scaled(reference: Reference, genes: list[str], rows: np.ndarray) -> np.ndarray:
    values = reference.values[rows]
    return np.asarray(
        (values @ reference.gene_map.selector(genes)).toarray()
        * (SCALE / np.maximum(values.sum(axis=1), 1e-9))[:, None]
    )


def _only(reference: Reference, states: np.ndarray) -> np.ndarray:
    return np.asarray(~(reference.allowed @ ~states))


def marker_matrix(references: list[Reference], states: list[State]) -> tuple[list[str], np.ndarray, list[str]]:
    """A profile for each immune state: the genes that it has plenty of, and other types little.

    The method correlates counts that are not logged, so a marker is worth its absolute excess, not its fold change.
    """
    genes, total, weight = candidate_genes(references), 0.0, 0.0
    for reference in references:
        means, labels, sizes = reference.label_means()
        trust = (
            labels
            / labels.sum(axis=1, keepdims=True) ** 2
            * (sizes / (sizes + 10) if reference.kind != "profiles" else 0.3 + 0 * sizes)[:, None]
        )
        total = total + trust.T @ np.sqrt(means @ reference.gene_map.selector(genes))
        weight = weight + np.outer(trust.sum(axis=0), reference.gene_map.covers(genes))
    levels = (total / (np.asarray(weight) + 0.02)) ** 2
    types = np.array(["T" if state.cell_type in T_TYPES else state.cell_type for state in states])
    profiles = []
    for level, name in zip(levels[types != NON_IMMUNE], types[types != NON_IMMUNE], strict=True):
        rivals = np.array(
            [levels[types == other].mean(axis=0) * (3 if other == NON_IMMUNE else 1) for other in set(types) - {name}]
        )
        excess = np.sqrt(level) - np.sqrt(rivals.max(axis=0)) - np.sqrt(rivals.mean(axis=0))
        profiles.append(np.argsort(np.argsort(-excess, kind="stable")) < MARKERS_A_PROFILE)
    used = np.any(profiles, axis=0)
    return np.array(genes)[used].tolist(), np.array(profiles, dtype=float)[:, used], types[types != NON_IMMUNE].tolist()


def fit_gate(signature: Immunic, references: list[Reference], states: list[State], rng: np.random.Generator) -> Immunic:
    """The line with the greatest sensitivity plus specificity, each data set counting alike on each side."""
    outside, parts = np.array([state.cell_type == NON_IMMUNE for state in states]), []
    for reference in references:
        for immune, rows in ((1, _only(reference, ~outside)), (0, _only(reference, outside))):
            if len(some := rng.permutation(np.flatnonzero(rows))[:CELLS_A_SET]):
                correlation, _, total = signature.correlate(_scaled(reference, signature.signature_genes, some))
                parts.append(
                    np.column_stack(
                        [correlation, total, np.full(len(some), immune), np.full(len(some), 1 / max(len(some), 20))]
                    )
                )
    correlation, total, is_immune, weight = np.vstack(parts).T
    if is_immune.all():
        return replace(signature, slope=0.0, threshold=0.0)
    gain = np.where(is_immune, -weight / (weight @ is_immune), weight / (weight @ (1 - is_immune)))
    lines = []
    for slope in np.geomspace(10, 30_000, 40):
        order = np.argsort(score := slope * correlation + total, kind="stable")
        cut = int((youden := np.cumsum(gain[order])).argmax())
        lines.append((youden[cut], round(slope, 1), round(float(score[order][cut : cut + 2].mean()), 1)))
    return replace(signature, slope=float(max(lines)[1]), threshold=max(lines)[2])


def fit_trees(
    references: list[Reference], states: list[State], rng: np.random.Generator, repeats: int
) -> tuple[list[str], np.ndarray, Record]:
    """The genes with any gain, trees on them, and a record of their gains and of repeats on fresh samples."""
    sides = [np.array([state.cell_type == name for state in states]) for name in ("CD4_T", "CD8_T")]
    sets = [(reference, [np.flatnonzero(_only(reference, side)) for side in sides]) for reference in references]
    sets = [(reference, rows) for reference, rows in sets if sum(map(len, rows))]

    def draw(genes: list[str]) -> tuple[np.ndarray, np.ndarray]:
        picks = [
            (reference, rng.permutation(own)[: CELLS_A_SET // 2], cd8)
            for reference, rows in sets
            for cd8, own in enumerate(rows)
        ]
        values = np.vstack(
            [np.log1p(_scaled(reference, genes, rows), dtype=np.float32) for reference, rows, _ in picks]
        )
        return values, np.concatenate([np.full(len(rows), cd8) for _, rows, cd8 in picks])

    def fit(values: np.ndarray, cd8: np.ndarray) -> xgboost.Booster:
        balance = {"scale_pos_weight": (cd8 == 0).sum() / cd8.sum(), "seed": int(rng.integers(2**31))}
        return xgboost.train(RECIPE | balance, xgboost.DMatrix(values, label=cd8), 100)

    genes = np.array(candidate_genes(references))
    values, cd8 = draw(genes.tolist())
    expressed = (values > 0).mean(axis=0) > 0.03
    gains = fit(values[:, expressed], cd8).get_score(importance_type="gain")
    ranked = {
        str(genes[expressed][int(name[1:])]): round(float(np.sum(gain)), 2)
        for name, gain in sorted(gains.items(), key=lambda item: -np.sum(item[1]))
        if np.sum(gain) > 1e-7
    }
    accuracies = []
    for _ in range(repeats):
        values, cd8 = draw(list(ranked))
        back = rng.random(len(cd8)) < 0.2
        accuracies.append(
            round(float(((fit(values[~back], cd8[~back]).inplace_predict(values[back]) > 0.5) == cd8[back]).mean()), 3)
        )
    return (
        list(ranked),
        store_trees(fit(*draw(list(ranked)))),
        {"cross_validation": accuracies, "important_genes": ranked},
    )


def build_immunic(
    references: list[Reference], states: list[State], seed: int, fallback: Immunic | None = None, repeats: int = REPEATS
) -> tuple[Immunic, Record]:
    """Without cells labelled both CD4_T and CD8_T, the trees are those of `fallback`."""
    rng, cells = np.random.default_rng(seed), [reference for reference in references if reference.kind != "profiles"]
    if fallback and not {"CD4_T", "CD8_T"} <= {state.cell_type for state in states}:
        t_genes, trees, record = fallback.t_genes, fallback.trees, {}  # type: ignore[var-annotated]
    else:
        t_genes, trees, record = fit_trees(cells, states, rng, repeats)
    return fit_gate(Immunic(*marker_matrix(references, states), 0, 0, t_genes, trees), cells, states, rng), record
