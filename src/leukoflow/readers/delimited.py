"""Tables of numbers in text, read a run of lines at a time, however wide they are."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from leukoflow.errors import InputError
from leukoflow.limits import LIMITS, check_limit
from leukoflow.parallel import in_order

_CHUNK_CHARACTERS = 4 << 20
_NUMBER = re.compile(r"\s*[-+]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][-+]?\d+)?\s*")
_NO_NUMBER = ("", "na", "nan", "n/a", "#n/a", "null", "inf", "-inf", "-")
_ANNOTATION = re.compile(
    r"(?:entrez|ncbi|hgnc|ensembl|gene|transcript|tx|effective)?[ _.]?(?:gene)?[ _.]?"
    r"(?:id|ids|name|symbol|length|type|biotype|description)|entrez|gene|chr|chrom|chromosome|start|end|strand",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")


def lines_of(text: TextIO) -> Iterator[str]:
    """Lines without their ends, and without the blank ones or a spreadsheet's empty rows."""
    while line := text.readline(LIMITS["characters in a line"] + 1):
        check_limit("characters in a line", len(line))
        if line.lstrip(' \t,;"\r\n'):
            yield line.rstrip("\r\n")


def fields_of(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter)) if '"' in line else line.split(delimiter)
    except csv.Error as error:
        raise InputError(f"a line cannot be split into fields ({error})") from None


def find_delimiter(lines: list[str]) -> str:
    """The first of tab, semicolon, comma and space that splits most of the last lines alike."""
    last = lines[len(lines) // 2 :][-8:]
    for delimiter in "\t;, ":
        width, agreeing = Counter(len(fields_of(line, delimiter)) for line in last).most_common(1)[0]
        if width > 1 and agreeing > len(last) / 2:
            return delimiter
    return max("\t;,", key=lines[-1].count)


def is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field) is not None


@dataclass(frozen=True)
class Chunk:
    labels: list[list[str]]
    """Each line's fields that are not values."""
    values: np.ndarray


def _first_lines(lines: Iterator[str]) -> list[str]:
    """Forty, or as few as six if they are long."""
    head = []
    for line in islice(lines, 40):
        head.append(line)
        if len(head) >= 6 and sum(map(len, head)) >= _CHUNK_CHARACTERS:
            break
    if not head:
        raise InputError("it is empty")
    return head


