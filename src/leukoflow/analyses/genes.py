"""Genes and pathways within a cell type, tested by patient on pseudobulk counts."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from leukoflow.analyses import Tables
from leukoflow.analyses.columns import NotEnoughData
from leukoflow.analyses.designs import GroupDesign, Selection
from leukoflow.questions import Question
from leukoflow.statistics.linear import adjust, moderated_tests

FEWEST_CELLS = 10
"""Of a type, for a sample to count in its tests."""
HEATMAP_GENES, HEATMAP_TYPES = 24, 3
PATHWAY_SIZES = 10, 500

Pseudobulk = Callable[[str, list[str]], pd.DataFrame]
"""From a type and samples, to samples by the genes that all of them measured."""
GeneSets = dict[str, dict[str, list[str]]]
"""By collection, then by pathway."""


def log_cpm(counts: pd.DataFrame, smallest_group: int) -> pd.DataFrame:
    """Of the genes that reach ten counts, in a median sample's terms, in as many samples as the smallest group has.

    Sizes are evened out by each sample's median ratio to the mean, so that a few huge genes do not shift the rest.
    """
    totals = counts.to_numpy().sum(axis=1, dtype=np.float64, keepdims=True)
    needed = smallest_group if smallest_group <= 10 else 10 + 0.7 * (smallest_group - 10)
    fewest_counts = 10 * np.where(totals, totals / np.median(totals), 1)
    kept = counts.loc[:, (counts.to_numpy() >= fewest_counts).sum(axis=0) >= needed]
    if kept.shape[1] < 30:
        return kept.iloc[:, :0]
    shares = kept.to_numpy() / totals
    usual = shares.mean(axis=0)
    high = shares[:, usual >= np.median(usual)]
    ratios = np.where(high > 0, high / high.mean(axis=0), np.nan)
    factors = np.nanmedian(ratios, axis=1, keepdims=True)
    shares *= 1e6 * factors.mean() / factors
    shares += 2e6 / np.median(totals)
    return pd.DataFrame(np.log2(shares, out=shares), kept.index, kept.columns, copy=False)


def _by_unit(counts: pd.DataFrame, unit: pd.Index) -> pd.DataFrame:
    counts.index = unit
    return counts.groupby(level=0).sum() if unit.has_duplicates else counts


def compare_genes(
    selection: Selection, design: GroupDesign, cells: pd.DataFrame, pseudobulk: Pseudobulk, gene_sets: GeneSets
) -> Tables:
    """`cells` is samples by types."""
    question = selection.question
    units = design.units
    members = design.units["members"].explode()
    tables: dict[str, list[pd.DataFrame]] = {"genes": [], "pathways": [], "heatmap": []}
    for cell_type in cells:
        enough = cells.loc[members, cell_type].set_axis(members.index).groupby(level=0).sum().to_numpy() >= FEWEST_CELLS
        smallest = int(units.assign(enough=enough).groupby(["group", "time"])["enough"].sum().min())
        if smallest < 2:
            continue
        counted = members[enough[members.index]]
        values = log_cpm(_by_unit(pseudobulk(cell_type, list(counted)), counted.index), smallest)
        if values.empty:
            continue
        adjusted, tested = design.adjusted[enough], design.tested[enough]
        tests = moderated_tests(values.to_numpy(), adjusted, tested, trend=True)
        for number, comparison in enumerate(design.comparisons):
            columns = {"log2_change": tests.effect, "low": tests.low, "high": tests.high, "p_value": tests.p_value}
            genes = pd.DataFrame(
                {"gene": values.columns, "samples": len(values), "mean_log2_cpm": values.mean().to_numpy()}
                | {name: array[:, number] for name, array in columns.items()}
            )
            genes = (
                genes.assign(fdr=adjust(genes["p_value"]))
                .dropna(subset="p_value")
                .sort_values("p_value", kind="stable")
            )
            if genes.empty:
                continue
            genes["changed"] = (genes["fdr"] < question.gene_fdr) & (
                genes["log2_change"].abs() > question.gene_log2_change
            )
            top = values[genes["gene"].head(HEATMAP_GENES)]
            heatmap = (
                ((top - top.mean()) / top.std())
                .assign(**units.loc[enough, ["sample", "group"]])
                .melt(["sample", "group"], var_name="gene", value_name="z_score")
            )
            found = {"genes": genes, "heatmap": heatmap, "pathways": _pathways(genes, gene_sets, question)}
            for name, table in found.items():
                tables[name] += [table.assign(cell_type=cell_type, comparison=comparison)] if len(table) else []
    if not tables["genes"]:
        raise NotEnoughData(f"no type has {FEWEST_CELLS} cells and enough counts in two samples of each group")
    selection.notes.append(f"Genes were tested in the samples that have {FEWEST_CELLS} cells of a type.")
    found = {name: pd.concat(parts) for name, parts in tables.items() if parts}
    strongest = (
        found["genes"].groupby(["cell_type", "comparison"], sort=False)["changed"].sum().nlargest(HEATMAP_TYPES).index
    )
    found["heatmap"] = found["heatmap"][found["heatmap"].set_index(["cell_type", "comparison"]).index.isin(strongest)]
    return {name: table[["cell_type", "comparison", *table.columns[:-2]]] for name, table in found.items()}


def _pathways(genes: pd.DataFrame, gene_sets: GeneSets, question: Question) -> pd.DataFrame:
    """Over-representation of the changed genes among the tested ones.

    Ranking all genes and permuting them would treat correlated genes as independent, and find pathways in shuffled
    groups. Starting from genes that passed a test by patient does not.
    """
    if not genes["changed"].any():
        return pd.DataFrame()
    import gseapy

    background, parts = set(genes["gene"]), []
    for collection, pathways in gene_sets.items():
        tested = {
            name: own
            for name, listed in pathways.items()
            if PATHWAY_SIZES[0] <= len(own := background.intersection(listed)) <= PATHWAY_SIZES[1]
        }
        for direction, sign in (("up", 1), ("down", -1)):
            changed = genes.loc[genes["changed"] & (np.sign(genes["log2_change"]) == sign), "gene"].tolist()
            hits = {name: [gene for gene in changed if gene in own] for name, own in tested.items()}
            if not (hit := {name: sorted(tested[name]) for name, own in hits.items() if own}):
                continue
            found = gseapy.enrich(changed, hit, background=sorted(background), no_plot=True).results.set_index("Term")
            p_values = found["P-value"].reindex(list(tested), fill_value=1.0)
            table = pd.DataFrame(
                {
                    "collection": collection,
                    "direction": direction,
                    "pathway": list(tested),
                    "p_value": p_values.to_numpy(),
                    "fdr": adjust(p_values),
                }
            )
            table[["size", "tested", "changed"]] = [
                (len(pathways[name]), len(tested[name]), len(hits[name])) for name in tested
            ]
            table = table.assign(
                coverage=table["changed"] / table["size"], genes=[" ".join(own) for own in hits.values()]
            )
            parts.append(table[table["coverage"] > question.pathway_coverage].sort_values("p_value", kind="stable"))
    return pd.concat(parts) if parts else pd.DataFrame()
