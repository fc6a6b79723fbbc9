"""Matrix Market files, with their barcodes and features beside them."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv
from xopen import xopen

from leukoflow.errors import InputError
from leukoflow.limits import check_limit
from leukoflow.parallel import in_order
from leukoflow.readers.matrix import CellMatrix, Features
from leukoflow.readers.spill import Segment, Spill

_CHUNK_BYTES = 8 << 20


def _columns(path: Path, what: str, size: int) -> list[pa.Array]:
    with xopen(path, "rb", threads=0) as stream:
        table = csv.read_csv(
            stream,
            csv.ReadOptions(autogenerate_column_names=True, use_threads=False),
            csv.ParseOptions(delimiter="\t"),
            csv.ConvertOptions(column_types={f"f{number}": pa.string() for number in range(8)}),
        )
    check_limit(what, len(table))
    if len(table) > size:
        raise InputError(f"{path.name} has {len(table):,} lines, more than either side of the matrix")
    return [column.combine_chunks() for column in table.columns]


def open_matrix_market(
    files: tuple[Path, Path, Path], genes_in: str | None, threads: int, stack: ExitStack
) -> CellMatrix:
    matrix, features_file, barcodes_file = files
    with xopen(matrix, "rb", threads=0) as stream:
        rows, columns, entries = _read_header(stream)
        described = [column.to_pylist() for column in _columns(features_file, "features", max(rows, columns))]
        barcodes = _columns(barcodes_file, "barcodes", max(rows, columns))[0]
        shape = len(described[0]), len(barcodes)
        if sorted(shape) != sorted((rows, columns)):
            raise InputError(
                f"its matrix is {rows} by {columns}, but there are {shape[0]} features and {shape[1]} barcodes"
            )
        turned = genes_in == "columns" if rows == columns else shape != (rows, columns)
        spill = Spill(_read_entries(stream, shape, entries, turned, threads), stack)
    ids, names, kinds = [*described, None, None][:3]
    features = Features(names, ids, kinds) if names else Features(described[0])
    detected = {"format": "Matrix Market", "genes_in": "columns" if turned else "rows"}
    return CellMatrix(barcodes, features, partial(spill.rows, features=shape[0]), spill.entries(shape[1]), detected)


def _read_header(stream: BinaryIO) -> tuple[int, int, int]:
    banner = stream.readline(1024).lower().split()
    if (
        banner[:3] != [b"%%matrixmarket", b"matrix", b"coordinate"]
        or banner[4:] != [b"general"]
        or banner[3] not in (b"integer", b"real", b"double")
    ):
        raise InputError(
            "its first line must be '%%MatrixMarket matrix coordinate integer general', or the same with 'real'"
        )
    while (line := stream.readline(1 << 20)).startswith(b"%") or line.isspace():
        pass
    rows, columns, entries = map(int, line.split())
    check_limit("barcodes", max(rows, columns))
    check_limit("matrix entries", entries)
    return rows, columns, entries


def _chunks(stream: BinaryIO) -> Iterator[bytes]:
    while chunk := stream.read(_CHUNK_BYTES):
        yield chunk + stream.readline(1024)


def _parse(chunk: bytes) -> list[np.ndarray]:
    def strictly(lines: bytes) -> pa.Table:
        whole_numbers = not any(mark in lines for mark in b".+eEnN")  # which parse in two thirds of the time
        types = {"row": pa.int32(), "column": pa.int32(), "value": pa.int64() if whole_numbers else pa.float32()}
        return csv.read_csv(
            pa.BufferReader(lines or b"\n"),
            csv.ReadOptions(column_names=list(types), use_threads=False),
            csv.ParseOptions(delimiter=" ", quote_char=False),
            csv.ConvertOptions(column_types=types, null_values=[]),
        )

    try:
        table = strictly(chunk)
    except pa.ArrowInvalid:  # the format allows any run of blanks between numbers
        table = strictly(b"\n".join(b" ".join(line.split()) for line in chunk.splitlines()))
    return [column.to_numpy() for column in table.columns]


def _read_entries(
    stream: BinaryIO, shape: tuple[int, int], declared: int, turned: bool, threads: int
) -> Iterator[Segment]:
    def segment_of(chunk: bytes) -> Segment:
        rows, columns, values = _parse(chunk)
        features, cells = (columns, rows) if turned else (rows, columns)
        if len(values) and (
            min(features.min(), cells.min()) < 1 or features.max() > shape[0] or cells.max() > shape[1]
        ):
            raise InputError("its matrix is damaged: an entry lies outside the size that it declares")
        return Segment(cells - 1, features - 1, values)

    seen = 0
    for segment in in_order(segment_of, _chunks(stream), threads):
        seen += len(segment.triples)
        yield segment
    if seen != declared:
        raise InputError(f"its matrix is cut short or damaged: it declares {declared:,} entries and holds {seen:,}")