def _count_titles(head: list[str], rows: list[list[str]], width: int) -> int:
    """Titles and comments fill fewer fields than the table does."""
    if head[0].startswith("#1.2"):  # GCT
        return 2
    filled = [sum(map(bool, row)) for row in rows]
    usual = sorted(filled[len(rows) // 2 :])[len(rows) // 4]
    titles = (
        (line.startswith("#") and fields < usual)
        or fields < max(usual - 1, 1)
        or (fields == 1 and bool(row[0]) and usual == 2 and len(row) == width)
        for line, row, fields in zip(head, rows, filled, strict=True)
    )
    return len(list(takewhile(bool, titles)))


def _count_labels(header: list[str], body: list[list[str]], columns: range) -> int:
    """How many of the `columns`, from the first on, describe the rows."""
    return len(list(takewhile(lambda n: annotates(header[n], [row[n] for row in body]), columns)))


class NumberTable:
    """A header, then lines that each hold some labels and a run of numbers."""

    def __init__(self, lines: Iterable[str]) -> None:
        rest = (line for line in lines if not line.startswith("!"))  # GEO's series matrices
        head = _first_lines(rest)
        self.delimiter = find_delimiter(head)
        rows = [fields_of(line, self.delimiter) for line in head]
        self._width = Counter(map(len, rows[len(rows) // 2 :][::-1])).most_common(1)[0][0]
        start = _count_titles(head, rows, self._width)
        if start >= len(rows):
            raise InputError("it holds no table")
        header = [field.strip() for field in rows[start]]
        self.has_header = not self._is_data(header, rows[start + 1 :])
        if self.has_header:
            start += 1
            header = [""] * (len(header) == self._width - 1) + header
        else:
            header = [""] * self._width
        if start >= len(rows):
            raise InputError("it has a header and no rows")
        if len(header) != self._width:
            raise InputError(f"its header has {len(header)} fields, but its rows have {self._width}")
        body = [row for row in rows[start:] if len(row) == self._width]
        self._leading = 1 + _count_labels(header, body, range(1, self._width))
        self._trailing = _count_labels(header, body, range(self._width - 1, self._leading, -1))
        end = self._width - self._trailing
        self.columns = header[self._leading : end]
        self.first_labels = [[row[number].strip() for row in body] for number in range(self._leading)]
        if not self.columns:
            raise InputError("it has no columns of numbers")
        field = f'(?:"(?:[^"]|"")*"|[^{self.delimiter}]*){self.delimiter}'
        self._labels = re.compile(f"(?:{field}){{{self._leading}}}")
        self._decimal_comma = _has_decimal_commas(
            [value for row in body for value in row[self._leading : end] if "," in value]
        )
        self._lines = chain(head[start:], rest)

    @staticmethod
    def _is_data(first: list[str], others: list[list[str]]) -> bool:
        """HTSeq and STAR write no header. Other tables may well name their samples by numbers."""
        named = first[0] and not _ANNOTATION.fullmatch(first[0]) and len(first) in (2, 4)
        if not (named and others and len(first) == len(others[0]) and all(map(is_number, first[1:]))):
            return False
        return len(first) == 2 or first[0] == "N_unmapped"

    def chunks(self, threads: int) -> Iterator[Chunk]:
        return in_order(self._parse, self._runs(), threads)

    def _runs(self) -> Iterator[list[str]]:
        run, size = [], 0
        for line in self._lines:
            run.append(line)
            if (size := size + len(line)) > _CHUNK_CHARACTERS:
                yield run
                run, size = [], 0
        if run:
            yield run

    def _split(self, line: str) -> tuple[list[str], str]:
        found = self._labels.match(line)
        end = found.end() if found else len(line)
        labels, numbers = fields_of(line[:end], self.delimiter)[: self._leading], line[end:]
        if self._trailing or '"' in numbers:
            fields = fields_of(numbers, self.delimiter)
            keep = len(fields) - self._trailing
            labels, count = labels + fields[keep:], keep
            numbers = "\n".join(fields[:keep])
        else:
            count = numbers.count(self.delimiter) + 1
            numbers = numbers.replace(self.delimiter, "\n")
        if not found or count != len(self.columns):
            raise InputError(
                f"the row of {labels[0][:80]!r} has {count if found else 0:,} values where the header names "
                f"{len(self.columns):,}. The file may be cut short"
            )
        return [label.strip() for label in labels], numbers

    def _parse(self, lines: list[str]) -> Chunk:
        """All values go to Arrow as one column, because its cost for each column is what makes wide tables slow."""
        labels, numbers = zip(*map(self._split, lines), strict=True)
        try:
            values = self._to_numbers("\n".join(numbers))
        except pa.ArrowInvalid:
            values = np.array([np.nan])
        if not np.isfinite(values).all():
            self._name_first_bad(labels, numbers)
        return Chunk(list(labels), np.reshape(values, (len(lines), len(self.columns))))

    def _to_numbers(self, column: str) -> np.ndarray:
        data = (column + "\n").encode()
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=["value"], use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(delimiter="\x1f", quote_char=False, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types={"value": pa.float64()}, null_values=[], decimal_point="," if self._decimal_comma else "."
            ),
        )
        return np.asarray(table["value"].to_numpy())

    def _name_first_bad(self, labels: Iterable[list[str]], numbers: Iterable[str]) -> None:
        def readable(column: str) -> bool:
            try:
                return bool(np.isfinite(self._to_numbers(column)).all())
            except pa.ArrowInvalid:
                return False

        row, line = next((row, line) for row, line in zip(labels, numbers, strict=True) if not readable(line))
        column, field = next(pair for pair in zip(self.columns, line.split("\n"), strict=True) if not readable(pair[1]))
        raise InputError(
            f"row {row[0][:80]!r}, column {column[:80]!r} holds {repr(field[:40]) if field else 'nothing'} where a "
            "plain number should be. Correct it, or remove the row if that gene was not measured"
        )


def annotates(name: str, fields: list[str]) -> bool:
    """Whether a column at the edge of the table describes the rows rather than holding values."""
    fields = [field.strip() for field in fields]
    words = sum(not is_number(field) and field.lower() not in _NO_NUMBER for field in fields)
    return (
        bool(_ANNOTATION.fullmatch(name))
        or not (name or any(fields))
        or (words > 0 and not any(map(is_number, fields)))
    )


def _has_decimal_commas(with_commas: list[str]) -> bool:
    if with_commas and all(_THOUSANDS.fullmatch(value.strip()) for value in with_commas):
        raise InputError(
            f"the comma in {with_commas[0]!r} may mark thousands or decimals. Save the numbers without thousands "
            "separators, and with decimal points"
        )
    return bool(with_commas)
