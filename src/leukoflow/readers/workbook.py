"""Excel workbooks."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook

from leukoflow.errors import InputError, listing
from leukoflow.limits import check_limit


def workbook_rows(path: Path, date_format: str = "%Y-%m-%d") -> Iterator[list[str]]:
    """The rows of the one sheet that holds anything, as text."""
    try:
        with ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_limit("bytes in a samplesheet, metadata or spreadsheet file", unpacked // 4)
        workbook = CalamineWorkbook.from_path(path)
        every = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names)
        sheets = [sheet for sheet in every if sheet.height > 1]
    except (BadZipFile, CalamineError) as error:
        raise InputError(f"it is not a readable workbook ({error})") from None
    if len(sheets) > 1:
        raise InputError(
            f"it has several sheets ({listing(sheet.name for sheet in sheets)}). Save the one to read by itself"
        )
    for sheet in sheets:
        for row in sheet.iter_rows():
            yield [_text(value, date_format) for value in row]


def _text(value: object, date_format: str) -> str:
    if isinstance(value, date):
        return value.strftime(date_format)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
