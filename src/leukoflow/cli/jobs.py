"""The commands that do a whole job."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from leukoflow.cli.common import (
    PATH,
    analysis_option,
    close_with,
    command,
    failure_option,
    gmt_option,
    metadata_option,
    model_option,
    options_of,
    out_option,
    threads_option,
    tx2gene_option,
)
from leukoflow.errors import InputError, listing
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
@threads_option
def run(
    samplesheet: Path,
    outdir: Path,
    models: tuple[Path, ...],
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
    from leukoflow.store.model_folder import models_by_assay

    plan = make_plan(samplesheet, None, **planned)
    job = Run(plan, outdir, models_by_assay(models), tx2gene, gmt)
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


@command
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


@command
@click.argument("table", type=PATH)
@out_option("The shares: .tsv, .csv, .parquet or .arrow. Each type's coverage and grade go beside it, in NAME.types.")
@options_of(options=BulkOptions)
@tx2gene_option
@model_option
@threads_option
@failure_option
def deconvolve(
    table: Path, out: Path, options: BulkOptions, tx2gene: Path | None, model: Path | None, threads: int
) -> None:
    """Estimate the cell shares of bulk samples.

    TABLE holds RNA-seq or array values, logged or not, as text, xlsx or Parquet. It may also be the output of normalise.
    """
    from leukoflow.methods.bulk import POOR_FIT
    from leukoflow.methods.units import describe_units
    from leukoflow.stages.deconvolve import deconvolve, expression_in
    from leukoflow.store.abundance import types_path
    from leukoflow.store.bulk_model import load_bulk_model

    grades, loaded = types_path(out), load_bulk_model(model)
    result = deconvolve(expression_in(table, options, tx2gene, loaded, threads), loaded, threads)
    result.write(out, grades)
    found, described = result.record["libraries"][0], result.record["samples"]
    units = Counter(map(describe_units, described["units"], described["log_base"]))
    samples, fits = (result.table[name].to_pylist() for name in ("sample", "fit"))
    click.echo(
        f"Read {found['format']}: {found['genes']:,} genes in {found['genes_in']}, {found['marker_coverage']:.0%} of the markers. "
        f"Samples: {', '.join(f'{count:,} as {name}' for name, count in units.most_common())}.\nWrote {out} and {grades}.",
        err=True,
    )
    if poor := [sample for sample, fit in zip(samples, fits, strict=True) if fit < POOR_FIT]:
        click.echo(
            f"Warning: unlike anything that the reference explains (fit under {POOR_FIT}): {listing(poor)}", err=True
        )


@command
@click.argument("table", type=PATH)
@out_option("The scores: .tsv, .csv, .parquet or .arrow.")
@options_of(options=BulkOptions)
@tx2gene_option
@model_option
@threads_option
@failure_option
def predict_response(
    table: Path, out: Path, options: BulkOptions, tx2gene: Path | None, model: Path | None, threads: int
) -> None:
    """Score bulk tumours, taken before treatment, for response to checkpoint blockade.

    TABLE is as for deconvolve, or the output of qc.
    """
    from leukoflow.stages.bulk_qc import table_in
    from leukoflow.stages.predict_response import VALID_FOR, predict_response
    from leukoflow.store.response_model import load_response_model
    from leukoflow.store.tables import suffix_of, write_table

    suffix_of(out)
    loaded = load_response_model(model)
    with table_in(table, options, tx2gene, threads) as bulk:
        write_table(out, predict_response(bulk, loaded), "response", {"model": loaded.digest})
    click.echo(
        f"Wrote {out}. The score holds only for {VALID_FOR}. Its AUC on unseen patients is {loaded.measured_auc:.2f}.",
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


@command
@click.argument("matrix", type=PATH)
@click.argument("cells", type=PATH, nargs=-1, required=True)
@out_option("The labelled copy, as .h5ad.")
@click.option("--library", type=click.IntRange(1), help="For a sample of several libraries: which of them MATRIX is.")
@threads_option
def export(matrix: Path, cells: tuple[Path, ...], out: Path, library: int | None, threads: int) -> None:
    """Write a copy of a matrix with its labels in obs.

    CELLS are cell tables: one, or one for each sample of a pooled run.
    """
    from leukoflow.stages.export import export

    if out.suffix != ".h5ad":
        raise InputError(f"{out}: the name of the copy must end in .h5ad")
    click.echo(f"Wrote {out}, with labels for {export(matrix, cells, out, library, threads):,} cells.", err=True)
