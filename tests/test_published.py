"""ImmunIC and ImmuCellAI against what their authors' programs printed, and the commands around them."""

import functools
import http.server
import json
import shutil
import threading

import numpy as np
import pandas as pd
import pytest

import leukoflow
from leukoflow.stages.download import PUBLISHED
from tests.conftest import EXAMPLES, TUMOURS
from tests.helpers import assert_same_labels, command, public_data, read_tsv, write_frame, write_h5ad

OUR_NAMES = {
    "Bcell": "B",
    "Cytotoxic": "Tc",
    "Exhausted": "Tex",
    "Central_memory": "Tcm",
    "Effector_memory": "Tem",
    "InfiltrationScore": "infiltration",
}
LINEAGES = {
    "B_cell": "B",
    "CD4T_cell": "T",
    "CD8T_cell": "T",
    "NK_cell": "NK",
    "Non_Immune_Cell": "Non_immune",
    "CD4_T": "T",
    "CD8_T": "T",
}


@pytest.mark.parametrize("case", ["example", "300"])
def test_immunic_prints_the_authors_digits(case):
    folder = public_data("published")
    ours = leukoflow.classify(
        folder / f"expected/immunic_{case}_input.csv.gz", method="immunic", signature=folder / "immunic"
    ).query("status == 'ok'")
    theirs = pd.read_csv(folder / f"expected/immunic_{case}_output.csv", index_col=0)
    assert list(ours.index) == list(theirs.index)
    assert list(ours["cell_type"].replace(LINEAGES)) == list(theirs["Cell_Type"].replace(LINEAGES))
    assert ours[["max_correlation", "immune_expression"]].to_numpy().tolist() == theirs.iloc[:, 1:].to_numpy().tolist()


@pytest.mark.parametrize("case", ["rnaseq", "array", "riaz", "two_samples"])
@pytest.mark.parametrize("form", ["", "_layered"])
def test_immucellai_gives_the_authors_abundances(case, form):
    folder = public_data("published")
    ours = leukoflow.deconvolve(
        folder / f"expected/immucellai_{case}_input.tsv", method="immucellai", signature=folder, layered=bool(form)
    )
    theirs = pd.read_csv(folder / f"expected/immucellai_{case}_output{form}.tsv", sep="\t", index_col=0).rename(
        columns=OUR_NAMES
    )
    np.testing.assert_allclose(ours.loc[theirs.index, theirs.columns], theirs, atol=0.001001)
    assert ours["Plasma"].isna().all() and set(ours["values"]) == {"relative scores"}


def test_immucellai_gives_the_authors_response_scores():
    folder = public_data("published")
    ours = leukoflow.predict_response(
        folder / "expected/immucellai_riaz_input.tsv", method="immucellai", signature=folder / "immucellai"
    )
    theirs = pd.read_csv(folder / "expected/immucellai_riaz_response.tsv", sep="\t", index_col=0)
    np.testing.assert_allclose(ours["score"], theirs["score"], atol=0.01)
    assert list(ours["class"]) == list(theirs["class"])


def test_the_built_in_immunic_runs_in_stages_and_ignores_gene_order(tmp_path, kang):
    labels = leukoflow.classify(kang, method="immunic")
    found = labels.loc[kang.obs["seurat_annotation"] == "B", "cell_type"] == "B"
    assert found.sum() > 27  # of these 41 B cells, the authors' tables find 27
    assert list(labels["status"] == "low_quality") == list(labels["counts"] < 500)
    assert_same_labels(leukoflow.classify(kang[:, ::-1], method="immunic"), labels)
    command("qc", EXAMPLES / "kang2018_ctrl.h5ad", "--cell-method", "immunic", "--out", "0.h5", cwd=tmp_path)
    for step in (
        "normalise 0.h5 --out 1.h5",
        "gate 1.h5 --out 2.arrow",
        "annotate 1.h5 2.arrow --out 3.arrow",
        "split_tcells 1.h5 3.arrow --out cells.tsv",
    ):
        command(*step.split(), "--method", "immunic", cwd=tmp_path)
    assert_same_labels(read_tsv(tmp_path / "cells.tsv"), labels)


def published_cohort(folder, small, tumours):
    rows = [("cells", write_h5ad(folder / "a.h5ad", small), "single_cell", "")]
    rows += [
        (name, write_frame(folder / f"{name}.tsv", tumours[name], sep="\t"), "bulk", "ab"[n % 2])
        for n, name in enumerate(tumours.columns[:4])
    ]
    pd.DataFrame(rows, columns=["sample", "path", "assay", "arm"]).to_csv(folder / "sheet.csv", index=False)


def test_files_of_one_sample_give_what_one_table_gives(tmp_path, small, tumours):
    published_cohort(tmp_path, small, tumours)
    done = command(
        "run",
        "--input",
        "sheet.csv",
        "--outdir",
        "out",
        "--cell-method",
        "immunic",
        "--bulk-method",
        "immucellai",
        "--group",
        "arm",
        cwd=tmp_path,
    )
    table = leukoflow.deconvolve(tumours.iloc[:, :4], method="immucellai")
    found = read_tsv(tmp_path / "out/abundance.tsv")
    np.testing.assert_allclose(found[["B", "Tc", "infiltration"]], table[["B", "Tc", "infiltration"]])
    assert (
        "relative scores" in done.stdout
        and "relative scores" in read_tsv(tmp_path / "out/composition.tsv")["method"].iloc[-1]
    )
    assert set(read_tsv(tmp_path / "out/statistics/composition.tsv")["scale"]) == {"score"}
    assert "gate" in (tmp_path / "out/report.html").read_text() and len(read_tsv(tmp_path / "out/gate_plane.tsv")) > 50
    assert (
        "cannot be taken as shares"
        in command(
            "compare",
            "--results",
            "out",
            "--outdir",
            "again",
            "--group",
            "arm",
            "--shares",
            "all",
            cwd=tmp_path,
            status=2,
        ).stderr
    )


