"""Builds ImmunIC's 0/1 marker matrix, its gate line and its CD4/CD8 trees from labelled cells."""

from dataclasses import replace

import numpy as np
import xgboost

from leukoflow.cell_types import NON_IMMUNE, T_TYPES, State
from leukoflow.learn.cell_networks import any_of_gradient
from leukoflow.learn.references import Reference, candidate_genes
from leukoflow.learn.sampling import row_weights
from leukoflow.methods.immunic import SCALE, Immunic
from leukoflow.methods.trees import store_trees
from leukoflow.store.files import Record

MARKERS_A_PROFILE, CANDIDATES_A_PROFILE = 30, 50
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
    "scale_pos_weight": 1.5,
}
"""The paper's, with the released model's learning rate. CD8 cells count for more, as their markers often drop out."""


def _scaled(reference: Reference, genes: list[str], rows: np.ndarray) -> np.ndarray:
    values = reference.values[rows]
    return np.asarray(
        (values @ reference.gene_map.selector(genes)).toarray()
        * (SCALE / np.maximum(values.sum(axis=1), 1e-9))[:, None]
    )


def _thinned(reference: Reference, rows: np.ndarray, rng: np.random.Generator) -> Reference:
    """These cells, as if up to four times fewer of their molecules had been caught, so that the trees suit shallow
    data."""
    values = reference.values[rows]
    if reference.kind == "umi_cells":
        kept = np.repeat(4.0 ** -rng.random(len(rows)), np.diff(values.indptr))
        values.data = rng.binomial(np.rint(values.data).astype(np.int64), kept).astype(np.float32)
    return replace(reference, values=values)


