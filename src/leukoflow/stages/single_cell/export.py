"""Puts the labels into a copy of the user's data, as h5ad."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import anndata
import h5py
import pandas as pd
from scipy import sparse

from leukoflow.errors import InputError, listing, reading
from leukoflow.parallel import in_order
from leukoflow.readers.cells import open_cells
from leukoflow.readers.matrix import CellMatrix
from leukoflow.readers.source import Source
from leukoflow.store.files import whole_file
from leukoflow.store.frames import read_result
from leukoflow.store.hdf5 import write_sparse

COLUMNS = ["cell_type", "subset", "confidence", "status"]
PREFIX = "leukoflow_"


def read_cell_table(path: Path) -> pd.DataFrame:
    table = read_result(path)
    if missing := [name for name in ("barcode", *COLUMNS) if name not in table]:
        raise InputError(f"{path} is not a table of cells, as it has no column {listing(missing)}")
    return table


def _labels_for(barcodes: list[str], tables: Sequence[Path], library: int | None) -> pd.DataFrame:
    cells = pd.concat(map(read_cell_table, tables), ignore_index=True)
    if library:
        cells = cells[cells["barcode"].str.endswith(f"_{library}")]
        cells = cells.assign(barcode=cells["barcode"].str.removesuffix(f"_{library}"))
    if list(cells["barcode"]) != barcodes:
        if (strange := ~cells["barcode"].isin(barcodes)).any() or cells.empty:
            raise InputError(
                f"the matrix lacks the labelled cells {listing(cells.loc[strange, 'barcode'], 3)}. For one of several "
                "libraries, give --library"
            )
        if cells["barcode"].duplicated().any() or len(set(barcodes)) < len(barcodes):
            raise InputError("some barcodes occur twice, so labels cannot be matched to cells")
        cells = cells.set_index("barcode").reindex(barcodes)
    return (
        cells[COLUMNS]
        .astype({name: "category" for name in COLUMNS if name != "confidence"})
        .add_prefix(PREFIX)
        .set_axis(barcodes)
    )


def export(path: Path, tables: Sequence[Path], out: Path, library: int | None, threads: int) -> int:
    """An h5ad is copied whole, and gains four columns. Returns the number of cells that have a status."""
    with ExitStack() as stack:
        with reading(path):
            matrix = open_cells(Source(path), None, None, threads, stack)
        labels = _labels_for(matrix.barcodes.to_pylist(), tables, library)
        with whole_file(out) as draft:
            if matrix.detected["format"] != "h5ad" or matrix.detected["genes_in"] != "columns":
                _write_anew(path, matrix, labels, draft, threads)
            else:
                shutil.copyfile(path, draft)
                _add_columns(draft, labels)
    return int(labels[f"{PREFIX}status"].notna().sum())


def _write_anew(path: Path, matrix: CellMatrix, labels: pd.DataFrame, out: Path, threads: int) -> None:
    described = {"gene_ids": matrix.features.ids, "feature_types": matrix.features.kinds}
    genes = pd.DataFrame({name: column for name, column in described.items() if column}, index=matrix.features.names)
    anndata.AnnData(None, labels, genes).write_h5ad(out, compression="gzip")

    def rows(span: tuple[int, int]) -> sparse.csr_array:
        with reading(path):
            return matrix.rows(*span)

    with out.open("r+b") as raw, h5py.File(raw, "r+") as file:
        file.pop("X", None)
        values = file.create_group("X")
        values.attrs.update(
            {"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": (len(labels), len(genes))}
        )
        write_sparse(values, in_order(rows, matrix.spans(), threads))


def _add_columns(path: Path, labels: pd.DataFrame) -> None:
    with h5py.File(path, "r+") as file:
        if file["obs"].attrs.get("encoding-version") == "0.2.0":
            for name in labels:
                anndata.io.write_elem(file["obs"], name, labels[name].values)
            order = [*file["obs"].attrs["column-order"], *labels.columns]
            file["obs"].attrs["column-order"] = list(dict.fromkeys(order))
            return
    cells = anndata.read_h5ad(path)  # an old layout, which anndata brings up to date
    cells.obs[list(labels.columns)] = labels.set_axis(cells.obs_names)
    cells.write_h5ad(path, compression="gzip", compression_opts=1)
