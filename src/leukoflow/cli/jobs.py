"""The commands that do a whole job."""

import sys
from pathlib import Path

import click

from leukoflow.cli.common import PATH, command, model_option, options_of, out_option, threads_option
from leukoflow.options import CellOptions


@command
@click.option("--input", "samplesheet", type=PATH, required=True, help="The samplesheet: sample, path and assay.")
@click.option("--outdir", type=PATH, required=True, help="Where the results go.")
@options_of(CellOptions, "cell_options")
@model_option
@threads_option
def run(samplesheet: Path, outdir: Path, cell_options: CellOptions, model: Path | None, threads: int) -> None:
    """Profile a cohort on this machine, from a samplesheet to a report."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from leukoflow.runner import run_cohort
    from leukoflow.stages.plan import make_plan

    plan = make_plan(samplesheet, None, cell_options)
    console = Console(stderr=True)
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_terminal,
    ) as progress:
        task = progress.add_task("Samples", total=len(plan.entries))
        outcome = run_cohort(plan, outdir, model, threads, lambda: progress.update(task, advance=1, refresh=True))
    for finding in outcome["findings"]:
        click.echo(finding)
    click.echo(f"Report: {outdir / 'report.html'}")
    for problem in outcome["problems"]:
        click.echo(f"Error: {problem}", err=True)
    if outcome["problems"]:
        sys.exit(2)


@command
@click.argument("matrix", type=PATH)
@out_option("The cell table: .tsv, .csv, .parquet or .arrow.")
@options_of(CellOptions, "options")
@model_option
@threads_option
def classify(matrix: Path, out: Path, options: CellOptions, model: Path | None, threads: int) -> None:
    """Label the cells of one sample.

    MATRIX is a Cell Ranger .h5, a Matrix Market folder, an .h5ad or .loom file, or delimited text.
    """
    from leukoflow.readers.source import Source
    from leukoflow.stages.classify import classify
    from leukoflow.store.cell_model import load_cell_model

    record = classify([Source(matrix)], out, options, load_cell_model(model), threads)
    found, statuses = record["libraries"][0], record["statuses"]
    layer = f" ({found['layer']})" if "layer" in found else ""
    empty = f" Dropped {found['empty_droplets']:,} empty droplets." if found["empty_droplets"] else ""
    click.echo(
        f"Read {found['format']}{layer}: {found['scale']} scale, {found['genes']:,} genes in {found['genes_in']}, "
        f"{found['marker_coverage']:.0%} of the markers.{empty}\n"
        f"Wrote {statuses.total():,} cells to {out}: "
        + ", ".join(f"{n:,} {status}" for status, n in statuses.most_common())
        + ".",
        err=True,
    )
