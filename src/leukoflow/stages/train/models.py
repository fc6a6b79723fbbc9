"""Builds a model folder from the user's labelled cells or sorted profiles, with the code that builds ours."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from leukoflow.cell_types import State
from leukoflow.errors import InputError, listing
from leukoflow.learn.references import Reference
from leukoflow.methods import cells as cell_methods
from leukoflow.methods.cell_model import CellModel
from leukoflow.methods.cells import membership, types_of
from leukoflow.stages.train.inputs import Labelling, read_references, some_rows, trained_on
from leukoflow.store.bulk_model import save_bulk_model
from leukoflow.store.cell_model import save_cell_model


def train_cells(
    paths: Sequence[Path], labelling: Labelling, out: Path, simulations: int, seed: int, threads: int
) -> str:
    """A fifth of each label's cells is kept back to calibrate the confidence. Returns a sentence on the result."""
    from leukoflow.learn.cell_model import fit_cell_model

    rng = np.random.default_rng(seed)
    references, states = read_references(paths, labelling, rng, threads)
    seen, kept_back = [], []
    for reference in references:
        label_of = np.unique(reference.allowed, axis=0, return_inverse=True)[1]
        back = np.zeros(len(label_of), dtype=bool)
        for number in range(label_of.max() + 1) if reference.kind != "profiles" else ():
            back[rng.permutation(np.flatnonzero(label_of == number))[4::5]] = True
        seen.append(some_rows(reference, ~back))
        kept_back += [some_rows(reference, back)] if back.any() else []
    model = fit_cell_model(seen, states, {}, simulations, seed)
    outcome = "Its confidence is not calibrated: that needs labelled cells."
    if kept_back:
        model, accuracy = _calibrated(model, kept_back)
        outcome = f"It labels {accuracy:.1%} of the cells kept back as you did. Expect less on other studies."
    save_cell_model(out, model, trained_on(paths, seed))
    return f"Wrote a single-cell model of {len(types_of(states))} types to {out}. {outcome}"


def _calibrated(model: CellModel, kept_back: list[Reference]) -> tuple[CellModel, float]:
    from leukoflow.learn.calibrate import calibrate

    members, parts = membership(model.states), []
    for reference in (reference.on(model.genes) for reference in kept_back):
        expression = cell_methods.normalise(reference.values).toarray()
        immune, doublet = model.gate(expression, reference.measured)
        by_type = model.within_gate(model.state_scores(expression, reference.measured), immune) @ members
        right = (reference.allowed @ members)[np.arange(len(by_type)), by_type.argmax(axis=1)] > 0
        parts.append((by_type.max(axis=1), right, doublet))
    chance, right, doublet = map(np.concatenate, zip(*parts, strict=True))
    return replace(model, calibration=calibrate(chance, right, doublet, np.ones(len(right)))), float(right.mean())


def train_bulk(
    paths: Sequence[Path],
    labelling: Labelling,
    mrna: dict[str, float],
    out: Path,
    simulations: int,
    seed: int,
    threads: int,
) -> str:
    from leukoflow.learn.bulk_model import Recipe, fit_bulk_model

    references, states = read_references(paths, labelling, np.random.default_rng(seed), threads)
    if unknown := [name for name in mrna if not any(name in state for state in states)]:
        raise InputError(f"--mrna names {listing(unknown)}, which no label does")
    recipe = Recipe(states, _mrna_from_counts(references, states) | mrna)
    model = fit_bulk_model(references, recipe, simulations, 1, seed)
    save_bulk_model(out, model, trained_on(paths, seed) | {"mrna": recipe.mrna})
    assumed = [name for name in model.types if name not in recipe.mrna]
    return (
        f"Wrote a bulk model of {len(model.types)} types to {out}. Its intervals were set on simulated mixtures only."
        + (f" It takes {listing(assumed)} to hold an average amount of mRNA; --mrna says otherwise." if assumed else "")
    )


def _mrna_from_counts(references: list[Reference], states: list[State]) -> dict[str, float]:
    """Each type's molecules per cell, relative to the other types of the same file."""
    members, found = membership(states), []
    for reference in references:
        if reference.kind == "umi_cells":
            of_type = reference.allowed @ members > 0
            of_type &= of_type.sum(axis=1, keepdims=True) == 1
            with np.errstate(invalid="ignore"):
                logs = np.log(reference.values.sum(axis=1) @ of_type / of_type.sum(axis=0))
            found += [logs - np.nanmean(logs)] if np.isfinite(logs).sum() > 1 else []
    by_type = zip(types_of(states), np.array(found).reshape(-1, members.shape[1]).T, strict=True)
    return {name: round(float(np.exp(np.nanmean(logs))), 3) for name, logs in by_type if np.isfinite(logs).any()}
