"""Picks a question's samples, makes the patient the unit, and builds the design of each test.

None of this needs a result, so faults can be told before the samples are processed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from leukoflow.analyses.columns import NotEnoughData, as_scale, column, indicators, levels_of
from leukoflow.errors import InputError, listing
from leukoflow.questions import Question
from leukoflow.statistics.linear import independent_columns


@dataclass
class Selection:
    """The samples of one assay and stratum, with a log of those that leave a test and of how it was set up."""

    question: Question
    assay: str
    stratum: str
    samples: pd.DataFrame
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def drop(self, samples: pd.DataFrame, leaving: pd.Series, reason: str) -> pd.DataFrame:
        self.left_out |= dict.fromkeys(samples.loc[leaving, "sample"], reason)
        return samples[~leaving]

    def units(self, needed: list[str], within: list[str]) -> pd.DataFrame:
        """A row for each patient, or for each patient and value of `within`. `members` lists its samples."""
        samples = self.samples
        needed = list(
            dict.fromkeys([*needed, *within, *(name.removesuffix(":category") for name in self.question.covariates)])
        )
        for name in needed:
            samples = self.drop(samples, column(samples, name) == "", f"it has no {name}")
        if samples.empty:
            raise NotEnoughData("no sample is left. statistics/left_out.tsv says why")
        units = pd.DataFrame({name: column(samples, name) for name in ["sample", "patient", *needed]})
        keys = list(dict.fromkeys(["patient", *within]))
        if (twice := units.duplicated(keys)).any():
            patients = units.loc[twice, "patient"].unique()
            if not self.question.merge:
                raise InputError(
                    f"the patients {listing(patients)} appear twice{f' with the same {within[0]}' if within else ''}, "
                    "and each must count once. Pick one sample with where (such as timepoint=pre), pool them with "
                    "merge, or compare them with paired"
                )
            if clash := [
                name for name in needed if name not in keys and (units.groupby(keys)[name].nunique() > 1).any()
            ]:
                raise InputError(
                    f"a patient's samples differ in {listing(clash)}, so they cannot be merged. Pick one with where, "
                    "or use paired"
                )
            self.notes.append(f"The samples of {len(patients)} patients were pooled.")
        members = units.groupby(keys, sort=False)["sample"].agg(list).to_numpy()
        return units[~twice].assign(members=members).reset_index(drop=True)

    def covariates(self, units: pd.DataFrame, base: np.ndarray) -> np.ndarray:
        """Their columns, without those that `base` and the others already hold."""
        columns, described = np.zeros((len(units), 0)), []
        for given in self.question.covariates:
            values = units[name := given.removesuffix(":category")]
            scale = as_scale(values) if name == given else None
            own = indicators(values, levels_of(values, None)[1:]) if scale is None else scale[:, None]
            own = own[:, independent_columns(np.hstack([base, columns, own]))[base.shape[1] + columns.shape[1] :]]
            columns = np.hstack([columns, own])
            described.append(
                f"{name} ({'adds nothing here' if not own.shape[1] else 'category' if scale is None else 'number'})"
            )
        if described:
            self.notes.append(f"Adjusted for {', '.join(described)}.")
        return columns


def _check_columns(question: Question, samples: pd.DataFrame) -> list[str]:
    """Returns those that the question is about."""
    named = [
        question.group,
        question.time,
        question.survival_time,
        question.survival_event,
        question.response,
        *question.correlate,
    ]
    for name in filter(None, [*named, *question.strata, *question.covariates]):
        column(samples, name.removesuffix(":category"))
    return list(filter(None, named))


def select(question: Question, samples: pd.DataFrame) -> Iterator[Selection]:
    """Assays are never pooled. A sample without a patient is its own."""
    patients = (
        samples["patient"].mask(samples["patient"] == "", samples["sample"])
        if "patient" in samples
        else samples["sample"]
    )
    samples = every = samples.assign(patient=patients)
    named = _check_columns(question, samples)
    if unknown := set(question.exclude) - {*samples["sample"], *samples["patient"]}:
        raise InputError(f"exclude names {listing(sorted(unknown))}, which is no sample or patient with a result")
    for condition in question.where:
        name, equals, listed = (part.strip() for part in condition.partition("="))
        if not equals:
            raise InputError(f"the condition {condition!r} must be like tissue=tumour or stage!=III|IV")
        values = column(every, name.removesuffix("!").strip())
        wanted = [value.strip() for value in listed.split("|")]
        if unknown := set(wanted) - {*values, ""}:
            raise InputError(
                f"no sample has {values.name} {listing(sorted(unknown))}. The values are {listing(values.unique())}"
            )
        samples = samples[values[samples.index].isin(wanted) != name.endswith("!")]
    # An assay with no value at all in the question's columns was not meant.
    meant = pd.concat([column(samples, name) != "" for name in named], axis=1).any(axis=1)
    samples = samples[samples["assay"].isin(samples.loc[meant, "assay"])]
    if samples.empty:
        raise InputError("no sample meets the conditions and has a value in the question's columns")
    strata = [column(samples, name).replace("", "not given") for name in question.strata]
    for (assay, *values), rows in samples.groupby([samples["assay"], *strata], sort=False):
        selection = Selection(question, assay, ", ".join(values), rows)
        selection.samples = selection.drop(
            rows, rows["sample"].isin(question.exclude) | rows["patient"].isin(question.exclude), "excluded by the user"
        )
        yield selection


@dataclass(frozen=True)
class GroupDesign:
    units: pd.DataFrame
    """With `group`, and `time` where there is one."""
    levels: list[str]
    times: list[str]
    adjusted: np.ndarray
    tested: np.ndarray
    comparisons: list[str]
    """A name for each tested column."""


def group_design(selection: Selection) -> GroupDesign:
    question = selection.question
    group, time = str(question.group), question.time
    within = time or (group if question.paired else None)
    units = selection.units([group], [within] if within else [])
    if within:
        alone = ~units["patient"].duplicated(keep=False)
        if alone.all():
            raise InputError(
                f"no patient has samples with different {within}. Does the patient column say whose each sample is?"
            )
        if alone.any():
            selection.left_out |= dict.fromkeys(
                units.loc[alone, "members"].explode(), "its patient has no other sample to pair it with"
            )
            selection.notes.append(f"Left out for want of a pair: {listing(units.loc[alone, 'patient'])}.")
        units = units[~alone].reset_index(drop=True)
    levels = levels_of(units[group], question.reference)
    sizes = units.groupby(group)["patient"].nunique()
    if len(levels) < 2 or sizes.min() < 2:
        found = ", ".join(f"{size} in {level!r}" for level, size in sizes.head(8).items())
        raise NotEnoughData(f"it needs two groups or more, each of two patients or more, and there are {found}")
    base = indicators(units["patient"], list(units["patient"].unique())) if within else np.ones((len(units), 1))
    tested = indicators(units[group], levels[1:])
    comparisons = [f"{level} against {levels[0]}" for level in levels[1:]]
    times = []
    if time:
        if (units.groupby("patient")[group].nunique() > 1).any():
            raise InputError(
                f"a patient's {group} differs between time points, so change cannot be compared between groups"
            )
        times = levels_of(units[time], question.baseline)
        later = indicators(units[time], times[1:])
        base = np.hstack([base, later])
        tested = (tested[:, :, None] * later[:, None, :]).reshape(len(units), -1)
        comparisons = [f"{name}, change from {times[0]} to {point}" for name in comparisons for point in times[1:]]
    adjusted = np.hstack([base, selection.covariates(units, base)])
    kept = independent_columns(np.hstack([adjusted, tested]))
    if not kept[-len(comparisons) :].all():
        culprits = (
            listing(question.covariates)
            if independent_columns(np.hstack([base, tested]))[-len(comparisons) :].all()
            else "the patients or time points"
        )
        raise InputError(f"{group} is confounded with {culprits}, so their effects cannot be told apart")
    if kept.sum() >= len(units):
        raise NotEnoughData(f"{len(units)} samples are too few for these groups and covariates")
    described = units[["sample", "patient", "members"]].assign(group=units[group], time=units[time] if time else "")
    return GroupDesign(described, levels, times, adjusted, tested, comparisons)


def early_faults(questions: list[Question], samples: pd.DataFrame, columns_only: bool) -> list[str]:
    faults = []
    for question in questions:
        try:
            _check_columns(question, samples)
            for selection in () if columns_only else select(question, samples):
                group_design(selection) if question.group else selection.units([], [])
        except InputError as error:
            faults.append(f"The question {question.title!r} cannot be answered in full: {error}")
    return faults
