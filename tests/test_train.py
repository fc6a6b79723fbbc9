"""Models built from the user's own labels, tried on cells that they never saw."""

import anndata
import numpy as np
import pandas as pd
import pytest

import leukoflow
from tests.conftest import EXAMPLES
from tests.helpers import command, read_tsv, write_frame, write_h5ad

OWN = {
    "CD14 Mono": "mono",
    "CD16 Mono": "mono",
    "B": "B lymph",
    "B Activated": "B lymph",
    "NK": "killer",
    "CD4 Naive T": "helper",
    "CD4 Memory T": "helper",
}


def relabelled(cells):
    cells = cells.copy()
    cells.obs["mine"] = cells.obs["seurat_annotation"].astype(str).map(OWN).fillna("")
    return cells


@pytest.fixture(scope="module")
def unseen():
    cells = relabelled(anndata.read_h5ad(EXAMPLES / "kang2018_stim.h5ad"))
    return cells[cells.obs["mine"] != ""].copy()


def test_own_cell_types_reach_the_report(tmp_path, kang, unseen):
    write_h5ad(tmp_path / "mine.h5ad", relabelled(kang))
    command(
        "train", "single_cell", "mine.h5ad", "--label", "mine", "--simulations", "15000", "--out", "model", cwd=tmp_path
    )
    write_h5ad(tmp_path / "new.h5ad", unseen)
    (tmp_path / "sheet.csv").write_text("sample,path,assay\nnew,new.h5ad,single_cell\n")
    command("run", "--input", "sheet.csv", "--outdir", "out", "--model", "model", cwd=tmp_path)
    assert (read_tsv(tmp_path / "out/cells/new.tsv.gz")["cell_type"] == unseen.obs["mine"].to_numpy()).mean() > 0.93
    composition = read_tsv(tmp_path / "out/composition.tsv").iloc[0]
    assert composition[list(set(OWN.values()))].sum() == pytest.approx(1, abs=1e-5)
    assert composition[["B", "infiltration"]].isna().all(), "nothing says which of these names are immune"
    assert (
        "needs one for bulk"
        in command("deconvolve", "x.tsv", "--out", "y.tsv", "--model", "model", cwd=tmp_path, status=2).stderr
    )


@pytest.mark.parametrize("source", ["cells", "profiles"])
def test_own_bulk_model_finds_planted_shares(tmp_path, kang, unseen, source):
    cells = relabelled(kang)
    if source == "cells":
        given = [write_h5ad(tmp_path / "mine.h5ad", cells), "--label", "mine"]
    else:
        given = [
            write_frame(
                tmp_path / "sorted.csv", cells.to_df().groupby(cells.obs["mine"], observed=True).sum().drop("").T
            )
        ]
    command("train", "bulk", *given, "--non-immune", "killer", "--simulations", "8000", "--out", tmp_path / "model")
    means = unseen.to_df().groupby(unseen.obs["mine"], observed=True).mean()
    planted = pd.DataFrame(np.random.default_rng(0).dirichlet(np.full(4, 2), 30), columns=means.index).rename(
        index="mix{}".format
    )
    result = leukoflow.deconvolve((planted @ means).T * 1000, model=tmp_path / "model")
    assert result.corrwith(planted, numeric_only=True).dropna().min() > 0.75
    np.testing.assert_allclose(result["infiltration"], 1 - result["killer"], atol=1e-6)
    assert {row["grade"] for row in result.attrs["leukoflow"]["types"]} == {"unchecked"}


def test_mistakes_are_named(tmp_path, kang):
    source = write_h5ad(tmp_path / "mine.h5ad", relabelled(kang))
    for options, message in (
        ([], "no column 'cell_type'"),
        (["--label", "mine", "--non-immune", "tumour"], "'tumour'"),
    ):
        assert message in command("train", "bulk", source, *options, "--out", tmp_path / "model", status=2).stderr
    assert not (tmp_path / "model").exists()
