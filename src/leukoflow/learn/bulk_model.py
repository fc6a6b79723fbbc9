"""Builds a bulk model from references, by way of simulated mixtures."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from leukoflow.cell_types import NON_IMMUNE, State
from leukoflow.learn.descent import LossGradient, descend
from leukoflow.learn.harmonise import FLOOR, Atlas, harmonise
from leukoflow.learn.references import Reference, best_of_contrasts, candidate_genes
from leukoflow.learn.simulate_mixtures import BATCH, MixtureSimulator, Setting
from leukoflow.methods.bulk import BulkModel, above_floor, angle, network_inputs
from leukoflow.methods.cells import membership, types_of
from leukoflow.methods.network import Network, softmax

MARKERS, STEADY_GENES = 1000, 100
MARKERS_OF_AN_OUTPUT = 25
COMPONENTS = 40


@dataclass(frozen=True)
class Recipe:
    states: list[State]
    mrna: dict[str, float] = field(default_factory=dict)
    """mRNA per cell, by subset or else by type. 1 where neither is listed."""
    settings: list[Setting] = field(default_factory=list)
    anchors: set[str] = field(default_factory=set)
    """The references whose platform is most like the samples'. By default, all."""
    also_counts: dict[str, dict[State, float]] = field(default_factory=dict)
    """Outputs that take in, or take in part of, states that are not named after them."""
    known_markers: dict[State, dict[str, float]] = field(default_factory=dict)
    """Fold changes from the literature, for states that no reference tells apart."""
    unwanted_genes: frozenset[str] = frozenset()

    def totals(self) -> tuple[list[str], np.ndarray]:
        names = [*types_of(self.states), *(state.subset for state in self.states if state.subset), *self.also_counts]
        names = list(dict.fromkeys(names))
        table = [
            [1.0 if name in state else self.also_counts.get(name, {}).get(state, 0.0) for name in names]
            for state in self.states
        ]
        return [*names, "infiltration"], np.column_stack(
            [table, [state.cell_type != NON_IMMUNE for state in self.states]]
        )


def full_atlas(references: list[Reference], recipe: Recipe) -> tuple[list[str], Atlas]:
    """Every gene that could be a marker, and the atlas on them."""
    candidates = [gene for gene in candidate_genes(references) if gene not in recipe.unwanted_genes]
    atlas = harmonise(references, recipe.states, candidates, recipe.anchors)
    for state, changes in recipe.known_markers.items():
        fold = np.array([changes.get(gene, 1) for gene in candidates])
        row = recipe.states.index(state)
        atlas.consensus[row] = np.maximum((atlas.consensus[row] + FLOOR) * fold - FLOOR, 0)
        atlas.variants[row] += np.log(fold)
    return candidates, atlas


def _build_atlas(references: list[Reference], recipe: Recipe) -> tuple[list[str], Atlas]:
    candidates, atlas = full_atlas(references, recipe)
    chosen = _choose_genes(atlas, recipe.states)
    narrowed = Atlas(
        atlas.consensus[:, chosen],
        [rows[:, chosen].copy() for rows in atlas.variants],
        atlas.weights,
        atlas.platforms[:, chosen].copy(),
    )
    return [candidates[gene] for gene in chosen], narrowed


