"""Writes files whole or not at all, and marks each with its format."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from leukoflow import __version__
from leukoflow.errors import InputError

FORMAT_VERSION = 1

Record = dict[str, Any]
"""What a file says of itself: its kind, versions, the model's digest and what was detected in the input."""


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Gives a hidden path to write to, which takes the real name only when the block ends well."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, and the result is a file")
    if path.is_symlink():
        path = path.resolve()
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:50]}.{os.getpid()}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as draft:
        draft.write_text(text, encoding="utf-8")


def stamp(kind: str, record: Record) -> str:
    marks = {"kind": kind, "format_version": FORMAT_VERSION, "leukoflow_version": __version__}
    return json.dumps(record | marks, ensure_ascii=False)


def read_stamp(text: str | bytes | None, kind: str) -> Record:
    record: Record = json.loads(text or "{}")
    if record.get("kind") != kind:
        found = f"it is {record['kind']!r}" if "kind" in record else "leukoflow did not write it"
        raise InputError(f"this step needs a file of the kind {kind!r}, and {found}")
    if record["format_version"] > FORMAT_VERSION:
        raise InputError(f"leukoflow {record['leukoflow_version']} wrote it in a newer format. Upgrade to read it")
    return record


def sha256(paths: Iterable[Path]) -> str:
    """Of the files' bytes, one after another."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