def test_a_signature_needs_its_method(tmp_path):
    assert (
        "needs its --method"
        in command(
            "deconvolve",
            TUMOURS,
            "--signature",
            public_data("published/immucellai"),
            "--out",
            tmp_path / "x.tsv",
            status=2,
        ).stderr
    )


def test_own_signatures(tmp_path, kang):
    cells = kang.copy()
    cells.obs["cell_type"] = (
        cells.obs["seurat_annotation"]
        .astype(str)
        .map({"B": "B", "CD14 Mono": "mono", "CD4 Memory T": "CD4_T", "CD8 T": "CD8_T", "NK": "NK"})
        .fillna("")
    )
    source = write_h5ad(tmp_path / "mine.h5ad", cells)
    known = (cells.obs["cell_type"] != "").to_numpy()
    command("train", "immunic", source, "--out", tmp_path / "a")
    assert (
        leukoflow.classify(kang, method="immunic", signature=tmp_path / "a")["cell_type"] == cells.obs["cell_type"]
    )[known].mean() > 0.85
    assert "GZMK" in json.loads((tmp_path / "a/model.json").read_text())["important_genes"]
    command("train", "immucellai", source, "--tumours", TUMOURS, "--out", tmp_path / "b")
    means = cells[known].to_df().groupby(cells.obs["cell_type"][known], observed=True).mean()
    planted = pd.DataFrame(np.random.default_rng(0).dirichlet(np.ones(5), 30), columns=means.index).rename(
        index="mix{}".format
    )
    found = leukoflow.deconvolve((planted @ means).T * 500, method="immucellai", signature=tmp_path / "b", units="tpm")
    assert found[["B", "mono", "NK"]].corrwith(planted).min() > 0.7


def test_download_checks_each_file(tmp_path):
    for method, tables in PUBLISHED.items():
        shutil.copytree(
            public_data("published", method), tmp_path / "served" / tables.folder, copy_function=shutil.copyfile
        )
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        fetch = functools.partial(command, "download", "--server", f"http://127.0.0.1:{server.server_port}", "--outdir")
        assert "non-commercial" in fetch(tmp_path / "good").stdout
        (tmp_path / "served" / PUBLISHED["immucellai"].folder / "train_tag.rda").write_text("changed")
        assert "SHA-256 differs" in fetch(tmp_path / "bad", "immucellai", status=2).stderr
        server.shutdown()
    assert (tmp_path / "good/immunic/LM22.csv").read_bytes() == public_data("published/immunic/LM22.csv").read_bytes()
    assert not (tmp_path / "bad").exists()


def test_evaluate_cells(tmp_path):
    rows = (
        [("B", "B", 0.9)] * 8
        + [("B", "NK", 0.6)] * 2
        + [("T", "CD8_T", 0.8)] * 5
        + [("Non_immune", "B", 0.7), ("Non_immune", "Non_immune", 0.1), ("Unknown", "B", 1)]
    )
    table = pd.DataFrame(rows, columns=["label", "cell_type", "immune_score"]).rename_axis("barcode").assign(subset="")
    command(
        "evaluate",
        write_frame(tmp_path / "cells.csv", table),
        "--truth",
        tmp_path / "cells.csv",
        "--label",
        "label",
        "--outdir",
        tmp_path,
    )
    summary = read_tsv(tmp_path / "evaluation_summary.tsv", index_col="measure")
    assert summary.loc["accuracy, B", ["value", "low", "high"]].tolist() == pytest.approx(
        [0.8, 0.490162, 0.943318]
    )  # R's prop.test
    assert summary.loc[["accuracy, all cells", "AUC of the gate"], "value"].tolist() == pytest.approx(
        [14 / 17, 28 / 30], abs=1e-6
    )
    assert read_tsv(tmp_path / "evaluation_confusion.tsv", index_col="label").loc["B", "NK"] == 2


def test_evaluate_bulk(tmp_path, example):
    pd.DataFrame({"sample": list("abc"), "B": [0.1, 0.2, 0.3], "CD4_T": [0.3, 0.2, 0.1], "CD8_T": 0.1}).to_csv(
        tmp_path / "found.csv", index=False
    )
    pd.DataFrame({"sample": list("cba"), "B": [40, 30, 20], "T": [40, 30, 20]}).to_csv(
        tmp_path / "flow.csv", index=False
    )
    command("evaluate", "found.csv", "--truth", "flow.csv", "--outdir", ".", cwd=tmp_path)
    assert read_tsv(tmp_path / "evaluation_summary.tsv")["value"].tolist() == pytest.approx(
        [0, np.sqrt(2), (0.1 + np.sqrt(0.08 / 3)) / 2], abs=1e-6
    )
    command("evaluate", example / "abundance.tsv", "--truth", example / "composition.tsv", "--outdir", tmp_path)
    assert set(read_tsv(tmp_path / "evaluation_by_type.tsv")["samples"]) == {8}
