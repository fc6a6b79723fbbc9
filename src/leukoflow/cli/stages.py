"""The pipeline's stages as commands. Each imports its stage only when it runs, to keep start-up short."""

from pathlib import Path
from typing import Any

import click

from leukoflow.cli.common import PATH, command, failure_option, model_option, options_of, out_option, threads_option
from leukoflow.options import CellOptions


@command
@click.argument("samplesheet", type=PATH)
@out_option("The checked plan, as JSON.")
@click.option("--base", help="The folder or URL where relative paths start. By default, the samplesheet's folder.")
@options_of(CellOptions, "cell_options")
@failure_option
def plan(samplesheet: Path, out: Path, base: str | None, cell_options: CellOptions) -> None:
    """Check a samplesheet, without opening the files that it names."""
    from leukoflow.stages.plan import make_plan, write_plan

    write_plan(out, make_plan(samplesheet, base, cell_options))


@command
@click.argument("matrices", type=PATH, nargs=-1, required=True)
@out_option("Counts and per-cell quality, as HDF5.")
@click.option(
    "--features", type=PATH, multiple=True, help="For each bare .mtx file: its features, if they are not beside it."
)
@click.option("--barcodes", type=PATH, multiple=True, help="Likewise its barcodes.")
@click.option(
    "--demux-id", multiple=True, help="For each matrix: what its pool calls this sample. Empty if it is not pooled."
)
@click.option(
    "--demux-column", multiple=True, help="For each matrix: its column of sample names. Empty if it has none."
)
@click.option(
    "--demux-table", type=PATH, multiple=True, help="For each pooled matrix without such a column: its barcode table."
)
@options_of(CellOptions, "options")
@threads_option
@failure_option
def qc(matrices: tuple[Path, ...], out: Path, options: CellOptions, threads: int, **beside: Any) -> None:
    """Read one sample's matrices, map their genes and measure each cell."""
    from leukoflow.readers.source import sources_of
    from leukoflow.stages.qc import qc

    qc(sources_of(matrices, **beside), out, options, threads)


@command
@click.argument("counts", type=PATH)
@out_option("The model's genes on the model's scale, as HDF5.")
@model_option
@threads_option
@failure_option
def normalise(counts: Path, out: Path, model: Path | None, threads: int) -> None:
    """Prepare the output of qc for the model."""
    from leukoflow.stages.normalise import normalise
    from leukoflow.store.cell_model import load_cell_model

    normalise(counts, out, load_cell_model(model), threads)


@command
@click.argument("normalised", type=PATH)
@out_option("The cell table. The next stage needs it as .arrow.")
@model_option
@threads_option
def gate(normalised: Path, out: Path, model: Path | None, threads: int) -> None:
    """Separate immune from non-immune cells, and score doublets."""
    from leukoflow.stages.gate import gate
    from leukoflow.store.cell_model import load_cell_model

    gate(normalised, out, load_cell_model(model), threads)


@command
@click.argument("normalised", type=PATH)
@click.argument("gated", type=PATH)
@out_option("The cell table, as .arrow or .parquet.")
@model_option
@threads_option
def annotate(normalised: Path, gated: Path, out: Path, model: Path | None, threads: int) -> None:
    """Name each cell's lineage, and its subset outside T cells."""
    from leukoflow.stages.annotate import annotate
    from leukoflow.store.cell_model import load_cell_model

    annotate(normalised, gated, out, load_cell_model(model), threads)


@command
@click.argument("normalised", type=PATH)
@click.argument("annotated", type=PATH)
@out_option("The finished cell table: .tsv, .csv, .parquet or .arrow.")
@model_option
@threads_option
def split_tcells(normalised: Path, annotated: Path, out: Path, model: Path | None, threads: int) -> None:
    """Split T cells, and give each cell its confidence and status."""
    from leukoflow.stages.split_tcells import split_tcells
    from leukoflow.store.cell_model import load_cell_model

    split_tcells(normalised, annotated, out, load_cell_model(model), threads)


@command
@click.argument("counts", type=PATH)
@click.argument("cells", type=PATH)
@out_option("Cell counts and pseudobulk expression, as HDF5.")
@click.option("--cells-out", type=PATH, required=True, help="The cell table, as it is to be published.")
def summarise(counts: Path, cells: Path, out: Path, cells_out: Path) -> None:
    """Reduce a labelled sample to what the report needs."""
    from leukoflow.stages.summarise import summarise

    summarise(counts, cells, cells_out, out)


@command
@click.argument("plan", type=PATH)
@click.argument("results", type=PATH)
@click.option("--outdir", type=PATH, required=True, help="Where the tables and the report go.")
def report(plan: Path, results: Path, outdir: Path) -> None:
    """Gather a folder of sample summaries into tables and a report."""
    from leukoflow.stages.plan import read_plan
    from leukoflow.stages.report import report

    report(read_plan(plan), results, outdir)
