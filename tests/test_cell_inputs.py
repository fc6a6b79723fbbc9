"""Every form of a single-cell matrix gives the clean file's result, or a message that names the cause."""

from collections import Counter

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import leukoflow
from leukoflow import InputError
from leukoflow.genes import gene_table, map_genes
from tests.helpers import (
    assert_same_labels,
    command,
    public_data,
    with_matrix,
    write_cell_ranger,
    write_frame,
    write_h5ad,
    write_loom,
    write_matrix_market,
)


def r_table(path, cells):
    return write_frame(path, cells.to_df().T, sep=" ", index_label=False, quoting=2)


def nullable_strings(path, cells):
    cells = cells.copy()
    cells.var_names, cells.obs_names = cells.var_names.astype("string"), cells.obs_names.astype("string")
    with anndata.settings.override(allow_write_nullable_strings=True):
        return write_h5ad(path, cells)


FORMS = {
    "csr.h5ad": lambda path, cells: write_h5ad(path, cells, compression="gzip"),
    "lzf.h5ad": lambda path, cells: write_h5ad(path, cells, compression="lzf"),
    "csc.h5ad": lambda path, cells: write_h5ad(path, with_matrix(cells, cells.X.tocsc())),
    "dense.h5ad": lambda path, cells: write_h5ad(path, with_matrix(cells, cells.X.toarray())),
    "turned.h5ad": lambda path, cells: write_h5ad(path, cells.T),
    "strings.h5ad": nullable_strings,
    "v3.h5": write_cell_ranger,
    "v2.h5": lambda path, cells: write_cell_ranger(path, cells, version=2),
    "cells.loom": write_loom,
    "v3": write_matrix_market,
    "v2": lambda path, cells: write_matrix_market(path, cells, zipped=False, features="genes", columns=2),
    "geo": lambda path, cells: write_matrix_market(path, cells, prefix="GSM1_a_", columns=1) / "GSM1_a_matrix.mtx.gz",
    "by_gene": lambda path, cells: write_matrix_market(path, cells, by_gene=True),
    "genes_in_rows.csv.gz": lambda path, cells: write_frame(path, cells.to_df().T),
    "genes_in_columns.tsv": lambda path, cells: write_frame(path, cells.to_df(), sep="\t"),
    "semicolons.csv": lambda path, cells: write_frame(
        path, cells.to_df().T * 1.0, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "from_r.txt": r_table,
}


@pytest.mark.parametrize("form", FORMS)
def test_the_format_changes_nothing(tmp_path, small, clean, form):
    pd.testing.assert_frame_equal(leukoflow.classify(FORMS[form](tmp_path / form, small)), clean)


@pytest.mark.parametrize("form", ["csr.h5ad", "v3", "genes_in_rows.csv.gz", "genes_in_columns.tsv", "cells.loom"])
def test_one_cell(tmp_path, small, clean, form):
    assert_same_labels(leukoflow.classify(FORMS[form](tmp_path / form, small[:1].copy())), clean[:1])


def logged(cells, base, total=1e4):
    scaled = cells.X.toarray() / np.asarray(cells.X.sum(axis=1)) * total
    return sparse.csr_matrix(np.log1p(scaled) / np.log(base), dtype=np.float32)


@pytest.mark.parametrize(("base", "scale"), [(np.e, "log"), (2, "log2"), (10, "log10")])
@pytest.mark.parametrize("total", [1500, 1e4, 1e6])
@pytest.mark.parametrize("part", [np.s_[:, :], np.s_[:1, :], np.s_[:, ::2]])
def test_logs_are_undone_in_their_base(small, base, scale, total, part):
    result = leukoflow.classify(with_matrix(small, logged(small, base, total))[part])
    assert result.attrs["leukoflow"]["libraries"][0]["scale"] == scale
    assert list(result["cell_type"]) == list(leukoflow.classify(small[part])["cell_type"])


def test_fractional_counts(small, clean):
    counts = small.X.astype(np.float32)
    counts.data *= np.random.default_rng(0).uniform(0.85, 1, counts.nnz)
    result = leukoflow.classify(with_matrix(small, counts))
    assert result.attrs["leukoflow"]["libraries"][0]["scale"] == "linear"
    assert (result["cell_type"] == clean["cell_type"]).mean() > 0.96


def scaled(cells):
    values = logged(cells, np.e).toarray()
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-6)


