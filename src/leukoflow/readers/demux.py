"""Says which sample each cell of a pooled run belongs to."""

from collections import Counter
from itertools import compress
from pathlib import Path

import numpy as np

from leukoflow.errors import InputError, listing, reading
from leukoflow.readers.matrix import CellMatrix
from leukoflow.readers.sheets import column_key, read_rows

_BARCODE_COLUMNS = ("barcode", "cell_barcode", "cell", "barcodes")
_SAMPLE_COLUMNS = ("assignment", "best", "best.guess", "donor_id", "feature_call", "sample", "sample_id", "demux_id")
_STATUS_COLUMNS = ("status", "droplet.type")
_DOUBLET, _UNASSIGNED = "\0doublet", "\0unassigned"
_NOT_SAMPLES = dict.fromkeys(("doublet", "multiplet", "dbl"), _DOUBLET) | dict.fromkeys(
    ("", "unassigned", "negative", "blank", "blanks", "amb", "ambiguous"), _UNASSIGNED
)


def select_cells(
    matrix: CellMatrix, demux: Path | str, demux_id: str, cells: np.ndarray
) -> tuple[np.ndarray, dict[str, int]]:
    """Which of `cells` are this sample's, and how many of the run's are doublets across samples or unassigned.

    `demux` is a barcode table, or the name of a column of the matrix's own.
    """
    if isinstance(demux, Path):
        with reading(demux):
            calls = _by_barcode(read_rows(demux, _BARCODE_COLUMNS + _SAMPLE_COLUMNS), matrix.barcodes.to_pylist())
    elif (column := matrix.cell_column(demux)) is not None:
        calls = [_NOT_SAMPLES.get(call.lower(), call) if call != demux_id else call for call in column]
    else:
        raise InputError(f"it has no column {demux!r} that describes its cells, and there is no such barcode table")
    counts = Counter(compress(calls, cells))
    if not counts[demux_id]:
        samples = sorted(counts.keys() - {_DOUBLET, _UNASSIGNED})
        raise InputError(f"no cell belongs to {demux_id!r}. Set demux_id to one of {listing(samples)}")
    mine = cells & np.array([call == demux_id for call in calls])
    return mine, {"pool_doublets": counts[_DOUBLET], "pool_unassigned": counts[_UNASSIGNED]}


def _by_barcode(rows: list[list[str]], barcodes: list[str]) -> list[str]:
    header = [column_key(name) for name in rows[0]]

    def column(names: tuple[str, ...], default: int | None) -> int | None:
        return next((header.index(name) for name in names if name in header), default)

    barcode, status = column(_BARCODE_COLUMNS, 0), column(_STATUS_COLUMNS, None)
    sample = column(_SAMPLE_COLUMNS, 1 if len(header) == 2 else None)
    if sample is None or barcode is None:
        raise InputError(f"it needs a column of samples, named one of {listing(_SAMPLE_COLUMNS)}")
    calls: dict[str, str] = {}
    for row in rows if len(header) == 2 else rows[1:]:  # two columns may come without a header
        call = _call(row[sample], "" if status is None else row[status], header[sample])
        if calls.setdefault(row[barcode], call) != call:
            raise InputError(f"it gives the barcode {row[barcode]!r} to two samples")
    if not any(name in calls for name in barcodes):
        calls = {name.removesuffix("-1"): call for name, call in calls.items()}
        barcodes = [name.removesuffix("-1") for name in barcodes]
    if not any(name in calls for name in barcodes):
        raise InputError(f"none of its barcodes ({listing(calls, 2)}) is in the matrix ({listing(barcodes, 2)})")
    return [calls.get(name, _UNASSIGNED) for name in barcodes]


def _call(sample: str, status: str, column: str) -> str:
    if column == "best":  # demuxlet: SNG-donor, DBL-donor-donor-0.5, AMB-...
        status, _, sample = sample.partition("-")
    elif column == "best.guess":  # popscle: donor,donor,0.00
        sample = sample.split(",")[0]
    elif column == "feature_call" and "|" in sample:
        status = "doublet"
    return (_NOT_SAMPLES.get(status.lower()) if status else None) or _NOT_SAMPLES.get(sample.lower(), sample)
