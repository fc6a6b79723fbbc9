"""Draws the genes and pathways that change within cell types."""

import pandas as pd

from leukoflow.report.overview import in_sentence
from leukoflow.report.parts import Answer, Chart, Column, Drawn, Part, Table, counted, numbers, plain

PATHWAYS_LISTED, MOST_HEATMAP_COLUMNS = 5, 60


def changed_genes(answer: Answer) -> Drawn:
    if (genes := answer.tables.get("genes")) is None:
        return [], []
    changed, by = genes[genes["changed"]], ["cell_type", "comparison"]
    counts = genes.assign(up=genes["changed"] & (genes["log2_change"] > 0)).groupby(by, sort=False)
    counts = counts.agg(
        samples=("samples", "first"), tested=("gene", "size"), changed=("changed", "sum"), up=("up", "sum")
    )
    counts["top"] = changed.groupby(by)["gene"].agg(lambda names: ", ".join(names[:8]))
    columns = [Column("cell_type", "Type"), Column("comparison", "Comparison")]
    figures = [Column(key, key.capitalize(), ",d") for key in ("samples", "tested", "changed", "up")]
    parts: list[Part] = [
        Table(counts.reset_index(), [*columns, *figures, Column("top", "Strongest")], "Genes within each type")
    ]
    if answer.charts:
        parts += [
            _heatmap(f"Top genes in {in_sentence(name)}: {comparison}", rows)
            for (name, comparison), rows in answer.tables["heatmap"].groupby(by, sort=False)
        ]
    if changed.empty:
        return ["no gene changes clearly within a cell type."], parts
    (most, comparison), number = counts["changed"].idxmax(), counts["changed"].max()
    finding = f"most genes change in {in_sentence(most)} ({counted(number, 'gene')}, {comparison})"
    if (pathways := answer.tables.get("pathways")) is not None and len(found := answer.significant(pathways)):
        listed = found.groupby([*by, "collection"], sort=False).head(PATHWAYS_LISTED)
        columns += [
            Column("pathway", "Pathway"),
            Column("direction", "Way"),
            Column("fdr", "FDR", ".2g"),
            Column("coverage", "Coverage", ".0%"),
            Column("genes", "Strongest genes"),
        ]
        shown = listed.assign(
            pathway=listed["pathway"].str.replace("_", " "), genes=listed["genes"].str.split().str[:6].str.join(", ")
        )
        parts.append(Table(shown, columns, "Pathways among the changed genes"))
        if len(own := shown[(shown["cell_type"] == most) & (shown["comparison"] == comparison)]):
            finding += f", led by the pathway {own['pathway'].iloc[0]} ({own['direction'].iloc[0]})"
    return [f"{finding}."], parts


def _heatmap(title: str, cells: pd.DataFrame) -> Chart:
    order = cells.drop_duplicates("sample").sort_values("group", kind="stable")
    scores = cells.pivot(index="gene", columns="sample", values="z_score").loc[cells["gene"].unique(), order["sample"]]
    trace = {
        "type": "heatmap",
        "x": [plain(f"{group}: {sample}") for group, sample in zip(order["group"], order["sample"], strict=True)],
        "y": list(scores.index),
        "z": [numbers(row, 2) for row in scores.to_numpy()],
        "zmin": -2,
        "zmax": 2,
        "colorscale": [[0, "#2166ac"], [0.5, "#f7f7f7"], [1, "#b2182b"]],
        "colorbar": {"title": {"text": "z-score", "side": "right"}, "thickness": 12},
        "hovertemplate": "%{y} in %{x}: %{z}<extra></extra>",
    }
    axes = {
        "xaxis": {"type": "category", "nticks": MOST_HEATMAP_COLUMNS},
        "yaxis": {"type": "category", "autorange": "reversed", "dtick": 1},
    }
    return Chart(title, [trace], {"height": 130 + 15 * len(scores), **axes})
