"""The references and the states of the built-in single-cell model."""

from dataclasses import replace

import numpy as np

from leukoflow.cell_types import states_named
from leukoflow.learn.references import Reference
from training.references import keep_clear_cases, public_references, states_of

STATES = states_of(
    B=("B_naive", "B_memory", ""), CD4_T=("CD4_naive", "Treg", "Tfh", "Tcm", "Tem"), Other_T=("MAIT", "Gamma_delta")
)

PRIOR = {
    **{"B": 0.07, "Plasma": 0.04, "CD4_T": 0.15, "CD8_T": 0.19, "Other_T": 0.025, "NK": 0.08},
    **{"Monocyte": 0.085, "Macrophage": 0.085, "DC": 0.065, "Neutrophil": 0.035, "Other_myeloid": 0.025},
    "Non_immune": 0.16,
}

# Helper subsets cannot be told in one cell, so their profiles stand for memory cells.
_BULK_ONLY = {f"CD4_T:{subset}": "CD4_T:Tcm CD4_T:Tem" for subset in ("Th1", "Th2", "Th17", "Tr1")}
_NOT_FOR_CELLS = ("bonnal2015_lymphocytes", "dice_zscores", "novershtern2011")
"""Marker genes only, z-scores, and an array on which most markers barely rise above the background."""


def _split_effectors(reference: Reference) -> Reference:
    """Few studies part effector memory from cytotoxic CD8 cells.

    Where a label allows both, the usual markers decide.
    """
    memory, cytotoxic = (np.array(states_named(names, STATES)) for names in ("CD8_T:Tem CD8_T:Tcm", "CD8_T:Tc"))
    granzyme_k, killing = (reference.on(genes).values.sum(axis=1) for genes in (["GZMK"], ["FGFBP2", "GNLY", "CX3CR1"]))
    both = (reference.allowed @ memory) & (reference.allowed @ cytotoxic)
    allowed = reference.allowed.copy()
    allowed[both & (granzyme_k > killing)] &= ~cytotoxic
    allowed[both & (killing > 1) & (granzyme_k == 0)] &= ~memory
    return replace(reference, allowed=allowed)


def cell_references() -> list[Reference]:
    return [
        _split_effectors(keep_clear_cases(reference, STATES))
        for reference in public_references(STATES, _BULK_ONLY, without=_NOT_FOR_CELLS)
    ]
