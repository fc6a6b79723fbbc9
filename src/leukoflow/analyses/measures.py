"""The quantities that a question tests: shares of types and subsets, and the user's sums and ratios."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from leukoflow.cell_types import NON_IMMUNE, SUBSETS, knows_immune
from leukoflow.errors import InputError, nearest
from leukoflow.questions import Question

FEWEST_IN_A_SHARE = 10
"""A share of fewer cells than this is missing."""
_FAINT_SHARE = 0.001
_PARENTS = {subset.name: subset.parents for subset in SUBSETS}


@dataclass(frozen=True)
class Amounts:
    """One assay's results, samples by types and subsets."""

    table: pd.DataFrame
    types: list[str]
    kind: str
    """`counts`, `shares`, or `scores` that are not parts of a whole."""
    parents: dict[str, tuple[str, ...]]
    """Of the subsets that are not in the vocabulary."""

    def parents_of(self, name: str) -> tuple[str, ...]:
        return () if name in self.types else self.parents.get(name) or _PARENTS.get(name, ())


@dataclass(frozen=True)
class Measures:
    """Units by measures."""

    shown: pd.DataFrame
    """Shares, ratios or scores, as a reader expects them."""
    tested: pd.DataFrame
    """Log odds of shares, logs of ratios, and scores as they are."""
    scales: dict[str, str]
    whole: str


def measure(amounts: Amounts, units: pd.DataFrame, question: Question) -> Measures:
    members = units["members"].explode()
    pooled = amounts.table.loc[members].astype(float).set_axis(members.index).groupby(level=0)
    table = (pooled.sum(min_count=1) if amounts.kind == "counts" else pooled.mean()).dropna(axis=1, how="all")
    if amounts.kind == "scores":
        if question.shares:
            raise InputError("these values are relative scores, so they cannot be taken as shares of anything")
        parts = dict(_definitions(question, table))
        sums = {name: top for name, (top, bottom) in parts.items() if bottom is None}
        if len(sums) < len(parts):
            raise InputError("these values are relative scores with no true zero, so their ratios mean nothing")
        table = _varying(table.assign(**sums))
        return Measures(table, table, dict.fromkeys(table, "score"), "relative scores")
    whole = question.shares or ("immune" if amounts.kind == "counts" and knows_immune(amounts.types) else "all")
    if whole == "immune" and not knows_immune(amounts.types):
        raise InputError("these labels do not say which cells are immune. Use shares of all cells")
    everything = table[amounts.types].sum(axis=1) if amounts.kind == "counts" else pd.Series(1.0, table.index)
    immune = everything - table.get(NON_IMMUNE, 0)
    total = immune if whole == "immune" else everything
    shown = {}
    tested = {}
    scales = {}

    def add(name: str, part: pd.Series, of: pd.Series, ratio: bool = False) -> None:
        size = total if ratio else of
        size = size.where(size >= (FEWEST_IN_A_SHARE if amounts.kind == "counts" else _FAINT_SHARE))
        # One offset for all samples: one that followed each sample's size would make a zero depend on it.
        faint = 0.5 / size.median() if amounts.kind == "counts" and size.notna().any() else _FAINT_SHARE
        rest = (of if ratio else (of - part).clip(lower=0)) / size
        shown[name] = ((part / size + faint) / (rest + faint)) if ratio else part / size
        tested[name] = np.log((part / size + faint) / (rest + faint))
        scales[name] = "log ratio" if ratio else "log odds"

    for name in table.columns.drop("infiltration", errors="ignore"):
        parents = amounts.parents_of(name)
        if whole == "parent" and parents and set(parents) <= set(table):
            add(name, table[name], table[list(parents)].sum(axis=1))
        elif whole != "immune" or NON_IMMUNE not in (name, *parents):
            add(name, table[name], total)
    for name, (top, bottom) in _definitions(question, table):
        add(name, top, total if bottom is None else bottom, ratio=bottom is not None)
    varying = _varying(pd.DataFrame(shown))
    words = {"all": "all cells", "immune": "immune cells", "parent": "the parent type"}[whole]
    return Measures(varying, pd.DataFrame(tested)[varying.columns], scales, f"shares of {words}")


def _varying(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, table.round(12).nunique() > 1]


def _definitions(question: Question, table: pd.DataFrame) -> list[tuple[str, tuple[pd.Series, pd.Series | None]]]:
    def total(text: str, definition: str) -> pd.Series:
        names = (
            [text.strip()]
            if text.strip() in table
            else [name.strip() for name in text.strip().removeprefix("(").removesuffix(")").split("+")]
        )
        if len(names) > 1 and "/" in definition and not text.strip().startswith("("):
            raise InputError(f"put the sums of {definition!r} in brackets, as in (CD8_T+NK)/Treg")
        names = [f"{name}_T" if name in ("CD4", "CD8") and name not in table else name for name in names]
        if unknown := [name for name in names if name not in table]:
            raise InputError(
                f"{definition!r} names {unknown[0]!r}, which these samples have no value "
                f"for{nearest(unknown[0], list(table))}"
            )
        return table[names].sum(axis=1, skipna=False)

    found = []
    for definition in question.define:
        name, _, formula = definition.rpartition("=")
        top, slash, bottom = formula.partition("/")
        if (name := name.strip() or formula.strip()) in table:
            raise InputError(f"{name!r} is already the name of a type. Give the definition another")
        found.append((name, (total(top, formula), total(bottom, formula) if slash else None)))
    return found
