"""The samplesheet, checked whole before any work starts, and without opening a file that it names."""

import hashlib
import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urljoin

from leukoflow.errors import InputError, listing, reading
from leukoflow.limits import check_limit
from leukoflow.readers.sheets import column_key, read_sheet
from leukoflow.readers.source import Source

ASSAYS = ("single_cell", "bulk")
REQUIRED = ("sample", "path", "assay")
OPTIONAL = ("patient", "demux", "demux_id")
REMOTE = re.compile(r"[a-z][a-z0-9+]*://", re.IGNORECASE)
_TABLE_NAME = re.compile(r".*(?:/.*|\.(?:csv|tsv|txt|best|xlsx|gz))", re.IGNORECASE)
_LONGEST_FILE_NAME = 200


@dataclass(frozen=True)
class LibraryRow:
    path: str
    demux_table: str = ""
    demux_column: str = ""
    demux_id: str = ""

    def source(self) -> Source:
        return Source(
            Path(self.path), Path(self.demux_table) if self.demux_table else self.demux_column or None, self.demux_id
        )


@dataclass(frozen=True)
class Entry:
    """A single-cell sample with its libraries, or a bulk table."""

    sample: str
    assay: str
    libraries: list[LibraryRow]
    described: dict[str, str]

    @property
    def key(self) -> str:
        return _key_of(self.sample, self.assay)

    @property
    def file_name(self) -> str:
        return file_name_of(self.sample, self.assay)


def _key_of(sample: str, assay: str) -> str:
    """A name that is safe in any shell and file system, and that other rows do not change."""
    plain = re.sub(r"[^A-Za-z0-9_]", "_", sample)[:40]
    if plain == sample and assay == "single_cell":
        return plain
    return f"{plain}-{hashlib.sha256((assay + sample).encode()).hexdigest()[:10]}"


def file_name_of(sample: str, assay: str) -> str:
    """The id, with whatever a path or a shell would act on written as %XX."""
    name = re.sub(r"^[.-]|[^\w .+,@-]", lambda found: "".join(f"%{b:02X}" for b in found[0].encode()), sample)
    return name if len(name.encode()) <= _LONGEST_FILE_NAME else _key_of(sample, assay)


def locate(path: str, base: str) -> str:
    """Relative paths start at `base`, the folder or the URL of the folder that holds the samplesheet."""
    path = path.removeprefix("file://")
    if REMOTE.match(path) or path.startswith("/"):
        return path
    if base.startswith(("http://", "https://")):
        return urljoin(base + "/", quote(path))
    if found := REMOTE.match(base):
        return found[0] + posixpath.normpath(posixpath.join(base[found.end() :], path))
    return posixpath.join(base, path.removeprefix("./"))


def read_samplesheet(path: Path, base: str | None = None) -> list[Entry]:
    with reading(path):
        rows = read_sheet(path, REQUIRED, OPTIONAL)
        check_limit("samples", len(rows))
        problems: list[str] = []
        grouped: dict[tuple[str, str], list[dict[str, str]]] = defaultdict(list)
        for number, row in enumerate(rows, start=1):
            assay = column_key(row["assay"]).replace("-", "_")
            problems += [f"row {number} has no {name}" for name in REQUIRED if not row[name]]
            if assay and assay not in ASSAYS:
                problems.append(f"the assay of {row['sample']!r} is {row['assay']!r}, and must be single_cell or bulk")
            grouped[row["sample"], assay].append(row)
        entries = [_entry(*key, own, base or str(path.absolute().parent), problems) for key, own in grouped.items()]
        if not problems:
            problems = _clashes(entries)
        if problems:
            raise InputError(
                "; ".join(problems[:20]) + (f"; and {len(problems) - 20} more faults" if len(problems) > 20 else "")
            )
    return entries


def _entry(sample: str, assay: str, rows: list[dict[str, str]], base: str, problems: list[str]) -> Entry:
    libraries = []
    for row in rows:
        demux = row.get("demux", "")
        if row.get("demux_id") and not demux:
            problems.append(f"{sample!r} has a demux_id but no demux")
        if demux and assay == "bulk":
            problems.append(f"{sample!r} is bulk, so it cannot have a demux")
        table = locate(demux, base) if _TABLE_NAME.fullmatch(demux) else ""
        demux_id = (row.get("demux_id") or sample) if demux else ""
        libraries.append(LibraryRow(locate(row["path"], base), table, "" if table else demux, demux_id))
    if len(set(libraries)) < len(libraries):
        problems.append(f"the row of {sample!r} is repeated")
    elif assay == "bulk" and len(libraries) > 1:
        problems.append(f"the bulk entry {sample!r} has several files. Give each its own name, or sum their counts")
    described = {}
    for column in (name for name in rows[0] if name not in (*REQUIRED, "demux", "demux_id")):
        values = sorted({row[column] for row in rows} - {""})
        if len(values) > 1:
            problems.append(f"the rows of {sample!r} disagree on {column!r}: {listing(values)}")
        described[column] = values[0] if values else ""
    return Entry(sample, assay, libraries, described)


def _clashes(entries: list[Entry]) -> list[str]:
    by_cells, by_name = defaultdict(list), defaultdict(list)
    for entry in entries:
        by_name[entry.assay, unicodedata.normalize("NFC", entry.sample).casefold()].append(entry.sample)
        for library in entry.libraries:
            by_cells[posixpath.normpath(library.path), library.demux_id].append(entry.sample)
    return [
        f"{listing(names)} have the same file, so it would count twice. For a pooled run, fill in demux"
        for names in by_cells.values()
        if len(names) > 1
    ] + [f"{listing(names)} differ only in letter case" for names in by_name.values() if len(names) > 1]


def check_files_exist(entries: list[Entry]) -> None:
    """For the local runner. Nextflow checks its own paths."""
    paths = Counter(path for e in entries for row in e.libraries for path in (row.path, row.demux_table) if path)
    if remote := [path for path in paths if REMOTE.match(path)]:
        raise InputError(f"leukoflow run reads local files only. Use nextflow run for {listing(remote)}")
    if missing := [path for path in paths if not Path(path).exists()]:
        raise InputError(
            "these files of the samplesheet do not exist: "
            + ", ".join(missing[:20])
            + (", and more" if len(missing) > 20 else "")
        )
