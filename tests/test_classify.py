"""The labels themselves, and the promises made about them."""

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import leukoflow
from leukoflow.cell_types import SUBSETS, TYPE_NAMES
from leukoflow.readers import matrix
from leukoflow.store.model_folder import BUILT_IN
from tests.conftest import EXAMPLES
from tests.helpers import LABELS, assert_same_labels, command, read_tsv, with_matrix, write_h5ad

seeds = st.integers(0, 2**32 - 1)


@pytest.fixture(scope="module")
def labels(kang):
    return leukoflow.classify(kang).join(kang.obs)


@pytest.mark.parametrize(
    ("authors", "column", "ours"),
    [
        ("B", "cell_type", "B"),
        ("NK", "cell_type", "NK"),
        ("CD4 Memory T", "cell_type", "CD4_T"),
        ("CD14 Mono", "subset", "Monocyte_classical"),
        ("CD16 Mono", "subset", "Monocyte_nonclassical"),
        ("DC", "subset", "cDC"),
    ],
)
def test_labels_agree_with_the_authors(labels, authors, column, ours):
    assert (labels.loc[labels["seurat_annotation"] == authors, column] == ours).mean() > 0.8


def test_table_follows_the_contract(labels, kang):
    assert list(labels.columns[:5]) == ["barcode", *LABELS]
    assert list(labels["barcode"]) == list(kang.obs_names)
    assert set(labels["cell_type"]) <= set(TYPE_NAMES)
    parents = {subset.name: subset.parents for subset in SUBSETS}
    assert all(row.cell_type in parents[row.subset] for row in labels.dropna(subset="subset").itertuples())
    assert (labels.loc[labels["status"] == "ok", "confidence"] >= 0.7).all()
    assert (labels.loc[labels["status"] == "uncertain", "confidence"] < 0.7).all()


def test_quality_figures():
    genes = [*pd.read_csv(EXAMPLES.parent / "src/leukoflow/data/human_genes.tsv.gz", sep="\t")["symbol"].dropna()]
    counts = np.zeros((3, len(genes)))
    coding = [genes.index(gene) for gene in genes if gene.startswith(("RPL", "S100"))][:300]
    counts[0, coding], counts[0, genes.index("MT-CO1")] = 1, 100
    counts[1, coding], counts[1, genes.index("MT-CO1")] = 1, 2700
    result = leukoflow.classify(counts, genes)
    assert result[["counts", "genes", "mito_percent"]].to_numpy().tolist() == [
        [400, 301, 25],
        [3000, 301, 90],
        [0, 0, 0],
    ]
    assert list(result["status"] == "low_quality") == [False, True, True]
    assert list(result["cell_type"].isna()) == [False, True, True]


def test_mitochondrial_share_is_missing_when_not_measured(labels):
    assert labels["mito_percent"].isna().all()


@given(seeds)
def test_a_label_does_not_depend_on_the_other_cells(kang, labels, seed):
    rng = np.random.default_rng(seed)
    some = rng.choice(len(kang), rng.choice([1, 2, 7, 90]), replace=False)
    assert_same_labels(leukoflow.classify(kang[some]), labels.iloc[some])


@given(seeds)
def test_gene_order_and_unknown_genes_change_nothing(small, clean, seed):
    rng = np.random.default_rng(seed)
    counts = sparse.hstack([small.X, sparse.csr_matrix(rng.poisson(2, (len(small), 30)))], format="csr")
    genes = np.array([*small.var_names, *(f"unheard-of-{number}x" for number in range(30))])
    order = rng.permutation(len(genes))
    assert_same_labels(leukoflow.classify(counts[:, order], genes[order]), clean)


@pytest.mark.parametrize("entries", [1, 5000])
@pytest.mark.parametrize("threads", [1, 3])
def test_block_size_and_threads_change_nothing(small, clean, monkeypatch, entries, threads):
    monkeypatch.setattr(matrix, "BLOCK_ENTRIES", entries)
    pd.testing.assert_frame_equal(leukoflow.classify(small, threads=threads), clean)


def test_every_kind_of_python_input(tmp_path, small, clean):
    before = small.X.copy()
    genes = list(small.var_names)
    for data in (small.X, small.X.tocsc(), sparse.coo_array(small.X), small.X.toarray(), small.X.T):
        assert_same_labels(leukoflow.classify(data, genes), clean)
    for data in (small.to_df(), small.to_df().T, with_matrix(small, small.X.toarray())):
        assert_same_labels(leukoflow.classify(data), clean)
    assert_same_labels(leukoflow.classify(anndata.read_h5ad(write_h5ad(tmp_path / "a.h5ad", small), backed="r")), clean)
    assert (before != small.X).nnz == 0
    with pytest.raises(leukoflow.InputError, match="together with `genes`"):
        leukoflow.classify(small.X)


