from pathlib import Path

import anndata
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

import leukoflow
from tests.helpers import command

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
EXAMPLE_OPTIONS = [
    "--input",
    EXAMPLES / "samplesheet.csv",
    "--metadata",
    EXAMPLES / "metadata.csv",
    "--analysis",
    EXAMPLES / "analysis.toml",
]
TUMOURS = EXAMPLES / "tcga_colorectal_12.tsv.gz"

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


@pytest.fixture(scope="session")
def tumours():
    """RSEM counts of twelve colorectal tumours."""
    return pd.read_csv(TUMOURS, sep="\t", index_col=0, keep_default_na=False)


@pytest.fixture(scope="session")
def abundance(tumours):
    return leukoflow.deconvolve(tumours)


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    out = tmp_path_factory.mktemp("example")
    command("run", *EXAMPLE_OPTIONS, "--outdir", out)
    return out
