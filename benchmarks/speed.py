"""Whole processes, from file to written result, in turn with the peers. Needs celltypist, scanpy and GNU time.

Name the parts to run, or none for all: python -m benchmarks.speed peers features
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks import inputs
from benchmarks.markdown import show
from benchmarks.timing import in_turn, timed
from training.data import DATA

Rows = Iterator[dict[str, object]]
SURVIVAL = "--survival-time os_days --survival-event os_event --covariates age,sex"
STAGES = (
    "qc.py {} --out 0.h5 && normalise.py 0.h5 --out 1.h5 && gate.py 1.h5 --out 2.arrow && "
    "annotate.py 1.h5 2.arrow --out 3.arrow && split_tcells.py 1.h5 3.arrow --out 4.tsv"
)


def _classify(path: Path) -> str:
    return f"leukoflow classify {path} --out cells.tsv"


def _python(module: str, call: str) -> str:
    return f'python -c "import {module}; {module}.{call}"'


def _beside(work: str, command: str, peer: str, peer_command: str, rounds: int = 3) -> dict[str, object]:
    ours, theirs = in_turn([command, peer_command], rounds)
    figures = {"Seconds": ours.seconds, "MB": ours.megabytes, "Beside": peer, "Its seconds": theirs.seconds}
    return {"Work": work, **figures, "Its MB": theirs.megabytes, "Its time over ours": theirs.seconds / ours.seconds}


def _side_by_side(work: str, rounds: int = 3, **commands: str) -> dict[str, object]:
    timings = zip(commands, in_turn(list(commands.values()), rounds), strict=True)
    return {"Work": work} | {name: f"{seconds:.2f} s, {megabytes} MB" for name, (seconds, megabytes) in timings}


def peers() -> Rows:
    def celltypist(path: Path) -> str:
        return f"python {Path(__file__).with_name('celltypist_peer.py')} {path} {inputs.celltypist_model()} peer.tsv"

    small, large = inputs.cells(10_000, "csr.h5ad"), inputs.cells(100_000, "csr.h5ad")
    kang = DATA / "single_cell/kang2018_ifnb.h5ad"
    yield _beside("classify, 10,000 cells", _classify(small), "CellTypist", celltypist(small), rounds=7)
    yield _beside("classify, 100,000 cells", _classify(large), "CellTypist", celltypist(large))
    yield _beside("classify, Kang's cells as they are", _classify(kang), "CellTypist", celltypist(kang))
    yield _beside("The five executables, 100,000 cells", STAGES.format(large), "classify", _classify(large), rounds=5)
    for form, count, reader in (("mtx", 30_000, "read_10x_mtx"), ("csv.gz", 5000, "read_csv")):
        path = inputs.cells(count, form)
        read = _python("scanpy", f"{reader}('{path}')")
        yield _beside(f"classify, {count:,} cells, {form}", _classify(path), f"scanpy.{reader}", read)
    for count in (1000, 10_000):
        path = inputs.tumours(count)
        options = "pyarrow.csv.ReadOptions(block_size=1 << 26), pyarrow.csv.ParseOptions(delimiter='\\t')"
        read = _python("pyarrow.csv", f"read_csv('{path}', {options})")
        yield _beside(f"deconvolve, {count:,} samples", f"leukoflow deconvolve {path} --out a.tsv", "pyarrow", read)


def formats() -> Rows:
    for form in ("csr.h5ad", "cellranger.h5", "csc.h5ad", "mtx"):
        commands = {f"{count:,} cells": _classify(inputs.cells(count, form)) for count in (100_000, 1_000_000)}
        yield _side_by_side(f"classify, {form}", rounds=1, **commands)


def features() -> Rows:
    """Small is the example's data, and large is 100,000 cells or 1,000 tumours."""
    cells = inputs.EXAMPLES / "kang2018_ctrl.h5ad", inputs.cells(100_000, "csr.h5ad")
    tumours = inputs.EXAMPLES / "tcga_colorectal_12.tsv.gz", inputs.tumours(1000)
    for function, published, (small, large) in (
        ("classify", "immunic", cells),
        ("deconvolve", "immucellai", tumours),
        ("predict_response", "immucellai", tumours),
    ):
        for method in ("leukoflow", published):
            command = f"leukoflow {function} {{}} --method {method} --out a.tsv"
            call = _python("leukoflow", f"{function}('{{}}', method='{method}')")
            commands = {"Command, small": command.format(small), "Command, large": command.format(large)}
            commands |= {"Python, small": call.format(small), "Python, large": call.format(large)}
            yield _side_by_side(f"{function}, {method}", rounds=3, **commands)


def cohorts() -> Rows:
    matrix, labels = inputs.cells(100_000, "cellranger.h5"), inputs.FOLDER / "cells.tsv"
    timed(_classify(matrix), inputs.FOLDER)
    samples, tumours = inputs.cohort(68, 5883), inputs.tumour_cohort(1000)
    commands = {
        "--help": "--help",
        "run, the example": f"run {inputs.example()} --outdir out",
        "run, 68 samples and 400,000 cells, two groups": f"run --input {samples} --group group --outdir out",
        "run, 1,000 tumours, groups and stage": f"run {tumours} --group msi --correlate stage --outdir out",
        "run, 1,000 tumours, survival of all pairs of types": f"run {tumours} {SURVIVAL} --pairs all --outdir out",
        "export, 100,000 cells from Cell Ranger": f"export {matrix} {labels} --out a.h5ad",
        "evaluate, 100,000 cells": f"evaluate {labels} --truth {labels} --outdir out",
    }
    for work, command in commands.items():
        yield {"Work": work, **dict(zip(("Seconds", "MB"), in_turn([f"leukoflow {command}"], 3)[0], strict=True))}


def training() -> Rows:
    """Small is the example's 600 cells, and large is every public set."""
    small = f"{inputs.EXAMPLES / 'kang2018_ctrl.h5ad'} --label seurat_annotation"
    large = " ".join(map(str, sorted(DATA.glob("single_cell/*.h5ad")))) + " --label label"
    for kind in ("single_cell", "bulk", "immunic", f"immucellai --tumours {inputs.tumours(1000)}"):
        command = f"leukoflow train {kind} {{}} --out model"
        yield _side_by_side(
            f"train {kind.split()[0]}", rounds=1, Small=command.format(small), Large=command.format(large)
        )


PARTS = {part.__name__: part for part in (peers, formats, features, cohorts, training)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        show(name, pd.DataFrame(PARTS[name]()).set_index("Work"), 2)
