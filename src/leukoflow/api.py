"""The Python functions."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from leukoflow.options import CellOptions
from leukoflow.parallel import available_cores
from leukoflow.readers.in_memory import layers_in
from leukoflow.readers.layers import choose_layer, open_layer
from leukoflow.readers.matrix import reading
from leukoflow.readers.source import Source
from leukoflow.stages.classify import label_blocks
from leukoflow.stages.qc import Library, Sample
from leukoflow.store.cell_model import load_cell_model


def classify(
    data: Any,
    genes: Sequence[str] | None = None,
    *,
    barcodes: Sequence[str] | None = None,
    model: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Label each cell of one sample. The input is never changed.

    Args:
        data: An AnnData, a DataFrame, the path of a matrix, or a sparse or dense matrix of cells by genes.
        genes: For a bare matrix, the symbol or id of each gene.
        barcodes: For a bare matrix, the name of each cell. By default, its row number.
        model: A model folder, in place of the built-in model.
        threads: By default, all cores.
        **options: As for `leukoflow classify`, spelt like `min_counts`.

    Returns:
        The table that `leukoflow classify` writes, with a row for each cell in input order. It is indexed by barcode
        too, so that its columns can be assigned to `obs`. `attrs["leukoflow"]` says what was detected.

    Raises:
        InputError: The input or an option was refused.
    """
    settings, threads = CellOptions(**options), threads or available_cores()
    with ExitStack() as stack:
        if isinstance(data, str | os.PathLike):
            sample = Sample.open([Source(Path(data))], settings, threads, stack)
        else:
            with reading("the matrix"):
                layer = choose_layer(layers_in(data, genes, barcodes), settings.layer)
                library = Library("the matrix", open_layer(layer, settings.genes_in, stack), settings)
                library.drop_empty_droplets(threads)
            sample = Sample([library])
        record, blocks = label_blocks(sample, load_cell_model(Path(model) if model else None), threads)
        cells = pa.Table.from_batches([block.cells for block in blocks]).to_pandas()
    cells.index = pd.Index(cells["barcode"]).rename(None)
    cells.attrs["leukoflow"] = record
    return cells
