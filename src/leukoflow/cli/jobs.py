"""The commands that do a whole job."""

from pathlib import Path
from typing import Any

import click

from leukoflow.cli.common import (
    PATH,
    analysis_option,
    close_with,
    command,
    gmt_option,
    light_command,
    metadata_option,
    model_option,
    options_of,
    out_option,
    threads_option,
    tx2gene_option,
)
from leukoflow.errors import InputError
from leukoflow.options import BulkOptions, CellOptions
from leukoflow.questions import Question


@command
@click.option("--input", "samplesheet", type=PATH, required=True, help="The samplesheet: sample, path and assay.")
@click.option("--outdir", type=PATH, required=True, help="Where the results go.")
@metadata_option
@analysis_option
@options_of(cell_options=CellOptions, bulk_options=BulkOptions, question=Question)
@gmt_option
@tx2gene_option
@click.option(
    "--model",
    "models",
    type=PATH,
    multiple=True,
    help="A model folder, in place of the built-in one for its assay. Once for each assay.",
)
@click.option(
    "--signature",
    "signatures",
    type=PATH,
    multiple=True,
    help="Tables for a published method, in place of the built-in ones.",
)
@threads_option
def run(
    samplesheet: Path,
    outdir: Path,
    models: tuple[Path, ...],
    signatures: tuple[Path, ...],
    tx2gene: Path | None,
    gmt: Path | None,
    threads: int,
    **planned: Any,
) -> None:
    """Profile a cohort on this machine, from a samplesheet to a report."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from leukoflow.runner import Run
    from leukoflow.stages.plan import make_plan
    from leukoflow.store.models import by_role

    plan = make_plan(samplesheet, None, **planned)
    job = Run(plan, outdir, by_role(models + signatures), tx2gene, gmt)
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
        outcome = job.execute(
            threads,
            lambda: progress.update(task, advance=1, refresh=True),
            lambda fault: click.echo(f"Warning: {fault}", err=True),
        )
    close_with(outcome, outdir)


@light_command
@click.argument("matrix", type=PATH)
@out_option("The cell table: .tsv, .csv, .parquet or .arrow.")
@options_of(options=CellOptions)
@model_option
@threads_option
def classify(matrix: Path, out: Path, options: CellOptions, model: Path | None, threads: int) -> None:
    """Label the cells of one sample.

    MATRIX is a Cell Ranger .h5, a Matrix Market folder, an .h5ad or .loom file, or delimited text.
    """
    from leukoflow.readers.source import Source
    from leukoflow.stages.single_cell.classify import classify
    from leukoflow.store.models import cell_method

    record = classify([Source(matrix)], out, options, cell_method(options.cell_method, model), threads)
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


@command
@click.option("--results", type=PATH, help="The folder of an earlier run.")
@click.option("--labels", type=PATH, help="Or your own cells: a table of sample, cell_type and perhaps subset.")
@click.option("--abundance", type=PATH, help="Or your own table of samples by cell types.")
@click.option("--outdir", type=PATH, required=True, help="Where the statistics and their report go.")
@metadata_option
@analysis_option
@options_of(question=Question)
@gmt_option
def compare(
    results: Path | None,
    labels: Path | None,
    abundance: Path | None,
    outdir: Path,
    metadata: Path | None,
    analysis: Path | None,
    question: Question,
    gmt: Path | None,
) -> None:
    """Answer questions from an earlier result, or from your own labels or abundances."""
    from leukoflow.readers.analysis_file import read_questions
    from leukoflow.stages.compare import answer_earlier, answer_own, read_statistics, write_statistics
    from leukoflow.stages.report import report_questions
    from leukoflow.store.outputs import claim_folder

    if not (questions := read_questions(analysis, question)):
        raise InputError("ask a question: give --analysis, --group, --correlate, --survival-time or --response")
    if (outdir / "composition.tsv").exists():
        raise InputError(f"{outdir} holds a run, whose report would be replaced. Choose another --outdir")
    if results and not (labels or abundance):
        tables = answer_earlier(questions, results, metadata, gmt)
    elif (labels or abundance) and metadata and not results:
        tables = answer_own(questions, labels, abundance, metadata)
    else:
        raise InputError("give either --results, or --metadata with --labels or --abundance")
    with claim_folder(outdir, [path for path in (labels, abundance, metadata) if path]) as staging:
        write_statistics(tables, staging)
        outcome = report_questions(questions, read_statistics(staging / "statistics"), staging)
    close_with(outcome, outdir)
