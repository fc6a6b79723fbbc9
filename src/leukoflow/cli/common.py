"""What the commands share: options, and how a refusal is told."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from dataclasses import fields
from functools import reduce, wraps
from pathlib import Path
from typing import Any

import click

from leukoflow import __version__
from leukoflow.cli.startup import skip_optional_imports
from leukoflow.errors import InputError
from leukoflow.options import Options
from leukoflow.parallel import available_cores

PATH = click.Path(path_type=Path, readable=False)
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Refusal(click.ClickException):
    exit_code = 2


class Command(click.Command):
    """Exits with 2 when the input is refused, and cleans up when it is told to stop."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.context_settings.update(help_option_names=["-h", "--help"], show_default=True, max_content_width=110)

    def invoke(self, ctx: click.Context) -> Any:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        # Work is shared out by block, so the libraries need no threads of their own.
        os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
        gc.set_threshold(200_000)  # at the default, a fifth of start-up goes to collecting nothing
        _refuse_overwriting_input(ctx.params)
        note = ctx.params.pop("failure_note", None)
        try:
            return super().invoke(ctx)
        except InputError as error:
            if note is None:
                raise Refusal(str(error)) from None
            note.write_text(f"{error}\n", encoding="utf-8")
            click.echo(f"Error: {error}", err=True)
        except OSError as error:
            raise click.ClickException(str(error)) from None
        finally:
            gc.freeze()  # and as much again on the way out


def _paths_in(params: dict[str, Any]) -> list[Path]:
    values = (item for value in params.values() for item in (value if isinstance(value, tuple) else [value]))
    return [value for value in values if isinstance(value, Path)]


def _refuse_overwriting_input(params: dict[str, Any]) -> None:
    out, inputs = params.get("out"), _paths_in(params | {"out": None})
    if out and out.exists() and any(path.exists() and path.samefile(out) for path in inputs):
        raise Refusal(f"--out {out} is also an input, and would be overwritten")


def command(function: Callable[..., Any]) -> click.Command:
    versioned = click.version_option(__version__, message="%(version)s")(function)
    return click.command(function.__name__.replace("_", "-"), cls=Command)(versioned)


def light_command(function: Callable[..., Any]) -> click.Command:
    """For a command that a cohort starts thousands of times. Only Parquet and ImmuCellAI need the heavy libraries."""

    @wraps(function)
    def run(**given: Any) -> Any:
        published = "immucellai" in (given.get("method"), given.get("bulk_method"))
        if not (published or any(path.suffix.lower() == ".parquet" for path in _paths_in(given))):
            skip_optional_imports()
        return function(**given)

    return command(run)


def options_of(**groups: type[Options]) -> Decorator:
    """Offer each field of the `groups` as an option, and pass each group to the command as one object."""
    specs = {spec.name: spec for group in groups.values() for spec in fields(group)}

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def gathered(**given: Any) -> Any:
            values = {name: given.pop(name) for name in specs}
            built = {
                key: group(**{spec.name: values[spec.name] for spec in fields(group)}) for key, group in groups.items()
            }
            return function(**given, **built)

        for spec in reversed(specs.values()):
            kind = spec.metadata["kind"]
            # A switch may stand alone or take true or false, as it does in Nextflow.
            how: dict[str, Any] = (
                {"is_flag": False, "flag_value": "true", "metavar": "[true|false]"} if kind is bool else {}
            )
            click.option(
                *(["--method"] if spec.name.endswith("_method") and len(groups) == 1 else []),
                "--" + spec.name.replace("_", "-"),
                spec.name,
                type=click.Choice(kind) if isinstance(kind, tuple) else str if kind is tuple else kind,
                default="" if kind is tuple else spec.default,
                show_default=bool(spec.default),
                **how,
                help=spec.metadata["help"],
            )(gathered)
        return gathered

    return decorate


def together(*options: Decorator) -> Decorator:
    """Several options as one decorator."""
    return lambda function: reduce(lambda decorated, option: option(decorated), reversed(options), function)


def out_option(text: str) -> Decorator:
    return click.option("--out", type=PATH, required=True, help=text)


threads_option = click.option(
    "--threads", type=click.IntRange(1), default=available_cores, show_default="all cores", help="Cores to use."
)
model_option = click.option(
    "--model", "--signature", "model", type=PATH, help="A model or signature folder, in place of the built-in one."
)
failure_option = click.option(
    "--failure-note",
    type=PATH,
    help="If the input is refused, write the cause here and exit with 0, so that a cohort can go on.",
)
tx2gene_option = click.option(
    "--tx2gene", type=PATH, help="For bulk files of transcripts: a table of transcript and gene."
)
metadata_option = click.option(
    "--metadata", type=PATH, help="A table that describes the samples, with a sample column."
)
analysis_option = click.option(
    "--analysis", type=PATH, help="A TOML file of several questions, in place of the options of one."
)
gmt_option = click.option("--gmt", type=PATH, help="Pathways, in place of the built-in Hallmark and Reactome sets.")


def close_with(outcome: dict[str, Any], outdir: Path) -> None:
    """The closing summary. Anything that has no result makes the exit status 2."""
    for finding in outcome["findings"]:
        click.echo(finding)
    click.echo(f"Report: {outdir / 'report.html'}")
    for problem in outcome["problems"]:
        click.echo(f"Error: {problem}", err=True)
    if outcome["problems"]:
        sys.exit(2)
