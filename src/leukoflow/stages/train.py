"""Builds a model folder from the user's labelled cells or sorted profiles, with the code that builds ours."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import sparse

from leukoflow.cell_types import COARSE_LABELS, NON_IMMUNE, State
from leukoflow.errors import InputError, listing
from leukoflow.learn.references import Kind, Reference
from leukoflow.methods import cells as cell_methods
from leukoflow.methods.cell_model import CellModel
from leukoflow.methods.cells import membership, types_of
from leukoflow.options import BulkOptions, CellOptions
from leukoflow.readers.matrix import reading
from leukoflow.readers.sheets import read_sheet
from leukoflow.readers.source import Source
from leukoflow.stages.bulk_qc import open_table
from leukoflow.stages.qc import Sample
from leukoflow.store.bulk_model import save_bulk_model
from leukoflow.store.cell_model import save_cell_model

UNLABELLED = ("", "unknown", "nan", "na", "unassigned")
MOST_CELLS_OF_A_LABEL = 1500
"""From each file. The simulator draws from no more than these, so a larger atlas adds only memory."""
_RESERVED = ("sample", "assay", "method", "cells", "fit", "infiltration")
_MOST_STATES = 150


@dataclass(frozen=True)
class Labelling:
    """Where the labels are, and what they mean."""

    label: str
    subset: str | None = None
    table: Path | None = None
    non_immune: Sequence[str] = ()

    def state(self, label: str, subset: str) -> State:
        subset = "" if subset.lower() in UNLABELLED or subset == label else subset
        return State(NON_IMMUNE, label) if label in self.non_immune and label != NON_IMMUNE else State(label, subset)


@dataclass(frozen=True)
class _Labelled:
    reference: Reference
    labels: list[State]


def _read_cells(path: Path, labelling: Labelling, rng: np.random.Generator, threads: int) -> _Labelled:
    with ExitStack() as stack:
        library = Sample.open([Source(path)], CellOptions(droplets="filtered"), threads, stack).libraries[0]
        names, subsets = (
            library.matrix.cell_column(name) if name else [""] * len(library.keep)
            for name in (labelling.label, labelling.subset)
        )
        if names is None or subsets is None:
            raise InputError(
                f"{path}: it has no column {labelling.label if names is None else labelling.subset!r} that "
                f"describes its cells"
            )
        labels = list(map(labelling.state, names, subsets))
        _, label_of = np.unique(np.array(labels), axis=0, return_inverse=True)
        library.keep = np.zeros(len(labels), dtype=bool)
        for number in range(label_of.max() + 1):
            library.keep[rng.permutation(np.flatnonzero(label_of == number))[:MOST_CELLS_OF_A_LABEL]] = True
        blocks = [read() for read in Sample([library]).block_readers()]
    good = ~np.concatenate([block.cells["low_quality"].to_numpy(zero_copy_only=False) for block in blocks])
    values, rows = (
        sparse.vstack([block.values for block in blocks], format="csr")[good],
        np.flatnonzero(library.keep)[good],
    )
    kind: Kind = "umi_cells" if library.scale == "counts" and np.median(values.sum(axis=1)) < 100_000 else "read_cells"
    everything = np.ones((len(rows), 1), dtype=bool)
    return _Labelled(
        Reference.from_features(path.name, str(path), kind, library.genes, values, everything),
        [labels[row] for row in rows],
    )


def _read_profiles(path: Path, labelling: Labelling, threads: int) -> _Labelled:
    with ExitStack() as stack:
        bulk = open_table(path, BulkOptions(), None, None, threads, stack)
        genes, samples = sorted(bulk.genes.measured), bulk.table.samples
        values = sparse.csr_array(np.maximum(bulk.expression(genes), 0).astype(np.float32))
    labels = [labelling.state(sample, "") for sample in samples]
    if labelling.table:
        label, subset = labelling.label.lower(), (labelling.subset or "").lower()
        with reading(labelling.table):
            rows = {
                row["sample"]: row
                for row in read_sheet(labelling.table, tuple(filter(None, ("sample", label, subset))))
            }
            if missing := [sample for sample in samples if sample not in rows]:
                raise InputError(f"it has no row for {listing(missing)} of {path.name}")
        labels = [labelling.state(rows[sample][label], rows[sample].get(subset, "")) for sample in samples]
    everything = np.ones((len(samples), 1), dtype=bool)
    return _Labelled(
        Reference(path.name, str(path), "profiles", genes, values, everything, np.ones(len(genes), dtype=bool)), labels
    )


def read_references(
    paths: Sequence[Path], labelling: Labelling, rng: np.random.Generator, threads: int
) -> tuple[list[Reference], list[State]]:
    """A type with no subset given may be any of its subsets, and `T` or `Myeloid` any of their types that are there."""
    files = [
        _read_cells(path, labelling, rng, threads)
        if path.suffix.lower() in (".h5ad", ".loom")
        else _read_profiles(path, labelling, threads)
        for path in paths
    ]
    given = sorted({label for file in files for label in file.labels if label.cell_type.lower() not in UNLABELLED})
    types = {label.cell_type for label in given}
    coarse = {name: kinds for name, kinds in COARSE_LABELS.items() if types & set(kinds)}
    states = [label for label in given if label.cell_type not in coarse]
    if absent := [name for name in labelling.non_immune if not any(name in state for state in states)]:
        raise InputError(f"--non-immune names {listing(absent)}, but the labels are {listing(sorted(types), 20)}")
    if not 2 <= len(types_of(states)) <= len(states) <= _MOST_STATES:
        raise InputError(
            f"a model needs from 2 to {_MOST_STATES} labels, and there are {len(states):,}: {listing(types_of(states))}"
        )
    if taken := [
        name for state in states for name in state if name in _RESERVED or (name == state.subset and name in types)
    ]:
        raise InputError(f"the label {listing(taken)} is also the name of a column or of a type. Rename it")
    references = []
    for file in files:
        fits = {
            label: [state == label or state.cell_type in coarse.get(label.cell_type, ()) for state in states]
            for label in set(file.labels)
        }
        allowed = np.array([fits[label] for label in file.labels]).reshape(-1, len(states))
        if not allowed.any():
            raise InputError(f"{file.reference.name} has no labelled cell of good quality")
        references.append(_rows(replace(file.reference, allowed=allowed), np.flatnonzero(allowed.any(axis=1))))
    return references, states


def _rows(reference: Reference, rows: np.ndarray) -> Reference:
    return replace(reference, values=reference.values[rows], allowed=reference.allowed[rows])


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
        seen.append(_rows(reference, ~back))
        kept_back += [_rows(reference, back)] if back.any() else []
    model, outcome = (
        fit_cell_model(seen, states, {}, simulations, seed),
        "Its confidence is not calibrated: that needs labelled cells.",
    )
    if kept_back:
        model, accuracy = _calibrated(model, kept_back)
        outcome = f"It labels {accuracy:.1%} of the cells kept back as you did. Expect less on other studies."
    save_cell_model(out, model, {"seed": seed, "trained_on": [path.name for path in paths]})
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
    save_bulk_model(out, model, {"seed": seed, "trained_on": [path.name for path in paths], "mrna": recipe.mrna})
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
