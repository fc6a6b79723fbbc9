"""Cuts a sample down to the model's genes, and puts each cell on the model's scale."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from leukoflow.errors import InputError
from leukoflow.genes import GeneMap
from leukoflow.methods import cells
from leukoflow.methods.cell_model import CellModel
from leukoflow.parallel import in_order
from leukoflow.store.blocks import Block, block_writer, read_blocks
from leukoflow.store.files import Record

MIN_COVERAGE = 0.1
"""Of the model's genes."""


class Normaliser:
    def __init__(self, record: Record, genes: list[list[str]], model: CellModel) -> None:
        maps = [GeneMap(symbols) for symbols in genes]
        self._selectors = [features.selector(model.genes) for features in maps]
        self.measured = [features.covers(model.genes) for features in maps]
        record |= {"method": "leukoflow", "model": model.digest, "states": model.states}
        for library, measured in zip(record["libraries"], self.measured, strict=True):
            library["marker_coverage"] = round(float(measured.mean()), 3)
            if measured.mean() < MIN_COVERAGE:
                raise InputError(
                    f"{library['file']}: it measures {measured.sum()} of the model's {len(measured):,} marker genes, "
                    f"and {np.ceil(MIN_COVERAGE * len(measured)):.0f} are needed. Give the matrix with all its genes"
                )

    def __call__(self, block: Block) -> Block:
        expression = cells.normalise(block.values @ self._selectors[block.library])
        poor = block.cells["low_quality"].to_numpy(zero_copy_only=False) | (np.diff(expression.indptr) == 0)
        table = block.cells.drop_columns("low_quality").append_column("low_quality", pa.array(poor))
        return Block(block.library, table, expression)


def normalise(counts: Path, out: Path, model: CellModel, threads: int) -> None:
    with read_blocks(counts, "counts") as file:
        normaliser = Normaliser(file.record, file.genes, model)
        genes = [np.where(measured, model.genes, "").tolist() for measured in normaliser.measured]
        with block_writer(out, "normalised", file.record, genes) as write:
            for block in in_order(normaliser, file.blocks, threads):
                write(block)
