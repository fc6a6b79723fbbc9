"""Answers the cohort's questions, and writes the tables of `statistics/`."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from leukoflow.analyses import Tables
from leukoflow.analyses.answers import Study, answer
from leukoflow.cohort.gather import Cohort, gather
from leukoflow.cohort.samples import describe_samples, unmatched_ids
from leukoflow.cohort.study import amounts_of_labels, amounts_of_run, amounts_of_table, gene_sets_from, pseudobulk_from
from leukoflow.errors import InputError, reading
from leukoflow.questions import Question
from leukoflow.readers.metadata import read_metadata
from leukoflow.readers.samplesheet import file_name_of
from leukoflow.stages.plan import Plan
from leukoflow.store.files import read_stamp
from leukoflow.store.frames import read_frame, write_frame
from leukoflow.store.layout import RUN_RECORD, entry_file, published_names

_DIGITS = 10


def answer_cohort(plan: Plan, cohort: Cohort, results: Path, gmt: Path | None) -> Tables:
    if not (plan.questions and cohort.members):
        return {}
    try:
        samples = describe_samples(cohort.members, plan.metadata)
    except InputError:
        return {}  # the report says why
    keys = {entry.sample: entry.key for entry in plan.entries if entry.assay == "single_cell"}
    pseudobulk = pseudobulk_from(lambda sample: entry_file(results, keys[sample], "single_cell"))
    tables = cohort.tables()
    amounts = amounts_of_run(tables["composition"], tables["cell_counts"], cohort.vocabulary)
    return _answer(plan.questions, Study(samples, amounts, pseudobulk, response=tables.get("response")), gmt)


def _answer(questions: list[Question], study: Study, gmt: Path | None) -> Tables:
    if study.response is not None:
        study = replace(study, response=study.response.set_index("sample"))
    if (
        study.pseudobulk
        and "single_cell" in study.amounts
        and any(question.group and question.genes for question in questions)
    ):
        study = replace(study, gene_sets=gene_sets_from(gmt))
    return answer(questions, study)


def write_statistics(tables: Tables, outdir: Path) -> None:
    """Ten significant digits, beyond which the result would depend on the machine."""
    (outdir / "statistics").mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        rounded = {
            column: table[column].map(lambda value: float(f"{value:.{_DIGITS}g}"))
            for column in table.select_dtypes(float)
        }
        frame = table.assign(**rounded)
        write_frame(
            outdir / "statistics" / f"{name}.tsv",
            frame.rename(columns={"time": "time_point"}) if name == "values" else frame,
            name,
        )


def read_statistics(folder: Path) -> Tables:
    return {path.stem: read_frame(path) for path in sorted(folder.glob("*.tsv"))}


def compare(plan: Plan, results: Path, outdir: Path, gmt: Path | None) -> None:
    write_statistics(answer_cohort(plan, gather(plan.entries, results, for_report=False), results, gmt), outdir)


def answer_earlier(questions: list[Question], results: Path, metadata: Path | None, gmt: Path | None) -> Tables:
    """From the folder that a run wrote. Columns of `metadata` replace those of the same name."""
    with reading(results / RUN_RECORD):
        run = read_stamp((results / RUN_RECORD).read_bytes(), "run")
    samples = read_frame(results / "samples.tsv", all_text=True)
    if metadata:
        given = pd.DataFrame(read_metadata(metadata, list(samples.columns))).drop(columns="assay", errors="ignore")
        _check_overlap(list(samples["sample"]), list(given["sample"]), every=False)
        samples = samples.set_index("sample")
        for name, values in given.set_index("sample").items():
            samples[name] = samples.index.map(values).where(samples.index.isin(values.index), samples.get(name, ""))
        samples = samples.reset_index().fillna("")
    amounts = amounts_of_run(
        read_frame(results / "composition.tsv"), read_frame(results / "cell_counts.tsv"), run["vocabulary"]
    )
    pseudobulk = pseudobulk_from(lambda sample: results / published_names(file_name_of(sample, "single_cell")).summary)
    response = read_frame(results / "response.tsv") if (results / "response.tsv").exists() else None
    return _answer(questions, Study(samples, amounts, pseudobulk, response=response), gmt)


def answer_own(questions: list[Question], labels: Path | None, abundance: Path | None, metadata: Path) -> Tables:
    """From the user's own cell labels, abundance table, or both."""
    described = pd.DataFrame(read_metadata(metadata, [])).drop(columns="assay", errors="ignore")
    amounts = {"single_cell": amounts_of_labels(labels)} if labels else {}
    amounts |= {"bulk": amounts_of_table(abundance, list(described["sample"]))} if abundance else {}
    for own in amounts.values():
        _check_overlap(list(own.table.index), list(described["sample"]), every=True)
    samples = pd.concat(
        [described[described["sample"].isin(own.table.index)].assign(assay=assay) for assay, own in amounts.items()],
        ignore_index=True,
    )
    return _answer(questions, Study(samples, amounts), None)


def _check_overlap(samples: list[str], described: list[str], every: bool) -> None:
    """Ids that match on neither side are most likely spelt two ways."""
    missing = sorted(set(samples) - set(described))
    spare = sorted(set(described) - set(samples))
    if missing and (every or spare):
        raise unmatched_ids(missing, spare)
