"""The `leukoflow` command."""

import click

from leukoflow import __version__
from leukoflow.cli import bulk, jobs, stages, tools, train

_LISTS = {
    "Commands": [
        jobs.run,
        jobs.classify,
        bulk.deconvolve,
        bulk.predict_response,
        jobs.compare,
        tools.export,
        tools.evaluate,
        train.train,
        tools.download,
    ],
    "Pipeline stages": [
        stages.plan,
        stages.qc,
        stages.normalise,
        stages.gate,
        stages.annotate,
        stages.split_tcells,
        stages.summarise,
        stages.label_samples,
        stages.answer,
        stages.report,
    ],
}


class _Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return super().get_command(ctx, cmd_name.replace("_", "-"))

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _LISTS.items():
            with formatter.section(title):
                formatter.write_dl([(str(command.name), command.get_short_help_str(90)) for command in commands])


@click.group(
    cls=_Commands,
    commands=[c for commands in _LISTS.values() for c in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, message="leukoflow %(version)s")
def main() -> None:
    """Profile the immune cells of human clinical cohorts. For research use only."""
