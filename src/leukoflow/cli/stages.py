"""The pipeline's stages as commands. Each imports its stage only when it runs, to keep start-up short."""

from pathlib import Path
from typing import Any

import click

from leukoflow.cli.common import (
    PATH,
    analysis_option,
    command,
    failure_option,
    gmt_option,
    light_command,
    metadata_option,
    model_option,
    options_of,
    out_option,
    threads_option,
    together,
    tx2gene_option,
)
from leukoflow.errors import InputError
from leukoflow.options import BulkOptions, CellOptions
from leukoflow.questions import Question

_method_option = click.option(
    "--method",
    type=click.Choice(["leukoflow", "immunic", "immucellai"]),
    default="leukoflow",
    help="Our model, or a published method.",
)
_step_options = together(_method_option, model_option, threads_option)
_library_options = together(
    click.option(
        "--features",
        type=PATH,
        multiple=True,
        help="For each bare .mtx file: its features, if they are not beside it.",
    ),
    click.option("--barcodes", type=PATH, multiple=True, help="Likewise its barcodes."),
    click.option(
        "--demux-id",
        multiple=True,
        help="For each matrix: what its pool calls this sample. Empty if it is not pooled.",
    ),
    click.option(
        "--demux-column",
        multiple=True,
        help="For each matrix: its column of sample names. Empty if it has none.",
    ),
    click.option(
        "--demux-table",
        type=PATH,
        multiple=True,
        help="For each pooled matrix without such a column: its barcode table.",
    ),
)
"""The arguments of `sources_of`."""


@command
@click.argument("samplesheet", type=PATH)
@out_option("The checked plan, as JSON.")
@click.option("--base", help="The folder or URL where relative paths start. By default, the samplesheet's folder.")
@metadata_option
@analysis_option
@options_of(cell_options=CellOptions, bulk_options=BulkOptions, question=Question)
@failure_option
def plan(samplesheet: Path, out: Path, **planned: Any) -> None:
    """Check a samplesheet, without opening the files that it names."""
    from leukoflow.stages.plan import make_plan, write_plan

    write_plan(out, make_plan(samplesheet, **planned))


@light_command
@click.argument("matrices", type=PATH, nargs=-1, required=True)
@out_option("Counts and per-cell quality, as HDF5.")
@_library_options
@click.option("--assay", type=click.Choice(["single_cell", "bulk"]), default="single_cell")
@click.option("--sample", help="For a bulk file of one sample: its name.")
@tx2gene_option
@options_of(cell_options=CellOptions, bulk_options=BulkOptions)
@threads_option
@failure_option
def qc(
    matrices: tuple[Path, ...],
    out: Path,
    assay: str,
    sample: str | None,
    tx2gene: Path | None,
    cell_options: CellOptions,
    bulk_options: BulkOptions,
    threads: int,
    **beside: Any,
) -> None:
    """Read one sample's matrices or one bulk table, map the genes and check the values."""
    from leukoflow.readers.source import sources_of
    from leukoflow.stages.bulk.qc import bulk_qc
    from leukoflow.stages.single_cell.qc import qc

    if assay == "single_cell":
        qc(sources_of(matrices, **beside), out, cell_options, threads)
    elif len(matrices) == 1:
        bulk_qc(matrices[0], out, bulk_options, tx2gene, sample, threads)
    else:
        raise InputError("give one bulk table at a time")


@light_command
@click.argument("counts", type=PATH)
@out_option("The model's genes on the model's scale, as HDF5.")
@_step_options
@failure_option
def normalise(counts: Path, out: Path, method: str, model: Path | None, threads: int) -> None:
    """Prepare the output of qc for the model."""
    from leukoflow.stages.bulk.job import BulkJob
    from leukoflow.stages.single_cell.normalise import normalise
    from leukoflow.store.bulk_tables import TABLE, write_expression
    from leukoflow.store.hdf5 import kind_of
    from leukoflow.store.models import bulk_method, cell_method

    if kind_of(counts) == TABLE:
        write_expression(out, BulkJob(BulkOptions(), None, threads).prepare(counts, bulk_method(method, model)))
    else:
        normalise(counts, out, cell_method(method, model), threads)


