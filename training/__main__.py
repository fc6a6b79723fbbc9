"""`python -m training` rebuilds every built-in model."""

import click

from leukoflow.parallel import available_cores
from training import bulk, cells, response, signatures, yardstick

BUILDERS = {
    "cells": cells.build,
    "yardstick": yardstick.build,
    "bulk": bulk.build,
    "response": response.build,
    "immunic": signatures.build_immunic_signatures,
    "immucellai": signatures.build_immucellai_signatures,
}


@click.command(help="Rebuild the built-in MODELS (by default all) from the data in LEUKOFLOW_DATA.")
@click.argument("models", nargs=-1, type=click.Choice(list(BUILDERS)))
@click.option("--seed", default=1, show_default=True)
@click.option("--workers", default=available_cores, type=int, help="Models to train at once. Each needs about 3 GB.")
def main(models: tuple[str, ...], seed: int, workers: int) -> None:
    for name in models or BUILDERS:
        click.echo(f"Building {name}")
        BUILDERS[name](seed, workers)


if __name__ == "__main__":
    main()