def test_counts_over_all_genes_are_preferred(tmp_path, small, clean):
    in_layer = with_matrix(small, scaled(small))
    in_layer.layers["lognorm"], in_layer.layers["counts"] = logged(small, np.e), small.X
    in_raw = with_matrix(small, logged(small, np.e))
    in_raw.raw = small
    in_raw = in_raw[:, ::5].copy()
    in_raw.layers["counts"] = small.X[:, ::5]
    for cells, name in ((in_layer, "counts"), (in_raw, "raw.X")):
        for data in (cells, write_h5ad(tmp_path / "cells.h5ad", cells)):
            result = leukoflow.classify(data)
            assert result.attrs["leukoflow"]["libraries"][0]["layer"] == name
            assert_same_labels(result, clean)
    assert leukoflow.classify(in_layer, layer="lognorm").attrs["leukoflow"]["libraries"][0]["scale"] == "log"
    with pytest.raises(InputError, match="no layer 'nope'"):
        leukoflow.classify(in_layer, layer="nope")


def test_centred_values_are_refused(small):
    with pytest.raises(InputError, match="z-scored"):
        leukoflow.classify(with_matrix(small, scaled(small)))


@pytest.mark.parametrize("bad", [np.nan, "lots"])
def test_the_first_bad_value_is_named(tmp_path, small, bad):
    frame = small.to_df().astype(object)
    frame.loc[small.obs_names[7], "CD3D"] = bad
    with pytest.raises(InputError, match=f"CD3D.*{small.obs_names[7]}"):
        leukoflow.classify(write_frame(tmp_path / "cells.csv", frame.T))
    if bad is np.nan:
        with pytest.raises(InputError, match=f"CD3D.*{small.obs_names[7]}"):
            leukoflow.classify(frame.astype(float))


@pytest.mark.parametrize(
    ("column", "pattern"),
    [
        ("ensembl_id", "{id}"),
        ("ensembl_id", "{id}.12"),
        ("ensembl_id", "{symbol}_{id}"),
        ("entrez_id", "{id}"),
        ("entrez_id", "{symbol}|{id}"),
        ("entrez_id", "GRCh38_{symbol}"),
    ],
)
def test_gene_ids(small, column, pattern):
    ids, symbols = gene_table().column(column), map_genes(list(small.var_names)).symbols
    uses = Counter(ids.values())
    ids = {symbol: number for symbol, number in ids.items() if uses[number] == 1}
    known = [symbol in ids for symbol in symbols]
    names = [pattern.format(id=ids[symbol], symbol=symbol) for symbol in symbols if symbol in ids]
    assert_same_labels(leukoflow.classify(small.X[:, known], names), leukoflow.classify(small[:, known]))


def test_antibodies_never_join_their_genes(tmp_path, small, clean):
    both = anndata.AnnData(sparse.hstack([small.X, np.full((len(small), 3), 5000)], format="csr"), obs=small.obs)
    both.var_names = [*small.var_names, "CD4", "CD19", "CD14"]
    kinds = ["Gene Expression"] * small.n_vars + ["Antibody Capture"] * 3
    pd.testing.assert_frame_equal(leukoflow.classify(write_cell_ranger(tmp_path / "cite.h5", both, kinds=kinds)), clean)


def test_empty_droplets_go_and_shallow_cells_stay(kang):
    rng = np.random.default_rng(0)
    ambient = np.asarray(kang.X.sum(axis=0)).ravel() / kang.X.sum()
    sizes = np.concatenate([rng.integers(0, 30, 3000), rng.integers(30, 300, 600)])
    empty = sparse.vstack([sparse.csr_matrix(rng.multinomial(part, ambient)) for part in np.array_split(sizes, 20)])
    neutrophil = 0.5 * ambient + 0.5 * kang.var_names.isin(["S100A8", "S100A9", "FCGR3B", "CSF3R", "IFITM2"]) / 5
    shallow = sparse.csr_matrix(rng.multinomial(300, neutrophil / neutrophil.sum(), 20))
    result = leukoflow.classify(sparse.vstack([empty, shallow, kang.X[:200]], format="csr"), kang.var_names)
    kept = result["barcode"].astype(int)
    assert (kept < 3600).sum() <= 3
    assert kept.between(3600, 3619).sum() == 20
    assert (kept >= 3620).sum() >= 198
    assert result.attrs["leukoflow"]["libraries"][0]["empty_droplets"] == 3820 - len(result)


