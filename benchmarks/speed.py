"""Whole processes, from file to written result, in turn with the peers. Needs celltypist, scanpy and GNU time.

Name the parts to run, or none for all: python -m benchmarks.speed cells bulk
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks import inputs
from benchmarks.markdown import show
from benchmarks.timing import BIN, Timing, timed
from training.data import DATA

Rows = Iterator[tuple[str, Timing, str, Timing | None]]
LEUKOFLOW, PYTHON = BIN / "leukoflow", sys.executable


def cells(scratch: Path) -> Rows:
    peer, model = Path(__file__).with_name("celltypist_peer.py"), scratch / "model.pkl"
    timed(PYTHON, peer, "pickle", DATA / "peers" / "celltypist_immune_all_low.npz", model)
    yield "--help", timed(LEUKOFLOW, "--help", repeats=3), "", None
    for count in (10_000, 100_000):
        path = inputs.cells(count, "csr.h5ad")
        ours = timed(LEUKOFLOW, "classify", path, "--out", scratch / "cells.tsv", repeats=3)
        yield (
            f"classify, {count:,} cells",
            ours,
            "CellTypist",
            timed(PYTHON, peer, path, model, scratch / "peer.tsv", repeats=2 if count < 50_000 else 1),
        )
    yield "The same from Python", timed(PYTHON, "-c", f"import leukoflow; leukoflow.classify('{path}')"), "", None
    yield (
        "The same by ImmunIC",
        timed(LEUKOFLOW, "classify", path, "--method", "immunic", "--out", scratch / "cells.tsv"),
        "",
        None,
    )
    steps = (
        f"qc.py {path} --out 0.h5",
        "normalise.py 0.h5 --out 1.h5",
        "gate.py 1.h5 --out 2.arrow",
        "annotate.py 1.h5 2.arrow --out 3.arrow",
        "split_tcells.py 1.h5 3.arrow --out 4.tsv",
    )
    yield (
        "The five executables in turn",
        timed("sh", "-c", " && ".join(f"{BIN}/{step}" for step in steps), cwd=scratch),
        "classify",
        ours,
    )


def text(scratch: Path) -> Rows:
    for form, count, reader in (("mtx", 30_000, "read_10x_mtx"), ("csv.gz", 5000, "read_csv")):
        path = inputs.cells(count, form)
        ours = timed(LEUKOFLOW, "classify", path, "--out", scratch / "cells.tsv", repeats=2)
        yield (
            f"classify, {count:,} cells, {form}",
            ours,
            f"scanpy.{reader}",
            timed(PYTHON, "-c", f"import scanpy; scanpy.{reader}('{path}')"),
        )


def million(scratch: Path) -> Rows:
    for form in ("csr.h5ad", "csc.h5ad", "cellranger.h5", "mtx"):
        yield (
            f"classify, 1,000,000 cells, {form}",
            timed(LEUKOFLOW, "classify", inputs.cells(1_000_000, form), "--out", scratch / "cells.tsv"),
            "",
            None,
        )


def bulk(scratch: Path) -> Rows:
    for count in (10_000, 1000):
        path = inputs.tumours(count)
        read = (
            f"from pyarrow import csv; csv.read_csv('{path}', csv.ReadOptions(block_size=1 << 26), "
            f"csv.ParseOptions(delimiter='\\t'))"
        )
        yield (
            f"deconvolve, {count:,} samples",
            timed(LEUKOFLOW, "deconvolve", path, "--out", scratch / "a.tsv"),
            "pyarrow's reader",
            timed(PYTHON, "-c", read),
        )
    yield (
        "The same by ImmuCellAI",
        timed(LEUKOFLOW, "deconvolve", path, "--method", "immucellai", "--out", scratch / "a.tsv"),
        "",
        None,
    )
    yield (
        "predict-response, 1,000 samples",
        timed(LEUKOFLOW, "predict-response", path, "--out", scratch / "a.tsv"),
        "",
        None,
    )


def cohorts(scratch: Path) -> Rows:
    yield (
        "run, 68 samples and 400,000 cells, two groups",
        timed(LEUKOFLOW, "run", "--input", inputs.cohort(68, 5883), "--group", "group", "--outdir", scratch / "a"),
        "",
        None,
    )
    described = (
        pd.read_csv(DATA / "cohorts/tcga_coadread/samples.tsv", sep="\t")
        .drop(columns="patient")
        .sample(1000, replace=True, random_state=0)
    )
    described.assign(sample=[f"s{number}" for number in range(1000)]).to_csv(scratch / "metadata.csv", index=False)
    (scratch / "sheet.csv").write_text(f"sample,path,assay\ntumours,{inputs.tumours(1000)},bulk\n")
    asked = (
        "--input sheet.csv --metadata metadata.csv --group msi --correlate stage --survival-time os_days "
        "--survival-event os_event --covariates age,sex --outdir b"
    )
    ours = timed(LEUKOFLOW, "run", *asked.split(), cwd=scratch)
    yield (
        f"run, 1,000 tumours with groups, stage and survival (report: "
        f"{(scratch / 'b/report.html').stat().st_size / 1e6:.1f} MB)",
        ours,
        "",
        None,
    )


PARTS = {part.__name__: part for part in (cells, text, million, bulk, cohorts)}


def main() -> None:
    rows = {}
    for part in sys.argv[1:] or PARTS:
        with TemporaryDirectory() as scratch:
            for work, ours, peer, theirs in PARTS[part](Path(scratch)):
                rows[work] = [
                    *ours,
                    peer,
                    *((*theirs, round(theirs.seconds / ours.seconds, 2)) if theirs else [None] * 3),
                ]
    columns = ["Seconds", "MB", "Beside", "Its seconds", "Its MB", "Its time over ours"]
    show("Speed", pd.DataFrame(rows, columns, dtype=object).T.rename_axis("Work"), 2)


if __name__ == "__main__":
    main()
