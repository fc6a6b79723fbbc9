"""Bulk estimates, with what is known of how far to trust them."""

from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from leukoflow.store.files import Record
from leukoflow.store.tables import read_table, suffix_of, write_table


@dataclass(frozen=True)
class Abundance:
    table: pa.Table
    record: Record
    """Its `types` give each column's marker coverage and grade."""

    def write(self, out: Path, types_out: Path | None) -> None:
        write_table(out, self.table, "abundance", self.record)
        if types_out:
            write_table(types_out, pa.Table.from_pylist(self.record["types"]), "types")


def types_path(out: Path) -> Path:
    suffix = suffix_of(out)
    return out.with_name(f"{out.name[: -len(suffix)]}.types{suffix}")


def read_abundance(path: Path) -> Abundance:
    return Abundance(*read_table(path, "abundance"))


def joined(results: list[Abundance]) -> Abundance:
    """Several tables' results as one, with each type's coverage in the worst of them."""
    types = [
        min(own, key=lambda row: row["markers_measured"])
        for own in zip(*(result.record["types"] for result in results), strict=True)
    ]
    return Abundance(pa.concat_tables(result.table for result in results), results[0].record | {"types": types})
