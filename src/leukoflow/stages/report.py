"""Gathers the samples into the cohort's tables and its report."""

import json
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from leukoflow.analyses import Tables
from leukoflow.cohort.agreement import agreement
from leukoflow.cohort.cell_map import cell_map
from leukoflow.cohort.gather import Cohort
from leukoflow.cohort.samples import describe_samples
from leukoflow.errors import InputError
from leukoflow.questions import Question
from leukoflow.report import bulk, cells, multiqc, outcomes, samples
from leukoflow.report.overview import cohort_findings, methods_section
from leukoflow.report.page import render
from leukoflow.report.parts import Section
from leukoflow.report.questions import tell
from leukoflow.stages.plan import Plan
from leukoflow.store.files import Record, stamp, write_text
from leukoflow.store.frames import write_frame
from leukoflow.store.layout import RUN_RECORD, published_names
from leukoflow.store.outputs import write_manifest


def report(plan: Plan, cohort: Cohort, statistics: Tables, outdir: Path) -> Record:
    """Returns what `run.json` says."""
    provenance = {
        "options": plan.options(),
        **_questions_and_versions(plan.questions),
        "files": plan.files,
        "vocabulary": cohort.vocabulary,
    } | cohort.provenance
    problems = [f"Sample {row['sample']} has no result: {row['error']}" for row in provenance["failed"]]
    tables = cohort.tables()
    try:
        tables["samples"] = describe_samples(cohort.members, plan.metadata)
    except InputError as error:
        problems.append(f"The samples could not be described, so no question was answered: {error}")
    else:
        tables |= agreement(tables["composition"], tables["samples"]) if cohort.bulk and not cohort.has_scores else {}
    if (drawn := cohort.cells.drawn) and len(places := cell_map(drawn)):
        tables["cell_map"] = places
    if drawn and cohort.cells.gate:
        tables["gate_plane"] = drawn.described
    for name, table in tables.items():
        write_frame(outdir / f"{name}.tsv", table, name)
    for_multiqc = multiqc.custom_content(tables["qc"], tables["composition"], cohort)
    for name, content in for_multiqc.items():
        write_text(outdir / name, content)
    told = tell(statistics)
    before, after = _sections(cohort, tables)
    findings = cohort_findings(tables["composition"], tables["qc"], cohort) + told.findings + provenance.pop("notes")
    provenance |= {"findings": findings, "problems": problems + told.problems}
    _write_page(provenance, before + told.sections + after, outdir)
    labelled = (entry for entry, _ in cohort.members if entry.assay == "single_cell")
    per_sample = [name for entry in labelled for name in published_names(entry.file_name)]
    written = [f"{name}.tsv" for name in tables] + [f"statistics/{name}.tsv" for name in statistics]
    write_manifest(outdir, ["report.html", RUN_RECORD, *written, *for_multiqc, *per_sample])
    return provenance


def _sections(cohort: Cohort, tables: Tables) -> tuple[list[Section], list[Section]]:
    """Those that come before the questions, and those after."""
    before = (
        [
            samples.quality_section(tables["qc"]),
            samples.composition_section(tables["composition"], tables["composition_summary"], cohort),
        ]
        if cohort.members
        else []
    )
    before += [cells.map_section(tables["cell_map"])] if "cell_map" in tables else []
    before += (
        [cells.gate_section(tables["gate_plane"], *line)]
        if (line := cohort.cells.gate) and "gate_plane" in tables
        else []
    )
    before += [samples.marker_section(tables["markers"])] if "markers" in tables else []
    before += [bulk.trust_section(cohort.bulk)] if cohort.bulk and not cohort.has_scores else []
    after = [outcomes.response_section(tables["response"])] if "response" in tables else []
    after += (
        [cells.agreement_section(tables["agreement"], tables["agreement_by_type"])] if "agreement" in tables else []
    )
    return before, after


def _questions_and_versions(questions: list[Question]) -> Record:
    installed = {name: version(name) for name in ("numpy", "scipy", "pandas", "pyarrow", "h5py", "scikit-learn")}
    return {"questions": [asdict(question) for question in questions], "libraries": installed}


def _write_page(provenance: Record, sections: list[Section], outdir: Path) -> None:
    write_text(
        outdir / "report.html",
        render(provenance["findings"], provenance["problems"], [*sections, methods_section(provenance)]),
    )
    write_text(outdir / RUN_RECORD, json.dumps(json.loads(stamp("run", provenance)), indent=1) + "\n")


def report_questions(questions: list[Question], statistics: Tables, outdir: Path) -> Record:
    """The report of `leukoflow compare`, which has only the questions."""
    told = tell(statistics)
    provenance = _questions_and_versions(questions) | {
        "models": {},
        "findings": told.findings,
        "problems": told.problems,
    }
    _write_page(provenance, told.sections, outdir)
    write_manifest(outdir, ["report.html", RUN_RECORD, *(f"statistics/{name}.tsv" for name in statistics)])
    return provenance
