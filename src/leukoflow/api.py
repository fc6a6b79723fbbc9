"""The Python functions."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from leukoflow.errors import InputError, reading
from leukoflow.options import BulkOptions, CellOptions
from leukoflow.parallel import available_cores
from leukoflow.readers.bulk import checked, from_frame
from leukoflow.readers.in_memory import layers_in
from leukoflow.readers.layers import choose_layer, open_layer
from leukoflow.readers.source import Source
from leukoflow.stages.bulk.job import BulkJob
from leukoflow.stages.bulk.qc import Bulk, inspect_table
from leukoflow.stages.single_cell.classify import label_blocks
from leukoflow.stages.single_cell.library import Library
from leukoflow.stages.single_cell.qc import Sample
from leukoflow.store.files import Record
from leukoflow.store.models import bulk_method, cell_method, response_method

PathLike = str | os.PathLike[str]


def classify(
    data: Any,
    genes: Sequence[str] | None = None,
    *,
    barcodes: Sequence[str] | None = None,
    method: str = "leukoflow",
    model: PathLike | None = None,
    signature: PathLike | None = None,
    threads: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Label each cell of one sample. The input is never changed.

    Args:
        data: An AnnData, a DataFrame, the path of a matrix, or a sparse or dense matrix of cells by genes.
        genes: For a bare matrix, the symbol or id of each gene.
        barcodes: For a bare matrix, the name of each cell. By default, its row number.
        method: `leukoflow`, or the published method for this assay.
        model: A model folder, in place of the built-in model.
        signature: For a published method, a folder of tables in place of the built-in ones.
        threads: By default, all cores.
        **options: As for `leukoflow classify`, spelt like `min_counts`.

    Returns:
        The table that `leukoflow classify` writes, with a row for each cell in input order. It is indexed by barcode
        too, so that its columns can be assigned to `obs`. `attrs["leukoflow"]` says what was detected.

    Raises:
        InputError: The input or an option was refused.
    """
    settings = CellOptions(cell_method=method, **options)
    threads = threads or available_cores()
    with ExitStack() as stack:
        if isinstance(data, str | os.PathLike):
            sample = Sample.open([Source(Path(data))], settings, threads, stack)
        else:
            with reading("the matrix"):
                layer = choose_layer(layers_in(data, genes, barcodes), settings.layer)
                library = Library("the matrix", open_layer(layer, settings.genes_in, threads, stack), settings)
                library.drop_empty_droplets(threads)
            sample = Sample([library])
        record, blocks = label_blocks(sample, cell_method(method, _folder(model, signature)), threads)
        return _frame(pa.Table.from_batches([block.cells for block in blocks]), "barcode", record)


def deconvolve(
    data: pd.DataFrame | PathLike,
    *,
    method: str = "leukoflow",
    model: PathLike | None = None,
    signature: PathLike | None = None,
    tx2gene: PathLike | None = None,
    threads: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Estimate the cell shares of bulk samples. The input is never changed.

    Args:
        data: A DataFrame of genes by samples (or the other way round), or the path of a table.
        method: `leukoflow`, or the published method for this assay.
        model: A model folder, in place of the built-in model.
        signature: For a published method, a folder of tables in place of the built-in ones.
        tx2gene: For values of transcripts, the path of a table of transcript and gene.
        threads: By default, all cores.
        **options: As for `leukoflow deconvolve`, spelt like `log_base`.

    Returns:
        The table that `leukoflow deconvolve` writes, indexed by sample too. `attrs["leukoflow"]` says what was
        detected, and under `types` gives each column's marker coverage and grade.

    Raises:
        InputError: The input or an option was refused.
    """
    job = BulkJob(BulkOptions(bulk_method=method, **options), _path(tx2gene), threads or available_cores())
    (result,) = job.deconvolve([_bulk(data, job)], bulk_method(method, _folder(model, signature)))
    return _frame(result.table, "sample", result.record)


def predict_response(
    data: pd.DataFrame | PathLike,
    *,
    method: str = "leukoflow",
    model: PathLike | None = None,
    signature: PathLike | None = None,
    tx2gene: PathLike | None = None,
    threads: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Score bulk tumours, taken before treatment, for response to checkpoint blockade.

    The arguments are as for `deconvolve`. The result is the table that `leukoflow predict-response` writes, whose
    column `measured_auc` says how well the score did on patients that it never saw.
    """
    job = BulkJob(BulkOptions(bulk_method=method, **options), _path(tx2gene), threads or available_cores())
    loaded = response_method(method, _folder(model, signature))
    return _frame(job.predict_response([_bulk(data, job)], loaded)[0], "sample", {"model": loaded.digest})


def _path(given: PathLike | None) -> Path | None:
    return Path(given) if given else None


def _folder(model: PathLike | None, signature: PathLike | None) -> Path | None:
    if model and signature:
        raise InputError("give a model for the method leukoflow or a signature for a published one, not both")
    return _path(model or signature)


def _bulk(data: Any, job: BulkJob) -> Bulk | Path:
    if isinstance(data, str | os.PathLike):
        return Path(data)
    with reading("the table"):
        return inspect_table(
            checked(from_frame(pd.DataFrame(data), job.options.genes_in), job.tx2gene), "the table", job.options
        )


def _frame(table: pa.Table, key: str, record: Record) -> pd.DataFrame:
    frame = table.to_pandas()
    frame.index = pd.Index(frame[key]).rename(None)
    frame.attrs["leukoflow"] = record
    return frame
