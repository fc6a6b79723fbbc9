"""Sets the response score beside the user's own outcomes."""

import pandas as pd

from leukoflow.analyses import Tables
from leukoflow.analyses.columns import RESPONDED, NotEnoughData, as_outcome
from leukoflow.analyses.designs import Selection
from leukoflow.statistics.ranks import area_under_curve, roc_curve


def check_response(selection: Selection, scores: pd.DataFrame | None) -> Tables:
    """`scores` is the response table, by sample."""
    if scores is None or selection.assay != "bulk":
        raise NotEnoughData("only bulk tumours have a response score")
    samples, name = selection.samples, str(selection.question.response)
    selection.samples = selection.drop(samples, ~samples["sample"].isin(scores.index), "it has no response score")
    units = selection.units([name], [])
    responded = as_outcome(units[name], RESPONDED)
    if min(responded.sum(), (~responded).sum()) < 2:
        raise NotEnoughData(
            f"it needs two responders and two others, and there are {responded.sum()} and {(~responded).sum()}"
        )
    members, rows, curves = units["members"].explode(), [], []
    for predictor in ("score", "five_gene_mean"):
        values = scores.loc[members, predictor].set_axis(members.index).groupby(level=0).mean()
        if values.notna().all():
            area = area_under_curve(values.to_numpy(), responded)
            rows.append(
                {
                    "predictor": predictor,
                    "patients": len(units),
                    "responders": responded.sum(),
                    "auc": area.effect,
                    "low": area.low,
                    "high": area.high,
                    "p_value": area.p_value,
                    "measured_auc": scores["measured_auc"].iloc[0] if predictor == "score" else None,
                }
            )
            false, true = roc_curve(values.to_numpy(), responded)
            curves.append(
                pd.DataFrame({"predictor": predictor, "false_positive_rate": false, "true_positive_rate": true})
            )
    return {"response": pd.DataFrame(rows), "response_curves": pd.concat(curves)}
