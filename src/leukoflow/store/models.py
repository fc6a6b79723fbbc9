"""Loads what a method needs: a model, or a signature."""

import json
from collections.abc import Iterable
from pathlib import Path

from leukoflow.errors import InputError, reading
from leukoflow.methods.bulk import BulkModel
from leukoflow.methods.cell_model import CellModel
from leukoflow.methods.immucellai import Immucellai
from leukoflow.methods.immunic import Immunic
from leukoflow.methods.response import ResponseModel
from leukoflow.store.bulk_model import load_bulk_model
from leukoflow.store.cell_model import load_cell_model
from leukoflow.store.response_model import load_response_model
from leukoflow.store.signatures import load_immucellai, load_immunic

CellMethod = CellModel | Immunic
BulkMethod = BulkModel | Immucellai
ResponseMethod = ResponseModel | Immucellai
_ROLES = {
    "single-cell model": "single_cell",
    "bulk model": "bulk",
    "response model": "response",
    "immunic signature": "immunic",
    "immucellai signature": "immucellai",
}
_AUTHORS_FILES = {"immunic": "LM22.csv", "immucellai": "paper_marker.rda"}


def by_role(folders: Iterable[Path]) -> dict[str, Path]:
    """What each folder is for. One that holds the authors' tables of both methods counts as two."""
    found: dict[str, Path] = {}
    for given in folders:
        own = {
            role: folder
            for role, name in _AUTHORS_FILES.items()
            for folder in (given / role, given)
            if (folder / name).exists()
        }
        if not own:
            with reading(given):
                own = {_ROLES[json.loads((given / "model.json").read_bytes())["kind"]]: given}
        for role, folder in own.items():
            if found.setdefault(role, folder) != folder:
                raise InputError(f"{found[role]} and {folder} are both for {role}. Give one")
    return found


def _folder(role: str, given: Path | None) -> Path | None:
    if given and role not in (roles := by_role([given])):
        raise InputError(
            f"{given} is for {' and '.join(roles)}, and this step needs one for {role}. A signature needs its --method"
        )
    return roles[role] if given else None


def cell_method(method: str, folder: Path | None) -> CellMethod:
    return (
        load_immunic(_folder(method, folder))
        if method == "immunic"
        else load_cell_model(_folder("single_cell", folder))
    )


def bulk_method(method: str, folder: Path | None) -> BulkMethod:
    return (
        load_immucellai(_folder(method, folder)) if method == "immucellai" else load_bulk_model(_folder("bulk", folder))
    )


def response_method(method: str, folder: Path | None) -> ResponseMethod:
    return (
        load_immucellai(_folder(method, folder))
        if method == "immucellai"
        else load_response_model(_folder("response", folder))
    )
