"""Small and large cohorts through Nextflow, without containers: python -m benchmarks.nextflow LAUNCHER"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks import inputs
from benchmarks.markdown import show
from benchmarks.timing import timed


def _cohort(samples: int, cells_each: int, per_task: int) -> tuple[str, str]:
    options = f"--input {inputs.cohort(samples, cells_each)} --group group --samples_per_task {per_task}"
    return f"{samples:,} samples of {cells_each:,} cells, {per_task} a task", options


def _measured(launcher: Path, options: str) -> dict[str, object]:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "raw.config").write_text("trace.raw = true\ntrace.fields = 'process,realtime,peak_rss'\n")
        wall = timed(
            f"{launcher} run {Path(__file__).parents[1]} -ansi-log false -c raw.config --outdir out {options}", folder
        ).seconds
        trace = pd.read_csv(folder / "out/pipeline_info/trace.tsv", sep="\t", na_values="-")
        size = sum(path.stat().st_size for path in folder.glob("work/**/*") if path.is_file() and not path.is_symlink())
    row: dict[str, object] = {"Seconds": round(wall), "Tasks": len(trace), "Work folder, MB": round(size / 2**20)}
    for stage in ("compare", "report"):
        task = trace[trace["process"].str.endswith(stage.upper())].iloc[0]
        row[stage] = f"{task['realtime'] / 1000:.0f} s, {task['peak_rss'] / 2**20:.0f} MB"
    return row


def main(launcher: str) -> None:
    asked = "--group msi --correlate stage --survival_time os_days --survival_event os_event --covariates age,sex"
    cases = [
        ("The example", inputs.example()),
        ("The example, by the published methods", f"{inputs.example()} --cell_method immunic --bulk_method immucellai"),
        ("1,000 tumours, groups, stage and survival", f"{inputs.tumour_cohort(1000)} {asked}"),
        _cohort(4, 100_000, 1),
        _cohort(16, 5000, 1),
        _cohort(200, 5000, 20),
        _cohort(2000, 1000, 50),
    ]
    rows = {work: _measured(Path(launcher).resolve(), options) for work, options in cases}
    show("Nextflow", pd.DataFrame.from_dict(rows, orient="index").rename_axis("Work"), 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
