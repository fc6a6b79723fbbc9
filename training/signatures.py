"""Builds the built-in signatures of ImmunIC and ImmuCellAI, and those of the folds.

It reads nothing of the authors'.
"""

from itertools import repeat
from pathlib import Path

import numpy as np

from leukoflow.learn.immunic_signature import build_immunic
from leukoflow.learn.references import Reference
from leukoflow.methods.immucellai import INFILTRATING, LAYERS
from leukoflow.stages.train.signatures import immucellai_from, with_svm
from leukoflow.store.model_folder import BUILT_IN
from leukoflow.store.signatures import save_immucellai, save_immunic
from training import bulk_recipe, cell_references
from training.data import DATA
from training.folds import CELL_FOLDS, FOLDER, SHARING_DONORS, in_workers, provenance, seen_in
from training.response import before_treatment, peer_aucs

TYPES = [*INFILTRATING, "NKT", "Gamma_delta", *LAYERS]


def _immunic(references: list[Reference], folder: Path, seed: int) -> None:
    repeats = 5 if folder.parent == BUILT_IN else 0
    signature, record = build_immunic(references, cell_references.STATES, seed, repeats=repeats)
    save_immunic(folder, signature, provenance(references, seed) | record)


def build_immunic_signatures(seed: int, workers: int) -> None:
    seen = seen_in(cell_references.cell_references(), CELL_FOLDS)
    folders = [*(FOLDER / f"immunic_{fold}" for fold in range(len(CELL_FOLDS))), BUILT_IN / "immunic"]
    in_workers(_immunic, workers, seen, folders, repeat(seed))


def build_immucellai_signatures(seed: int, workers: int) -> None:
    """One fold leaves out every study that may share donors with a measured mixture."""
    references, recipe = bulk_recipe.bulk_references(), bulk_recipe.recipe()
    weights = np.array([recipe.settings[0].subsets.get(state, 1) for state in recipe.states])
    parents = {name: list(own) for name, own in LAYERS.items()}
    tumours = DATA / "cohorts" / "tcga_coadread" / "expression.parquet"
    seen = [reference for reference in references if reference.study not in SHARING_DONORS]
    save_immucellai(
        FOLDER / "immucellai",
        immucellai_from(seen, recipe, parents, TYPES, tumours, seed, weights),
        provenance(seen, seed),
    )
    cohorts = peer_aucs().index
    tables = [DATA / "cohorts" / name / "expression.parquet" for name in cohorts]
    outcomes = [before_treatment(name) for name in cohorts]
    signature = with_svm(
        immucellai_from(references, recipe, parents, TYPES, tumours, seed, weights), tables, outcomes, seed
    )
    save_immucellai(BUILT_IN / "immucellai", signature, provenance(references, seed))
