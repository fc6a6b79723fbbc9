"""Builds the published methods' signatures, and ImmuCellAI's response machine, from the user's data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from leukoflow.cell_types import NON_IMMUNE, parents_in
from leukoflow.errors import InputError
from leukoflow.learn.bulk_model import Recipe, full_atlas
from leukoflow.learn.immucellai_signature import build_immucellai, checked_svm
from leukoflow.learn.references import Reference
from leukoflow.methods.immucellai import Immucellai
from leukoflow.options import BulkOptions
from leukoflow.stages.bulk import immucellai
from leukoflow.stages.bulk.predict_response import log_expression
from leukoflow.stages.bulk.qc import table_in
from leukoflow.stages.train.inputs import Labelling, read_references, trained_on
from leukoflow.stages.train.response import outcomes_of, read_outcomes
from leukoflow.store.signatures import load_immucellai, load_immunic, save_immucellai, save_immunic


def train_immunic(paths: Sequence[Path], labelling: Labelling, out: Path, seed: int, threads: int) -> str:
    from leukoflow.learn.immunic_signature import build_immunic

    references, states = read_references(paths, labelling, np.random.default_rng(seed), threads)
    if all(reference.kind == "profiles" for reference in references):
        raise InputError("ImmunIC's gate is fitted on labelled cells. Give at least one .h5ad or .loom file")
    signature, record = build_immunic(references, states, seed, fallback=load_immunic(None))
    save_immunic(out, signature, trained_on(paths, seed) | record)
    gate = (
        f"Its gate is {signature.slope} * correlation + expression < {signature.threshold}."
        if signature.slope
        else "With no non-immune cells to learn from, its gate passes every cell."
    )
    trees = (
        f"CD4 against CD8, in five repeats: {record['cross_validation']}."
        if record
        else "T cells are split by the built-in trees."
    )
    return f"Wrote an ImmunIC signature of {len(signature.signature_genes)} genes to {out}. {gate} {trees}"


def immucellai_from(
    references: list[Reference],
    recipe: Recipe,
    parents: dict[str, list[str]],
    types: list[str],
    tumours: Path,
    seed: int,
    weights: np.ndarray | None = None,
) -> Immucellai:
    """A type's profile is the mean of its states', in the proportions of `weights`."""
    genes, atlas = full_atlas(references, recipe)
    outputs, totals = recipe.totals()
    mix = totals[:, [outputs.index(name) for name in types]].T * (1 if weights is None else weights)
    background = atlas.consensus[[state.cell_type == NON_IMMUNE for state in recipe.states]].max(axis=0, initial=0)
    with table_in(tumours, BulkOptions(), None, 1) as table:
        if len(table.table.samples) < 5:
            raise InputError(f"{tumours} has {len(table.table.samples)} tumours, and their covariance needs five")
        logs, measured = log_expression(table, genes), table.genes.covers(genes)
    profiles = mix / mix.sum(axis=1, keepdims=True) @ atlas.consensus
    return build_immucellai(
        types,
        parents,
        np.array(genes)[measured].tolist(),
        profiles[:, measured],
        background[measured],
        logs[:, measured],
        seed,
    )


def train_immucellai(
    paths: Sequence[Path], labelling: Labelling, tumours: Path | None, out: Path, seed: int, threads: int
) -> str:
    if tumours is None:
        raise InputError("give --tumours, a bulk table of real tumours, whose covariance the simulated ones take")
    references, states = read_references(paths, labelling, np.random.default_rng(seed), threads)
    immune = [state for state in states if state.cell_type != NON_IMMUNE]
    parents = parents_in(immune)
    types = [*dict.fromkeys(state.cell_type for state in immune), *parents]
    if len(types) < 2:
        raise InputError("a signature needs two immune types or more")
    signature = immucellai_from(references, Recipe(states), parents, types, tumours, seed)
    save_immucellai(out, signature, trained_on(paths, seed))
    return f"Wrote an ImmuCellAI signature of {len(types)} types and {len(signature.genes)} genes to {out}."


def with_svm(signature: Immucellai, paths: Sequence[Path], outcomes: Sequence[pd.Series], seed: int) -> Immucellai:
    """Each table is a cohort, and is scored whole, samples without an outcome included."""
    parts = []
    for number, (path, known) in enumerate(zip(paths, outcomes, strict=True)):
        with table_in(path, BulkOptions(), None, 1) as table:
            rows, responded = outcomes_of(table.table.samples, known, path.name, fewest=5 if len(paths) == 1 else 2)
            scores = immucellai.flat_features([immucellai.prepare(table, signature)], signature, signature.types)[0]
        parts.append((scores[rows], responded, np.full(len(responded), number)))
    scores, responded, cohort = map(np.concatenate, zip(*parts, strict=True))
    return replace(signature, svm=checked_svm(signature.types, scores, responded, cohort, seed))


def train_svm(paths: Sequence[Path], labels: Path, label: str, signature: Path | None, out: Path, seed: int) -> str:
    trained = with_svm(load_immucellai(signature), paths, [read_outcomes(labels, label)] * len(paths), seed)
    save_immucellai(out, trained, trained_on(paths, seed))
    return (
        f"Wrote the signature with your response machine to {out}. Its AUC on patients left out is "
        f"{trained.svm and trained.svm.measured_auc}."
    )
