"""Where one library of a sample lies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from leukoflow.errors import InputError, listing

_MATRIX_NAME = re.compile(r"(.*?)(?:matrix)?\.mtx(?:\.gz)?", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    path: Path
    demux: Path | str | None = None
    """For a pooled run: a barcode table, or the name of a column of the matrix's own."""
    demux_id: str = ""
    beside: tuple[Path, Path] | None = None
    """The features and barcodes of a Matrix Market file, when they are not in its folder."""

    def matrix_market_files(self) -> tuple[Path, Path, Path] | None:
        if self.beside:
            return self.path, *self.beside
        return _find_files(self.path) if self.path.is_dir() or _MATRIX_NAME.fullmatch(self.path.name) else None

    def files(self) -> list[Path]:
        return [*(self.matrix_market_files() or [self.path]), *([self.demux] if isinstance(self.demux, Path) else [])]


def sources_of(
    matrices: Sequence[Path],
    features: Sequence[Path],
    barcodes: Sequence[Path],
    demux_id: Sequence[str],
    demux_column: Sequence[str],
    demux_table: Sequence[Path],
) -> list[Source]:
    """Deal repeated command-line options out to the matrices that need them, in order."""
    if len(features) != len(barcodes) or {len(demux_id), len(demux_column)} - {0, len(matrices)}:
        raise InputError(
            "give --features with --barcodes, and --demux-id and --demux-column once for each matrix or not at all"
        )
    pairs = list(zip(features, barcodes, strict=True))
    tables = list(demux_table)
    sources = []
    for path, name, column in zip_longest(matrices, demux_id, demux_column, fillvalue=""):
        demux = (column or (tables.pop(0) if tables else None)) if name else None
        if bool(name or column) != bool(demux):
            raise InputError(f"{path} needs a --demux-id together with a --demux-column or a --demux-table")
        beside = pairs.pop(0) if pairs and _MATRIX_NAME.fullmatch(Path(path).name) else None
        sources.append(Source(Path(path), demux, str(name), beside))
    if pairs or tables:
        raise InputError("there are more --features or --demux-table options than matrices that need them")
    return sources


def _find_files(path: Path) -> tuple[Path, Path, Path]:
    """The matrix, features and barcodes that a folder holds, or that go with a matrix. GEO gives them a prefix."""
    folder = path if path.is_dir() else path.parent
    files = sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))
    matrices = [file for file in files if _MATRIX_NAME.fullmatch(file.name)] if path.is_dir() else [path]
    # STARsolo writes further matrices beside the usual one.
    matrices = [file for file in matrices if file.name.startswith("matrix.mtx")][:1] or matrices
    if len(matrices) != 1:
        inside = sorted(str(file.parent.relative_to(folder)) for file in folder.glob("*/*.mtx*"))
        raise InputError(
            f"it holds several matrices ({listing(file.name for file in matrices)}). Name the one to read"
            if matrices
            else "it holds no matrix.mtx" + (f". Name one of its folders: {listing(inside)}" if inside else "")
        )
    prefix = _MATRIX_NAME.sub(r"\1", matrices[0].name)

    def beside(*words: str) -> Path:
        for start in (rf"{re.escape(prefix)}[._-]?", ""):
            pattern = re.compile(rf"{start}(?:{'|'.join(words)})\.(?:tsv|txt)(?:\.gz)?", re.IGNORECASE)
            if found := [file for file in files if pattern.fullmatch(file.name)]:
                return found[0]
        raise InputError(f"there is no {prefix}{words[0]}.tsv beside {matrices[0].name}")

    return matrices[0], beside("features", "genes"), beside("barcodes")
