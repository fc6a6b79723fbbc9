"""What a section is made of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple

import pandas as pd

from leukoflow.cell_types import TYPES

PALETTE = ("#0077bb", "#ee7733", "#009988", "#cc3311", "#33bbee", "#ee3377", "#332288", "#999933", "#882255", "#777777")
"""Paul Tol's colours, which colour-blind readers can tell apart."""

Trace = dict[str, Any]


class Column(NamedTuple):
    key: str
    title: str
    format: str = ""
    """As for `format()`. A column without one is text."""


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    columns: Sequence[Column]
    caption: str = ""

    def rows(self) -> list[list[str]]:
        frame = self.frame.reindex(columns=[column.key for column in self.columns])
        return [
            [
                "" if pd.isna(value) else format(value, column.format)
                for value, column in zip(row, self.columns, strict=True)
            ]
            for row in frame.itertuples(index=False)
        ]


@dataclass(frozen=True)
class Chart:
    """A Plotly figure. Users' text must go through `plain`, since Plotly reads tags in it."""

    title: str
    traces: list[Trace]
    layout: dict[str, Any]
    narrow: bool = False


Part = Table | Chart | str
Drawn = tuple[list[str], list[Part]]
"""Findings, and the parts that show them."""


@dataclass(frozen=True)
class Answer:
    """The rows of the statistics tables for one question, assay and stratum."""

    tables: dict[str, pd.DataFrame]
    fdr_limit: float
    charts: bool

    def significant(self, tests: pd.DataFrame) -> pd.DataFrame:
        return tests[tests["fdr"] < self.fdr_limit].sort_values("p_value", kind="stable")


@dataclass(frozen=True)
class Section:
    title: str
    description: str
    parts: Sequence[Part] = field(default_factory=list)
    help: str = ""


def plain(text: object) -> str:
    return escape(str(text), quote=False).replace("%{", "%\u200b{")


def type_colours(names: Sequence[str]) -> dict[str, str]:
    known = {cell_type.name: cell_type.colour for cell_type in TYPES}
    return {name: known.get(name, PALETTE[number % len(PALETTE)]) for number, name in enumerate(names)}


def numbers(values: Any, digits: int = 4) -> list[float | None]:
    """Short, and valid JSON."""
    return [float(f"{value:.{digits}g}") if pd.notna(value) and abs(value) < float("inf") else None for value in values]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def joined(phrases: Iterable[str], most: int = 4) -> str:
    """As a sentence lists them."""
    listed = list(phrases)
    listed = [*listed[:most], f"{len(listed) - most} more"] if len(listed) > most else listed
    return f"{', '.join(listed[:-1])} and {listed[-1]}" if len(listed) > 1 else "".join(listed)


def interval_chart(title: str, tests: pd.DataFrame, effect: str, axis: str, fdr_limit: float) -> Chart:
    """Each measure's effect with its interval. A hazard ratio goes on a log scale."""
    tests, ratio = tests.dropna(subset=effect), effect == "hazard_ratio"
    found = tests["fdr"] < fdr_limit
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": numbers(rows[effect]),
            "y": rows["measure"].map(plain).tolist(),
            "error_x": {
                "array": numbers(rows["high"] - rows[effect]),
                "arrayminus": numbers(rows[effect] - rows["low"]),
                "width": 0,
                "thickness": 1.2,
            },
            "marker": style,
            "text": numbers(rows["fdr"], 2),
            "hovertemplate": "%{y}: %{x}, FDR %{text}<extra></extra>",
        }
        for name, rows, style in (
            (f"FDR under {fdr_limit:g}", tests[found], {"color": "#cc3311", "symbol": "diamond", "size": 9}),
            ("No clear finding", tests[~found], {"color": "#55616e", "symbol": "circle-open", "size": 7}),
        )
    ]
    names = tests["measure"].map(plain).tolist()
    layout = {
        "height": 90 + 16 * len(tests),
        "showlegend": True,
        "xaxis": {"title": {"text": axis}}
        | ({"type": "log", "tickvals": [1 / 16, 0.25, 0.5, 0.75, 1, 1.5, 2, 4, 16]} if ratio else {}),
        "yaxis": {
            "type": "category",
            "categoryorder": "array",
            "categoryarray": names,
            "range": [len(names) - 0.4, -0.6],
            "dtick": 1,
        },
        "shapes": [
            {
                "type": "line",
                "x0": int(ratio),
                "x1": int(ratio),
                "y0": 0,
                "y1": 1,
                "yref": "paper",
                "line": {"width": 1},
            }
        ],
    }
    return Chart(title, traces, layout)
