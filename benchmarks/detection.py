"""Converts every set to the other forms that users have, and measures how far the result moves."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

import leukoflow
from benchmarks.markdown import show
from leukoflow.cell_types import SUBSET_NAMES, TYPE_NAMES
from leukoflow.genes import gene_table, lengths_of, map_genes
from training.data import DATA, labelled_cells, manifest

MOST_CELLS = 1000


def _renamed(genes: list[str]) -> dict[str, list[str]]:
    symbols = map_genes(genes).symbols
    ensembl, entrez = (gene_table().column(name) for name in ("ensembl_id", "entrez_id"))
    return {
        "Ensembl ids with versions": [f"{ensembl[symbol]}.7" if symbol in ensembl else "novel" for symbol in symbols],
        "Entrez ids": [entrez.get(symbol, "novel") for symbol in symbols],
        "names through R": [gene.replace("-", ".") for gene in genes],
        "GRCh38_ prefix": [f"GRCh38_{gene}" for gene in genes],
    }


def cell_forms(counts: sparse.csr_array, genes: list[str]) -> Iterator[tuple[str, sparse.csr_array, list[str]]]:
    scaled = sparse.csr_array(counts / np.maximum(counts.sum(axis=1), 1)[:, None])
    jittered = counts.copy()
    jittered.data = jittered.data * np.random.default_rng(0).uniform(0.9, 1, counts.nnz)
    yield from ((name, counts, names) for name, names in _renamed(genes).items())
    yield "genes in rows", counts.T, genes
    yield "per million", scaled * 1e6, genes
    yield "fractional counts", jittered, genes
    for name, total, base in (("ln, 10,000", 1e4, np.e), ("log2, a million", 1e6, 2), ("log10, 10,000", 1e4, 10)):
        yield name, (scaled * total).log1p() / np.log(base), genes
    yield "ln, two decimals", sparse.csr_array((scaled * 1e4).log1p().toarray().round(2)), genes


def bulk_forms(table: pd.DataFrame, units: str) -> Iterator[tuple[str, pd.DataFrame]]:
    yield from ((name, table.set_axis(names)) for name, names in _renamed(list(table.index)).items())
    yield "genes in columns", table.T
    if units.startswith("log2"):
        yield "logged or not", 2**table
        return
    yield "logged or not", np.log2(table + 1).round(2)
    if "counts" in units:
        per_base = table.div(lengths_of(map_genes(list(table.index)).symbols), axis=0)
        yield from (
            ("CPM", table / table.sum() * 1e6),
            ("FPKM", per_base / table.sum() * 1e9),
            ("TPM", per_base / per_base.sum() * 1e6),
        )


def main() -> None:
    rows = []
    for name in manifest("single_cell").index:
        cells = labelled_cells(name)
        counts = sparse.csr_array(cells.X[:: -(-len(cells) // MOST_CELLS)], dtype=np.float64)
        genes = list(cells.var_names)
        clean = leukoflow.classify(counts, genes)["cell_type"].fillna("")
        for form, values, names in cell_forms(counts, genes):
            try:
                rows.append((form, name, (leukoflow.classify(values, names)["cell_type"].fillna("") == clean).mean()))
            except leukoflow.InputError:
                rows.append((form, name, np.nan))
    _summarise("Single cells: share of labels unchanged", rows, "min")
    rows, shares = [], [*TYPE_NAMES, *SUBSET_NAMES]
    for folder in ("mixtures", "cohorts"):
        for name, units in manifest(folder)["units"].items():
            table = (
                pd.read_parquet(DATA / folder / name / "expression.parquet")
                .set_index("gene")
                .iloc[:, :30]
                .astype(float)
            )
            clean = leukoflow.deconvolve(table)[shares]
            for form, changed in bulk_forms(table, units):
                try:
                    rows.append((form, name, (leukoflow.deconvolve(changed)[shares] - clean).abs().max(axis=None)))
                except leukoflow.InputError:
                    rows.append((form, name, np.nan))
    _summarise("Bulk: largest change in a share", rows, "max")


def _summarise(title: str, rows: list[tuple[str, str, float]], worst: str) -> None:
    by_form = pd.DataFrame(rows, columns=["Form", "set", "value"]).set_index("set").groupby("Form", sort=False)["value"]
    refused = by_form.agg(lambda values: ", ".join(values.index[values.isna()]))
    show(
        title,
        pd.DataFrame(
            {
                "Sets": by_form.size(),
                "Mean": by_form.mean(),
                "Worst": by_form.agg(worst),
                "Worst set": by_form.agg(f"idx{worst}"),
                "Refused": refused,
            }
        ),
    )


if __name__ == "__main__":
    main()
