"""`leukoflow run`, from samplesheet to tables."""

import json

import anndata
import numpy as np
import pandas as pd
import pytest

import leukoflow
from leukoflow import InputError
from leukoflow.cell_types import SUBSET_NAMES, TYPE_NAMES
from leukoflow.readers.samplesheet import locate, read_samplesheet
from tests.conftest import TUMOURS
from tests.helpers import assert_same_labels, command, largest_gap, read_tsv, write_frame, write_h5ad

AWKWARD_IDS = ["001", "NA", "é è", "../up", "$(touch pwned)", 'it\'s "x"', "<script>alert(1)</script>", "=1+1"]


def run(folder, rows, *options, status=0):
    pd.DataFrame(rows).assign(assay=lambda sheet: sheet.get("assay", "single_cell")).to_csv(
        folder / "sheet.csv", index=False
    )
    return command("run", "--input", folder / "sheet.csv", "--outdir", folder / "out", *options, status=status)


def test_shares_count_the_ok_and_uncertain_cells(tmp_path, kang):
    write_h5ad(tmp_path / "a.h5ad", kang)
    done = run(tmp_path, [{"sample": "a", "path": "a.h5ad"}], "--min-counts", "900")
    out = tmp_path / "out"
    cells = read_tsv(out / "cells/a.tsv.gz")
    assert_same_labels(cells, leukoflow.classify(kang, min_counts=900))
    counted = cells[cells["status"].isin(["ok", "uncertain"])]
    assert 0 < len(counted) < len(cells) - 10
    composition, counts, qc = (read_tsv(out / f"{name}.tsv").iloc[0] for name in ("composition", "cell_counts", "qc"))
    for name, number in pd.concat([counted["cell_type"], counted["subset"]]).value_counts().items():
        assert counts[name] == number
        assert composition[name] == pytest.approx(number / len(counted), abs=1e-6)
    assert composition[list(TYPE_NAMES)].sum() == pytest.approx(1, abs=1e-5)
    assert set(SUBSET_NAMES) < set(composition.index)
    assert pd.isna(composition["Th1"]), "what a method cannot estimate is missing, never 0"
    assert qc[cells["status"].unique()].to_dict() == cells["status"].value_counts().to_dict()
    markers = read_tsv(out / "markers.tsv").query("cell_type == 'B' and gene == 'MS4A1'")
    b_cells = kang[counted.loc[counted["cell_type"] == "B", "barcode"], "MS4A1"].X
    assert markers["share_expressing"].iloc[0] == pytest.approx(b_cells.nnz / b_cells.shape[0], abs=1e-3)
    assert f"{len(counted)} usable cells" in done.stdout
    assert "For research use only" in (out / "report.html").read_text()


def test_one_bad_sample_does_not_cost_the_others(tmp_path, small):
    write_h5ad(tmp_path / "good.h5ad", small)
    (tmp_path / "bad.h5ad").write_text("not a matrix")
    done = run(tmp_path, [{"sample": name, "path": f"{name}.h5ad"} for name in ("bad", "good")], status=2)
    out = tmp_path / "out"
    assert "Sample bad has no result" in done.stderr
    assert "Sample bad has no result" in (out / "report.html").read_text()
    assert list(read_tsv(out / "composition.tsv")["sample"]) == ["good"]
    assert "damaged" in read_tsv(out / "qc.tsv").set_index("sample").loc["bad", "error"]
    assert [path.name for path in (out / "cells").iterdir()] == ["good.tsv.gz"]


def test_no_sample_with_a_result_or_a_usable_cell(tmp_path, small):
    (tmp_path / "a.h5ad").write_text("not a matrix")
    run(tmp_path, [{"sample": "a", "path": "a.h5ad"}], status=2)
    write_h5ad(tmp_path / "a.h5ad", small)
    run(tmp_path, [{"sample": "a", "path": "a.h5ad"}], "--min-counts", "1000000")
    assert read_tsv(tmp_path / "out/composition.tsv")[list(TYPE_NAMES)].isna().all(axis=None)


