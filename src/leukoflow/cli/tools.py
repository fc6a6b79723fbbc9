"""Commands around the main jobs: checking a result, taking it onward, and fetching the authors' tables."""

from pathlib import Path

import click

from leukoflow.cli.common import PATH, command, out_option, threads_option
from leukoflow.errors import InputError


@command
@click.argument("result", type=PATH)
@click.option(
    "--truth",
    type=PATH,
    required=True,
    help="For cells: an h5ad, or a table of barcode and label. For bulk: shares by sample, or labelled cells.",
)
@click.option("--label", default="cell_type", help="The column of true cell types.")
@click.option("--outdir", type=PATH, required=True, help="Where the tables go.")
def evaluate(result: Path, truth: Path, label: str, outdir: Path) -> None:
    """Score a table of cells or of abundances against your own truth."""
    from leukoflow.stages.evaluate import evaluate
    from leukoflow.store.frames import write_frame

    tables = evaluate(result, truth, label)
    for name, table in tables.items():
        write_frame(outdir / f"evaluation_{name}.tsv", table.round(6), "evaluation")
    click.echo(tables["summary"].round(3).to_string(index=False, na_rep=""))


@command
@click.argument("methods", type=click.Choice(["immunic", "immucellai"]), nargs=-1)
@click.option("--outdir", type=PATH, required=True, help="Gets a folder for each method.")
@click.option(
    "--server", default="https://raw.githubusercontent.com", help="A mirror, for a site that cannot reach this one."
)
def download(methods: tuple[str, ...], outdir: Path, server: str) -> None:
    """Fetch the authors' own tables of ImmunIC and ImmuCellAI, for --signature."""
    from leukoflow.stages.download import PUBLISHED, download

    for method in methods or PUBLISHED:
        click.echo(PUBLISHED[method].terms)
        click.echo(f"Checked and saved. Use it with --method {method} --signature {download(method, outdir, server)}")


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
    from leukoflow.stages.single_cell.export import export

    if out.suffix != ".h5ad":
        raise InputError(f"{out}: the name of the copy must end in .h5ad")
    click.echo(f"Wrote {out}, with labels for {export(matrix, cells, out, library, threads):,} cells.", err=True)
