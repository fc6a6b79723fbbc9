"""Runs a per-cell step over the files that earlier stages wrote."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from leukoflow.errors import InputError
from leukoflow.parallel import in_order
from leukoflow.store.blocks import Block, BlockFile, read_blocks
from leukoflow.store.files import Record
from leukoflow.store.models import CellMethod
from leukoflow.store.tables import read_batches, table_writer

Step = Callable[[pa.RecordBatch, np.ndarray, np.ndarray, CellMethod], pa.RecordBatch]
"""From cells, their normalised expression and the genes that were measured, to cells with more columns."""


def beside(file: BlockFile, table: Path, kind: str) -> tuple[Record, Iterator[Block]]:
    """An earlier stage's record, and each block with its cells as that stage's table describes them."""
    record, batches = read_batches(table, kind)
    if any(record.get(key) != file.record[key] for key in ("checksums", "model") if key in file.record):
        raise InputError(f"{table} was made from another sample or with another model than the matrix")

    def blocks() -> Iterator[Block]:
        for block in file.blocks:
            batch = next(batches, None)
            if batch is None or not batch["barcode"].equals(block.cells["barcode"]):
                raise InputError(f"{table} lists other cells than the matrix holds")
            yield Block(block.library, batch, block.values)

    return record, blocks()


def run_step(
    step: Step,
    normalised: Path,
    earlier: tuple[Path, str] | None,
    out: tuple[Path, str],
    model: CellMethod,
    threads: int,
) -> None:
    """Apply a step to every block of a normalised file. `earlier` and `out` are each a table's path and its kind."""
    with read_blocks(normalised, "normalised") as file:
        if file.record["model"] != model.digest:
            raise InputError(f"{normalised} was made for another model. Run normalise again with this one")
        measured = [genes.is_gene for genes in file.genes]
        blocks = beside(file, *earlier)[1] if earlier else file.blocks
        batches = in_order(lambda b: step(b.cells, b.values.toarray(), measured[b.library], model), blocks, threads)
        with table_writer(*out, file.record) as write:
            for batch in batches:
                write(batch)
