"""Checks the samplesheet and the options once for both runners, and hands them on as JSON."""

from dataclasses import asdict, dataclass
from pathlib import Path

from leukoflow.errors import reading
from leukoflow.options import BulkOptions, CellOptions
from leukoflow.questions import Question
from leukoflow.readers.analysis_file import read_questions
from leukoflow.readers.metadata import read_metadata
from leukoflow.readers.samplesheet import Entry, LibraryRow, read_samplesheet
from leukoflow.store.files import Record, read_stamp, sha256, stamp, write_text


@dataclass(frozen=True)
class Plan:
    entries: list[Entry]
    metadata: list[dict[str, str]]
    cell_options: CellOptions
    bulk_options: BulkOptions
    questions: list[Question]
    files: dict[str, str]
    """The checksums of the samplesheet, the metadata and the analysis file."""

    def options(self) -> Record:
        return asdict(self.cell_options) | self.cell_options.limits() | asdict(self.bulk_options)

    def early_faults(self, members: list[tuple[Entry, list[str]]], columns_only: bool = False) -> list[str]:
        """What is wrong with the questions, as far as the samples' descriptions show it."""
        from leukoflow.analyses.designs import early_faults
        from leukoflow.cohort.samples import describe_samples

        return early_faults(self.questions, describe_samples(members, self.metadata), columns_only)


def make_plan(
    samplesheet: Path,
    base: str | None,
    metadata: Path | None,
    analysis: Path | None,
    question: Question,
    cell_options: CellOptions,
    bulk_options: BulkOptions,
) -> Plan:
    entries = read_samplesheet(samplesheet, base)
    return Plan(
        entries,
        read_metadata(metadata, list(entries[0].described)) if metadata else [],
        cell_options,
        bulk_options,
        read_questions(analysis, question),
        {path.name: sha256([path]) for path in (samplesheet, metadata, analysis) if path},
    )


def _faults_without_tables(plan: Plan) -> list[str]:
    """Bulk tables are not opened here, so their samples are taken to be those that only the metadata lists.

    With several tables there is no telling which is whose, and only the names of the columns can be checked.
    """
    named = {entry.sample for entry in plan.entries}
    tables = [entry for entry in plan.entries if entry.assay == "bulk"]
    others = [row["sample"] for row in plan.metadata if row["sample"] not in named] if tables else []
    members = [(entry, others if others and tables == [entry] else [entry.sample]) for entry in plan.entries]
    return plan.early_faults(members, columns_only=bool(others) and len(tables) > 1)


def write_plan(path: Path, plan: Plan) -> None:
    warnings = _faults_without_tables(plan) if plan.questions else []
    entries = [asdict(entry) | {"key": entry.key, "file_name": entry.file_name} for entry in plan.entries]
    write_text(path, stamp("plan", asdict(plan) | {"entries": entries, "warnings": warnings}))


def read_plan(path: Path) -> Plan:
    with reading(path):
        stored = read_stamp(path.read_bytes(), "plan")
        entries = [
            Entry(
                entry["sample"], entry["assay"], [LibraryRow(**row) for row in entry["libraries"]], entry["described"]
            )
            for entry in stored["entries"]
        ]
        return Plan(
            entries,
            stored["metadata"],
            CellOptions(**stored["cell_options"]),
            BulkOptions(**stored["bulk_options"]),
            [Question(**question) for question in stored["questions"]],
            stored["files"],
        )
