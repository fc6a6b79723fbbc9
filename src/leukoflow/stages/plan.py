"""Checks the samplesheet once for both runners, and hands it on as JSON."""

from dataclasses import asdict, dataclass
from pathlib import Path

from leukoflow.options import CellOptions
from leukoflow.readers.matrix import reading
from leukoflow.readers.samplesheet import Entry, LibraryRow, read_samplesheet
from leukoflow.store.files import read_stamp, stamp, write_text


@dataclass(frozen=True)
class Plan:
    entries: list[Entry]
    cell_options: CellOptions


def make_plan(samplesheet: Path, base: str | None, cell_options: CellOptions) -> Plan:
    return Plan(read_samplesheet(samplesheet, base), cell_options)


def write_plan(path: Path, plan: Plan) -> None:
    entries = [asdict(entry) | {"key": entry.key, "file_name": entry.file_name} for entry in plan.entries]
    write_text(path, stamp("plan", asdict(plan) | {"entries": entries}))


def read_plan(path: Path) -> Plan:
    with reading(path):
        stored = read_stamp(path.read_bytes(), "plan")
        entries = [
            Entry(
                entry["sample"], entry["assay"], [LibraryRow(**row) for row in entry["libraries"]], entry["described"]
            )
            for entry in stored["entries"]
        ]
        return Plan(entries, CellOptions(**stored["cell_options"]))