def _contrasts(levels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Groups by genes: how far a group's mean stands above the states outside it, the nearest of them counting most."""
    contrasts = []
    for group in groups.T:
        others = levels[group == 0] if (group == 0).any() else 0 * levels
        contrasts.append(
            np.log((group @ levels / group.sum() + 10) / ((others.max(axis=0) + 2 * others.mean(axis=0)) / 3 + 10))
        )
    return np.array(contrasts)


def _choose_genes(atlas: Atlas, states: list[State]) -> np.ndarray:
    """Markers of each type and state against all others, of each against its neighbours, and genes steady in all."""
    members, levels = membership(states), atlas.consensus
    by_type = members.T @ levels / members.sum(axis=0)[:, None]
    logs, type_logs = np.log(levels + 10), np.log(by_type + 10)
    elsewhere = np.array([np.delete(type_logs, own, axis=0).max(axis=0) for own in members.argmax(axis=1)])
    within = logs - members @ type_logs - 0.3 * np.maximum(elsewhere - logs, 0)
    pairs = (type_logs[:, None] - type_logs[None] - 0.3 * (type_logs.max(axis=0) - type_logs)[:, None])[
        ~np.eye(len(by_type), dtype=bool)
    ]
    broad = np.vstack([_contrasts(levels, members), within[members @ members.sum(axis=0) > 1]])
    markers = np.union1d(best_of_contrasts(broad, int(0.85 * MARKERS)), best_of_contrasts(pairs, int(0.6 * MARKERS)))
    unrest = np.vstack(atlas.variants).std(axis=0) + 0.5 * atlas.platforms.std(axis=0) + 10 * (levels.min(axis=0) < 20)
    return np.union1d(markers, np.argsort(unrest, kind="stable")[:STEADY_GENES])


class _Batch(NamedTuple):
    seen: np.ndarray
    values: np.ndarray
    measured: np.ndarray
    cells: np.ndarray


def fit_bulk_model(references: list[Reference], recipe: Recipe, mixtures: int, networks: int, seed: int) -> BulkModel:
    """Each of the `networks` learns from that many `mixtures` of its own."""
    rng, states = np.random.default_rng(seed), recipe.states
    genes, atlas = _build_atlas(references, recipe)
    signature = atlas.consensus.astype(np.float32)
    mrna = np.array([recipe.mrna.get(state.subset) or recipe.mrna.get(state.cell_type, 1.0) for state in states])
    simulator = MixtureSimulator(atlas, genes, states, mrna, recipe.settings, rng)

    def draws(count: int) -> Iterator[_Batch]:
        for _ in range(count // BATCH):
            linear, measured, cells = simulator.draw()
            seen = above_floor(linear[:, measured])
            yield _Batch(seen, network_inputs(seen, measured, signature), measured, cells)

    whole = np.vstack([batch.values for batch in draws(min(mixtures, 20_000)) if batch.measured.mean() > 0.9])
    components = np.linalg.eigh(np.cov(whole.T))[1][:, -COMPONENTS:].T.astype(np.float32)
    fitted = [_fit_network(draws(mixtures), whole.mean(axis=0), membership(states), rng) for _ in range(networks)]
    outputs, totals = recipe.totals()
    markers = np.argsort(np.argsort(-_contrasts(signature, totals), axis=1), axis=1) < MARKERS_OF_AN_OUTPUT
    model = BulkModel(
        genes,
        types_of(states),
        outputs,
        totals,
        signature,
        mrna,
        fitted,
        fitted[0],
        components,
        markers,
        np.ones(len(outputs)),
        {},
    )
    return replace(model, spread_network=_fit_spread(model, draws(mixtures // 5), rng))


def _fit_network(draws: Iterator[_Batch], centre: np.ndarray, members: np.ndarray, rng: np.random.Generator) -> Network:
    """Shallow and shrunk hard: a network that fits the simulation more closely does worse on real samples."""
    parts = (((batch.values - centre * batch.measured).astype(np.float16), batch.cells) for batch in draws)
    inputs, truth = (np.vstack(column) for column in zip(*parts, strict=True))
    length = float(np.linalg.norm(inputs[:2000].astype(np.float32), axis=1).mean())
    network = Network.random(centre, [256, len(members)], length, rng)

    def gradient(cells: np.ndarray) -> LossGradient:
        def of_scores(scores: np.ndarray) -> np.ndarray:
            """Cross-entropy of the types, and more of the states within them. Its optimum is the mean share."""
            found = softmax(scores)
            of_types = found * (1 - (cells @ members / (found @ members + 1e-9)) @ members.T)
            return np.asarray(of_types + 1.5 * (found - cells - of_types))

        return of_scores

    steps = max(5 * len(truth) // 2 // 256, 300)
    batches = (
        (inputs[rows].astype(np.float32), gradient(truth[rows])) for rows in rng.integers(len(truth), size=(steps, 256))
    )
    descend(network, batches, steps=steps, rate=2e-3, decay=2.5, dropout=0.3, rng=rng)
    network.weights = [weight.astype(np.float16).astype(np.float32) for weight in network.weights]
    return network


def _fit_spread(model: BulkModel, draws: Iterator[_Batch], rng: np.random.Generator) -> Network:
    """Quantile regression of the log of each output's error."""
    parts = []
    for seen, values, measured, cells in draws:
        found = model.shares(seen, values, measured)
        parts.append(
            (model.spread_inputs(found, measured), np.log(np.abs(angle(found) - angle(cells @ model.totals)) + 1e-4))
        )
    inputs, errors = (np.vstack(column).astype(np.float32) for column in zip(*parts, strict=True))
    network = Network.random(inputs.mean(axis=0), [64, errors.shape[1]], 1.5, rng)
    network.weights[-1] *= 0.1
    network.biases[-1][:] = np.quantile(errors, 0.9, axis=0)
    batches = (
        (inputs[rows] - network.centre, lambda scores, rows=rows: (scores > errors[rows]) - 0.9)
        for rows in rng.integers(len(inputs), size=(2000, 256))
    )
    descend(network, batches, steps=2000, rate=5e-3, decay=0.01, dropout=0, rng=rng)
    return network
