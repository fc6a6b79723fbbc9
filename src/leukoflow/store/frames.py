"""Data frames as result tables."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from leukoflow.store.files import Record
from leukoflow.store.tables import write_table


def write_frame(path: Path, frame: pd.DataFrame, kind: str, record: Record | None = None) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    as_text = (pa.large_string(), pa.null())
    schema = pa.schema(field.with_type(pa.string()) if field.type in as_text else field for field in table.schema)
    write_table(path, table.cast(schema), kind, record)