@light_command
@click.argument("normalised", type=PATH)
@out_option("The cell table. The next stage needs it as .arrow.")
@_step_options
def gate(normalised: Path, out: Path, method: str, model: Path | None, threads: int) -> None:
    """Separate immune from non-immune cells, and score doublets."""
    from leukoflow.stages.single_cell.gate import gate
    from leukoflow.store.models import cell_method

    gate(normalised, out, cell_method(method, model), threads)


@light_command
@click.argument("normalised", type=PATH)
@click.argument("gated", type=PATH)
@out_option("The cell table, as .arrow or .parquet.")
@_step_options
def annotate(normalised: Path, gated: Path, out: Path, method: str, model: Path | None, threads: int) -> None:
    """Name each cell's lineage, and its subset outside T cells."""
    from leukoflow.stages.single_cell.annotate import annotate
    from leukoflow.store.models import cell_method

    annotate(normalised, gated, out, cell_method(method, model), threads)


@light_command
@click.argument("normalised", type=PATH)
@click.argument("annotated", type=PATH)
@out_option("The finished cell table: .tsv, .csv, .parquet or .arrow.")
@_step_options
def split_tcells(normalised: Path, annotated: Path, out: Path, method: str, model: Path | None, threads: int) -> None:
    """Split T cells, and give each cell its confidence and status."""
    from leukoflow.stages.single_cell.split_tcells import split_tcells
    from leukoflow.store.models import cell_method

    split_tcells(normalised, annotated, out, cell_method(method, model), threads)


@light_command
@click.argument("counts", type=PATH)
@click.argument("cells", type=PATH)
@out_option("Cell counts and pseudobulk expression, as HDF5.")
@click.option("--cells-out", type=PATH, required=True, help="The cell table, as it is to be published.")
@click.option(
    "--publish-as", help="Also copy both into the folder published, laid out as results are, under this name."
)
def summarise(counts: Path, cells: Path, out: Path, cells_out: Path, publish_as: str | None) -> None:
    """Reduce a labelled sample to what the report needs."""
    from leukoflow.stages.single_cell.summarise import publish, summarise

    summarise(counts, cells, cells_out, out)
    if publish_as:
        publish(cells_out, out, out.parent / "published", publish_as)


@command
@click.argument("plan", type=PATH)
@click.argument("results", type=PATH)
@click.option("--outdir", type=PATH, required=True, help="Where the folder statistics goes.")
@gmt_option
def answer(plan: Path, results: Path, outdir: Path, gmt: Path | None) -> None:
    """Answer a plan's questions from a folder of sample results.

    This is the pipeline's compare stage. The command compare takes a finished run in place of a plan.
    """
    from leukoflow.stages.compare import compare
    from leukoflow.stages.plan import read_plan

    compare(read_plan(plan), results, outdir, gmt)


@command
@click.argument("plan", type=PATH)
@click.argument("results", type=PATH)
@click.option("--statistics", type=PATH, help="The folder that answer wrote.")
@click.option("--outdir", type=PATH, required=True, help="Where the tables and the report go.")
def report(plan: Path, results: Path, statistics: Path | None, outdir: Path) -> None:
    """Gather a folder of sample results into tables and a report."""
    from leukoflow.cohort.gather import gather
    from leukoflow.stages.compare import read_statistics
    from leukoflow.stages.plan import read_plan
    from leukoflow.stages.report import report

    planned = read_plan(plan)
    report(planned, gather(planned.entries, results), read_statistics(statistics) if statistics else {}, outdir)


@light_command
@click.argument("matrices", type=PATH, nargs=-1, required=True)
@click.option("--key", "keys", multiple=True, help="For each matrix: its sample, as a plain file name.")
@click.option("--publish-as", "file_names", multiple=True, help="For each matrix, as for summarise.")
@click.option("--outdir", type=PATH, required=True, help="Where each sample's cell table and summary go.")
@_library_options
@options_of(options=CellOptions)
@model_option
@threads_option
def label_samples(
    matrices: tuple[Path, ...],
    keys: tuple[str, ...],
    file_names: tuple[str, ...],
    outdir: Path,
    options: CellOptions,
    model: Path | None,
    threads: int,
    **beside: Any,
) -> None:
    """Take several samples from qc to summarise, in one process."""
    from leukoflow.readers.source import sources_of
    from leukoflow.stages.single_cell.label_samples import label_samples
    from leukoflow.store.models import cell_method

    label_samples(
        sources_of(matrices, **beside),
        keys,
        file_names,
        outdir,
        options,
        cell_method(options.cell_method, model),
        threads,
    )
