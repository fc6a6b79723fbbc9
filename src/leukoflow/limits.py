"""Sizes well above real use. A file past one is refused before memory is spent on it."""

from leukoflow.errors import InputError

LIMITS = {
    "barcodes": 16_000_000,
    "features": 2_000_000,
    "samples": 100_000,
    "characters in a line": 64_000_000,
    "matrix entries": 50_000_000_000,
    "bytes in a samplesheet, metadata or spreadsheet file": 500_000_000,
}


def check_limit(what: str, size: int) -> None:
    if size > LIMITS[what]:
        raise InputError(f"it has more than the limit of {LIMITS[what]:,} {what}")
