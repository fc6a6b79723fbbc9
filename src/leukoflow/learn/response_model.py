"""Fits the response model: a logistic regression shrunk hard toward what the literature expects."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from leukoflow.methods.response import ResponseModel
from leukoflow.statistics.ranks import area_under_curve

# Each programme's genes, and the log odds that one standard deviation of it is expected to add.
PROGRAMMES = {
    "T-cell chemokines": (0.20, "CXCL9 CXCL10 CXCL11"),
    "Tumour-reactive T cells": (0.15, "CXCL13 PDCD1 LAG3 TIGIT"),
    "Cytotoxicity": (0.10, "CD8A CD8B GZMA GZMB PRF1 IFNG NKG7"),
    "Interferon gamma and antigen presentation": (0.10, "STAT1 IRF1 GBP1 GBP5 TAP1 PSMB9 CD274 IDO1"),
    "MHC class II": (0.05, "HLA-DRA HLA-DPA1 HLA-DPB1 HLA-DMB CIITA"),
    "B cells and lymphoid structures": (0.05, "MS4A1 CD79A CD19 MZB1 POU2AF1"),
    "Proliferation": (0.05, "MKI67 TOP2A CCNB1 CDK1 BUB1 RRM2"),
    "TGF beta and fibroblasts": (-0.15, "TGFB1 TGFBI ACTA2 TAGLN COL4A1 FAP POSTN LRRC15"),
    "SPP1 macrophages": (-0.10, "SPP1 TREM2 MARCO"),
    "Other macrophages": (-0.10, "CD163 CSF1R CD14 MRC1 VSIG4"),
    "Myeloid inflammation": (-0.10, "CXCL8 CXCL1 CXCL2 IL6 IL1B PTGS2"),
    "Angiogenesis": (-0.05, "VEGFA KDR ESM1 ANGPT2 FLT1"),
}
GENES = sorted({gene for _, genes in PROGRAMMES.values() for gene in genes.split()})
PRIOR_SPREAD = 0.1
"""How far a weight is thought to lie from its expected value. Tuning it on so few patients does worse."""


@dataclass(frozen=True)
class Outcomes:
    """One cohort's patients."""

    log_expression: np.ndarray
    measured: np.ndarray
    responded: np.ndarray

    def part(self, rows: np.ndarray) -> "Outcomes":
        return Outcomes(self.log_expression[rows], self.measured, self.responded[rows])


def fit_response(cohorts: list[Outcomes]) -> ResponseModel:
    """Each cohort has its own intercept and means, so that only differences between its patients count."""
    seen, size = np.array([cohort.measured for cohort in cohorts]), len(PROGRAMMES)
    programmes = np.array([np.isin(GENES, genes.split()) for _, genes in PROGRAMMES.values()]) & seen.any(axis=0)
    means = np.array([cohort.log_expression.mean(axis=0) for cohort in cohorts])
    model = ResponseModel(
        GENES, programmes, (means * seen).sum(axis=0) / np.maximum(seen.sum(axis=0), 1), np.zeros(size), 0.0, np.nan
    )
    levels = [model.levels(cohort.log_expression, cohort.measured) for cohort in cohorts]
    within = np.vstack([part - part.mean(axis=0) for part in levels])
    scale = np.where(within.std(axis=0) > 1e-9, within.std(axis=0), np.inf)
    design = np.hstack([within / scale, np.repeat(np.eye(len(cohorts)), [len(part) for part in levels], axis=0)])
    sign = np.where(np.concatenate([cohort.responded for cohort in cohorts]), 1, -1)
    expected = np.pad([weight for weight, _ in PROGRAMMES.values()], (0, len(cohorts)))
    spread = np.repeat([PRIOR_SPREAD, 3.0], [size, len(cohorts)])

    def loss(weights: np.ndarray) -> float:
        return float(
            np.logaddexp(0, -sign * (design @ weights)).sum() + (((weights - expected) / spread) ** 2).sum() / 2
        )

    best = minimize(loss, expected).x
    return replace(model, weights=(best[:size] / scale).round(5), intercept=round(float(best[size:].mean()), 5))


def held_out_aucs(cohorts: list[Outcomes], seed: int) -> list[float]:
    """Each cohort left out in turn. A single cohort is cut into five folds with responders in each."""
    splits = [(cohorts[:number] + cohorts[number + 1 :], cohort) for number, cohort in enumerate(cohorts)]
    if len(cohorts) == 1:
        from sklearn.model_selection import StratifiedKFold

        folds = StratifiedKFold(5, shuffle=True, random_state=seed).split(cohorts[0].responded, cohorts[0].responded)
        splits = [([cohorts[0].part(seen)], cohorts[0].part(unseen)) for seen, unseen in folds]
    return [
        area_under_curve(fit_response(seen).score(unseen.log_expression, unseen.measured), unseen.responded).effect
        for seen, unseen in splits
    ]
