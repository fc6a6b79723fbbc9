"""Writes result tables as TSV, CSV, Parquet or Arrow, a batch at a time."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv
from isal import igzip

from leukoflow.errors import InputError, reading
from leukoflow.store.files import Record, read_stamp, stamp, whole_file

SUFFIXES = (".tsv", ".csv", ".tsv.gz", ".csv.gz", ".parquet", ".arrow")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def suffix_of(path: Path) -> str:
    found = next((suffix for suffix in SUFFIXES if path.name.lower().endswith(suffix)), None)
    if found is None:
        raise InputError(f"{path}: the name of a result table must end in {', '.join(SUFFIXES)}")
    return found


@contextmanager
def table_writer(path: Path, kind: str, record: Record) -> Iterator[Callable[[pa.RecordBatch], None]]:
    """The first batch gives the columns."""
    suffix = suffix_of(path)
    with whole_file(path) as draft, draft.open("wb") as file, ExitStack() as stack:
        sink: Callable[[pa.RecordBatch], Any] | None = None

        def write(batch: pa.RecordBatch) -> None:
            nonlocal sink
            sink = sink or _start(file, suffix, batch.schema.with_metadata({"leukoflow": stamp(kind, record)}), stack)
            sink(batch)

        yield write


def _start(file: BinaryIO, suffix: str, schema: pa.Schema, stack: ExitStack) -> Callable[[pa.RecordBatch], Any]:
    if suffix == ".arrow":
        return stack.enter_context(pa.ipc.new_file(file, schema)).write_batch
    if suffix == ".parquet":
        from pyarrow import parquet

        return stack.enter_context(parquet.ParquetWriter(file, schema)).write_batch
    delimiter = "\t" if suffix.startswith(".tsv") else ","
    stream = stack.enter_context(igzip.IGzipFile("", "wb", fileobj=file, mtime=0)) if suffix.endswith(".gz") else file
    stream.write(_quoted_lines([schema.names], delimiter))
    return lambda batch: stream.write(_lines(batch, delimiter))


def write_table(path: Path, table: pa.Table, kind: str, record: Record | None = None) -> None:
    with table_writer(path, kind, record or {}) as write:
        for batch in table.to_batches(20_000) or [pa.RecordBatch.from_pylist([], table.schema)]:
            write(batch)


def read_batches(path: Path, kind: str) -> tuple[Record, Iterator[pa.RecordBatch]]:
    """An Arrow file that a stage wrote."""
    with reading(path):
        path.stat()
        reader = pa.ipc.open_file(pa.OSFile(str(path)))
        record = read_stamp((reader.schema.metadata or {}).get(b"leukoflow"), kind)
    return record, map(reader.get_batch, range(reader.num_record_batches))


def read_table(path: Path, kind: str) -> tuple[pa.Table, Record]:
    record, batches = read_batches(path, kind)
    return pa.Table.from_batches(batches), record


def _may_hold_formula(texts: pa.StringArray) -> bool:
    """Looks at each text's first byte in Arrow's buffers, as importing its string functions takes longer."""
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets, np.int32)[texts.offset : texts.offset + len(texts) + 1]
    firsts = np.frombuffer(data or b"", np.uint8)[starts[:-1][np.diff(starts) > 0]]
    return bool(np.isin(firsts, [ord(start) for start in FORMULA_STARTS]).any())


def _lines(batch: pa.RecordBatch, delimiter: str) -> bytes:
    """Arrow is fast but quotes all text or none, so the rare batch with awkward text takes the slower way."""
    texts = (column for column in batch.columns if pa.types.is_string(column.type))
    if not any(map(_may_hold_formula, texts)):
        sink = io.BytesIO()
        try:
            options = pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style="none")
            pyarrow.csv.write_csv(batch, sink, options)
        except pa.ArrowInvalid:
            pass
        else:
            return sink.getvalue()
    columns = (column if pa.types.is_string(column.type) else column.cast(pa.string()) for column in batch.columns)
    as_text = [pa.types.is_string(column.type) for column in batch.columns]
    return _quoted_lines(zip(*(column.to_pylist() for column in columns), strict=True), delimiter, as_text)


def _quoted_lines(rows: Iterable[Iterable[str | None]], delimiter: str, as_text: list[bool] | None = None) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    sink = io.StringIO()
    csv.writer(sink, delimiter=delimiter, lineterminator="\n").writerows(
        [
            f"'{field}"
            if field and field.startswith(FORMULA_STARTS) and (as_text is None or as_text[number])
            else field
            for number, field in enumerate(row)
        ]
        for row in rows
    )
    return sink.getvalue().encode()
