"""What the built-in bulk model is told beyond its references."""

from dataclasses import replace

import numpy as np

from leukoflow.cell_types import State
from leukoflow.genes import lengths_of
from leukoflow.learn.bulk_model import Recipe
from leukoflow.learn.references import Reference
from leukoflow.learn.simulate_mixtures import Setting
from training.data import labelled_profiles
from training.references import keep_clear_cases, public_references, states_of

STATES = states_of(
    B=("B_naive", "B_memory"),
    CD4_T=("CD4_naive", "nTreg", "iTreg", "Tr1", "Th1", "Th2", "Th17", "Tfh", "Tcm", "Tem"),
    Other_T=("MAIT", "Gamma_delta", "NKT"),
)
_SYNONYMS = {"CD4_T:Treg": "CD4_T:nTreg CD4_T:iTreg", "B:": "B:B_memory"}
_NOT_COUNTED = "(?i)platelet|erythro|megakaryo|RBC|^mk$"
"""They add RNA to blood, but no cell count includes them."""
_COUNTS = ("linsley2014_sorted", "hoek2015_sorted", "armet_compendium")


def _weights(**by_type: dict[str, float]) -> dict[State, float]:
    return {
        State(cell_type, subset): weight for cell_type, subsets in by_type.items() for subset, weight in subsets.items()
    }


# Round figures for adults, as clinical reference ranges and tumour atlases have them.
_IN_BLOOD = _weights(
    B={"B_naive": 65, "B_memory": 35},
    CD4_T={
        "CD4_naive": 42,
        "nTreg": 5,
        "iTreg": 1.2,
        "Tr1": 0.7,
        "Th1": 9,
        "Th2": 4,
        "Th17": 7,
        "Tfh": 9,
        "Tcm": 12,
        "Tem": 7,
    },
    CD8_T={"CD8_naive": 35, "Tc": 28, "Tex": 0.7, "Tcm": 8, "Tem": 22},
    Other_T={"MAIT": 35, "Gamma_delta": 50, "NKT": 12},
    Monocyte={"Monocyte_classical": 87, "Monocyte_nonclassical": 13},
    DC={"cDC": 65, "pDC": 35},
    Other_myeloid={"Mast": 0.02},
)
_IN_TISSUE = _weights(
    B={"B_naive": 30, "B_memory": 70},
    CD4_T={
        "CD4_naive": 8,
        "nTreg": 13,
        "iTreg": 6,
        "Tr1": 3,
        "Th1": 9,
        "Th2": 3,
        "Th17": 7,
        "Tfh": 9,
        "Tcm": 20,
        "Tem": 18,
    },
    CD8_T={"CD8_naive": 4, "Tc": 18, "Tex": 22, "Tcm": 10, "Tem": 42},
    Other_T={"MAIT": 30, "Gamma_delta": 50, "NKT": 15},
    Monocyte={"Monocyte_classical": 80, "Monocyte_nonclassical": 20},
    DC={"cDC": 85, "pDC": 15},
    Other_myeloid={"Mast": 10},
    Non_immune={"Epithelial": 55, "Fibroblast": 18, "Endothelial": 7, "": 15},
)
_MONONUCLEAR = {"B": 9, "Plasma": 0.15, "CD4_T": 34, "CD8_T": 18, "Other_T": 4, "NK": 10, "Monocyte": 17, "DC": 1.3}
_INFILTRATE = {
    **{"B": 5, "Plasma": 4, "CD4_T": 18, "CD8_T": 15, "Other_T": 1.5, "NK": 3},
    **{"Monocyte": 5, "Macrophage": 18, "DC": 3, "Neutrophil": 1.5, "Other_myeloid": 2},
}
_SETTINGS = [
    Setting(0.24, _MONONUCLEAR | {"Neutrophil": 0.8, "Other_myeloid": 0.7}, 0.55, _IN_BLOOD),
    Setting(0.05, _MONONUCLEAR | {"Neutrophil": 8, "Other_myeloid": 0.7}, 0.8, _IN_BLOOD),
    Setting(0.14, _MONONUCLEAR | {"Neutrophil": 150, "Other_myeloid": 6}, 0.55, _IN_BLOOD),
    Setting(0.26, _INFILTRATE | {"Non_immune": 300}, 1.0, _IN_TISSUE),
    Setting(0.10, _INFILTRATE | {"Non_immune": 25}, 1.1, _IN_TISSUE),
    Setting(0.05, _INFILTRATE | {"Non_immune": 100_000}, 1.5, _IN_TISSUE),
]

# Relative to a T cell, and rounded from the yields of Monaco 2019 where it has them. Its neutrophils (0.08) were
# low-density ones, sorted. At 0.3, whole blood in the measured mixtures came out too rich in them, so it is 0.5.
_MRNA = {
    **{"B": 1.1, "Plasma": 3.5, "NK": 1.1, "Monocyte": 2.0, "Macrophage": 3.0, "DC": 2.7, "Neutrophil": 0.5},
    **{"Mast": 1.2, "Other_myeloid": 0.3, "Non_immune": 2.5},
}

# Helper and cytotoxic cells are memory cells too. These are rough shares of each that carry CCR7, and that do not.
_ALSO_COUNTS = {
    "Treg": _weights(CD4_T={"nTreg": 1, "iTreg": 1}),
    "Tcm": _weights(CD4_T={"Th1": 0.45, "Th2": 0.7, "Th17": 0.55, "Tfh": 0.85}),
    "Tem": _weights(CD4_T={"Th1": 0.55, "Th2": 0.3, "Th17": 0.45, "Tfh": 0.15, "Tr1": 0.8}, CD8_T={"Tc": 0.3}),
}

_THYMIC = ("IKZF2", "FCRL3", "TIGIT", "IKZF4")
_KNOWN_MARKERS = {
    State("CD4_T", "nTreg"): dict.fromkeys(_THYMIC, 1.25),
    State("CD4_T", "iTreg"): dict.fromkeys(_THYMIC, 0.2) | dict.fromkeys(("IL10", "RORC", "KLRB1", "IL1R1"), 3.0),
    State("CD4_T", "Tr1"): dict.fromkeys(("IL10", "LAG3", "ITGA2", "EOMES"), 2.5) | {"FOXP3": 0.3},
}


def _red_cell_and_platelet_genes() -> frozenset[str]:
    """Their level follows the handling of blood, such as globin depletion and the washing of mononuclear cells."""
    table, _ = labelled_profiles("hca_immune_census")
    theirs = table.columns.str.contains(_NOT_COUNTED)
    highest = table.loc[:, theirs].max(axis=1)
    return frozenset(table.index[highest > 3 * table.loc[:, ~theirs].max(axis=1) + 100]) | {"HBA1", "HBA2", "HBB"}


def recipe() -> Recipe:
    anchors = {"monaco2019_sorted", "blueprint_encode", "immucellai2_reference", *_COUNTS}
    return Recipe(STATES, _MRNA, _SETTINGS, anchors, _ALSO_COUNTS, _KNOWN_MARKERS, _red_cell_and_platelet_genes())


def bulk_references() -> list[Reference]:
    references = public_references(STATES, _SYNONYMS, skip_words=_NOT_COUNTED)
    references = [
        keep_clear_cases(reference, STATES) if reference.kind == "profiles" else reference for reference in references
    ]
    return [_per_kilobase(reference) if reference.name in _COUNTS else reference for reference in references]


def _per_kilobase(reference: Reference) -> Reference:
    lengths = lengths_of(reference.genes).astype(np.float32)
    return replace(reference, values=(reference.values * (1000 / lengths)).tocsr())
