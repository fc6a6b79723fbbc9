"""The commands on bulk tables."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from leukoflow.cli.common import (
    PATH,
    failure_option,
    light_command,
    model_option,
    options_of,
    out_option,
    threads_option,
    together,
    tx2gene_option,
)
from leukoflow.errors import InputError, listing, repeated
from leukoflow.options import BulkOptions

_EACH = "{name}"
_table_options = together(options_of(options=BulkOptions), tx2gene_option, model_option, threads_option, failure_option)


def _destinations(tables: tuple[Path, ...], out: Path, samples: list[list[str]]) -> Iterator[tuple[Path, slice]]:
    """Where the results go, and whose. `{name}` in a file name gives each table a file of its own."""
    names = [table.name.split(".")[0] for table in tables]
    distinct = names if _EACH in out.name else [name for own in samples for name in own]
    if twice := repeated(distinct):
        raise InputError(f"more than one table has the name or a sample {listing(twice)}")
    if _EACH in out.name:
        yield from (
            (out.with_name(out.name.replace(_EACH, name)), slice(number, number + 1))
            for number, name in enumerate(names)
        )
    else:
        yield out, slice(None)


@light_command
@click.argument("tables", type=PATH, nargs=-1, required=True)
@out_option("The shares: .tsv, .csv, .parquet or .arrow. Each type's coverage and grade go beside it, in NAME.types.")
@_table_options
def deconvolve(
    tables: tuple[Path, ...], out: Path, options: BulkOptions, tx2gene: Path | None, model: Path | None, threads: int
) -> None:
    """Estimate the cell shares of bulk samples.

    TABLES hold RNA-seq or array values, logged or not, as text, xlsx or Parquet. They may be the output of normalise.
    """
    from leukoflow.methods.bulk import POOR_FIT
    from leukoflow.methods.units import describe_units
    from leukoflow.stages.bulk.job import BulkJob
    from leukoflow.store.abundance import joined, types_path
    from leukoflow.store.models import bulk_method

    types_path(out)
    results = BulkJob(options, tx2gene, threads).deconvolve(tables, bulk_method(options.bulk_method, model))
    for path, own in _destinations(tables, out, [result.table["sample"].to_pylist() for result in results]):
        joined(results[own]).write(path, types_path(path))
    for result in results:
        found, described = result.record["libraries"][0], result.record["samples"]
        units = ", ".join(
            f"{count:,} as {name}"
            for name, count in Counter(map(describe_units, described["units"], described["log_base"])).most_common()
        )
        click.echo(
            f"Read {found['file']}: {found['genes']:,} genes in {found['genes_in']}, {found['marker_coverage']:.0%} "
            f"of the markers. Samples: {units}.",
            err=True,
        )
        fits = zip(*(result.table[name].to_pylist() for name in ("sample", "fit")), strict=True)
        if poor := [sample for sample, fit in fits if fit is not None and fit < POOR_FIT]:
            click.echo(
                f"Warning: unlike anything that the reference explains (fit under {POOR_FIT}): {listing(poor)}",
                err=True,
            )
    click.echo(
        f"Wrote {results[0].record['values']} to {out}, and the types' coverage and grades to {types_path(out)}.",
        err=True,
    )


@light_command
@click.argument("tables", type=PATH, nargs=-1, required=True)
@out_option("The scores: .tsv, .csv, .parquet or .arrow.")
@_table_options
def predict_response(
    tables: tuple[Path, ...], out: Path, options: BulkOptions, tx2gene: Path | None, model: Path | None, threads: int
) -> None:
    """Score bulk tumours, taken before treatment, for response to checkpoint blockade.

    TABLES are as for deconvolve, or the output of qc.
    """
    import pyarrow as pa

    from leukoflow.stages.bulk.job import BulkJob
    from leukoflow.stages.bulk.predict_response import VALID_FOR
    from leukoflow.store.models import response_method
    from leukoflow.store.tables import suffix_of, write_table

    suffix_of(out)
    loaded = response_method(options.bulk_method, model)
    results = BulkJob(options, tx2gene, threads).predict_response(tables, loaded)
    for path, own in _destinations(tables, out, [result["sample"].to_pylist() for result in results]):
        write_table(path, pa.concat_tables(results[own]), "response", {"model": loaded.digest})
    auc = results[0]["measured_auc"][0].as_py()
    click.echo(f"Wrote {out}. The score holds only for {VALID_FOR}. Its AUC on unseen patients is {auc:.2f}.", err=True)
