"""The public data sets as references for a model with given states."""

from collections.abc import Callable
from dataclasses import replace
from itertools import permutations

import numpy as np
from scipy import sparse

from leukoflow.cell_types import TYPE_NAMES, State, states_named
from leukoflow.genes import map_genes
from leukoflow.learn.references import Kind, Reference
from training.data import labelled_cells, labelled_profiles, manifest, study_of

_FEW_GENES = ("triana2021_rhapsody", "beltz2026_til")
_RIVALS = (
    {"Monocyte": ("FCN1", "VCAN", "S100A8", "S100A12"), "Macrophage": ("C1QA", "C1QB", "C1QC", "APOE", "MRC1")},
    {"CD4_T": ("CD4",), "CD8_T": ("CD8A", "CD8B")},
)


def states_of(**subsets: tuple[str, ...]) -> list[State]:
    """The states that both assays tell apart, with the given `subsets` for the types in which they differ."""
    shared: dict[str, tuple[str, ...]] = {
        "CD8_T": ("CD8_naive", "Tc", "Tex", "Tcm", "Tem"),
        "Monocyte": ("Monocyte_classical", "Monocyte_nonclassical"),
        "DC": ("cDC", "pDC"),
        "Other_myeloid": ("Mast", ""),
        "Non_immune": ("Epithelial", "Fibroblast", "Endothelial", ""),
    }
    return [State(name, subset) for name in TYPE_NAMES for subset in (shared | subsets).get(name, ("",))]


def _reader(states: list[State], synonyms: dict[str, str]) -> Callable[[list[str]], np.ndarray]:
    def allowed(readings: list[str]) -> np.ndarray:
        fits = {
            names: states_named(" ".join(synonyms.get(name, name) for name in names.split()), states)
            for names in set(readings)
        }
        return np.array([fits[names] for names in readings])

    return allowed


def public_references(
    states: list[State], synonyms: dict[str, str], *, without: tuple[str, ...] = (), skip_words: str | None = None
) -> list[Reference]:
    """`synonyms` turn names that are not among the states into ones that are.

    Labels matching `skip_words` are left out.
    """
    allowed, references = _reader(states, synonyms), []
    for name, row in manifest("single_cell").drop(list(_FEW_GENES)).iterrows():
        cells = labelled_cells(name)
        values, readings = sparse.csr_array(cells.X), cells.obs["reading"]
        if skip_words:
            readings = readings.mask(cells.obs["words"].str.contains(skip_words), "Unknown")
        kind: Kind = "read_cells" if row["units"] == "tpm" or np.median(values.sum(axis=1)) > 100_000 else "umi_cells"
        references.append(
            Reference.from_features(
                name, row["group"], kind, map_genes(list(cells.var_names)), values, allowed(list(readings))
            )
        )
    for name in manifest("profiles").index.drop(list(without)):
        table, readings = labelled_profiles(name)
        if skip_words:
            readings = readings.mask(readings.index.str.contains(skip_words), "Unknown")
        values = sparse.csr_array(table.to_numpy().T)
        references.append(
            Reference.from_features(
                name, study_of(name), "profiles", map_genes(list(table.index)), values, allowed(list(readings))
            )
        )
    return references


def keep_clear_cases(reference: Reference, states: list[State]) -> Reference:
    """Studies draw some lines in different places. A row that leans to its rival's markers may be either type."""
    allowed = reference.allowed.copy()
    for rivals in _RIVALS:
        level = {name: reference.on(genes).values.sum(axis=1) for name, genes in rivals.items()}
        for name, other in permutations(rivals):
            only = ~(reference.allowed @ ~np.array(states_named(name, states)))
            allowed[only & (level[other] > level[name])] |= np.array(states_named(other, states))
    return replace(reference, allowed=allowed)
