"""The references and the states of the built-in single-cell model."""

from dataclasses import replace
from itertools import permutations

import numpy as np
from scipy import sparse

from leukoflow.cell_types import State, states_named
from leukoflow.genes import map_genes
from leukoflow.learn.references import Kind, Reference
from training.data import labelled_cells, labelled_profiles, manifest, study_of

_SUBSETS = {
    "B": ("B_naive", "B_memory", ""),
    "Plasma": ("",),
    "CD4_T": ("CD4_naive", "Treg", "Tfh", "Tcm", "Tem"),
    "CD8_T": ("CD8_naive", "Tc", "Tex", "Tcm", "Tem"),
    "Other_T": ("MAIT", "Gamma_delta"),
    "NK": ("",),
    "Monocyte": ("Monocyte_classical", "Monocyte_nonclassical"),
    "Macrophage": ("",),
    "DC": ("cDC", "pDC"),
    "Neutrophil": ("",),
    "Other_myeloid": ("Mast", ""),
    "Non_immune": ("Epithelial", "Fibroblast", "Endothelial", ""),
}
STATES = [State(cell_type, subset) for cell_type, subsets in _SUBSETS.items() for subset in subsets]

PRIOR = {
    **{"B": 0.07, "Plasma": 0.04, "CD4_T": 0.15, "CD8_T": 0.19, "Other_T": 0.025, "NK": 0.08},
    **{"Monocyte": 0.085, "Macrophage": 0.085, "DC": 0.065, "Neutrophil": 0.035, "Other_myeloid": 0.025},
    "Non_immune": 0.16,
}

# Helper subsets cannot be told in one cell, so their profiles stand for memory cells.
_BULK_ONLY = {f"CD4_T:{subset}": "CD4_T:Tcm CD4_T:Tem" for subset in ("Th1", "Th2", "Th17", "Tr1")}
_NOT_FOR_CELLS = ("bonnal2015_lymphocytes", "dice_zscores", "novershtern2011")
"""Marker genes only, z-scores, and an array on which most markers barely rise above the background."""
_RIVALS = (
    {"Monocyte": ("FCN1", "VCAN", "S100A8", "S100A12"), "Macrophage": ("C1QA", "C1QB", "C1QC", "APOE", "MRC1")},
    {"CD4_T": ("CD4",), "CD8_T": ("CD8A", "CD8B")},
)
_FEW_GENES = ("triana2021_rhapsody", "beltz2026_til")


def _allowed(readings: list[str]) -> np.ndarray:
    widened = {names: " ".join(_BULK_ONLY.get(name, name) for name in names.split()) for names in set(readings)}
    fits = {names: states_named(wide, STATES) for names, wide in widened.items()}
    return np.array([fits[names] for names in readings])


def cell_references() -> list[Reference]:
    references = []
    for name, row in manifest("single_cell").drop(list(_FEW_GENES)).iterrows():
        cells = labelled_cells(name)
        values = sparse.csr_array(cells.X)
        reads = row["units"] == "tpm" or np.median(values.sum(axis=1)) > 100_000
        features, allowed = map_genes(list(cells.var_names)), _allowed(list(cells.obs["reading"]))
        kind: Kind = "read_cells" if reads else "umi_cells"
        references.append(Reference.from_features(name, row["group"], kind, features, values, allowed))
    for name in manifest("profiles").index.drop(list(_NOT_FOR_CELLS)):
        table, readings = labelled_profiles(name)
        features, values = map_genes(list(table.index)), sparse.csr_array(table.to_numpy().T)
        allowed = _allowed(list(readings))
        references.append(Reference.from_features(name, study_of(name), "profiles", features, values, allowed))
    return [_keep_clear_cases(reference) for reference in references]


def _keep_clear_cases(reference: Reference) -> Reference:
    """Studies draw some lines in different places. A row that leans to its rival's markers may be either type."""
    allowed = reference.allowed.copy()
    for rivals in _RIVALS:
        level = {name: reference.on(genes).values.sum(axis=1) for name, genes in rivals.items()}
        for name, other in permutations(rivals):
            only = ~(reference.allowed @ ~np.array(states_named(name, STATES)))
            allowed[only & (level[other] > level[name])] |= np.array(states_named(other, STATES))
    return replace(reference, allowed=allowed)
