"""Saves and loads single-cell models."""

from dataclasses import asdict
from functools import cache
from pathlib import Path

from leukoflow.cell_types import State
from leukoflow.methods.cell_model import Calibration, CellModel
from leukoflow.methods.network import Network
from leukoflow.store.files import Record
from leukoflow.store.model_folder import BUILT_IN, describe_model, load_arrays, save_model

KIND = "single-cell model"


def save_cell_model(folder: Path, model: CellModel, provenance: Record) -> None:
    description = {"states": model.states, "calibration": asdict(model.calibration), **provenance, "genes": model.genes}
    arrays = (
        model.gate_network.to_arrays("gate")
        | model.doublet_network.to_arrays("doublet")
        | model.lineage_network.to_arrays("lineage")
    )
    save_model(folder, KIND, description, arrays | {"t_genes": model.t_genes, "trees": model.trees})


def load_cell_model(folder: Path | None) -> CellModel:
    """None is the built-in one."""
    if folder is None:
        return _built_in()
    description = describe_model(folder, KIND)
    arrays = load_arrays(folder, description)
    return CellModel(
        description["genes"],
        [State(*state) for state in description["states"]],
        Network.from_arrays("gate", arrays),
        Network.from_arrays("doublet", arrays),
        Network.from_arrays("lineage", arrays),
        arrays["t_genes"],
        arrays["trees"],
        Calibration(**description["calibration"]),
        description["digest"],
    )


@cache
def _built_in() -> CellModel:
    return load_cell_model(BUILT_IN / "single_cell")