def test_sums_of_two_lineages_are_doublets(kang, labels):
    b_cells, monocytes = (np.flatnonzero(kang.obs["seurat_annotation"] == name)[:40] for name in ("B", "CD14 Mono"))
    result = leukoflow.classify(kang.X[b_cells] + kang.X[monocytes], kang.var_names)
    assert (result["status"] == "doublet").mean() > 0.8
    assert (labels["status"] == "doublet").mean() < 0.1


def test_cells_like_nothing_known_are_not_immune(kang):
    shuffled = np.random.default_rng(0).permutation(kang.var_names)
    assert (leukoflow.classify(kang.X, shuffled)["cell_type"] == "Non_immune").mean() > 0.95


def test_an_unmeasured_gene_is_not_an_absent_one(kang):
    cd8 = kang[(kang.obs["seurat_annotation"] == "CD8 T").to_numpy()]
    measured = ~cd8.var_names.isin(["CD8A", "CD8B"])
    unknown = leukoflow.classify(cd8[:, measured])
    absent = leukoflow.classify(cd8.X.multiply(measured).tocsr(), cd8.var_names)
    assert (unknown["cell_type"] == "CD8_T").sum() > (absent["cell_type"] == "CD8_T").sum()


def test_too_few_markers_is_a_refusal(small):
    with pytest.raises(leukoflow.InputError, match=r"measures \d+ of the model's"):
        leukoflow.classify(small[:, :400])


@pytest.mark.parametrize("suffix", ["tsv", "csv", "tsv.gz", "parquet", "arrow"])
def test_command_writes_each_format(tmp_path, labels, suffix):
    out = tmp_path / f"cells.{suffix}"
    command("classify", EXAMPLES / "kang2018_ctrl.h5ad", "--out", out)
    read = {"csv": pd.read_csv, "parquet": pd.read_parquet, "arrow": pd.read_feather}.get(suffix, read_tsv)
    assert_same_labels(read(out), labels)
    assert list(tmp_path.iterdir()) == [out]


def test_the_stages_in_turn_give_what_classify_gives(tmp_path, labels):
    steps = [
        ("qc", EXAMPLES / "kang2018_ctrl.h5ad", "--out", "counts.h5"),
        ("normalise", "counts.h5", "--out", "normalised.h5"),
        ("gate", "normalised.h5", "--out", "gated.arrow"),
        ("annotate", "normalised.h5", "gated.arrow", "--out", "annotated.arrow"),
        ("split_tcells", "normalised.h5", "annotated.arrow", "--out", "cells.tsv"),
    ]
    for step in steps:
        command(*step, cwd=tmp_path)
    assert_same_labels(read_tsv(tmp_path / "cells.tsv"), labels)
    assert (
        "needs a file of the kind 'normalised'"
        in command("gate", "counts.h5", "--out", "x.arrow", cwd=tmp_path, status=2).stderr
    )
    command("qc", EXAMPLES / "kang2018_stim.h5ad", "--out", "other.h5", cwd=tmp_path)
    command("normalise", "other.h5", "--out", "normalised.h5", cwd=tmp_path)
    assert "another sample" in command(*steps[3], cwd=tmp_path, status=2).stderr


def test_options_are_checked_before_any_work(tmp_path):
    source = tmp_path / "counts.tsv"
    source.write_text("precious")
    assert "must end in" in command("classify", source, "--out", tmp_path / "cells.xls", status=2).stderr
    assert (
        "between 0 and 100"
        in command("classify", source, "--out", tmp_path / "x.tsv", "--max-mito", "120", status=2).stderr
    )
    assert "also an input" in command("classify", source, "--out", source, status=2).stderr
    assert source.read_text() == "precious"


def test_built_in_models_are_small():
    assert 0 < sum(path.stat().st_size for path in BUILT_IN.rglob("*") if path.is_file()) < 10e6


def test_a_model_and_a_signature_are_not_both_taken(small):
    with pytest.raises(leukoflow.InputError, match="not both"):
        leukoflow.classify(small, model="one", signature="another")


@pytest.mark.parametrize("threads", [1, 2])
def test_classify_prints_only_its_two_lines(tmp_path, threads):
    done = command("classify", EXAMPLES / "kang2018_ctrl.h5ad", "--out", tmp_path / "a.tsv", "--threads", threads)
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["Read", "Wrote"]
