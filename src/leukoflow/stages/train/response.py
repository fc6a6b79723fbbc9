"""Fits and cross-validates a response model on the user's own outcomes."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from leukoflow.analyses.columns import RESPONDED, as_outcome, column
from leukoflow.errors import InputError, listing
from leukoflow.learn.response_model import GENES, Outcomes, fit_response, held_out_aucs
from leukoflow.options import BulkOptions
from leukoflow.readers.metadata import read_metadata
from leukoflow.stages.bulk.predict_response import log_expression
from leukoflow.stages.bulk.qc import open_table
from leukoflow.stages.train.inputs import trained_on
from leukoflow.store.response_model import save_response_model

FEWEST_OF_EACH = 5


def read_outcomes(labels: Path, label: str) -> pd.Series:
    """Who responded, by sample. Samples without an outcome are left out."""
    described = pd.DataFrame(read_metadata(labels, []))
    known = described[column(described, label) != ""]
    if "patient" in known and len(
        twice := known.loc[known["patient"].duplicated() & (known["patient"] != ""), "patient"]
    ):
        raise InputError(
            f"the patients {listing(twice.unique())} have two samples with an outcome. Keep each one's sample from "
            "before treatment"
        )
    return pd.Series(as_outcome(column(known, label), RESPONDED), known["sample"])


def outcomes_of(
    samples: list[str], responded: pd.Series, name: str, fewest: int = FEWEST_OF_EACH
) -> tuple[np.ndarray, np.ndarray]:
    """Which samples have an outcome, and those outcomes."""
    own = responded.reindex(samples)
    rows, outcomes = own.notna().to_numpy(), own.dropna().to_numpy(dtype=bool)
    if min(outcomes.sum(), (~outcomes).sum()) < fewest:
        raise InputError(
            f"{name} has {outcomes.sum()} responders and {(~outcomes).sum()} others in --labels, and needs {fewest} "
            "of each"
        )
    return rows, outcomes


def train_response(paths: Sequence[Path], labels: Path, label: str, out: Path, seed: int, threads: int) -> str:
    """Each file is a cohort."""
    responded, cohorts, seen = read_outcomes(labels, label), [], set[str]()
    for path in paths:
        with ExitStack() as stack:
            table = open_table(path, BulkOptions(), None, None, threads, stack)
            if twice := seen & set(table.table.samples):
                raise InputError(f"more than one table has {listing(sorted(twice))}")
            seen |= set(table.table.samples)
            rows, outcomes = outcomes_of(table.table.samples, responded, path.name)
            cohorts.append(Outcomes(log_expression(table, GENES)[rows], table.genes.covers(GENES), outcomes))
    aucs = held_out_aucs(cohorts, seed)
    model = replace(fit_response(cohorts), measured_auc=round(float(np.mean(aucs)), 3))
    save_response_model(out, model, trained_on(paths, seed) | {"held_out_aucs": np.round(aucs, 3).tolist()})
    return (
        f"Wrote a response model to {out}. Its mean AUC on the {'cohorts' if len(cohorts) > 1 else 'folds'} left out "
        f"is {model.measured_auc:.2f} ({', '.join(f'{auc:.2f}' for auc in aucs)}). It holds only for samples like "
        "those it learnt from."
    )
