"""All five single-cell stages in one pass, with no files between them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from leukoflow.options import CellOptions
from leukoflow.parallel import in_order
from leukoflow.readers.source import Source
from leukoflow.stages.single_cell.annotate import annotate_cells
from leukoflow.stages.single_cell.gate import gate_cells
from leukoflow.stages.single_cell.normalise import normaliser_for
from leukoflow.stages.single_cell.qc import Sample
from leukoflow.stages.single_cell.split_tcells import split_cells
from leukoflow.store.blocks import Block
from leukoflow.store.files import Record
from leukoflow.store.models import CellMethod
from leukoflow.store.tables import suffix_of, table_writer


def label_blocks(sample: Sample, model: CellMethod, threads: int) -> tuple[Record, Iterator[Block]]:
    """What was detected, and the blocks of counts with their finished cell tables."""
    record = sample.record()
    normaliser = normaliser_for(record, sample.genes(), model)

    def label(read: Callable[[], Block]) -> Block:
        counts = read()
        normalised = normaliser(counts)
        cells, expression = normalised.cells, normalised.values.toarray()
        for step in (gate_cells, annotate_cells, split_cells):
            cells = step(cells, expression, normaliser.measured[counts.library], model)
        return Block(counts.library, cells, counts.values)

    return record, in_order(label, sample.block_readers(), threads)


def classify(sources: Sequence[Source], out: Path, options: CellOptions, model: CellMethod, threads: int) -> Record:
    """The record gains the number of cells of each status."""
    suffix_of(out)
    statuses: Counter[str] = Counter()
    with ExitStack() as stack:
        if threads > 1 and len(model.trees):  # they take as long to load as a small matrix takes to open
            stack.enter_context(ThreadPoolExecutor(1)).submit(lambda: model.booster)
        record, blocks = label_blocks(Sample.open(sources, options, threads, stack), model, threads)
        with table_writer(out, "cells", record) as write:
            for block in blocks:
                write(block.cells)
                statuses.update(block.cells["status"].to_pylist())
    return record | {"statuses": statuses}
