"""Our tests beside R's on two TCGA cohorts, to six digits."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import leukoflow
from leukoflow.cell_types import TYPE_NAMES
from leukoflow.statistics.cox import cox
from leukoflow.statistics.linear import moderated_tests
from tests.helpers import command, need, public_data, read_tsv

TYPES = list(TYPE_NAMES)
QUESTIONS = """
[[questions]]
question = "wilcoxon"
test = "wilcoxon"
{groups}
[[questions]]
question = "moderated"
{groups}
[[questions]]
question = "spearman"
where = ["tissue=tumour"]
correlate = ["stage"]
covariates = ["age", "sex"]
[[questions]]
question = "pearson"
where = ["tissue=tumour"]
correlate = ["stage"]
correlation = "pearson"
covariates = ["age", "sex"]
[[questions]]
question = "cox"
where = ["tissue=tumour"]
survival_time = "os_days"
survival_event = "os_event"
covariates = ["age", "sex", "stage"]
"""


def r(*arguments):
    need(shutil.which("Rscript"), "R, with survival and limma")
    subprocess.run(["Rscript", *map(str, arguments)], check=True)


@pytest.mark.parametrize(
    ("cohort", "group", "reference"), [("tcga_coadread", "msi", "MSS"), ("tcga_chol", "tissue", "normal")]
)
def test_statistics_match_r(tmp_path, cohort, group, reference):
    folder = public_data("cohorts", cohort)
    shares = leukoflow.deconvolve(folder / "expression.parquet")[["sample", *TYPES]].reset_index(drop=True)
    shares.to_csv(tmp_path / "shares.csv", index=False)
    shares.merge(read_tsv(folder / "samples.tsv")).to_csv(tmp_path / "all.tsv", sep="\t", index=False)
    r(
        Path(__file__).with_name("reference.R"),
        tmp_path / "all.tsv",
        tmp_path / "r.tsv",
        ",".join(TYPES),
        group,
        reference,
    )
    groups = f'group = "{group}"\nreference = "{reference}"\npaired = {str(group == "tissue").lower()}'
    (tmp_path / "ask.toml").write_text(QUESTIONS.format(groups=groups))
    command(
        "compare",
        "--abundance",
        "shares.csv",
        "--metadata",
        folder / "samples.tsv",
        "--analysis",
        "ask.toml",
        "--outdir",
        "out",
        cwd=tmp_path,
    )
    composition, correlation, survival = (
        read_tsv(tmp_path / f"out/statistics/{name}.tsv") for name in ("composition", "correlation", "survival")
    )
    log_rank = survival.assign(question="log-rank", p_value=survival["log_rank_p_value"])
    ours = pd.concat(
        [composition, correlation, survival.rename(columns={"hazard_ratio": "effect"}), log_rank]
    ).set_index(["question", "measure"])
    theirs = pd.read_csv(tmp_path / "r.tsv", sep="\t", index_col=["test", "type"])
    assert len(theirs) == len(ours) == 6 * len(TYPES)
    np.testing.assert_allclose(ours.loc[theirs.index, "p_value"], theirs["p"], rtol=1e-6)
    np.testing.assert_allclose(
        ours.loc[theirs["effect"].dropna().index, "effect"], theirs["effect"].dropna(), rtol=1e-6
    )


def test_gene_tests_match_limma_trend(tmp_path, tumours):
    values = np.log2(tumours[tumours.min(axis=1) > 5].iloc[:2000] + 1)
    values.to_csv(tmp_path / "values.csv", index=False)
    script = (
        "fit <- limma::eBayes(limma::lmFit(read.csv('{0}/values.csv'), cbind(1, 1:12, rep(0:1, 6))), trend = TRUE); "
        "write(fit$p.value[, 3], '{0}/p', 1)"
    )
    r("-e", script.format(tmp_path))
    ours = moderated_tests(
        values.to_numpy().T, np.column_stack([np.ones(12), np.arange(12)]), np.tile([[0.0], [1.0]], (6, 1)), trend=True
    )
    np.testing.assert_allclose(ours.p_value[:, 0], np.loadtxt(tmp_path / "p"), rtol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_cox_matches_r_with_many_ties_and_a_skewed_share(tmp_path, seed):
    rng = np.random.default_rng(seed)
    design = np.column_stack([rng.lognormal(0, 2, 120), rng.normal(size=120), rng.random(120) < 0.2])
    time = np.ceil(rng.exponential(4 * np.exp(-0.3 * np.log(design[:, 0]) - design[:, 1])))
    event = rng.random(120) < 0.7
    pd.DataFrame(design).assign(time=time, event=1 * event).to_csv(tmp_path / "in.csv", index=False)
    script = (
        "library(survival); fit <- coxph(Surv(time, event) ~ ., read.csv('{0}/in.csv'), eps = 1e-11); "
        "s <- summary(fit); "
        "write(sprintf('%.15g', c(fit$loglik, t(cbind(s$conf.int[, -2], s$coefficients[, 5])))), '{0}/out')"
    )
    r("-e", script.format(tmp_path))
    null, fit = cox(time, event, design[:, :0], 0), cox(time, event, design, 3)
    ours = [null.log_likelihood, fit.log_likelihood, *np.ravel(fit.terms)]
    np.testing.assert_allclose(ours, np.loadtxt(tmp_path / "out"), rtol=1e-6)


def test_cox_matches_r_when_a_category_has_one_patient(tmp_path):
    """That patient dies first, is censored before any death, or is censored last."""
    rng, rows, ours = np.random.default_rng(0), [], []
    for case in range(60):
        x, event = rng.normal(size=60), rng.random(60) < 0.7
        time, lone = 1 + rng.exponential(np.exp(-0.6 * x)), np.arange(60) == 0
        time[0], event[0] = ((0.5, True), (0.5, False), (1e3, False))[case % 3]
        rows.append(pd.DataFrame({"case": case, "time": time, "event": 1 * event, "x": x})[~lone])
        ours.append(cox(time, event, np.column_stack([x, lone]), 1).terms[0])
    # The category's own hazard ratio is 0, infinite or undefined, which leaves the fit of the other patients.
    pd.concat(rows).to_csv(tmp_path / "in.csv", index=False)
    script = (
        "library(survival); all <- read.csv('{0}/in.csv'); "
        "fits <- lapply(split(all, all$case), function(d) summary(coxph(Surv(time, event) ~ x, d, eps = 1e-11))); "
        "write(sapply(fits, function(s) c(s$conf.int[, -2], s$coefficients[, 5])), '{0}/out', 4)"
    )
    r("-e", script.format(tmp_path))
    np.testing.assert_allclose(ours, np.loadtxt(tmp_path / "out"), rtol=1e-4)


@pytest.mark.parametrize("place", [0, 1])
def test_a_type_that_orders_the_deaths_exactly_has_no_hazard_ratio(place):
    time, design = np.arange(40.0), np.random.default_rng(0).normal(size=(40, 2))
    design[:, place] = time < 5
    assert cox(time, np.ones(40, dtype=bool), design, 2) is None
