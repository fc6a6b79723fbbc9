"""Differences in composition between groups, and its correlation with a column."""

import numpy as np
import pandas as pd
from scipy import stats

from leukoflow.analyses import Tables
from leukoflow.analyses.columns import NotEnoughData, as_scale, levels_of
from leukoflow.analyses.designs import GroupDesign, Selection
from leukoflow.analyses.measures import Amounts, Measures, measure
from leukoflow.errors import InputError, listing
from leukoflow.statistics.linear import adjust, moderated_tests
from leukoflow.statistics.ranks import partial_correlation, rank_sum, signed_rank
from leukoflow.statistics.result import NO_RESULT, Result

OVERALL = "any difference"


def measured(selection: Selection, amounts: Amounts, units: pd.DataFrame) -> Measures:
    measures = measure(amounts, units, selection.question)
    if measures.shown.empty:
        raise NotEnoughData("no type varies between these samples")
    selection.notes.append(f"Values are {measures.whole}.")
    return measures


def values_table(units: pd.DataFrame, measures: Measures) -> pd.DataFrame:
    described = units.filter(["sample", "patient", "group", "time"]).assign(sample=units["members"].str.join(" + "))
    parts = [
        described.assign(measure=name, value=measures.shown[name], tested=measures.tested[name])
        for name in measures.shown
    ]
    return pd.concat(parts).dropna(subset="value")


def compare_groups(selection: Selection, amounts: Amounts, design: GroupDesign) -> Tables:
    measures, units = measured(selection, amounts, design.units), design.units
    wilcoxon = selection.question.test == "wilcoxon"
    results = (
        _by_ranks(measures.shown, design, selection.question.paired) if wilcoxon else _by_model(measures.tested, design)
    )
    cells = [(level, time) for level in design.levels[1:] for time in design.times[1:] or [""]]
    tables = []
    for (comparison, found), cell in zip(results.items(), [*cells, None], strict=False):
        table = pd.DataFrame(found, columns=Result._fields).assign(
            measure=measures.shown.columns, comparison=comparison
        )
        if cell:
            for suffix, level in (("", cell[0]), ("_reference", design.levels[0])):
                values = measures.shown[(units["group"] == level) & (units["time"] == cell[1])]
                table[f"patients{suffix}"] = values.count().to_numpy()
                table[f"median{suffix}"] = values.median().to_numpy()
        scale = "difference" if wilcoxon else table["measure"].map(measures.scales)
        tables.append(table.assign(fdr=adjust(table["p_value"]), scale=scale, test=selection.question.test))
    first = ["comparison", "measure", "patients", "patients_reference", "median", "median_reference"]
    return {
        "composition": pd.concat(tables)[[*first, *Result._fields, "fdr", "scale", "test"]],
        "values": values_table(units, measures),
    }


def _by_model(values: pd.DataFrame, design: GroupDesign) -> dict[str, list[Result]]:
    tests = moderated_tests(values.to_numpy(), design.adjusted, design.tested)
    parts = np.stack([tests.effect, tests.low, tests.high, tests.p_value], axis=-1)
    results = {name: [Result(*row) for row in parts[:, number]] for number, name in enumerate(design.comparisons)}
    return results | (
        {OVERALL: [NO_RESULT._replace(p_value=p) for p in tests.overall_p_value]} if len(results) > 1 else {}
    )


def _by_ranks(values: pd.DataFrame, design: GroupDesign, paired: bool) -> dict[str, list[Result]]:
    units, (reference, *others) = design.units, design.levels
    results: dict[str, list[Result]] = {}
    for name in values:
        wide = (
            units.assign(value=values[name])
            .pivot(index="patient", columns=["group", "time"], values="value")
            .dropna(how="all")
        )

        def of(level: str, time: str, wide: pd.DataFrame = wide) -> pd.Series:
            """A patient's value, or with time points, its change from the first."""
            return wide[level, time] - wide[level, design.times[0]] if time else wide[level, time]

        found = [
            signed_rank((of(level, "") - of(reference, "")).dropna().to_numpy())
            if paired and not time
            else rank_sum(of(level, time).dropna().to_numpy(), of(reference, time).dropna().to_numpy())
            for level in others
            for time in design.times[1:] or [""]
        ]
        for comparison, result in zip(design.comparisons, found, strict=True):
            results.setdefault(comparison, []).append(result)
        if len(others) > 1 and not design.times:
            groups = [column.dropna() for _, column in (wide.dropna() if paired else wide).items()]
            testable = min(map(len, groups)) > 1 and len(np.unique(np.concatenate(groups))) > 1
            with np.errstate(invalid="ignore"):
                p_value = (stats.friedmanchisquare if paired else stats.kruskal)(*groups).pvalue if testable else np.nan
            results.setdefault(OVERALL, []).append(NO_RESULT._replace(p_value=p_value))
    return results


def correlate(selection: Selection, amounts: Amounts, name: str) -> Tables:
    question, units = selection.question, selection.units([name], [])
    scale = as_scale(units[name]) if not set(units[name]) <= set(question.order) else None
    if scale is None:
        present = set(units[name])
        levels = (
            list(question.order)
            if present <= set(question.order)
            else levels_of(units[name], question.reference if question.reference in present else None)
        )
        if len(levels) > 2 and not present <= set(question.order):
            raise InputError(
                f"the values of {name!r} have no known order. List them from low to high with order: {listing(levels)}"
            )
        scale = units[name].map(levels.index).to_numpy(dtype=float)
        selection.notes.append(f"{name} is ordered {' < '.join(levels)}.")
    covariates = selection.covariates(units, np.ones((len(units), 1)))
    if len(units) < covariates.shape[1] + 5 or np.ptp(scale) == 0:
        raise NotEnoughData(
            f"it needs {covariates.shape[1] + 5} patients whose {name} varies, and there are {len(units)}"
        )
    measures, rows = measured(selection, amounts, units), []
    for measure_name, values in measures.shown.items():
        known = values.notna().to_numpy()
        result = partial_correlation(
            values.to_numpy()[known], scale[known], covariates[known], question.correlation == "spearman"
        )
        rows.append({"variable": name, "measure": measure_name, "patients": known.sum(), **result._asdict()})
    table = pd.DataFrame(rows)
    if table["p_value"].isna().all():
        raise InputError(f"{name} is confounded with {listing(question.covariates)}")
    return {"correlation": table.assign(fdr=adjust(table["p_value"]), test=question.correlation)}