def test_ids_stay_text(tmp_path, small):
    rows = [
        {"sample": name, "path": write_h5ad(tmp_path / f"{n}.h5ad", small[:5].copy())}
        for n, name in enumerate(AWKWARD_IDS)
    ]
    run(tmp_path, rows)
    out = tmp_path / "out"
    assert list(read_tsv(out / "composition.tsv")["sample"]) == [*AWKWARD_IDS[:-1], "'=1+1"]
    assert len(list((out / "cells").iterdir())) == len(AWKWARD_IDS)
    assert (out / "cells/é è.tsv.gz").exists()
    assert "<script>alert" not in (out / "report.html").read_text()
    assert not [*tmp_path.rglob("pwned"), *out.glob("up*")]


def test_libraries_make_one_sample(tmp_path, small, clean):
    rows = [
        {"sample": "a", "path": write_h5ad(tmp_path / name, cells.copy())}
        for name, cells in (("1.h5ad", small), ("2.h5ad", small[:, ::-1]))
    ]
    run(tmp_path, rows)
    cells = read_tsv(tmp_path / "out/cells/a.tsv.gz")
    assert list(cells["barcode"]) == [f"{barcode}_{library}" for library in (1, 2) for barcode in small.obs_names]
    assert_same_labels(cells, pd.concat([clean, clean]))
    assert len(json.loads((tmp_path / "out/pipeline_info/run.json").read_text())["inputs"]) == 2


POOL = np.array(["A"] * 25 + ["B"] * 28 + ["doublet"] * 4 + ["unassigned"] * 3)
BARCODE_TABLES = {
    "assignment_confidence_table.csv": {"Barcode": None, "Assignment": ("{}", "Multiplet", "Unassigned")},
    "demuxlet.best": {"BARCODE": None, "BEST": ("SNG-{}", "DBL-A-B-0.500", "AMB-A-B-A/B")},
    "popscle.best": {
        "INT_ID": ("1", "1", "1"),
        "BARCODE": None,
        "DROPLET.TYPE": ("SNG", "DBL", "AMB"),
        "BEST.GUESS": ("{0},{0},0.00", "A,B,0.50", "A,A,0.00"),
    },
    "clusters.tsv": {"barcode": None, "status": ("singlet", "doublet", "unassigned"), "assignment": ("{}", "A/B", "A")},
    "donor": {},
}


@pytest.mark.parametrize("demux", BARCODE_TABLES)
def test_a_pooled_run_is_split(tmp_path, small, clean, demux):
    write_h5ad(tmp_path / "pool.h5ad", anndata.AnnData(small.X, small.obs.assign(donor=POOL), small.var))
    kinds = [{"doublet": 1, "unassigned": 2}.get(call, 0) for call in POOL]
    table = {
        name: [forms[kind].format(call) for kind, call in zip(kinds, POOL, strict=True)] if forms else small.obs_names
        for name, forms in BARCODE_TABLES[demux].items()
    }
    if table:
        pd.DataFrame(table)[::-1].to_csv(tmp_path / demux, index=False, sep="," if demux.endswith("csv") else "\t")
    run(
        tmp_path,
        [
            {"sample": sample, "path": "pool.h5ad", "demux": demux, "demux_id": name}
            for sample, name in (("A", ""), ("second", "B"))
        ],
    )
    assert_same_labels(read_tsv(tmp_path / "out/cells/second.tsv.gz"), clean[POOL == "B"])
    qc = read_tsv(tmp_path / "out/qc.tsv")
    assert qc[["cells", "pool_doublets", "pool_unassigned"]].to_numpy().tolist() == [[25, 4, 3], [28, 4, 3]]


