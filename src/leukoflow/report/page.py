"""Draws sections as one HTML file that needs no network."""

from importlib.util import find_spec
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from leukoflow import __version__
from leukoflow.report.parts import Chart, Section, Table


def render(findings: list[str], problems: list[str], sections: list[Section]) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.tests |= {"chart": lambda part: isinstance(part, Chart), "table": lambda part: isinstance(part, Table)}
    return environment.get_template("page.html").render(
        findings=findings, problems=problems, sections=sections, version=__version__, plotly=_plotly_script()
    )


def _plotly_script() -> str:
    """Read from the installed package without importing it, which would take longer than the whole report."""
    spec = find_spec("plotly")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("the report needs the plotly package")
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
