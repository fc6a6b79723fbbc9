"""Saves and loads response models."""

from pathlib import Path

from leukoflow.methods.response import ResponseModel
from leukoflow.store.files import Record
from leukoflow.store.model_folder import BUILT_IN, describe_model, load_arrays, save_model

KIND = "response model"
_DESCRIBED = ("intercept", "measured_auc", "genes")
_ARRAYS = ("programmes", "centre", "weights")


def save_response_model(folder: Path, model: ResponseModel, provenance: Record) -> None:
    description = provenance | {name: getattr(model, name) for name in _DESCRIBED}
    save_model(folder, KIND, description, {name: getattr(model, name) for name in _ARRAYS})


def load_response_model(folder: Path | None) -> ResponseModel:
    """None is the built-in one."""
    folder = folder or BUILT_IN / "response"
    description = describe_model(folder, KIND)
    return ResponseModel(
        **{name: description[name] for name in (*_DESCRIBED, "digest")}, **load_arrays(folder, description)
    )
