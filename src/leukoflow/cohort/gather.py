"""Puts the results of all samples, of both assays, into the cohort's tables."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pandas as pd

from leukoflow.cell_types import SUBSET_NAMES, TYPE_NAMES, knows_immune
from leukoflow.cohort.bulk import GatheredBulk, gather_bulk
from leukoflow.cohort.cell_map import MAP_CELLS
from leukoflow.cohort.single_cell import GatheredCells, gather_cells
from leukoflow.readers.abundances import NOT_AMOUNTS
from leukoflow.readers.samplesheet import Entry
from leukoflow.store.abundance import Abundance, read_abundance
from leukoflow.store.files import Record
from leukoflow.store.layout import entry_file
from leukoflow.store.summary import Summary, read_profile, read_summary
from leukoflow.store.tables import read_table

Result = TypeVar("Result", Summary, Abundance)


@dataclass(frozen=True)
class Cohort:
    cells: GatheredCells
    bulk: GatheredBulk | None
    members: list[tuple[Entry, list[str]]]
    """Each entry that has a result, with its samples."""
    provenance: Record
    response: pd.DataFrame | None

    @property
    def types(self) -> dict[str, list[str]]:
        return {"single_cell": self.cells.types, "bulk": self.bulk.types if self.bulk else []}

    @property
    def has_scores(self) -> bool:
        """Whether the bulk values are relative scores rather than shares."""
        return bool(self.bulk and self.bulk.scores)

    @property
    def vocabulary(self) -> Record:
        bulk = {
            "types": self.types["bulk"],
            "kind": "scores" if self.has_scores else "shares",
            "parents": self.bulk.parents if self.bulk else {},
        }
        return {
            "single_cell": {"types": self.cells.types, "kind": "counts", "parents": self.cells.parents},
            "bulk": bulk,
        }

    def composition(self) -> pd.DataFrame:
        parts = {"single_cell": self.cells.shares().round(7).rename_axis("sample").reset_index()}
        names = [*self.cells.counts.columns]
        if self.bulk:
            names += list(self.bulk.grades["name"])
            parts["bulk"] = self.bulk.abundance[["sample", *self.bulk.grades["name"]]]
        for assay, part in parts.items():
            part = part if knows_immune(self.types[assay]) else part.drop(columns="infiltration", errors="ignore")
            parts[assay] = part.assign(
                assay=assay,
                method=self.provenance["methods"].get(assay, "")
                + ", relative scores" * (assay == "bulk" and self.has_scores),
            )
        rows = [row for part in parts.values() for row in part.to_dict("records")]
        return pd.DataFrame(rows, columns=["sample", "assay", "method", "cells", *self._ordered(names), "infiltration"])

    def _ordered(self, names: list[str]) -> list[str]:
        """The whole vocabulary, then any names of the user's own model."""
        return list(dict.fromkeys([*TYPE_NAMES, *SUBSET_NAMES, *(name for name in names if name != "infiltration")]))

    def tables(self) -> dict[str, pd.DataFrame]:
        qc = pd.DataFrame(self.cells.qc + (self.bulk.qc if self.bulk else []) + self.provenance["failed"])
        counts = self.cells.counts.reindex(columns=self._ordered(list(self.cells.counts.columns)))
        composition = self.composition()
        ranges = [
            (assay, name, *values.quantile([0.5, 0, 1]).round(7))
            for assay, rows in composition.groupby("assay", sort=False)
            for name, values in rows.drop(columns=list(NOT_AMOUNTS), errors="ignore").dropna(axis=1, how="all").items()
        ]
        tables = {
            "composition": composition,
            "composition_summary": pd.DataFrame(ranges, columns=["assay", "name", "median", "lowest", "highest"]),
            "cell_counts": counts.rename_axis("sample").reset_index(),
            "qc": qc.reindex(columns=[*qc.columns.drop(["warnings", "error"], errors="ignore"), "warnings", "error"]),
        }
        tables |= {"markers": self.cells.markers} if len(self.cells.markers) else {}
        tables |= {"response": self.response} if self.response is not None else {}
        return tables | ({"abundance": self.bulk.abundance, "bulk_types": self.bulk.grades} if self.bulk else {})


def _note(results: Path, entry: Entry, kind: str) -> str | None:
    """The entry's own, or that of the task that took all bulk files together."""
    keys = [entry.key, "all-bulk"] if entry.assay == "bulk" else [entry.key]
    paths = (entry_file(results, key, kind) for key in keys)
    return next((path.read_text(encoding="utf-8") for path in paths if path.exists()), None)


def _failure(results: Path, entry: Entry) -> str | None:
    if (cause := _note(results, entry, "failed")) is None:
        return None if entry_file(results, entry.key, entry.assay).exists() else "its task was killed or crashed"
    # A task knows its file only by where it was staged.
    names = "|".join(re.escape(Path(row.path).name) for row in entry.libraries)
    return " ".join(re.sub(rf"^[^:]*/(?=(?:{names})[:/])", "", cause).split())


def _responses(results: Path, tables: list[Entry], provenance: Record) -> pd.DataFrame | None:
    """`provenance` gains the model, and the reason for each table that has no scores."""
    scored = []
    for entry in tables:
        if (path := entry_file(results, entry.key, "response")).exists():
            table, record = read_table(path, "response")
            provenance["models"]["response"] = record["model"]
            scored.append(table.to_pandas())
        elif (note := _note(results, entry, "unscored")) is not None:
            provenance["notes"].append(f"{entry.sample} has no response score: {note.strip()}.")
        else:
            cause = "its response task was killed or crashed"
            provenance["failed"].append({"sample": entry.sample, "assay": "bulk", "error": cause})
    return pd.concat(scored, ignore_index=True) if scored else None


def gather(entries: list[Entry], results: Path, for_report: bool = True) -> Cohort:
    """Only the report needs the marker genes and the cells of the map."""
    provenance: Record = {"methods": {}, "models": {}, "inputs": [], "failed": [], "notes": []}
    members: list[tuple[Entry, list[str]]] = []

    def finished(assay: str, read: Callable[[Path], Result]) -> Iterator[tuple[Entry, Path, Result]]:
        for entry in (entry for entry in entries if entry.assay == assay):
            if (cause := _failure(results, entry)) is not None:
                provenance["failed"].append({"sample": entry.sample, "assay": assay, "error": cause})
                continue
            result = read(path := entry_file(results, entry.key, assay))
            provenance["methods"][assay], provenance["models"][assay] = result.record["method"], result.record["model"]
            for row, checksum in zip(entry.libraries, result.record["checksums"], strict=True):
                provenance["inputs"].append({"sample": entry.sample, "path": row.path, "sha256": checksum})
            samples = result.table["sample"].to_pylist() if isinstance(result, Abundance) else [entry.sample]
            members.append((entry, samples))
            yield entry, path, result

    keys = [entry.key for entry in entries if entry.assay == "single_cell"]
    on_map = {key: len(range(number, MAP_CELLS, len(keys))) for number, key in enumerate(keys)}
    cells = gather_cells(
        (entry.sample, summary, read_profile(path, on_map[entry.key]) if for_report else None)
        for entry, path, summary in finished("single_cell", read_summary)
    )
    bulk = gather_bulk([result for _, _, result in finished("bulk", read_abundance)])
    response = _responses(results, [entry for entry, _ in members if entry.assay == "bulk"], provenance)
    return Cohort(cells, bulk, members, provenance, response)
