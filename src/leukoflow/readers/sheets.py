"""Small tables that people edit: samplesheets, metadata and barcode tables. Every field stays text."""

import csv
import io
from collections.abc import Collection
from pathlib import Path

from xopen import xopen

from leukoflow.errors import InputError, listing, repeated
from leukoflow.limits import LIMITS, check_limit
from leukoflow.readers.delimited import fields_of

_SIZE = "bytes in a samplesheet, metadata or spreadsheet file"
_ESCAPED_FORMULAS = ("'=", "'+", "'-", "'@")


def column_key(name: str) -> str:
    """Headers match whatever their letter case and spacing."""
    return "_".join(name.lower().split())


def unescaped(field: str) -> str:
    """Undo the apostrophe that our own tables put before a would-be formula."""
    return field[1:] if field.startswith(_ESCAPED_FORMULAS) else field


def read_rows(path: Path, known_columns: Collection[str]) -> list[list[str]]:
    """The rows from the header on, without empty ones. The header is the first row with most `known_columns`."""
    if path.suffix.lower() == ".xlsx":
        from leukoflow.readers.workbook import workbook_rows

        read = list(workbook_rows(path))
    else:
        with xopen(path, "rt", encoding="utf-8-sig", threads=0) as stream:
            text = stream.read(LIMITS[_SIZE] + 1)
        check_limit(_SIZE, len(text))
        head = text[:1_000_000].splitlines()[:50]
        fit = {
            delimiter: max(
                ((_known(row := fields_of(line, delimiter), known_columns), len(row)) for line in head), default=(0, 0)
            )
            for delimiter in ",\t;"
        }
        try:
            reader = csv.reader(
                io.StringIO(text), delimiter=max(fit, key=fit.__getitem__), skipinitialspace=True, strict=True
            )
            read = list(reader)
        except csv.Error as error:
            raise InputError(f"line {reader.line_num} has a stray quotation mark ({error})") from None
    rows = [stripped for row in read if any(stripped := [unescaped(field.strip()) for field in row])]
    if not rows:
        raise InputError("it is empty")
    return rows[max(range(min(len(rows), 50)), key=lambda number: _known(rows[number], known_columns)) :]


def _known(row: list[str], known_columns: Collection[str]) -> int:
    return len({column_key(field) for field in row} & set(known_columns))


def read_sheet(path: Path, required: tuple[str, ...], optional: tuple[str, ...] = ()) -> list[dict[str, str]]:
    """A dict for each row. The required and optional columns get exactly those names; others keep their own."""
    header, *rows = read_rows(path, required + optional)
    header = [column_key(name) if column_key(name) in required + optional else name for name in header]
    if missing := [name for name in required if name not in header]:
        raise InputError(f"it has no column {listing(missing)}. Its header is {listing(header)}")
    if twice := repeated(column_key(name) for name in header if name):
        raise InputError(f"it has the column {listing(twice)} twice")
    if not rows:
        raise InputError("it has a header and no rows")
    for row in rows:
        if any(row[len(header) :]):
            raise InputError(
                f"the row that starts with {row[0]!r} has more fields than the header. Quote a field that holds the "
                "separator"
            )
    return [
        {name: field for name, field in zip(header, row + [""] * len(header), strict=False) if name} for row in rows
    ]
