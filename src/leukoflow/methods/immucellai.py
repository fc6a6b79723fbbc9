"""ImmuCellAI (Miao 2020). Its values are relative scores that depend on the other samples, and are not shares."""

from dataclasses import dataclass

import numpy as np

INFILTRATING = ("B", "CD4_T", "CD8_T", "DC", "Macrophage", "Monocyte", "Neutrophil", "NK")
LAYERS = {
    **dict.fromkeys(("CD4_naive", "Tr1", "nTreg", "iTreg", "Th1", "Th2", "Th17", "Tfh"), ("CD4_T",)),
    **dict.fromkeys(("CD8_naive", "Tc", "Tex", "MAIT"), ("CD8_T",)),
    **dict.fromkeys(("Tcm", "Tem"), ("CD4_T", "CD8_T")),
}
"""The second layer, with each subset's parents. Unlike our own vocabulary, it has MAIT cells under CD8."""
_EXPONENT = 0.25


@dataclass(frozen=True)
class ResponseSvm:
    """The training set. The machine is fitted afresh at each use, as in the authors' program."""

    features: list[str]
    abundances: np.ndarray
    responded: np.ndarray
    measured_auc: float | None

    def predict(self, abundances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A regression on 1 for no response and 2 for response, and a classifier's call, with e1071's defaults."""
        from sklearn.svm import SVC, SVR

        mean = self.abundances.mean(axis=0)
        spread = np.maximum(self.abundances.std(axis=0, ddof=1), 1e-12)
        known = (self.abundances - mean) / spread
        new = (abundances - mean) / spread
        target = self.responded + 1.0
        standard = SVR(gamma="auto").fit(known, (target - target.mean()) / target.std(ddof=1)).predict(new)
        return standard * target.std(ddof=1) + target.mean(), SVC(gamma="auto").fit(known, self.responded).predict(new)


@dataclass(frozen=True)
class Immucellai:
    types: list[str]
    genes: list[str]
    markers: np.ndarray
    """Types by genes."""
    reference: np.ndarray
    """Types by genes, log2."""
    compensation: np.ndarray
    parents: dict[str, list[str]]
    """Of the types in the second layer."""
    svm: ResponseSvm | None
    own_names: bool = False
    """Whether genes match a file's own symbols and keep its order, as in the authors' program."""
    digest: str = ""

    def enrichment(self, log_expression: np.ndarray, columns: np.ndarray, types: np.ndarray) -> np.ndarray:
        """Samples by `types`. `columns` says which of the signature's genes each column of the expression is."""
        markers = self.markers[np.ix_(types, columns)]
        kept = markers.any(axis=0)
        with np.errstate(divide="ignore"):
            weights = np.where(markers, 1 / self.reference[np.ix_(types, columns)], 0).sum(axis=0)
        return ssgsea(log_expression[:, kept] * weights[kept], markers[:, kept])

    def _abundance(self, log_expression: np.ndarray, columns: np.ndarray, types: np.ndarray) -> np.ndarray:
        from scipy.optimize import nnls

        scores = self.enrichment(log_expression, columns, types)
        scores = scores - scores.min(axis=0) if len(scores) >= 3 else np.maximum(scores, 0)
        return np.array([nnls(self.compensation[np.ix_(types, types)], row)[0] for row in scores])

    def flat(self, log_expression: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Samples by types, and last the infiltration score."""
        abundance = self._abundance(log_expression, columns, np.arange(len(self.types)))
        standard = set(INFILTRATING) <= set(self.types)
        counted = [name in INFILTRATING if standard else name not in self.parents for name in self.types]
        return np.column_stack([abundance, _infiltration(abundance[:, counted])]).round(3)

    def layered(self, log_expression: np.ndarray, columns: np.ndarray) -> np.ndarray:
        second = np.array([name in self.parents for name in self.types])
        result = np.zeros((len(log_expression), len(second)))
        broad = self._abundance(log_expression, columns, np.flatnonzero(~second))
        result[:, ~second] = broad / np.maximum(broad.sum(axis=1, keepdims=True), 1e-12)
        if second.any():
            subsets = self._abundance(log_expression, columns, np.flatnonzero(second))
            of_parents = np.array(
                [np.isin(self.types, self.parents[name]) for name in self.types if name in self.parents]
            )
            result[:, second] = (
                subsets
                / np.maximum(subsets.sum(axis=1) + _infiltration(subsets), 1e-12)[:, None]
                * (result @ of_parents.T)
            )
        return np.column_stack([result, _infiltration(broad)]).round(3)


def _infiltration(abundance: np.ndarray) -> np.ndarray:
    total = abundance.sum(axis=1)
    return np.asarray(0.9 * total / max(total.max(), 1e-12))


def ssgsea(values: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Samples by sets, as GSVA 1.46 scores them. gseapy's does not truncate tied ranks, and so cannot match it.

    The running sum has a closed form: a gene at position p of n adds its step to n - p + 1 points of the walk.
    """
    from scipy.stats import rankdata

    ranks, genes = rankdata(values, axis=1).astype(int), values.shape[1]
    points = genes - np.argsort(np.argsort(-ranks, axis=1, kind="stable"), axis=1)
    weights, members = ranks**_EXPONENT, members.astype(float)
    inside = (weights * points) @ members.T / (weights @ members.T)
    scores = inside - (genes * (genes + 1) / 2 - points @ members.T) / (genes - members.sum(axis=1))
    return np.asarray(scores / np.ptp(scores))
