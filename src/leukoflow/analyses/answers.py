"""Runs every test of every question. One that cannot be made gets its reason, and the others go on."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import pandas as pd

from leukoflow.analyses import KEYS, Tables
from leukoflow.analyses.columns import NotEnoughData
from leukoflow.analyses.composition import compare_groups, correlate
from leukoflow.analyses.designs import Selection, group_design, select
from leukoflow.analyses.genes import GeneSets, Pseudobulk, compare_genes
from leukoflow.analyses.measures import Amounts
from leukoflow.analyses.response import check_response
from leukoflow.errors import InputError
from leukoflow.questions import Question


@dataclass(frozen=True)
class Study:
    """All that the questions can draw on."""

    samples: pd.DataFrame
    amounts: dict[str, Amounts]
    """By assay."""
    pseudobulk: Pseudobulk | None = None
    gene_sets: GeneSets = field(default_factory=dict)
    response: pd.DataFrame | None = None


def _tests(question: Question, assay: str, study: Study) -> Iterator[tuple[str, Callable[[Selection], Tables]]]:
    amounts = study.amounts[assay]
    if question.group:
        yield "composition", lambda selection: compare_groups(selection, amounts, group_design(selection))
        if question.genes and amounts.kind == "counts" and (pseudobulk := study.pseudobulk):
            yield (
                "genes",
                lambda selection: compare_genes(
                    selection, group_design(selection), amounts.table[amounts.types], pseudobulk, study.gene_sets
                ),
            )
    for name in question.correlate:
        yield f"correlation with {name}", partial(correlate, amounts=amounts, name=name)
    if question.survival_time:
        from leukoflow.analyses.survival import relate_to_survival

        yield "survival", partial(relate_to_survival, amounts=amounts)
    if question.response:
        yield "response", partial(check_response, scores=study.response)


def answer(questions: list[Question], study: Study) -> Tables:
    """The tables of `statistics/`.

    `tests` says for each whether it was `done`, `skipped` for want of data, or `refused`.
    """
    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)

    def keep(keys: list[str], tables: Tables) -> None:
        for name, table in tables.items():
            if len(table):
                parts[name].append(table.assign(**dict(zip(KEYS, keys, strict=True)))[[*KEYS, *table.columns]])

    def log(question: Question, test: str, error: InputError | None, notes: list[str]) -> pd.DataFrame:
        status = "done" if error is None else "skipped" if isinstance(error, NotEnoughData) else "refused"
        return pd.DataFrame(
            [
                {
                    "test": test,
                    "status": status,
                    "reason": str(error or ""),
                    "notes": " ".join(notes),
                    "fdr_limit": question.fdr,
                }
            ]
        )

    for question in questions:
        try:
            selections = list(select(question, study.samples))
        except InputError as error:
            keep([question.title, "", ""], {"tests": log(question, "all tests", error, [])})
            continue
        for chosen in selections:
            amounts = study.amounts[chosen.assay]
            samples = chosen.samples
            keys = [question.title, chosen.assay, chosen.stratum]
            if amounts.kind == "counts":
                few = samples["sample"].map(amounts.table[amounts.types].sum(axis=1)) < max(question.min_cells, 1)
                chosen.samples = chosen.drop(
                    samples, few, f"it has fewer than {max(question.min_cells, 1)} usable cells"
                )
            for test, run in _tests(question, chosen.assay, study):
                selection, failure = replace(chosen, left_out=dict(chosen.left_out), notes=[]), None
                try:
                    keep(keys, run(selection))
                except InputError as error:
                    failure = error
                left_out = pd.DataFrame(selection.left_out.items(), columns=["sample", "reason"]).assign(test=test)
                keep(keys, {"tests": log(question, test, failure, selection.notes), "left_out": left_out})
    return {name: pd.concat(tables, ignore_index=True) for name, tables in parts.items()}
