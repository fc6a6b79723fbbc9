"""Draws training cells from references, distorted as another laboratory's would be."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from leukoflow.cell_types import NON_IMMUNE, TYPE_NAMES, State, lineage_of
from leukoflow.gene_sets import BUILT_IN, read_gene_sets
from leukoflow.learn.noise import Noise, shares
from leukoflow.learn.references import Reference
from leukoflow.learn.sampling import row_weights
from leukoflow.methods.cells import membership, normalise, types_of

BATCH = 48
"""Cells that share one draw of platform effects and of hidden genes."""
PROGRAMMES = ("INTERFERON_ALPHA_RESPONSE", "TNFA_SIGNALING_VIA_NFKB", "G2M_CHECKPOINT", "HYPOXIA")
"""Hallmark sets that cells of any type switch on, so that they must not decide a type."""
_FLOOR = 30
"""Counts per million added to both sides of a fold change, to damp those of faint genes."""


@dataclass(frozen=True)
class SimulatedCells:
    expression: sparse.csr_array
    allowed: np.ndarray
    doublet: np.ndarray
    batch_measured: np.ndarray

    def batch_of(self, rows: np.ndarray) -> np.ndarray:
        return rows // BATCH


class CellSimulator:
    """All references must be on the same genes."""

    def __init__(
        self, references: list[Reference], states: list[State], prior: dict[str, float], rng: np.random.Generator
    ) -> None:
        self.references, self.rng = references, rng
        self.weights = row_weights(references, states, prior)
        self.non_immune = np.array([state.cell_type == NON_IMMUNE for state in states])
        self.types = membership(states) > 0
        self.lineages = membership([State(lineage_of(state.cell_type)) for state in states]) > 0
        self.noise = Noise(len(references[0].genes), rng)
        self.tables = [number for number, reference in enumerate(references) if reference.kind == "profiles"]
        self.means = [reference.label_means() for reference in references]
        self.label_of = [np.unique(reference.allowed, axis=0, return_inverse=True)[1] for reference in references]
        if not set(types_of(states)) <= set(TYPE_NAMES):
            self.lineages = self._lineages_by_likeness()
        self.leukocyte_genes = self._leukocyte_genes()
        hallmark = read_gene_sets(BUILT_IN["hallmark"])
        self.programmes = [np.isin(references[0].genes, hallmark[f"HALLMARK_{name}"]) for name in PROGRAMMES]

    def _lineages_by_likeness(self) -> np.ndarray:
        """A user's own types may be close kin, whose doublets look like single cells."""
        weights = np.vstack([labels / labels.sum(axis=1, keepdims=True) for _, labels, _ in self.means])
        roots = np.sqrt(shares(weights.T @ np.vstack([means for means, _, _ in self.means])))
        count, lineage = connected_components((roots @ roots.T > 0.8) | (self.lineages @ self.lineages.T))
        return np.asarray(lineage[:, None] == np.arange(count))

    def _leukocyte_genes(self) -> np.ndarray:
        """Genes that some immune state expresses well above the non-immune cells of the same data set."""
        total, seen = np.zeros((2, len(self.non_immune), len(self.references[0].genes)))
        for reference, (means, labels, _) in zip(self.references, self.means, strict=True):
            outside = ~(labels @ ~self.non_immune)
            if outside.any():
                excess = np.log((means + _FLOOR) / (means[outside].mean(axis=0) + _FLOOR))
                total += labels[~outside].T @ excess[~outside]
                seen += labels[~outside].sum(axis=0)[:, None] * reference.measured
        return np.asarray((total / np.maximum(seen, 1)).max(axis=0) > 1)

    def draw(self, cells: int, doublet_tries: float) -> SimulatedCells:
        """That share of cells meets a random other, and joins it if their lineages differ."""
        totals = np.array([weight.sum() for weight in self.weights])
        sources = self.rng.choice(len(totals), size=-(-cells // BATCH), p=totals / totals.sum())
        expression, allowed, doublet, measured = zip(
            *(self._batch(source, doublet_tries) for source in sources), strict=True
        )
        return SimulatedCells(
            sparse.vstack(expression, format="csr"), np.vstack(allowed), np.concatenate(doublet), np.array(measured)
        )

    def _batch(self, source: int, doublet_tries: float) -> tuple[sparse.csr_array, np.ndarray, np.ndarray, np.ndarray]:
        rng, reference = self.rng, self.references[source]
        rows = rng.choice(len(reference.allowed), size=BATCH, p=self.weights[source] / self.weights[source].sum())
        values, allowed = reference.values[rows].toarray(), reference.allowed[rows]
        if reference.kind == "profiles":
            # A mean profile holds some of its neighbours' RNA, from ambient RNA or an impure sort.
            values = np.maximum(values - np.float32(0.3 * rng.random()) * values.mean(axis=0), 0.05 * values)
        elif self.tables and rng.random() < 0.6:
            self._graft(source, rows, values, allowed)
        self._make_aliens(values, allowed)
        counts = self._capture(reference, values)
        self._switch_on_programmes(counts, reference)
        doublet = self._make_doublets(counts, allowed, doublet_tries)
        if reference.kind != "read_cells" and rng.random() < 0.2:
            counts *= self.noise.lognormal(rng.uniform(0.4, 1.3), BATCH)  # amplification without UMIs
        visible = self._visible_genes()
        # Files often omit the genes that no cell expresses, so a reference's gaps are shown as zeros half the time.
        measured = visible & reference.measured if rng.random() < 0.5 or reference.measured.mean() < 0.7 else visible
        return normalise(sparse.csr_array(counts * visible)), allowed, doublet, measured

    def _graft(self, source: int, rows: np.ndarray, values: np.ndarray, allowed: np.ndarray) -> None:
        """Turn real cells into a related state, by the fold changes between the two states in a table of profiles.

        States known only from profiles would otherwise be learnt as "looks simulated", and never be called.
        """
        rng = self.rng
        table = self.rng.choice(self.tables)
        reference = self.references[source]
        means, labels, _ = self.means[table]
        weights = np.bincount(self.label_of[table], self.weights[table])
        lineages = labels @ self.lineages
        bursts = shares(self.noise.lognormal(0.8, BATCH)) * values.shape[1]
        for cell in np.flatnonzero((rng.random(BATCH) < 0.7) & ((allowed @ self.types).sum(axis=1) == 1)):
            if not (alike := labels @ allowed[cell]).any():
                continue
            related = weights * (lineages @ (allowed[cell] @ self.lineages))
            target = rng.choice(len(labels), p=related / related.sum())
            own = self.means[source].means[self.label_of[source][rows[cell]]]
            wanted = (own + _FLOOR) * (means[target] + _FLOOR) / (means[alike].mean(axis=0) + _FLOOR) - _FLOOR
            wanted = np.clip(wanted, 0, own + 3 * means[target]) * reference.measured
            total, present = values[cell].sum(), np.flatnonzero(values[cell])
            kept = np.minimum(wanted[present] / own[present], 1)
            added = np.maximum(wanted - own, 0) / 1e6 * bursts[cell]
            if reference.kind == "umi_cells":
                values[cell, present] = rng.binomial(np.rint(values[cell, present]).astype(np.int64), kept)
                values[cell] += rng.poisson(added * total)
            else:
                values[cell, present] *= np.where(rng.random(len(kept)) < np.sqrt(kept), np.sqrt(kept), 0)
                values[cell] += rng.poisson(added * 2000) * total / 2000
            allowed[cell] = labels[target]

    def _make_aliens(self, values: np.ndarray, allowed: np.ndarray) -> None:
        """Turn some cells into kinds that no reference has, so that the gate learns to ask for a leukocyte's genes.

        An alien is a cell with all its genes shuffled, or one without the genes of leukocytes and some others shuffled.
        """
        if not (self.non_immune.any() and self.leukocyte_genes.any()):
            return
        rng, genes = self.rng, values.shape[1]
        for row in np.flatnonzero(rng.random(BATCH) < 0.05):
            moved = np.arange(genes)
            if rng.random() < 0.6:
                values[row] *= ~self.leukocyte_genes | (rng.random(genes) < 0.03)
                moved = moved[~self.leukocyte_genes & (rng.random(genes) < rng.random())]
            values[row, moved] = values[row, rng.permutation(moved)]
            allowed[row] = self.non_immune

    def _capture(self, reference: Reference, values: np.ndarray) -> np.ndarray:
        """Molecules caught from each cell and from the ambient RNA, on a platform that favours genes of its own."""
        rng = self.rng
        platform = self.noise.lognormal((0.9 if reference.kind == "profiles" else 0.6) * rng.uniform(0.3, 1.3), 1)
        platform *= rng.random(platform.shape) > 0.15 * rng.random()
        own = shares(values * platform)
        ambient = np.float32(0.25 * rng.random()) * rng.random((BATCH, 1), dtype=np.float32) ** 2
        ambient = ambient * (rng.dirichlet(np.full(BATCH, 0.5)).astype(np.float32) @ own)
        depth = np.clip(rng.lognormal(np.log(800) + rng.normal(0, 0.7), 0.5, (BATCH, 1)), 80, 30000).astype(np.float32)
        if reference.kind == "profiles":
            own = shares(own * self.noise.lognormal(rng.uniform(0.5, 1.1), BATCH))
        if reference.kind == "read_cells" and rng.random() < 0.4:
            return own * np.float32(1000)
        if reference.kind != "umi_cells":
            return self._poisson((own + ambient) * depth)
        totals = values.sum(axis=1, keepdims=True)
        kept = np.minimum(1, np.maximum(6.0 ** -rng.uniform(-0.3, 1, (BATCH, 1)), 100 / (totals + 1)))
        cell, gene = np.nonzero(values)
        efficiency = kept[cell, 0] * platform[0, gene]
        counts = self._poisson(ambient * (totals * kept).astype(np.float32))
        thinned = rng.binomial(np.rint(values[cell, gene]).astype(np.int64), np.minimum(efficiency, 1))
        counts[cell, gene] += thinned * np.maximum(efficiency, 1)
        return counts

    def _poisson(self, expected: np.ndarray) -> np.ndarray:
        return self.rng.poisson(expected).astype(np.float32)

    def _switch_on_programmes(self, counts: np.ndarray, reference: Reference) -> None:
        totals = counts.sum(axis=1, keepdims=True)
        for programme in self.programmes:
            if self.rng.random() < 0.1:
                genes = np.flatnonzero(programme & reference.measured)
                pattern = shares(self.noise.lognormal(1.5, 1)[:, genes])
                counts[:, genes] += self._poisson(0.4 * self.rng.random((BATCH, 1)) ** 2 * totals * pattern)

    def _make_doublets(self, counts: np.ndarray, allowed: np.ndarray, tries: float) -> np.ndarray:
        lineages = allowed @ self.lineages
        partner = self.rng.permutation(BATCH)
        totals = counts.sum(axis=1) + 1
        smaller_share = np.minimum(totals, totals[partner]) / (totals + totals[partner])
        doublet = (
            ~(lineages & lineages[partner]).any(axis=1) & (smaller_share > 0.07) & (self.rng.random(BATCH) < tries)
        )
        counts[doublet] += counts[partner[doublet]]
        allowed[doublet] |= allowed[partner[doublet]]
        return np.asarray(doublet)

    def _visible_genes(self) -> np.ndarray:
        """All genes, another reference's, a random part, or a panel of well-expressed genes."""
        rng, genes, choice = self.rng, len(self.leukocyte_genes), self.rng.random()
        other = rng.integers(len(self.references))
        if choice < 0.53:
            return np.ones(genes, dtype=bool)
        if choice < 0.72:
            return self.references[other].measured
        if choice < 0.9:
            return np.asarray(rng.random(genes) > rng.uniform(0, 0.8))
        appeal = self.means[other].means.max(axis=0) * self.noise.lognormal(2, 1)[0] * (1 + 10 * self.leukocyte_genes)
        return np.asarray(appeal > np.quantile(appeal, rng.uniform(0.5, 0.9)))
