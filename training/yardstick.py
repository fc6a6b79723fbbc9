"""Chooses the genes by which the units of a bulk sample are recognised."""

import numpy as np
import pandas as pd

from leukoflow.genes import gene_table
from leukoflow.methods.units import Yardstick
from leukoflow.store.bulk_model import save_yardstick
from training.data import labelled_profiles

_IN_TPM = ("blueprint_encode", "hpa_single_cell")
"""Immune and other cells, from studies that none of the measured mixtures come from."""
_LENGTH_BANDS, _GENES_A_BAND = 12, 50


def build(seed: int, workers: int) -> None:
    tables = [labelled_profiles(name)[0].groupby(level=0).sum() for name in _IN_TPM]
    logs = [np.log(table / table.sum() * 1e6 + 1) for table in tables]
    genes = pd.DataFrame(
        {
            "level": logs[0].mean(axis=1),
            "unrest": sum(part.std(axis=1) for part in logs),
            "length": np.log(pd.Series(gene_table().lengths)),
        }
    ).dropna()
    genes = genes[genes["level"] > np.log(15)].sort_values("unrest", kind="stable")
    chosen = genes.groupby(pd.qcut(genes["length"], _LENGTH_BANDS), observed=True).head(_GENES_A_BAND).sort_index()
    save_yardstick(Yardstick(list(chosen.index), chosen["level"].to_numpy(), chosen["length"].to_numpy()))
