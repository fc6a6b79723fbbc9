"""Saves and loads the signatures of the two published methods: ours, the user's, and the authors' own tables."""

import csv
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from leukoflow.errors import reading
from leukoflow.methods.immucellai import LAYERS, Immucellai, ResponseSvm
from leukoflow.methods.immunic import Immunic
from leukoflow.store.files import Record, sha256
from leukoflow.store.model_folder import BUILT_IN, describe_model, load_arrays, save_model

_IMMUNIC = ("profile_types", "slope", "threshold", "signature_genes", "t_genes")
_LM22_TYPES = {
    "BCP": "Plasma",
    "BC": "B",
    "CD": "T",
    "NK": "NK",
    "MYMO": "Monocyte",
    "MYMA": "Macrophage",
    "MYDC": "DC",
    "MYNU": "Neutrophil",
    "MY": "Other_myeloid",
}
"""By the start of a profile's name. The first that fits counts."""
_OUR_NAMES = {"Bcell": "B", "Cytotoxic": "Tc", "Exhausted": "Tex", "Central_memory": "Tcm", "Effector_memory": "Tem"}
_AUTHORS_TABLES = ("paper_marker", "marker_exp", "compensation_matrix", "train_data", "train_tag")
_AUTHORS_AUC = 0.512
"""Of the authors' machine, on the nine cohorts of docs/accuracy.md."""


def save_immunic(folder: Path, signature: Immunic, provenance: Record) -> None:
    description = provenance | {name: getattr(signature, name) for name in _IMMUNIC}
    save_model(folder, "immunic signature", description, {"profiles": signature.profiles, "trees": signature.trees})


def load_immunic(folder: Path | None) -> Immunic:
    """None is the built-in one. The authors' folder has no trees that can be read, so it gets ours."""
    if folder and not (folder / "model.json").exists():
        with reading(table := folder / "LM22.csv"), table.open(encoding="utf-8-sig", newline="") as text:
            (_, *names), *rows = csv.reader(text)
            types = [[kind for start, kind in _LM22_TYPES.items() if name.startswith(start)][0] for name in names]  # noqa: RUF015
            profiles = np.array([row[1:] for row in rows], dtype=float).T
        digest = sha256([table, BUILT_IN / "immunic" / "model.json"])[:16]
        published: Record = {"slope": 1580.7, "threshold": 413.0, "own_names": True, "digest": digest}
        return replace(
            load_immunic(None),
            signature_genes=[row[0] for row in rows],
            profiles=profiles,
            profile_types=types,
            **published,
        )
    description = describe_model(folder := folder or BUILT_IN / "immunic", "immunic signature")
    return Immunic(**{name: description[name] for name in (*_IMMUNIC, "digest")}, **load_arrays(folder, description))


def save_immucellai(folder: Path, signature: Immucellai, provenance: Record) -> None:
    description = provenance | {
        "types": signature.types,
        "parents": signature.parents,
        "genes": signature.genes,
        "own_names": signature.own_names,
    }
    arrays = {name: getattr(signature, name) for name in ("markers", "reference", "compensation")}
    if svm := signature.svm:
        description["svm"] = {"features": svm.features, "measured_auc": svm.measured_auc}
        arrays |= {"abundances": svm.abundances, "responded": svm.responded}
    save_model(folder, "immucellai signature", description, arrays)


def load_immucellai(folder: Path | None) -> Immucellai:
    """None is the built-in one."""
    if folder and not (folder / "model.json").exists():
        with reading(folder):
            return _authors_immucellai([folder / f"{name}.rda" for name in _AUTHORS_TABLES])
    description = describe_model(folder := folder or BUILT_IN / "immucellai", "immucellai signature")
    arrays = load_arrays(folder, description)
    svm = (
        ResponseSvm(abundances=arrays.pop("abundances"), responded=arrays.pop("responded"), **description["svm"])
        if "svm" in description
        else None
    )
    return Immucellai(
        **{name: description[name] for name in ("types", "parents", "genes", "own_names", "digest")}, svm=svm, **arrays
    )


def _authors_immucellai(paths: list[Path]) -> Immucellai:
    import rdata

    digest = sha256(paths)[:16]
    with warnings.catch_warnings(action="ignore"):
        sets, reference, compensation, training, outcomes = (rdata.read_rda(path)[path.stem] for path in paths)
    theirs = list(map(str, sets))
    types = [_OUR_NAMES.get(name, name) for name in theirs]
    genes = sorted({str(gene) for listed in sets.values() for gene in listed} & set(reference.index))
    features = [name for name in theirs if name not in ("CD4_T", "CD8_T")]
    svm = ResponseSvm(
        [_OUR_NAMES.get(name, name) for name in features],
        training[features].to_numpy(dtype=float),
        outcomes == "R",
        _AUTHORS_AUC,
    )
    markers = np.array([np.isin(genes, listed) for listed in sets.values()])
    tables = (
        reference.loc[genes, theirs].to_numpy(dtype=float).T,
        compensation.loc[theirs, theirs].to_numpy(dtype=float),
    )
    return Immucellai(
        types, genes, markers, *tables, {name: list(parents) for name, parents in LAYERS.items()}, svm, True, digest
    )
