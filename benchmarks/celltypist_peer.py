"""Runs the real CellTypist package from file to file."""

import sys

import celltypist
import numpy as np
import scanpy


def pickle_model(weights: str, out: str) -> None:
    """Makes its model from the published weights."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    arrays = np.load(weights)
    classifier = LogisticRegression()
    scaler = StandardScaler()
    classifier.coef_ = arrays["coef"].astype(float)
    classifier.intercept_ = arrays["intercept"].astype(float)
    classifier.classes_ = arrays["classes"].astype(object)
    classifier.features = arrays["genes"].astype(object)
    scaler.mean_ = arrays["mean"].astype(float)
    scaler.scale_ = arrays["scale"].astype(float)
    scaler.var_, classifier.n_features_in_ = scaler.scale_**2, len(classifier.features)
    celltypist.models.Model(
        classifier, scaler, {"date": "", "details": "", "url": "", "source": "", "version": ""}
    ).write(out)


def label(matrix: str, model: str, out: str) -> None:
    cells = scanpy.read_h5ad(matrix)
    scanpy.pp.normalize_total(cells, target_sum=1e4)
    scanpy.pp.log1p(cells)
    celltypist.annotate(cells, model=celltypist.models.Model.load(model)).predicted_labels.to_csv(out, sep="\t")


if __name__ == "__main__":
    label(*sys.argv[1:])