def _evenly(reference: Reference, rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Some of the rows, with each label as often as any other, so that naive cells are not lost among memory cells."""
    _, label, sizes = np.unique(reference.allowed[rows], axis=0, return_inverse=True, return_counts=True)
    weight = 1 / (sizes[label] + 10)
    return np.asarray(rng.choice(rows, count, p=weight / weight.sum()))


def _only(reference: Reference, states: np.ndarray) -> np.ndarray:
    return np.asarray(~(reference.allowed @ ~states))


def _profile_types(states: list[State]) -> np.ndarray:
    return np.array(["T" if state.cell_type in T_TYPES else state.cell_type for state in states])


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
    types = _profile_types(states)
    profiles = []
    for level, name in zip(levels[types != NON_IMMUNE], types[types != NON_IMMUNE], strict=True):
        rivals = np.array(
            [levels[types == other].mean(axis=0) * (3 if other == NON_IMMUNE else 1) for other in set(types) - {name}]
        )
        excess = np.sqrt(level) - np.sqrt(rivals.max(axis=0)) - np.sqrt(rivals.mean(axis=0))
        profiles.append(np.argsort(np.argsort(-excess, kind="stable")))
    used = np.min(profiles, axis=0) < CANDIDATES_A_PROFILE
    return (
        np.array(genes)[used].tolist(),
        1.0 * (np.array(profiles)[:, used] < MARKERS_A_PROFILE),
        types[types != NON_IMMUNE].tolist(),
    )


def refine(signature: Immunic, references: list[Reference], states: list[State], rng: np.random.Generator) -> Immunic:
    """Switches genes on and off in the profiles, so that the best correlation names more cells rightly.

    Each entry has a hidden score, which follows the gradient of a softmax over the correlations, and is 1 while that
    score is positive.
    """
    names = _profile_types(states)
    fits = names[:, None] == np.array([*signature.profile_types, NON_IMMUNE])
    weights, parts = row_weights(references, states, {NON_IMMUNE: 0.2}), []
    for reference, weight in zip(references, weights, strict=True):
        rows = rng.choice(
            len(weight), int(20_000 * weight.sum() / sum(map(np.sum, weights))) + 1, p=weight / weight.sum()
        )
        scaled = _scaled(reference, signature.signature_genes, rows)
        scaled *= rng.lognormal(-0.18, 0.6, scaled.shape)
        parts.append(
            (rng.poisson(scaled / 5) * 5.0 if reference.kind == "profiles" else scaled, reference.allowed[rows] @ fits)
        )
    cells, allowed = (np.vstack(column) for column in zip(*parts, strict=True))
    gate = (signature.threshold - cells.sum(axis=1)) / signature.slope if signature.slope else np.full(len(cells), -1.0)
    cells -= cells.mean(axis=1, keepdims=True)
    cells /= np.linalg.norm(cells, axis=1, keepdims=True) + 1e-9
    hidden, steps, tried = signature.profiles - 0.5, 400, [signature.profiles]
    for step in range(steps):
        rows = rng.integers(len(cells), size=1500)
        profiles = (hidden > 0) - (hidden > 0).mean(axis=1, keepdims=True)
        length = np.linalg.norm(profiles, axis=1) + 1e-9
        correlations = cells[rows] @ profiles.T / length
        error = any_of_gradient(30 * np.column_stack([correlations, gate[rows]]), allowed[rows])[:, :-1]
        # The second term is what switching a gene on costs a profile in length.
        slope = (
            error.T @ cells[rows] / length[:, None] - ((error * correlations).sum(axis=0) / (2 * length**2))[:, None]
        )
        hidden = np.clip(
            hidden - 0.1 * (1 - step / steps) * np.tanh(slope / (slope.std(axis=1, keepdims=True) + 1e-12)), -1, 1
        )
        if step % 20 == 19 and np.ptp(1.0 * (hidden > 0), axis=1).all():
            tried.append(1.0 * (hidden > 0))

    def named_rightly(matrix: np.ndarray) -> float:
        centred = matrix - matrix.mean(axis=1, keepdims=True)
        best = np.column_stack([cells @ centred.T / np.linalg.norm(centred, axis=1), gate]).argmax(axis=1)
        return float(allowed[np.arange(len(best)), best].mean())

    # One dominant gene can flip a whole type in one step, so the last matrix need not be the best.
    return replace(signature, profiles=max(tried, key=named_rightly))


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
    # As many of each from every set, or the trees would learn which laboratory had more CD8 cells.
    sets = [(reference, rows) for reference, rows in sets if min(map(len, rows))]

    def draw(genes: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Values, who is CD8, and a number for each distinct cell, as one may be drawn twice."""
        picks = [
            (reference, _evenly(reference, own, min(CELLS_A_SET // 2, 3 * min(map(len, rows))), rng), cd8)
            for reference, rows in sets
            for cd8, own in enumerate(rows)
        ]
        values = np.vstack(
            [
                np.log1p(_scaled(_thinned(reference, rows, rng), genes, np.arange(len(rows))), dtype=np.float32)
                for reference, rows, _ in picks
            ]
        )
        cell = np.concatenate([rows * len(picks) + number for number, (_, rows, _) in enumerate(picks)])
        return values, np.concatenate([np.full(len(rows), cd8) for _, rows, cd8 in picks]), cell

    def fit(values: np.ndarray, cd8: np.ndarray) -> xgboost.Booster:
        seeded = {"seed": int(rng.integers(2**31))}
        return xgboost.train(RECIPE | seeded, xgboost.DMatrix(values, label=cd8), 100)

    genes = np.array(candidate_genes(references))
    values, cd8, _ = draw(genes.tolist())
    # Ribosomal genes follow the laboratory more than the cell.
    expressed = (
        ((values > 0).mean(axis=0) > 0.02) & ~np.char.startswith(genes, "RPL") & ~np.char.startswith(genes, "RPS")
    )
    gains = fit(values[:, expressed], cd8).get_score(importance_type="gain")
    ranked = {
        str(genes[expressed][int(name[1:])]): round(float(np.sum(gain)), 2)
        for name, gain in sorted(gains.items(), key=lambda item: -np.sum(item[1]))
        if np.sum(gain) > 1e-7
    }
    accuracies = []
    for _ in range(repeats):
        values, cd8, cell = draw(list(ranked))
        back = rng.random(cell.max() + 1)[cell] < 0.2
        accuracies.append(
            round(float(((fit(values[~back], cd8[~back]).inplace_predict(values[back]) > 0.5) == cd8[back]).mean()), 3)
        )
    return (
        list(ranked),
        store_trees(fit(*draw(list(ranked))[:2])),
        {"cross_validation": accuracies, "important_genes": ranked},
    )


def build_immunic(
    references: list[Reference], states: list[State], seed: int, fallback: Immunic | None = None, repeats: int = REPEATS
) -> tuple[Immunic, Record]:
    """Without cells labelled both CD4_T and CD8_T, the trees are those of `fallback`."""
    rng = np.random.default_rng(seed)
    cells = [reference for reference in references if reference.kind != "profiles"]
    if fallback and not {"CD4_T", "CD8_T"} <= {state.cell_type for state in states}:
        t_genes, trees, record = fallback.t_genes, fallback.trees, {}  # type: ignore[var-annotated]
    else:
        t_genes, trees, record = fit_trees(cells, states, rng, repeats)
    first = fit_gate(Immunic(*marker_matrix(references, states), 0, 0, t_genes, trees), cells, states, rng)
    return fit_gate(refine(first, references, states, rng), cells, states, rng), record