@pytest.mark.parametrize("change", [str, str.upper, str.lower])
def test_mouse_is_refused_in_any_letter_case(change):
    mouse = anndata.read_h5ad(public_data("native/single_cell/h5ad/mouse_testis.h5ad"))
    with pytest.raises(InputError, match="mouse"):
        leukoflow.classify(mouse.X, [change(gene) for gene in mouse.var_names])


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("cellranger_v3_h5/pbmc_1k_v2_filtered_feature_bc_matrix.h5", 996),
        ("geo/GSE100866_CD8_merged-RNA_umi.csv.gz", 1774),
        ("h5ad/anndata_v0.5.0_pbmc68k_reduced.h5ad", 700),
        ("h5ad/scirpy_wu2020_200_v0_6.h5ad", 200),
        ("cellranger_v2_h5/chr21_filtered_gene_bc_matrices_h5.h5", "marker genes"),
        ("cellranger_v3_h5/chr21_filtered_feature_bc_matrix.h5", "marker genes"),
        ("mtx_v2_chr21/hg19_chr21", "marker genes"),
        ("mtx_v3_chr21/filtered_feature_bc_matrix", "marker genes"),
        ("mtx_v3_antibody/filtered_feature_bc_matrix", "marker genes"),
        ("loom/mouse_mpfc-starmap.loom", "from mouse"),
    ],
)
def test_files_as_their_tools_wrote_them(name, outcome):
    path = public_data("native/single_cell", name)
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            leukoflow.classify(path)
    else:
        result = leukoflow.classify(path)
        assert len(result) == outcome
        assert result["status"].isin(["ok", "uncertain"]).mean() > 0.75


@pytest.fixture(scope="module", params=["csr.h5ad", "v3.h5", "cells.loom", "v3", "v2", "genes_in_rows.csv.gz"])
def victim(request, tmp_path_factory, small):
    path = FORMS[request.param](tmp_path_factory.mktemp("damage") / request.param, small[:12].copy())
    file = next(path.glob("matrix.*")) if path.is_dir() else path
    return path, file, file.read_bytes()


@given(st.floats(0, 0.99))
def test_a_file_cut_short_is_refused(victim, share):
    path, file, whole = victim
    file.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(InputError, match=path.name):
        leukoflow.classify(path)


@given(st.integers(0, 2**32 - 1))
def test_damage_gives_a_refusal_or_every_cell(victim, seed):
    path, file, whole = victim
    rng = np.random.default_rng(seed)
    at = rng.integers(len(whole) - 16)
    file.write_bytes(whole[:at] + rng.bytes(16) + whole[at + 16 :])
    try:
        assert len(leukoflow.classify(path)) == 12
    except InputError as error:
        assert path.name in str(error)


def test_a_late_fault_leaves_no_output_and_keeps_the_old(tmp_path, kang):
    cells = anndata.concat([kang] * 8, index_unique="-")
    cells.X = cells.X.astype(np.float32)
    cells.X.data[-1] = np.inf
    cells.X.indices[-1] = cells.var_names.get_loc("CD3D")
    out = tmp_path / "cells.tsv"
    out.write_text("earlier result")
    assert "'CD3D'" in command("classify", write_h5ad(tmp_path / "bad.h5ad", cells), "--out", out, status=2).stderr
    assert out.read_text() == "earlier result"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.h5ad", "cells.tsv"]


@pytest.mark.parametrize("link", ["external", "virtual", "stored outside"])
def test_hdf5_that_links_to_other_files_is_refused(tmp_path, small, link):
    other, path = (write_h5ad(tmp_path / name, small) for name in ("other.h5ad", "linked.h5ad"))
    with h5py.File(path, "a") as file:
        del file["X/data"]
        if link == "external":
            file["X/data"] = h5py.ExternalLink(str(other), "X/data")
        elif link == "virtual":
            layout = h5py.VirtualLayout((small.X.nnz,), "i4")
            layout[:] = h5py.VirtualSource(str(other), "X/data", (small.X.nnz,))
            file.create_virtual_dataset("X/data", layout)
        else:
            file.create_dataset("X/data", (small.X.nnz,), "i4", external=[(str(other), 0, 4 * small.X.nnz)])
    with pytest.raises(InputError, match="links to another file"):
        leukoflow.classify(path)


def test_unreadable_kinds_get_their_remedy(tmp_path):
    (tmp_path / "seurat.rds").write_bytes(b"\x1f\x8b")
    with pytest.raises(InputError, match="write10xCounts"):
        leukoflow.classify(tmp_path / "seurat.rds")
    with pytest.raises(InputError, match="No such file"):
        leukoflow.classify(tmp_path / "absent.h5ad")
    with pytest.raises(InputError, match=r"holds no matrix\.mtx"):
        leukoflow.classify(tmp_path)
