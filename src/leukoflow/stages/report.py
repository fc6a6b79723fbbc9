"""Gathers the samples into the cohort's tables and its report."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from leukoflow.cell_types import SUBSET_NAMES, TYPE_NAMES
from leukoflow.cohort.single_cell import gather_cells
from leukoflow.report.overview import cohort_findings, methods_section
from leukoflow.report.page import render
from leukoflow.report.samples import composition_section, marker_section, quality_section
from leukoflow.stages.plan import Plan
from leukoflow.store.files import Record, stamp, write_text
from leukoflow.store.frames import write_frame
from leukoflow.store.summary import Summary, read_summary


def report(plan: Plan, results: Path, outdir: Path) -> Record:
    """`results` holds `<key>.summary.h5`, or `<key>.failed.txt` with the cause. Returns what `run.json` says."""
    failed: list[Record] = []
    provenance: Record = {"options": asdict(plan.cell_options), "models": {}, "inputs": [], "failed": failed}

    def summaries() -> Iterator[tuple[str, Summary]]:
        for entry in plan.entries:
            path, note = results / f"{entry.key}.summary.h5", results / f"{entry.key}.failed.txt"
            if note.exists() or not path.exists():
                cause = note.read_text(encoding="utf-8").strip() if note.exists() else "its task did not finish"
                failed.append({"sample": entry.sample, "assay": entry.assay, "error": " ".join(cause.split())})
                continue
            summary = read_summary(path)
            provenance["models"]["single_cell"] = summary.record["model"]
            for row, checksum in zip(entry.libraries, summary.record["checksums"], strict=True):
                provenance["inputs"].append({"sample": entry.sample, "path": row.path, "sha256": checksum})
            yield entry.sample, summary

    cells = gather_cells(summaries())
    types = {"single_cell": cells.types}
    shares = cells.shares().round(6).rename_axis("sample").reset_index().assign(assay="single_cell")
    names = list(dict.fromkeys([*(cells.types or TYPE_NAMES), *SUBSET_NAMES, *cells.counts.columns]))
    composition = shares.reindex(columns=["sample", "assay", "cells", *names, "infiltration"])
    qc = pd.DataFrame(cells.qc + failed)
    qc = qc.reindex(columns=[*qc.columns.drop(["warnings", "error"], errors="ignore"), "warnings", "error"])
    tables = {
        "composition": composition,
        "cell_counts": cells.counts.reindex(columns=names).rename_axis("sample").reset_index(),
        "qc": qc,
        "markers": cells.markers,
    }
    for name, table in tables.items():
        write_frame(outdir / f"{name}.tsv", table, name)
    sections = [quality_section(qc), composition_section(composition, types)] if len(composition) else []
    sections += [marker_section(cells.markers)] if len(cells.markers) else []
    problems = [f"Sample {row['sample']} has no result: {row['error']}" for row in failed]
    findings = cohort_findings(composition, qc, types)
    write_text(outdir / "report.html", render(findings, problems, [*sections, methods_section(provenance)]))
    provenance |= {"findings": findings, "problems": problems}
    write_text(outdir / "pipeline_info" / "run.json", json.dumps(json.loads(stamp("run", provenance)), indent=1) + "\n")
    return provenance
