"""A large cohort through Nextflow: python -m benchmarks.scale NEXTFLOW SAMPLES CELLS_EACH SAMPLES_PER_TASK"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks import inputs
from benchmarks.markdown import show
from benchmarks.timing import timed


def main(nextflow: str, samples: str, cells_each: str, per_task: str) -> None:
    sheet = inputs.cohort(int(samples), int(cells_each))
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "raw.config").write_text("trace.raw = true\ntrace.fields = 'process,realtime,peak_rss'\n")
        options = f"-c raw.config --group group --outdir out --samples_per_task {per_task}".split()
        wall = timed(
            Path(nextflow).resolve(), "run", Path(__file__).parents[1], "--input", sheet, *options, cwd=folder
        ).seconds
        trace = pd.read_csv(folder / "out/pipeline_info/trace.tsv", sep="\t", na_values="-")
        size = sum(path.stat().st_size for path in folder.glob("work/**/*") if path.is_file() and not path.is_symlink())
    stages = trace.groupby(trace["process"].str.split(":").str[-1].str.lower(), sort=False)
    table = {
        "Tasks": stages.size(),
        "Seconds a task": stages["realtime"].mean() / 1000,
        "Peak MB": stages["peak_rss"].max() // 2**20,
    }
    title = (
        f"{samples} samples of {cells_each} cells, {per_task} a task: {wall:.0f} s, {size / 1e9:.2f} GB of work folder"
    )
    show(title, pd.DataFrame(table).rename_axis("Stage"), 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
