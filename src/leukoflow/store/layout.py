"""The names of the files that pass between tasks, and of those that are read back from the results."""

from pathlib import Path
from typing import NamedTuple

RUN_RECORD = "pipeline_info/run.json"
ENDINGS = {
    "single_cell": ".summary.h5",
    "cells": ".tsv.gz",
    "normalised": ".normalised.h5",
    "bulk": ".abundance.arrow",
    "response": ".response.arrow",
    "failed": ".failed.txt",
    "unscored": ".unscored.txt",
}
"""After an entry's key, in the folder of results."""


def entry_file(folder: Path, key: str, kind: str) -> Path:
    return folder / f"{key}{ENDINGS[kind]}"


class PublishedNames(NamedTuple):
    cells: str
    summary: str


def published_names(file_name: str) -> PublishedNames:
    """A single-cell sample's own files in the results."""
    return PublishedNames(f"cells/{file_name}.tsv.gz", f"pseudobulk/{file_name}.h5")
