"""A model on disk: `model.json` and `arrays.npz`. Neither can hold code."""

from pathlib import Path
from typing import Any

import numpy as np

from leukoflow.errors import InputError, reading
from leukoflow.store.files import Record, read_stamp, sha256, stamp, whole_file, write_text

BUILT_IN = Path(__file__).parents[1] / "data" / "models"


def save_model(folder: Path, kind: str, description: Record, arrays: dict[str, np.ndarray]) -> None:
    """The description goes last and names the arrays' checksum, so that a half-replaced model is never used."""
    with whole_file(folder / "arrays.npz") as draft, draft.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)
    write_text(
        folder / "model.json", stamp(kind, description | {"arrays_sha256": sha256([folder / "arrays.npz"])}) + "\n"
    )


def describe_model(folder: Path, kind: str) -> Record:
    """The description, with the `digest` that identifies the whole model."""
    with reading(folder):
        description = read_stamp((folder / "model.json").read_bytes(), kind)
    return description | {"digest": sha256([folder / "model.json"])[:16]}


def load_arrays(folder: Path, description: Record) -> dict[str, Any]:
    with reading(folder):
        if sha256([folder / "arrays.npz"]) != description["arrays_sha256"]:
            raise InputError("arrays.npz is damaged, or belongs to another model")
        with np.load(folder / "arrays.npz") as arrays:
            return dict(arrays)
