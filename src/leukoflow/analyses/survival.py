"""Relates each type, and pairs of types, to survival."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from leukoflow.analyses import Tables
from leukoflow.analyses.columns import DIED, NotEnoughData, as_numbers, as_outcome
from leukoflow.analyses.composition import measured
from leukoflow.analyses.designs import Selection
from leukoflow.analyses.measures import Amounts
from leukoflow.errors import InputError, listing, nearest
from leukoflow.statistics.cox import cox
from leukoflow.statistics.linear import adjust, independent_columns
from leukoflow.statistics.result import NO_RESULT
from leukoflow.statistics.survival import kaplan_meier, log_rank

FEWEST_DEATHS, DEATHS_A_TERM = 5, 3
CURVES_DRAWN = 4
_VISIT_COLUMN = re.compile(r"time.?point|visit|treatment|biopsy|timing", re.IGNORECASE)
_ON_TREATMENT = r"(?i)(?:on|post|during|after)(?:[\s_-].*|treatment|tx)?"


def relate_to_survival(selection: Selection, amounts: Amounts) -> Tables:
    question = selection.question
    units = _at_risk(selection)
    time = units["_time"].to_numpy()
    event = as_outcome(units[question.survival_event], DIED)
    covariates = selection.covariates(units, np.ones((len(units), 1)))
    if event.sum() < (needed := max(FEWEST_DEATHS, DEATHS_A_TERM * (covariates.shape[1] + 1 + bool(question.pairs)))):
        raise NotEnoughData(
            f"this model needs {needed} deaths, and there are {event.sum()} among {len(units)} patients"
        )
    measures = measured(selection, amounts, units)
    values = measures.shown.assign(
        **{name: measures.tested[name] for name in measures.shown if measures.scales[name] == "log ratio"}
    )
    models = [(name,) for name in values] + _pairs(question.pairs, list(values), amounts.types)
    _check_names(question.curves, list(values))
    rows, splits = [], {}
    for names in models:
        known = values[list(names)].notna().all(axis=1).to_numpy()
        chosen = values.loc[known, list(names)]
        sides = np.where(chosen > chosen.median(), "high", "low").tolist()
        splits[names] = known, np.array([", ".join(side) for side in sides])
        shared = {"model": " and ".join(names), "patients": known.sum(), "deaths": event[known].sum()}
        shared["log_rank_p_value"] = log_rank(time[known], event[known], splits[names][1])
        rows += [shared | row for row in _cox_rows(time[known], event[known], chosen, covariates[known], needed)]
    table = pd.DataFrame(rows)
    unfitted = table["hazard_ratio"].isna()
    if unfitted.all():
        raise NotEnoughData("no Cox model has an estimate: the deaths are too few, or follow a covariate exactly")
    if unfitted.any():
        selection.notes.append(f"No hazard ratio could be estimated for {listing(table['model'][unfitted].unique())}.")
    for _, family in table.drop_duplicates("model").groupby(table["model"] != table["measure"]):
        rates = pd.Series(adjust(family["model_p_value"]), family["model"])
        table.loc[table["model"].isin(rates.index), "fdr"] = table["model"].map(rates)
    ranked = table.drop_duplicates("model").sort_values("model_p_value", kind="stable")
    strongest = ranked.groupby(ranked["model"] != ranked["measure"]).head(CURVES_DRAWN)["model"].tolist()
    drawn = {*strongest, *question.curves, *(pair.replace(":", " and ") for pair in question.pairs)}
    curves = [
        pd.DataFrame(kaplan_meier(time[known][split == side], event[known][split == side])).assign(
            model=" and ".join(names), side=side
        )
        for names, (known, split) in splits.items()
        if " and ".join(names) in drawn
        for side in sorted(set(split))
    ]
    first = ["model", "measure", "patients", "deaths", "hazard_ratio", "low", "high", "p_value", "model_p_value", "fdr"]
    return {
        "survival": table[[*first, "proportional_p_value", "log_rank_p_value"]],
        "survival_curves": pd.concat(curves),
    }


def _at_risk(selection: Selection) -> pd.DataFrame:
    """The patients, with `_time` counted from the landmark."""
    question = selection.question
    units = selection.units([str(question.survival_time), str(question.survival_event)], [])
    used = selection.samples[selection.samples["sample"].isin(units["members"].explode())]
    visits = [name for name in used if _VISIT_COLUMN.search(name) and used[name].str.fullmatch(_ON_TREATMENT).any()]
    if visits and question.landmark is None:
        raise InputError(
            f"by their {visits[0]}, some samples were taken on treatment, and no patient could have died before that. "
            "Set landmark to the time by which all were taken (0 if times already start at the sample)"
        )
    time = as_numbers(units[question.survival_time])
    if (time < 0).any():
        raise InputError(f"{question.survival_time} is negative for {units['sample'][time.argmin()]!r}")
    if not question.landmark:
        return units.assign(_time=time)
    early = time <= question.landmark
    selection.left_out |= dict.fromkeys(
        units.loc[early, "members"].explode(), "its follow-up ended before the landmark"
    )
    selection.notes.append(
        f"Survival starts at the landmark, {question.landmark:g}, which {early.sum()} patients did not reach."
    )
    if early.all():
        raise NotEnoughData("no patient was followed beyond the landmark")
    return units.assign(_time=time - question.landmark)[~early].reset_index(drop=True)


def _check_names(wanted: tuple[str, ...], names: list[str]) -> None:
    if unknown := [name for name in wanted if name not in names]:
        raise InputError(f"{unknown[0]!r} is not a type that varies among these samples{nearest(unknown[0], names)}")


def _pairs(asked: tuple[str, ...], names: list[str], types: list[str]) -> list[tuple[str, ...]]:
    pairs = [tuple(name.strip() for name in pair.split(":")) for pair in asked if pair != "all"]
    for pair in pairs:
        if len(set(pair)) != 2:
            raise InputError(f"a pair is two types and a colon, like CD8_T:Treg, not {':'.join(pair)!r}")
        _check_names(pair, names)
    return list(
        dict.fromkeys(
            pairs + (list(combinations([name for name in types if name in names], 2)) if "all" in asked else [])
        )
    )


def _cox_rows(
    time: np.ndarray, event: np.ndarray, chosen: pd.DataFrame, covariates: np.ndarray, needed: int
) -> list[dict[str, object]]:
    """A row for each of the model's types, with its hazard ratio for one standard deviation."""
    size, scaled = chosen.shape[1], (chosen / chosen.std()).to_numpy()
    fit = None
    if event.sum() >= needed and np.isfinite(scaled).all():
        kept = independent_columns(np.column_stack([np.ones(len(time)), covariates, scaled]))[1:]
        covariates = covariates[:, kept[:-size]]
        fit = cox(time, event, np.hstack([scaled, covariates]), size) if kept[-size:].all() else None
    terms = fit.terms if fit else [NO_RESULT] * size
    together = terms[0].p_value
    if fit and size > 1:
        without = cox(time, event, covariates, 0)
        together = stats.chi2.sf(2 * (fit.log_likelihood - without.log_likelihood), size) if without else np.nan
    return [
        {"measure": name, "hazard_ratio": term.effect, "low": term.low, "high": term.high, "p_value": term.p_value}
        | {"model_p_value": together, "proportional_p_value": fit.proportional_p_values[number] if fit else np.nan}
        for number, (name, term) in enumerate(zip(chosen, terms, strict=False))
    ]
