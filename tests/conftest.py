from pathlib import Path

import anndata
import pytest
from hypothesis import HealthCheck, settings

import leukoflow

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=15, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def kang():
    """600 real blood cells, with the labels of their authors."""
    return anndata.read_h5ad(EXAMPLES / "kang2018_ctrl.h5ad")


@pytest.fixture(scope="session")
def small(kang):
    cells = kang[:60].copy()
    cells.obs_names.name = cells.var_names.name = None
    return cells


@pytest.fixture(scope="session")
def clean(small):
    return leukoflow.classify(small)
