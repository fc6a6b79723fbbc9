"""Reads the user's labelled cells and sorted profiles as references."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import sparse

from leukoflow.cell_types import COARSE_LABELS, NON_IMMUNE, State
from leukoflow.errors import InputError, listing, reading
from leukoflow.learn.references import Kind, Reference
from leukoflow.methods.cells import types_of
from leukoflow.options import BulkOptions, CellOptions
from leukoflow.readers.abundances import NOT_AMOUNTS
from leukoflow.readers.sheets import read_sheet
from leukoflow.readers.source import Source
from leukoflow.stages.bulk.qc import open_table
from leukoflow.stages.single_cell.qc import Sample
from leukoflow.store.files import Record

UNLABELLED = ("", "unknown", "nan", "na", "unassigned")
MOST_CELLS_OF_A_LABEL = 1500
"""From each file. The simulator draws from no more than these, so a larger atlas adds only memory."""
_RESERVED = (*NOT_AMOUNTS, "infiltration")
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
                f"{path}: it has no column {labelling.label if names is None else labelling.subset!r} that describes "
                "its cells"
            )
        labels = list(map(labelling.state, names, subsets))
        _, label_of = np.unique(np.array(labels), axis=0, return_inverse=True)
        library.keep = np.zeros(len(labels), dtype=bool)
        for number in range(label_of.max() + 1):
            library.keep[rng.permutation(np.flatnonzero(label_of == number))[:MOST_CELLS_OF_A_LABEL]] = True
        blocks = [read() for read in Sample([library]).block_readers()]
    good = ~np.concatenate([block.cells["low_quality"].to_numpy(zero_copy_only=False) for block in blocks])
    values = sparse.vstack([block.values for block in blocks], format="csr")[good]
    rows = np.flatnonzero(library.keep)[good]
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
        references.append(some_rows(replace(file.reference, allowed=allowed), np.flatnonzero(allowed.any(axis=1))))
    return references, states


def some_rows(reference: Reference, rows: np.ndarray) -> Reference:
    return replace(reference, values=reference.values[rows], allowed=reference.allowed[rows])


def trained_on(paths: Sequence[Path], seed: int) -> Record:
    return {"seed": seed, "trained_on": [path.name for path in paths]}
