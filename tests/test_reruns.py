"""`leukoflow run` keeps Nextflow's promises: it resumes, leaves nothing stale and deletes nothing of others'."""

import os
import resource
import signal
import subprocess
import sys
import time

import pytest

from leukoflow.processes import in_processes
from tests.conftest import EXAMPLE_OPTIONS, EXAMPLES, TUMOURS
from tests.helpers import command, write_h5ad
from tests.nextflow.launch import assert_same_results


def test_a_killed_run_resumes_to_the_same_results(tmp_path, example):
    with subprocess.Popen(
        [sys.executable, "-m", "leukoflow", "run", *EXAMPLE_OPTIONS, "--outdir", tmp_path]
    ) as running:
        while running.poll() is None and not (finished := list(tmp_path.glob(".leukoflow/sim*.done"))):
            time.sleep(0.02)
        running.kill()
    assert not (tmp_path / "report.html").exists()
    stamp = finished[0].stat().st_mtime_ns
    command("run", *EXAMPLE_OPTIONS, "--outdir", tmp_path, "--threads", "1")
    assert finished[0].stat().st_mtime_ns == stamp
    assert_same_results(tmp_path, example)


def test_a_rerun_redoes_what_changed_and_leaves_nothing_stale(tmp_path, small):
    def run(names, *options, status=0):
        rows = [f"t,{TUMOURS},bulk" if name == "t" else f"{name},{name}.h5ad,single_cell" for name in names]
        (tmp_path / "sheet.csv").write_text("\n".join(["sample,path,assay", *rows]))
        done = command("run", "--input", "sheet.csv", "--outdir", "out", *options, cwd=tmp_path, status=status)
        return done, {path.stem: path.stat().st_mtime_ns for path in (tmp_path / "out").glob(".leukoflow/*.done")}

    for number, name in enumerate("abc"):
        write_h5ad(tmp_path / f"{name}.h5ad", small[number::6].copy())
    _, first = run("abt")
    (tmp_path / "out/cells/mine.txt").write_text("not ours")
    assert run("ac")[1]["a"] == first["a"]
    assert sorted(path.name for path in (tmp_path / "out/cells").iterdir()) == ["a.tsv.gz", "c.tsv.gz", "mine.txt"]
    assert not (tmp_path / "out/abundance.tsv").exists()
    assert run("ac", "--min-counts", "5")[1]["a"] != first["a"]
    (tmp_path / "c.h5ad").write_text("spoilt")
    run("ac", status=2)
    assert not (tmp_path / "out/cells/c.tsv.gz").exists()
    (tmp_path / "out/abundance.tsv").write_text("the user's own")
    assert "did not write" in run("at", status=2)[0].stderr
    assert (tmp_path / "out/abundance.tsv").read_text() == "the user's own"


@pytest.mark.parametrize(
    ("stage", "name"), [("classify", "cells.tsv"), ("classify", "cells.parquet"), ("qc", "counts.h5")]
)
def test_a_write_that_fails_leaves_nothing(tmp_path, stage, name):
    def as_if_the_disk_were_full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    done = command(
        stage, EXAMPLES / "kang2018_ctrl.h5ad", "--out", tmp_path / name, status=1, preexec_fn=as_if_the_disk_were_full
    )
    assert "File too large" in done.stderr
    assert not list(tmp_path.iterdir())


def dies_on_three(item, threads):
    if item == 3:
        os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_worker_costs_only_its_own_sample():
    assert dict(in_processes(dies_on_three, list(range(8)), 2)) == {item: item != 3 for item in range(8)}
