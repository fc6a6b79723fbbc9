"""Containers, staging from a server, resuming, and modules on their own."""

import functools
import http.server
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import pandas as pd
import pytest

import leukoflow
from leukoflow.store.model_folder import BUILT_IN
from tests.conftest import EXAMPLES, ROOT
from tests.helpers import assert_same_labels, command, need, read_tsv, write_h5ad, write_matrix_market
from tests.nextflow.launch import NEW, OLD, STRICT, assert_same_results, nextflow, start

LOCKED_DOWN = """
podman.runOptions = '--user 1234:1234 --read-only --network none'
process.stageInMode = 'copy'
process.beforeScript = 'chmod 777 .'
profiles { test {}; podman {} } // the strict parser of 25.04 looks for profiles in the last file only
"""


@pytest.fixture(scope="module")
def podman():
    """The environment in which Podman finds our images."""
    settings = ROOT / ".tools" / "containers.conf"
    need(settings.exists(), "the images, which tests/run builds as root where Podman and debootstrap are installed")
    return {"CONTAINERS_CONF": str(settings)}


@pytest.fixture
def tmp_path():
    """Unlike pytest's own, a folder that the container's user can reach whichever parent Nextflow mounts."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def tasks(printed, word):
    return sorted(re.findall(rf"{word} process > (?:\w+:)*(\w+ \(.*\))", printed))


def test_the_test_profile_in_locked_down_containers(tmp_path, example, podman):
    (tmp_path / "locked.config").write_text(LOCKED_DOWN)
    nextflow(NEW, tmp_path, "-profile", "test,podman", "-c", "locked.config", env=podman)
    assert_same_results(tmp_path / "results", example)
    mounted = {
        path
        for script in tmp_path.glob("work/*/*/.command.run")
        for path in re.findall(r" -v (\S+?):", script.read_text())
    }
    assert mounted and not any(path.startswith(str(ROOT)) and path != str(ROOT / "bin") for path in mounted)


@pytest.mark.parametrize("stage", ["gate", "annotate"])
def test_small_images(podman, stage):
    inspect = [
        "podman",
        "image",
        "inspect",
        "--format",
        "{{.Size}}",
        f"localhost/leukoflow/{stage}:{leukoflow.__version__}",
    ]
    assert int(subprocess.check_output(inspect, env=os.environ | podman)) < 400e6


def test_inputs_from_a_web_server(tmp_path, small, clean, podman):
    served = tmp_path / "served"
    served.mkdir()
    write_matrix_market(served / "folder", small)
    write_h5ad(served / "a.h5ad", small)
    (served / "sheet.csv").write_text("sample,path,assay\nmtx,folder,single_cell\nh5ad,a.h5ad,single_cell\n")
    shutil.copytree(BUILT_IN / "single_cell", tmp_path / "model")
    (tmp_path / "locked.config").write_text(LOCKED_DOWN)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        options = (
            f"--input http://127.0.0.1:{server.server_port}/sheet.csv --outdir out --model model --samples_per_task 2"
        )
        nextflow(STRICT, tmp_path, "-profile", "podman", "-c", "locked.config", *options.split(), env=podman)
        server.shutdown()
    for sample in ("mtx", "h5ad"):
        assert_same_labels(read_tsv(tmp_path / f"out/cells/{sample}.tsv.gz"), clean)


def test_two_modules_in_another_pipeline(tmp_path, podman):
    shutil.copy(ROOT / "tests/nextflow/other_pipeline.nf", tmp_path / "main.nf")
    for module in ("deconvolve", "predict_response"):
        shutil.copytree(ROOT / "modules" / module, tmp_path / "modules" / module)
    table = shutil.copy(EXAMPLES / "tcga_colorectal_12.tsv.gz", tmp_path)
    (tmp_path / "nextflow.config").write_text(
        "podman.enabled = true\nprocess.publishDir = 'out'\nprocess.ext.args = '--units counts'\n"
    )
    nextflow(OLD, tmp_path, "--table", table, script="main.nf", env=podman)
    shares, scores = (pd.read_feather(tmp_path / f"out/mine.{name}.arrow") for name in ("abundance", "response"))
    assert list(shares["CD8_T"]) == pytest.approx(list(leukoflow.deconvolve(table, units="counts")["CD8_T"]), abs=1e-6)
    assert len(scores) == 12


def test_a_killed_run_resumes_and_redoes_only_what_changed(tmp_path, small):
    def sheet(*names):
        (tmp_path / "sheet.csv").write_text(
            "sample,path,assay\n" + "".join(f"{name},{name}.h5ad,single_cell\n" for name in names)
        )

    for number, name in enumerate("abc"):
        write_h5ad(tmp_path / f"{name}.h5ad", small[number::3].copy())
    shutil.copytree(BUILT_IN / "single_cell", tmp_path / "model")
    options = "--input", "sheet.csv", "--outdir", "out", "--model", "model", "-resume"
    sheet("a", "b")
    with start(NEW, tmp_path, *options) as running:
        while running.poll() is None and not list(tmp_path.glob("work/*/*/*.gated.arrow")):
            time.sleep(0.1)
        running.terminate()
    assert "QC (a)" in tasks(nextflow(NEW, tmp_path, *options), "Cached")
    (tmp_path / "out/cells/mine.txt").write_text("not ours")
    sheet("a", "c")
    assert {task.split()[1] for task in tasks(nextflow(NEW, tmp_path, *options), "Submitted")} == {"(c)", "(cohort)"}
    assert sorted(path.name for path in (tmp_path / "out/cells").iterdir()) == ["a.tsv.gz", "c.tsv.gz", "mine.txt"]
    with (tmp_path / "model/model.json").open("a") as description:
        description.write("\n")
    redone = tasks(nextflow(NEW, tmp_path, *options), "Submitted")
    assert "GATE (a)" in redone and "QC (a)" not in redone
    (tmp_path / "out/cells/mine.txt").unlink()
    command("run", "--input", "sheet.csv", "--outdir", "py", "--model", "model", cwd=tmp_path)
    assert_same_results(tmp_path / "out", tmp_path / "py")


def test_multiqc_finds_our_files(tmp_path, example):
    multiqc = ROOT / ".tools" / "multiqc" / "bin" / "multiqc"
    need(multiqc.exists(), "MultiQC, which tests/run installs")
    subprocess.run([multiqc, example, "--outdir", tmp_path, "--no-version-check", "--quiet"], check=True)
    found = pd.read_csv(next(tmp_path.glob("multiqc_data/*single_cell_composition*.txt")), sep="\t")
    assert sorted(found["Monocyte"]) == pytest.approx(
        sorted(read_tsv(example / "composition.tsv").query("assay == 'single_cell'")["Monocyte"])
    )
