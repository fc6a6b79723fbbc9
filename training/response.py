"""Builds the response model from the nine checkpoint-blockade cohorts."""

from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pandas as pd

from leukoflow.learn.response_model import GENES, Outcomes, fit_response, held_out_aucs
from leukoflow.options import BulkOptions
from leukoflow.stages.bulk.predict_response import log_expression
from leukoflow.stages.bulk.qc import open_table
from leukoflow.store.model_folder import BUILT_IN
from leukoflow.store.response_model import save_response_model
from training.data import DATA


def peer_aucs() -> pd.DataFrame:
    return pd.read_csv(DATA / "peers" / "response_auc.tsv", sep="\t", index_col="cohort")


def before_treatment(name: str) -> pd.Series:
    """Who responded, by sample."""
    samples = pd.read_csv(DATA / "cohorts" / name / "samples.tsv", sep="\t", dtype={"sample": str}, index_col="sample")
    return samples.loc[samples["timepoint"] == "pre", "response"].dropna() == 1


def cohorts() -> dict[str, Outcomes]:
    found = {}
    for name in peer_aucs().index:
        with ExitStack() as stack:
            table = open_table(DATA / "cohorts" / name / "expression.parquet", BulkOptions(), None, None, 1, stack)
            responded = before_treatment(name)
            rows = pd.Index(table.table.samples).get_indexer(responded.index)
            found[name] = Outcomes(log_expression(table, GENES)[rows], table.genes.covers(GENES), responded.to_numpy())
    return found


def build(seed: int, workers: int) -> None:
    named = cohorts()
    auc = round(float(np.mean(held_out_aucs(list(named.values()), seed))), 3)
    save_response_model(
        BUILT_IN / "response",
        replace(fit_response(list(named.values())), measured_auc=auc),
        {"trained_on": list(named)},
    )
