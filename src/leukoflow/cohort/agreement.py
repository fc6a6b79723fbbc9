"""Sets the two assays side by side for specimens that have both."""

import pandas as pd

from leukoflow.cell_types import NON_IMMUNE, TYPE_NAMES


def agreement(composition: pd.DataFrame, samples: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Specimens match by a `specimen` column, or else by sample id.

    Shares are of immune cells, as sorting sets the rest.
    """
    specimen = samples.get("specimen", samples["sample"]).replace("", None).fillna(samples["sample"])
    rows = composition.merge(samples[["sample", "assay"]].assign(specimen=specimen), on=["sample", "assay"])
    immune = rows.set_index(["assay", "specimen"])[[name for name in TYPE_NAMES if name != NON_IMMUNE]].astype(float)
    shares = (
        immune.div(immune.sum(axis=1), axis=0)
        .groupby(["assay", "specimen"], sort=False)
        .mean()
        .rename_axis(columns="measure")
    )
    pairs = (
        shares.stack()
        .unstack("assay")
        .reindex(columns=["single_cell", "bulk"])
        .dropna()
        .reset_index()
        .rename_axis(columns=None)
    )
    if pairs.empty:
        return {}
    by_type = [
        {"measure": name, "specimens": len(own), "mean_difference": (own["bulk"] - own["single_cell"]).mean()}
        | {
            "r": own["bulk"].corr(own["single_cell"])
            if len(own) > 2 and own[["bulk", "single_cell"]].nunique().min() > 1
            else None
        }
        for name, own in pairs.groupby("measure", sort=False)
    ]
    return {"agreement": pairs.round(6), "agreement_by_type": pd.DataFrame(by_type).round(4)}
