"""Real Nextflow, old and new, beside `leukoflow run`."""

import json

import pandas as pd
import pytest

from assets import make_schema
from tests.helpers import command, public_data, read_tsv, write_h5ad, write_matrix_market
from tests.nextflow.launch import NEW, OLD, STRICT, assert_same_results, nextflow
from tests.test_published import published_cohort


@pytest.mark.parametrize("release", [OLD, NEW, STRICT])
def test_both_runners_agree_on_the_example(tmp_path, example, release):
    printed = nextflow(release, tmp_path, "-profile", "test")
    assert "The cohort has" in printed
    assert_same_results(tmp_path / "results", example)


@pytest.mark.parametrize("release", [OLD, STRICT])
def test_both_runners_agree_on_an_awkward_cohort(tmp_path, small, release):
    geo = write_matrix_market(tmp_path / "geo", small[:20], prefix="GSM1_")
    write_matrix_market(tmp_path / "a folder", small[20:40])
    write_h5ad(tmp_path / "pool (1).h5ad", small)
    pd.DataFrame({"barcode": small.obs_names, "sample": ["it's", "$(touch pwned)"] * 30}).to_csv(
        tmp_path / "who.csv", index=False
    )
    (tmp_path / "bad.h5").write_text("not a matrix")
    rows = [
        ("../é è", geo / "GSM1_matrix.mtx.gz", "", ""),
        ("../é è", "a folder", "", ""),
        ("$(touch pwned)", "pool (1).h5ad", "who.csv", ""),
        ("001", "pool (1).h5ad", "who.csv", "it's"),
        ("broken", "bad.h5", "", ""),
    ]
    pd.DataFrame(rows, columns=["sample", "path", "demux", "demux_id"]).assign(assay="single_cell").to_csv(
        tmp_path / "sheet.csv", index=False
    )
    printed = nextflow(release, tmp_path, "--input", "sheet.csv", "--outdir", "nf", "--min_counts", "1000", status=2)
    assert "Sample broken has no result" in printed
    command("run", "--input", "sheet.csv", "--outdir", "py", "--min-counts", "1000", cwd=tmp_path, status=2)
    assert_same_results(tmp_path / "nf", tmp_path / "py")
    assert read_tsv(tmp_path / "nf/qc.tsv")["low_quality"].sum() > 0
    assert not list(tmp_path.rglob("pwned"))


@pytest.mark.parametrize("release", [OLD, STRICT])
def test_mistakes_are_named_before_any_sample_starts(tmp_path, release):
    assert "--min_counts" in nextflow(release, tmp_path, "--help")
    assert "Did you mean --min_counts?" in nextflow(release, tmp_path, "-profile", "test", "--min_count", "5", status=1)
    (tmp_path / "sheet.csv").write_text("sample,path,assay\na,a.h5,spatial\n")
    printed = nextflow(release, tmp_path, "--input", "sheet.csv", "--outdir", "out", status=2)
    assert "must be single_cell or bulk" in printed
    assert "QC" not in printed


def test_the_schema_holds_the_options_of_the_package():
    assert json.loads(make_schema.PATH.read_text()) == make_schema.schema()


def test_both_runners_agree_on_the_published_methods(tmp_path, small, tumours):
    published_cohort(tmp_path, small, tumours)
    options = "--input sheet.csv --cell_method immunic --bulk_method immucellai --layered true --signature"
    nextflow(STRICT, tmp_path, *options.split(), public_data("published"), "--outdir", "nf")
    command("run", *options.replace("_", "-").split(), public_data("published"), "--outdir", "py", cwd=tmp_path)
    assert_same_results(tmp_path / "nf", tmp_path / "py")
