"""Data frames as result tables, and back."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from leukoflow.errors import reading
from leukoflow.readers.sheets import unescaped
from leukoflow.store.files import Record
from leukoflow.store.tables import suffix_of, write_table

_IDS = ("barcode", "sample", "patient", "assay", "method", "cell_type", "subset", "gene", "genes", "pathway")
_DESIGN = ("question", "stratum", "group", "time_point", "measure", "comparison", "variable", "model", "side", "test")
_TEXT_COLUMNS = (*_IDS, *_DESIGN, "collection", "reason", "notes")


def write_frame(path: Path, frame: pd.DataFrame, kind: str, record: Record | None = None) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    as_text = (pa.large_string(), pa.null())
    schema = pa.schema(field.with_type(pa.string()) if field.type in as_text else field for field in table.schema)
    write_table(path, table.cast(schema), kind, record)


def read_result(path: Path) -> pd.DataFrame:
    """A table that `--out` wrote, in any of its formats."""
    if (suffix := suffix_of(path)) not in (".parquet", ".arrow"):
        return read_frame(path, separator="\t" if suffix.startswith(".tsv") else ",").replace(
            {"cell_type": {"": None}, "subset": {"": None}}
        )
    with reading(path):
        return (pd.read_parquet if suffix == ".parquet" else pd.read_feather)(path)


def read_frame(path: Path, all_text: bool = False, separator: str = "\t") -> pd.DataFrame:
    """One of our own TSV files. Ids stay text, and a missing one is an empty string."""
    with reading(path):
        header = pd.read_csv(path, sep=separator, nrows=0).columns
        text = [name for name in header if all_text or name in _TEXT_COLUMNS]
        frame = pd.read_csv(
            path,
            sep=separator,
            dtype=dict.fromkeys(text, object),
            keep_default_na=False,
            na_values={name: [""] for name in header if name not in text},
            float_precision="round_trip",
        )
    for name in text:
        frame[name] = frame[name].map({value: unescaped(value) for value in frame[name].unique()}).astype(object)
    return frame.rename(columns=unescaped)
