"""The command that builds a model from the user's own data."""

from pathlib import Path

import click

from leukoflow.cli.common import PATH, command, out_option, threads_option
from leukoflow.errors import InputError


@command
@click.argument("kind", type=click.Choice(["single_cell", "bulk", "response", "immunic", "immucellai"]))
@click.argument("files", type=PATH, nargs=-1, required=True)
@out_option("The model folder.")
@click.option("--label", help="The column of labels, in obs or in --labels. By default cell_type, or response.")
@click.option("--subset", help="A column of finer labels within the types.")
@click.option(
    "--labels",
    type=PATH,
    help="For tables: a table of sample and label. Without it, each column's name is its label.",
)
@click.option(
    "--non-immune", multiple=True, help="A label that is not an immune cell. It becomes a subset of Non_immune."
)
@click.option(
    "--mrna",
    type=(str, click.FloatRange(0, min_open=True)),
    multiple=True,
    help="For bulk: a label, and its mRNA per cell relative to the average.",
)
@click.option(
    "--simulations", type=click.IntRange(5000), default=100_000, help="Cells or mixtures to simulate for each network."
)
@click.option("--tumours", type=PATH, help="For immucellai: a bulk table of real tumours, for their covariance.")
@click.option(
    "--method",
    type=click.Choice(["leukoflow", "immucellai"]),
    default="leukoflow",
    help="For response: our regression, or the paper's machine.",
)
@click.option("--signature", type=PATH, help="For that machine: the signature to add it to.")
@click.option("--seed", type=click.IntRange(0), default=1)
@threads_option
def train(
    kind: str,
    files: tuple[Path, ...],
    out: Path,
    label: str | None,
    subset: str | None,
    labels: Path | None,
    non_immune: tuple[str, ...],
    mrna: tuple[tuple[str, float], ...],
    simulations: int,
    tumours: Path | None,
    method: str,
    signature: Path | None,
    seed: int,
    threads: int,
) -> None:
    """Build a model with your own cell types or outcomes, for --model, or a signature.

    FILES are labelled cells (.h5ad or .loom), or bulk tables of sorted profiles or of tumours.
    Give each study as a file of its own.
    """
    from leukoflow.stages.train.inputs import Labelling
    from leukoflow.stages.train.models import train_bulk, train_cells
    from leukoflow.stages.train.response import train_response
    from leukoflow.stages.train.signatures import train_immucellai, train_immunic, train_svm

    if out.is_file():
        raise InputError(f"{out} is a file, and a model is a folder")
    if kind == "response":
        if labels is None:
            raise InputError("give the outcomes with --labels")
        if method == "immucellai":
            click.echo(train_svm(files, labels, label or "response", signature, out, seed))
        else:
            click.echo(train_response(files, labels, label or "response", out, seed, threads))
        return
    labelling = Labelling(label or "cell_type", subset, labels, non_immune)
    if kind == "immunic":
        click.echo(train_immunic(files, labelling, out, seed, threads))
    elif kind == "immucellai":
        click.echo(train_immucellai(files, labelling, tumours, out, seed, threads))
    elif kind == "bulk":
        click.echo(train_bulk(files, labelling, dict(mrna), out, simulations, seed, threads))
    else:
        click.echo(train_cells(files, labelling, out, simulations, seed, threads))
