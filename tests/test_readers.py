"""The readers beside scanpy's, and their limits under a cap on memory and time."""

import gzip
import resource
from contextlib import ExitStack

import h5py
import numpy as np
import pytest
from scipy import sparse

from leukoflow.readers.cells import open_cells
from leukoflow.readers.source import Source
from tests.helpers import command, public_data, write_cell_ranger, write_matrix_market

SCANPY = {
    "cellranger_v2_h5/chr21_filtered_gene_bc_matrices_h5.h5": lambda scanpy, path: scanpy.read_10x_h5(path),
    "cellranger_v3_h5/pbmc_1k_v2_filtered_feature_bc_matrix.h5": lambda scanpy, path: scanpy.read_10x_h5(path),
    "mtx_v2_raw_and_filtered/raw_gene_bc_matrices/GRCh38": lambda scanpy, path: scanpy.read_10x_mtx(
        path, make_unique=False
    ),
    "mtx_v3_antibody/filtered_feature_bc_matrix": lambda scanpy, path: scanpy.read_10x_mtx(
        path, make_unique=False, gex_only=False
    ),
    "h5ad/anndata_v0.5.0_pbmc68k_reduced.h5ad": lambda scanpy, path: scanpy.read_h5ad(path).raw.to_adata(),
    "h5ad/scirpy_wu2020_200_v0_6.h5ad": lambda scanpy, path: scanpy.read_h5ad(path),
    "geo/GSE100866_CD8_merged-RNA_umi.csv.gz": lambda scanpy, path: scanpy.read_csv(path, first_column_names=True).T,
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SCANPY)
def test_we_read_what_scanpy_reads(name):
    import scanpy

    path = public_data("native/single_cell", name)
    theirs = SCANPY[name](scanpy, path)
    with ExitStack() as stack:
        ours = open_cells(Source(path), None, None, 2, stack)
        values = sparse.vstack([ours.rows(*span) for span in ours.spans()])
    assert (values != sparse.csr_array(theirs.X)).nnz == 0
    assert ours.features.names == [gene.strip('"') for gene in theirs.var_names]
    assert ours.barcodes.to_pylist() == [cell.strip('"') for cell in theirs.obs_names[-len(theirs) :]]


def test_matrix_market_as_its_specification_allows(tmp_path):
    """Any letter case, comments and blank lines, any blanks between numbers, and entries in any order."""
    (tmp_path / "matrix.mtx").write_text(
        "%%MatrixMarket MATRIX Coordinate Real General\n% a\n\n  3 2  3\n3\t2 1.5e1\n 1 1   2\n\n2 1 4\n"
    )
    (tmp_path / "genes.tsv").write_text("CD4\nCD8A\nLYZ\n")
    (tmp_path / "barcodes.tsv").write_text("001\nNA\n")
    with ExitStack() as stack:
        matrix = open_cells(Source(tmp_path), None, None, 1, stack)
        assert matrix.rows(0, 2).toarray().tolist() == [[2, 4, 0], [0, 0, 15]]
    assert matrix.barcodes.to_pylist() == ["001", "NA"]


def huge_matrix_market(folder, cells):
    path = write_matrix_market(folder / "mtx", cells, zipped=False)
    (path / "matrix.mtx").write_text("%%MatrixMarket matrix coordinate integer general\n30000 9000000000 1\n1 1 1\n")
    return "classify", path


def huge_hdf5(folder, cells):
    with h5py.File(path := write_cell_ranger(folder / "a.h5", cells), "a") as file:
        del file["matrix/barcodes"]
        file.create_dataset("matrix/barcodes", (10**10,), "S18", chunks=(1000,))
    return "classify", path


def endless_line(folder, cells):
    (path := folder / "a.csv.gz").write_bytes(gzip.compress(b"1," * 10**7, 1) * 300)
    return "deconvolve", path


def too_many_samples(folder, cells):
    rows = [
        ["gene", *(f"s{number}" for number in range(100_001))],
        *([gene, *["1"] * 100_001] for gene in cells.var_names[:30]),
    ]
    np.savetxt(path := folder / "a.csv", rows, "%s", ",")
    return "deconvolve", path


@pytest.mark.parametrize("make", [huge_matrix_market, huge_hdf5, endless_line, too_many_samples])
def test_a_file_past_a_limit_is_refused_at_once(tmp_path, small, make):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    done = command(
        *make(tmp_path, small[:2]), "--out", tmp_path / "out.tsv", "--threads", "1", status=2, preexec_fn=cap
    )
    assert "more than the limit of" in done.stderr
