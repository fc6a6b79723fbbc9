"""The table that describes samples beyond the samplesheet."""

from pathlib import Path

from leukoflow.errors import InputError, listing, reading, repeated
from leukoflow.readers.sheets import column_key, read_sheet


def read_metadata(path: Path, known_columns: list[str]) -> list[dict[str, str]]:
    """A column that the samplesheet has too takes its spelling from there."""
    spelling = {column_key(name): name for name in known_columns}
    with reading(path):
        rows = read_sheet(path, ("sample",), ("patient",))
        if twice := repeated(row["sample"] for row in rows):
            raise InputError(f"it has more than one row for {listing(twice, 20)}")
    return [{spelling.get(column_key(name), name): value for name, value in row.items()} for row in rows]
