"""Saves and loads bulk models, and the yardstick by which units are recognised."""

from functools import cache
from pathlib import Path

from leukoflow.methods.bulk import BulkModel
from leukoflow.methods.network import Network
from leukoflow.methods.units import Yardstick
from leukoflow.store.files import Record
from leukoflow.store.model_folder import BUILT_IN, describe_model, load_arrays, save_model

KIND = "bulk model"
_LISTS = ("types", "outputs", "grades", "genes")
_ARRAYS = ("totals", "signature", "mrna", "components", "markers", "widening")


def save_bulk_model(folder: Path, model: BulkModel, provenance: Record) -> None:
    arrays = {name: getattr(model, name) for name in _ARRAYS} | model.spread_network.to_arrays("spread")
    for number, network in enumerate(model.networks):
        arrays |= network.to_arrays(f"shares{number}")
    description = {"networks": len(model.networks), **provenance, **{name: getattr(model, name) for name in _LISTS}}
    save_model(folder, KIND, description, arrays)


def load_bulk_model(folder: Path | None) -> BulkModel:
    """None is the built-in one."""
    folder = folder or BUILT_IN / "bulk"
    description = describe_model(folder, KIND)
    arrays = load_arrays(folder, description)
    return BulkModel(
        **{name: description[name] for name in (*_LISTS, "digest")},
        **{name: arrays[name] for name in _ARRAYS},
        networks=[Network.from_arrays(f"shares{number}", arrays) for number in range(description["networks"])],
        spread_network=Network.from_arrays("spread", arrays),
    )


def save_yardstick(yardstick: Yardstick) -> None:
    arrays = {"levels": yardstick.levels, "lengths": yardstick.lengths}
    save_model(BUILT_IN / "yardstick", "yardstick", {"genes": yardstick.genes}, arrays)


@cache
def load_yardstick() -> Yardstick:
    description = describe_model(BUILT_IN / "yardstick", "yardstick")
    return Yardstick(description["genes"], **load_arrays(BUILT_IN / "yardstick", description))
