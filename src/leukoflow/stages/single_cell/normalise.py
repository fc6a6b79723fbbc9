"""Cuts a sample down to the model's genes, and puts each cell on the model's scale."""

from pathlib import Path

import numpy as np

from leukoflow.genes import GeneMap, Picker
from leukoflow.methods import cells
from leukoflow.methods.cell_model import CellModel
from leukoflow.parallel import in_order
from leukoflow.stages.features import checked_coverage
from leukoflow.stages.single_cell.immunic import ImmunicNormaliser
from leukoflow.store.blocks import Block, block_writer, read_blocks, with_columns
from leukoflow.store.files import Record
from leukoflow.store.models import CellMethod

MIN_COVERAGE = 0.1
"""Of the model's genes."""


class Normaliser:
    def __init__(self, record: Record, maps: list[GeneMap], model: CellModel) -> None:
        self._pickers = [Picker(features.selector(model.genes)) for features in maps]
        self.measured = [features.covers(model.genes) for features in maps]
        record |= {"method": "leukoflow", "model": model.digest, "states": model.states}
        for library, measured in zip(record["libraries"], self.measured, strict=True):
            library["marker_coverage"] = checked_coverage(library, measured, MIN_COVERAGE, "model")

    def __call__(self, block: Block) -> Block:
        expression = cells.normalise(self._pickers[block.library](block.values))
        poor = block.cells["low_quality"].to_numpy(zero_copy_only=False) | (np.diff(expression.indptr) == 0)
        return Block(block.library, with_columns(block.cells, low_quality=poor), expression)


def normaliser_for(record: Record, genes: list[GeneMap], model: CellMethod) -> Normaliser | ImmunicNormaliser:
    """`record` gains the method, the model, its states and each library's coverage of the markers."""
    return Normaliser(record, genes, model) if isinstance(model, CellModel) else ImmunicNormaliser(record, genes, model)


def normalise(counts: Path, out: Path, model: CellMethod, threads: int) -> None:
    with read_blocks(counts, "counts") as file:
        normaliser = normaliser_for(file.record, file.genes, model)
        genes = [GeneMap(np.where(measured, model.genes, "").tolist()) for measured in normaliser.measured]
        with block_writer(out, "normalised", file.record, genes) as write:
            for block in in_order(normaliser, file.blocks, threads):
                write(block)
