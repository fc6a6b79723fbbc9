"""The user's own results: a table of labelled cells, or one of samples by cell types."""

from pathlib import Path

import numpy as np
import pandas as pd

from leukoflow.errors import InputError, listing, reading, repeated
from leukoflow.readers.sheets import column_key, read_rows, read_sheet

NOT_AMOUNTS = ("sample", "assay", "method", "cells", "fit")


def read_labels(path: Path) -> pd.DataFrame:
    if path.suffix.lower() == ".parquet":
        return pd.read_parquet(path).rename(columns=column_key).astype("string").fillna("").astype(object)
    return pd.DataFrame(read_sheet(path, ("sample", "cell_type"), ("subset", "status")))


def read_abundances(path: Path, samples: list[str]) -> pd.DataFrame:
    """Samples by types, from a table that has them either way round."""
    with reading(path):
        if path.suffix.lower() == ".parquet":
            frame = pd.read_parquet(path)
            frame = (
                (frame if isinstance(frame.index, pd.RangeIndex) else frame.reset_index()).astype("string").fillna("")
            )
            header, rows = list(frame.columns), frame.to_numpy().tolist()
        else:
            header, *rows = read_rows(path, ("sample", *map(column_key, samples)))
        if not rows:
            raise InputError("it has a header and no rows")
        header = [""] * (len(rows[0]) - len(header)) + header
        first = next((number for number, name in enumerate(header) if column_key(name) == "sample"), 0)
        text = (
            pd.DataFrame(rows, columns=range(len(header)))
            .fillna("")
            .set_index(first)
            .rename(columns=dict(enumerate(header)))
        )
        text = text.T if text.columns.isin(samples).sum() > text.index.isin(samples).sum() else text
        text = text[
            [
                name
                for name in text
                if name and column_key(name) not in (*NOT_AMOUNTS, "values") and not name.endswith(("_low", "_high"))
            ]
        ]
        if twice := repeated(text.index) + repeated(text.columns):
            raise InputError(f"it has {listing(twice)} more than once")
        table = text.apply(lambda values: pd.to_numeric(values.str.replace(",", "."), errors="coerce")).astype(float)
        if len(bad := np.argwhere((~np.isfinite(table) & ~text.isin(["", "NA", "NaN"])).to_numpy())):
            row, column = bad[0]
            raise InputError(
                f"{text.columns[column]!r} of {text.index[row]!r} is {text.iat[row, column]!r}, not a number"
            )
    return table.dropna(axis=1, how="all")