@pytest.mark.parametrize(
    "text",
    [
        "sample,path,assay,age\n001,a.h5,single_cell,41\n",
        "\ufeffSample;PATH;Assay;age\r\n\r\n001; a.h5 ;Single-cell;41\r\n;;;\r\n",
        'My cohort, 2026\n\nsample\tpath\tassay\tage\t\n"001"\t./a.h5\tsingle cell\t41\t\n',
    ],
)
def test_samplesheets_as_people_save_them(tmp_path, text):
    (tmp_path / "sheet.csv").write_bytes(text.encode())
    (entry,) = read_samplesheet(tmp_path / "sheet.csv")
    assert (entry.sample, entry.assay, entry.described) == ("001", "single_cell", {"age": "41"})
    assert entry.libraries[0].path == str(tmp_path / "a.h5")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample,path\na,a.h5", "no column 'assay'"),
        ("sample,path,assay", "no rows"),
        ("sample,path,assay\na,a.h5,spatial", "must be single_cell or bulk"),
        ("sample,path,assay\n,a.h5,bulk", "row 1 has no sample"),
        ("sample,path,assay\na,a.h5,single_cell\na,a.h5,single_cell", "repeated"),
        ("sample,path,assay\na,a.h5,single_cell\nb,a.h5,single_cell", "same file"),
        ("sample,path,assay\na,a.h5,single_cell\nA,b.h5,single_cell", "letter case"),
        ("sample,path,assay,sex\na,a.h5,single_cell,F\na,b.h5,single_cell,M", "disagree on 'sex'"),
        ("sample,path,assay\na,a.h5,single_cell,extra", "more fields"),
    ],
)
def test_faulty_samplesheets(tmp_path, text, message):
    (tmp_path / "sheet.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_samplesheet(tmp_path / "sheet.csv")


def test_missing_files_stop_the_run_before_it_starts(tmp_path, small):
    write_h5ad(tmp_path / "a.h5ad", small)
    done = run(tmp_path, [{"sample": name, "path": f"{name}.h5ad"} for name in "abc"], status=2)
    assert "b.h5ad" in done.stderr and "c.h5ad" in done.stderr
    assert not (tmp_path / "out").exists()


def test_relative_paths_start_at_a_remote_samplesheet():
    assert locate("../x y.h5", "s3://bucket/a/b") == "s3://bucket/a/x y.h5"
    assert locate("x y.h5", "https://example.org/a") == "https://example.org/a/x%20y.h5"
    assert locate("gs://other/x.h5", "/data") == "gs://other/x.h5"


def test_both_assays_side_by_side(tmp_path, small, tumours, abundance):
    matched = tumours.columns[0]
    rows = [
        {"sample": matched, "path": write_h5ad(tmp_path / "a.h5ad", small), "assay": "single_cell", "site": "blood"},
        {
            "sample": "table",
            "path": write_frame(tmp_path / "t.csv", tumours.iloc[:, :3]),
            "assay": "bulk",
            "site": "colon",
        },
        {
            "sample": "alone",
            "path": write_frame(tmp_path / "o.tsv", tumours.iloc[:, 3], sep="\t", header=False),
            "assay": "bulk",
            "site": "",
        },
    ]
    (tmp_path / "meta.csv").write_text(
        "Sample;age\n" + "".join(f"{sample};{60 + n}\n" for n, sample in enumerate(tumours.columns[:3]))
    )
    run(tmp_path, rows, "--metadata", tmp_path / "meta.csv")
    composition, samples = (read_tsv(tmp_path / f"out/{name}.tsv") for name in ("composition", "samples"))
    assert list(composition["sample"]) == [matched, *tumours.columns[:3], "alone"]
    assert list(composition["assay"]) == ["single_cell"] + ["bulk"] * 4
    assert largest_gap(composition[1:], abundance[:4]) < 1e-6
    assert samples[["site", "age"]].fillna("").to_numpy().tolist() == [
        ["blood", 60],
        ["colon", 60],
        ["colon", 61],
        ["colon", 62],
        ["", ""],
    ]


def test_ids_that_do_not_match_are_listed_from_both_sides(tmp_path, small, tumours):
    (tmp_path / "meta.csv").write_text(
        "sample,age\n" + "".join(f"{sample},50\n" for sample in [*tumours.columns[1:], "TCGA.3L"])
    )
    rows = [
        {"sample": "a", "path": write_h5ad(tmp_path / "a.h5ad", small), "assay": "single_cell"},
        {"sample": "t", "path": TUMOURS, "assay": "bulk"},
    ]
    message = run(tmp_path, rows, "--metadata", tmp_path / "meta.csv", status=2).stderr
    assert tumours.columns[0] in message and "TCGA.3L" in message
    assert not (tmp_path / "out/cells").exists()
