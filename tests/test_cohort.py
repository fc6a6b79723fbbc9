"""Real cohorts through `run`, `compare`, `export` and `predict-response`."""

import anndata
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import leukoflow
from tests.conftest import EXAMPLE_OPTIONS, EXAMPLES, TUMOURS
from tests.helpers import command, public_data, read_tsv, write_cell_ranger


def test_interferon_leads_in_monocytes_of_real_donors(tmp_path):
    path = public_data("single_cell/kang2018_ifnb.h5ad")
    obs = anndata.read_h5ad(path).obs.astype(str).query("donor != 'unassigned'")
    sheet = obs.drop_duplicates("sample")[["sample", "donor", "condition"]].rename(columns={"donor": "patient"})
    sheet.assign(path=path, assay="single_cell", demux="sample").to_csv(tmp_path / "sheet.csv", index=False)
    command(
        "run",
        "--input",
        "sheet.csv",
        "--outdir",
        "out",
        "--group",
        "condition",
        "--reference",
        "ctrl",
        "--paired",
        cwd=tmp_path,
    )
    pathways = read_tsv(tmp_path / "out/statistics/pathways.tsv").query(
        "cell_type == 'Monocyte' and collection == 'hallmark'"
    )
    top = pathways.sort_values("p_value").iloc[0]
    assert (
        top["pathway"].startswith("HALLMARK_INTERFERON")
        and top["direction"] == "up"
        and "ISG15" in top["genes"].split()
    )


def test_compare_alone_repeats_the_run(tmp_path, example):
    command("compare", "--results", example, *EXAMPLE_OPTIONS[-2:], "--outdir", tmp_path)
    names = {path.name for path in (example / "statistics").iterdir()}
    assert {"composition.tsv", "genes.tsv", "pathways.tsv", "survival.tsv", "correlation.tsv", "response.tsv"} < names
    for name in names:
        assert (tmp_path / "statistics" / name).read_bytes() == (example / "statistics" / name).read_bytes()


def test_own_pathways_and_new_metadata(tmp_path, example):
    genes = "ISG15 ISG20 IFIT1 IFIT2 IFIT3 MX1 OAS1 IFI6 LY6E RSAD2 CXCL10 IFITM3".replace(" ", "\t")
    (tmp_path / "mine.gmt").write_text(f"MINE\t\t{genes}\n")
    samples = read_tsv(example / "samples.tsv").query("assay == 'single_cell'")
    samples[["sample"]].assign(treated=samples["sample"].str[-4:]).to_csv(tmp_path / "more.csv", index=False)
    options = "--metadata more.csv --gmt mine.gmt --group treated --paired --where assay=single_cell --outdir out"
    command("compare", "--results", example, *options.split(), cwd=tmp_path)
    found = read_tsv(tmp_path / "out/statistics/pathways.tsv").query("cell_type == 'Monocyte'")
    assert found[["pathway", "direction", "size"]].to_numpy().tolist() == [["MINE", "up", 12]]


def test_own_cell_labels(tmp_path):
    rows = [
        (f"s{n}", kind)
        for n in range(8)
        for kind, cells in (("tumour", 100 + n), ("my T", 20 + n % 3 + 60 * (n % 2)), ("other", 50 - n))
        for _ in range(cells)
    ]
    pd.DataFrame(rows, columns=["Sample", "cell_type"]).to_csv(tmp_path / "cells.csv", index=False)
    pd.DataFrame({"sample": [f"s{n}" for n in range(8)], "arm": ["a", "b"] * 4}).to_csv(
        tmp_path / "meta.csv", index=False
    )
    done = command(
        "compare", "--labels", "cells.csv", "--metadata", "meta.csv", "--group", "arm", "--outdir", "out", cwd=tmp_path
    )
    assert "more my T" in done.stdout


def test_a_faulty_question_is_told_early_and_costs_nothing_else(tmp_path):
    done = command("run", *EXAMPLE_OPTIONS[:4], "--group", "condtion", "--outdir", tmp_path, status=2)
    assert done.stderr.startswith("Warning") and "Did you mean 'condition'?" in done.stderr
    assert len(read_tsv(tmp_path / "composition.tsv")) == 28


def test_the_auc_is_scikit_learns(example):
    scores = read_tsv(example / "response.tsv").merge(
        read_tsv(example / "samples.tsv").dropna(subset="simulated_response")
    )
    ours = read_tsv(example / "statistics/response.tsv").set_index("predictor")["auc"]
    assert ours.to_dict() == pytest.approx(
        {name: roc_auc_score(scores["simulated_response"], scores[name]) for name in ours.index}
    )


def test_response_scores(tmp_path, tumours):
    done = command("predict-response", TUMOURS, "--out", tmp_path / "response.tsv")
    scores = read_tsv(tmp_path / "response.tsv", index_col="sample")
    assert f"{scores['measured_auc'].iloc[0]:.2f}" in done.stderr and "before treatment" in done.stderr
    assert leukoflow.predict_response(tumours.iloc[:, [5]])["score"].iloc[0] == scores["score"].iloc[5]
    np.testing.assert_allclose(
        leukoflow.predict_response(np.log2(tumours / tumours.sum() * 1e6 + 1))["score"], scores["score"], atol=1e-3
    )
    inflamed = tumours.copy()
    inflamed.loc[["CXCL9", "CXCL10", "CXCL13", "CD8A"]] *= 8
    assert (leukoflow.predict_response(inflamed)["score"] > scores["score"]).all()


def test_own_response_model_learns_a_planted_rule(tmp_path):
    table = public_data("cohorts/tcga_coadread/expression.parquet")
    expression = pd.read_parquet(table).set_index("gene")
    planted = np.log1p(expression.loc[["MS4A1", "CD79A"]]).sum()
    (planted > planted.median()).rename("response").rename_axis("sample").to_csv(tmp_path / "outcomes.csv")
    command("train", "response", table, "--labels", "outcomes.csv", "--out", "model", cwd=tmp_path)
    scores = leukoflow.predict_response(expression, model=tmp_path / "model")
    assert (
        scores["measured_auc"].iloc[0]
        > 0.8
        > roc_auc_score(planted > planted.median(), leukoflow.predict_response(expression)["score"])
    )


@pytest.mark.parametrize("form", ["h5ad", "h5"])
def test_labels_go_into_a_copy(tmp_path, example, kang, form):
    source = EXAMPLES / "kang2018_ctrl.h5ad" if form == "h5ad" else write_cell_ranger(tmp_path / "a.h5", kang)
    before = source.read_bytes()
    tables = sorted(example.glob("cells/sim[123]_ctrl.tsv.gz"))
    command("export", source, *tables, "--out", tmp_path / "labelled.h5ad")
    copy = anndata.read_h5ad(tmp_path / "labelled.h5ad")
    labels = pd.concat(read_tsv(path, index_col="barcode") for path in tables)
    assert (copy.X != kang.X).nnz == 0 and source.read_bytes() == before
    assert copy.obs["leukoflow_cell_type"].dropna().to_dict() == labels["cell_type"].to_dict()
    assert form == "h5" or copy.obs["seurat_annotation"].equals(kang.obs["seurat_annotation"])
    assert (
        "lacks the labelled cells"
        in command("export", source, example / "cells/sim1_stim.tsv.gz", "--out", tmp_path / "x.h5ad", status=2).stderr
    )
