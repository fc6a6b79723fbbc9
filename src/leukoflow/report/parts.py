"""What a section is made of."""

from collections.abc import Sequence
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


@dataclass(frozen=True)
class Section:
    title: str
    description: str
    parts: Sequence[Table | Chart | str] = field(default_factory=list)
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
