"""Builds a single-cell model from references."""

from dataclasses import replace
from itertools import compress

import numpy as np
import xgboost

from leukoflow.cell_types import State
from leukoflow.learn.cell_networks import any_of_gradient, fit_network
from leukoflow.learn.references import Reference, candidate_genes, choose_genes
from leukoflow.learn.simulate_cells import CellSimulator, SimulatedCells
from leukoflow.methods.cell_model import CellModel
from leukoflow.methods.cells import membership
from leukoflow.methods.network import Network, logistic, softmax
from leukoflow.methods.trees import store_trees

GENES = 1400
T_GENES = 100
MISLABELLED = 0.01


def fit_cell_model(
    references: list[Reference], states: list[State], prior: dict[str, float], cells: int, seed: int
) -> CellModel:
    """Each network learns from that many simulated `cells`, with types drawn as in `prior`."""
    rng = np.random.default_rng(seed)
    # A mean over thousands of cells shows a type's markers better than a few shallow cells do.
    tables = [reference for reference in references if reference.kind == "profiles"]
    covered = tables and np.vstack([table.allowed for table in tables]).any(axis=0).all()
    genes = choose_genes(tables if covered else references, membership(states), candidate_genes(references), GENES)
    references = [reference.on(genes) for reference in references]
    simulator = CellSimulator(references, states, prior, rng)
    doublets = _fit_doublets(simulator.draw(cells, doublet_tries=0.7), rng)
    drawn = simulator.draw(cells, doublet_tries=0.05)

    def gradient(scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return any_of_gradient(scores, drawn.allowed[rows], MISLABELLED)

    centre = drawn.expression.mean(axis=0)
    gate, lineage = (
        fit_network(drawn, [width, len(states)], gradient, centre=centre, passes=3, rng=rng) for width in (80, 160)
    )
    model = CellModel(genes, states, gate, doublets, lineage, np.zeros(0, dtype=np.int32), np.zeros(0, dtype=np.uint8))
    if model.is_t.sum() < 2:
        return model
    only_t = [replace(r, allowed=r.allowed[:, model.is_t] & ~(r.allowed @ ~model.is_t)[:, None]) for r in references]
    markers = choose_genes(only_t, membership(list(compress(states, model.is_t))), genes, T_GENES)
    model = replace(model, t_genes=np.flatnonzero(np.isin(genes, markers)))
    return replace(model, trees=_fit_trees(model, drawn, seed))


def _fit_doublets(cells: SimulatedCells, rng: np.random.Generator) -> Network:
    """Learning the states alongside helps. Only the doublet output is kept."""

    def gradient(scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
        doublet = cells.doublet[rows]
        of_states = (
            any_of_gradient(scores[:, :-1], cells.allowed[rows], MISLABELLED) * np.where(doublet, 0.2, 1)[:, None]
        )
        return np.column_stack([of_states, 5 * (logistic(scores[:, -1]) - doublet)])

    widths = [112, 64, cells.allowed.shape[1] + 1]
    network = fit_network(cells, widths, gradient, centre=np.zeros(cells.expression.shape[1]), passes=5, rng=rng)
    network.weights[-1], network.biases[-1] = network.weights[-1][:, -1:], network.biases[-1][-1:]
    return network


def _fit_trees(model: CellModel, cells: SimulatedCells, seed: int) -> np.ndarray:
    rows = np.flatnonzero(~(cells.allowed @ ~model.is_t) & ~cells.allowed[:, model.is_t].all(axis=1))
    parts = np.array_split(rows, len(rows) // 5000 + 1)
    inputs = np.vstack(
        [
            model.tree_inputs(cells.expression[part].toarray(), cells.batch_measured[cells.batch_of(part)])
            for part in parts
        ]
    )
    allowed = cells.allowed[rows][:, model.is_t]

    def objective(scores: np.ndarray, _: xgboost.DMatrix) -> tuple[np.ndarray, np.ndarray]:
        chances = softmax(scores)
        return any_of_gradient(scores, allowed, MISLABELLED / 5), np.maximum(2 * chances * (1 - chances), 1e-6)

    settings = {
        "objective": "multi:softprob",
        "num_class": allowed.shape[1],
        "base_score": 0.5,
        "seed": seed,
        "nthread": 1,
    }
    settings |= {"max_depth": 4, "eta": 0.5, "min_child_weight": 10, "colsample_bytree": 0.5, "max_bin": 16}
    booster = xgboost.train(settings, xgboost.DMatrix(inputs, label=allowed.argmax(axis=1)), 50, obj=objective)
    return store_trees(booster)
