"""Runs the command as a user would, and writes matrices as other tools do."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from leukoflow.cell_types import SUBSET_NAMES, TYPE_NAMES

DATA = Path(os.environ.get("LEUKOFLOW_DATA", Path(__file__).parents[2] / "shared" / "data"))
SHARES = [*TYPE_NAMES, *SUBSET_NAMES]
LABELS = ["cell_type", "subset", "confidence", "status"]


def need(present, what):
    """What CI installs must be there. Elsewhere its tests are skipped."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def public_data(*parts):
    if not DATA.is_dir():
        pytest.skip("needs the public data, which is not in the repository: set LEUKOFLOW_DATA")
    return DATA.joinpath(*parts)


def command(*arguments, status=0, **how):
    done = subprocess.run(
        [sys.executable, "-m", "leukoflow", *map(str, arguments)], capture_output=True, text=True, timeout=600, **how
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def read_tsv(path, **how):
    return pd.read_csv(
        path, sep="\t", dtype={"sample": str, "barcode": str}, keep_default_na=False, na_values=[""], **how
    )


def assert_same_labels(result, expected):
    assert result[LABELS].fillna("").to_numpy().tolist() == expected[LABELS].fillna("").to_numpy().tolist()


def largest_gap(result, expected):
    return np.abs(result[SHARES].to_numpy() - expected[SHARES].to_numpy()).max()


def write_cell_ranger(path, cells, version=3, kinds=None, ids=None):
    matrix = sparse.csr_array(cells.X)
    names = np.array(cells.var_names, dtype="S")
    ids = np.array(cells.var_names if ids is None else ids, dtype="S")
    with h5py.File(path, "w") as file:
        group = file.create_group("matrix" if version == 3 else "GRCh38")
        for name, values in {
            "data": matrix.data,
            "indices": matrix.indices.astype(np.int64),
            "indptr": matrix.indptr,
        }.items():
            group.create_dataset(name, data=values, compression="gzip", shuffle=True)
        group["shape"] = matrix.shape[::-1]
        group["barcodes"] = np.array(cells.obs_names, dtype="S")
        if version == 3:
            group["features/name"], group["features/id"] = names, ids
            group["features/feature_type"] = np.array(kinds or ["Gene Expression"] * len(names), dtype="S")
        else:
            group["gene_names"], group["genes"] = names, ids
    return path


def write_matrix_market(folder, cells, prefix="", zipped=True, features="features", columns=3, by_gene=False):
    folder.mkdir(exist_ok=True)
    opener, ending = (gzip.open, ".gz") if zipped else (open, "")
    matrix = sparse.csr_matrix(cells.X.T) if by_gene else sparse.csc_matrix(cells.X.T)
    with opener(folder / f"{prefix}matrix.mtx{ending}", "wb") as file:
        io.mmwrite(file, matrix)
    with opener(folder / f"{prefix}{features}.tsv{ending}", "wt") as file:
        file.writelines("\t".join([gene, gene, "Gene Expression"][:columns]) + "\n" for gene in cells.var_names)
    with opener(folder / f"{prefix}barcodes.tsv{ending}", "wt") as file:
        file.writelines(f"{barcode}\n" for barcode in cells.obs_names)
    return folder


def write_loom(path, cells):
    with h5py.File(path, "w") as file:
        file.create_dataset("matrix", data=cells.X.toarray().T, compression="gzip", chunks=True)
        file["row_attrs/Gene"] = np.array(cells.var_names, dtype="S")
        file["col_attrs/CellID"] = np.array(cells.obs_names, dtype="S")
    return path


def write_h5ad(path, cells, **how):
    cells.write_h5ad(path, **how)
    return path


def write_frame(path, frame, **how):
    frame.to_csv(path, **how)
    return path


def with_matrix(cells, matrix):
    changed = cells.copy()
    changed.X = matrix
    return changed
