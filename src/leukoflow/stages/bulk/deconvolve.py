"""Estimates each bulk sample's cell shares, with their intervals."""

import numpy as np
import pyarrow as pa

from leukoflow.cell_types import knows_immune
from leukoflow.errors import InputError
from leukoflow.methods.bulk import MIN_MARKERS, BulkModel
from leukoflow.parallel import in_order
from leukoflow.store.abundance import Abundance
from leukoflow.store.bulk_tables import Expression

_BLOCK = 32
"""Samples at a time: few enough for the regression to stay in the processor's cache."""


def deconvolve(expression: Expression, model: BulkModel, threads: int) -> Abundance:
    linear, measured = expression.on(model.genes)

    if (flat := np.ptp(linear[:, measured], axis=1) == 0).any():
        raise InputError(f"no marker gene is expressed in {expression.samples[int(flat.argmax())]!r}")

    def estimate(start: int) -> np.ndarray:
        return np.column_stack(model.estimate(linear[start : start + _BLOCK], measured))

    results = np.vstack(list(in_order(estimate, range(0, len(linear), _BLOCK), threads))).round(7)
    shares, low, high = (dict(zip(model.outputs, part.T, strict=True)) for part in np.split(results[:, :-1], 3, axis=1))
    markers = dict(zip(model.outputs, (model.markers & measured).sum(axis=1).tolist(), strict=True))
    unknown = {name for name in model.outputs if markers[name] < MIN_MARKERS and name != "infiltration"}
    unknown |= set() if knows_immune(model.types) else {"infiltration"}
    columns = {"sample": pa.array(expression.samples, pa.string()), **shares, "fit": results[:, -1].round(3)}
    for name in model.outputs:
        columns |= {f"{name}_low": low[name], f"{name}_high": high[name]}
    for name in unknown:
        columns |= dict.fromkeys((name, f"{name}_low", f"{name}_high"), pa.nulls(len(linear), pa.float64()))
    types = [
        {
            "name": name,
            "is_type": name in model.types,
            "markers_measured": markers[name],
            "marker_coverage": round(float(coverage), 2),
        }
        | model.grades.get(name, {"grade": "unchecked", "validation_r": None})
        for name, coverage in zip(model.outputs, model.coverage(measured), strict=True)
    ]
    return Abundance(
        pa.table(columns), expression.record | {"types": types, "parents": model.parents(), "values": "shares of cells"}
    )
