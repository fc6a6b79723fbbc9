"""The sections on sample quality, composition and marker genes."""

import numpy as np
import pandas as pd

from leukoflow.cell_types import SUBSETS, TYPES
from leukoflow.cohort.gather import Cohort
from leukoflow.report.parts import Chart, Column, Section, Table, counted, numbers, plain, type_colours

DESCRIPTIONS = {item.name: item.description for item in (*TYPES, *SUBSETS)}
ASSAY_NAMES = {"single_cell": "Single-cell", "bulk": "Bulk"}
MOST_LABELLED_BARS = 60

_QC_COLUMNS = {
    "single_cell": (
        Column("sample", "Sample"),
        Column("cells", "Cells", ",.0f"),
        Column("ok", "Confident", ",.0f"),
        Column("uncertain", "Uncertain", ",.0f"),
        Column("doublet", "Doublets", ",.0f"),
        Column("low_quality", "Low quality", ",.0f"),
        Column("empty_droplets", "Empty droplets", ",.0f"),
        Column("median_counts", "Median counts", ",.0f"),
        Column("median_genes", "Median genes", ",.0f"),
        Column("median_mito_percent", "Median mito %", ".1f"),
        Column("marker_coverage", "Markers measured", ".0%"),
        Column("warnings", "Warnings"),
    ),
    "bulk": (
        Column("sample", "Sample"),
        Column("scale", "Units"),
        Column("fit", "Fit", ".2f"),
        Column("marker_coverage", "Markers measured", ".0%"),
        Column("warnings", "Warnings"),
    ),
}
_INPUT_COLUMNS = (
    Column("file", "File"),
    Column("format", "Format"),
    Column("layer", "Matrix"),
    Column("genes_in", "Genes in"),
    Column("scale", "Scale"),
    Column("genes_measured", "Genes", ",.0f"),
    Column("genes_matched_by", "Names matched by"),
)


def quality_section(qc: pd.DataFrame) -> Section:
    done = qc[qc["error"].isna()]
    tables = [
        Table(rows, _QC_COLUMNS[assay], f"{ASSAY_NAMES[assay]} samples")
        for assay, rows in done.groupby("assay", sort=False)
    ]
    inputs = done.drop_duplicates([column.key for column in _INPUT_COLUMNS])
    return Section(
        "Samples",
        "The quality of each sample, and how its file was read. The figures are in qc.tsv.",
        [*tables, Table(inputs, _INPUT_COLUMNS, "What was detected in the input")],
        "A cell is uncertain when the chance that its type is right is under 70%; it keeps its best label and is "
        "counted. Doublets are droplets that seem to hold cells of two lineages. They and the low-quality cells are "
        "left out of all shares and medians. A bulk sample's fit is how well any mixture of known cells explains it, "
        "from 0 to 1. Click a heading to sort a table.",
    )


def composition_section(composition: pd.DataFrame, ranges: pd.DataFrame, cohort: Cohort) -> Section:
    parts: list[Table | Chart | str] = []
    for assay, rows in composition.groupby("assay", sort=False):
        rows = rows.dropna(axis=1, how="all")
        present = [name for name in cohort.types[assay] if name in rows]
        if not present:
            continue
        if assay == "bulk" and cohort.has_scores:
            parts.append(_scores(rows.drop(columns=["assay", "method"]).set_index("sample")))
            continue
        spread = ranges[ranges["assay"] == assay]
        spread = spread.assign(description=spread["name"].map(DESCRIPTIONS))
        columns = [Column("name", "Name"), Column("description", "Cells")]
        columns += [Column(key, key.capitalize(), ".1%") for key in ("median", "lowest", "highest")]
        parts += [
            _bars(rows, present, f"{ASSAY_NAMES[assay]} samples"),
            Table(spread, columns, "Types, then subsets, over these samples"),
        ]
    return Section(
        "Composition",
        f"Each type's share of a sample's cells{', or for bulk its relative score' * cohort.has_scores}. The figures "
        "are in composition.tsv, and their ranges in composition_summary.tsv.",
        parts,
        "The twelve types add up to 100%. A subset is a share of the whole sample too, and a cell gets one only when "
        "the evidence allows, so subsets may add up to less than their type. MAIT cells count as other T cells, "
        "though a plain CD8 flow gate counts them as CD8. In single-cell data, sorting and dissociation set the share "
        "of non-immune cells, and many protocols lose neutrophils.",
    )


def _scores(scores: pd.DataFrame) -> Chart:
    names = {"x": [plain(sample) for sample in scores.index], "y": [plain(name) for name in scores.columns]}
    trace = {
        "type": "heatmap",
        **names,
        "z": [numbers(row) for row in scores.to_numpy().T],
        "colorscale": "Cividis",
        "colorbar": {"thickness": 12},
    }
    layout = {
        "height": 140 + 16 * scores.shape[1],
        "xaxis": {"type": "category"},
        "yaxis": {"autorange": "reversed", "dtick": 1},
    }
    return Chart(
        "Bulk samples: ImmuCellAI's relative scores, which depend on the cohort and are not shares", [trace], layout
    )


def _bars(rows: pd.DataFrame, types: list[str], title: str) -> Chart:
    samples = [plain(sample) for sample in rows["sample"]]
    traces = [
        {
            "type": "bar",
            "name": plain(name),
            "x": samples,
            "y": numbers(rows[name]),
            "marker": {"color": colour},
            "hovertemplate": "%{x}: %{y:.1%}",
        }
        for name, colour in type_colours(types).items()
    ]
    labelled = len(samples) <= MOST_LABELLED_BARS
    layout = {
        "height": 400,
        "barmode": "stack",
        "bargap": 0.15 if labelled else 0,
        "xaxis": {
            "type": "category",
            "showticklabels": labelled,
            "title": {"text": "" if labelled else counted(len(samples), "sample")},
        },
        "yaxis": {"tickformat": ".0%", "range": [0, 1], "title": {"text": "Share of cells"}},
    }
    return Chart(title, traces, layout)


def marker_section(markers: pd.DataFrame) -> Section:
    textbook = markers[markers["marker"] == "textbook"]
    level = np.log1p(textbook["mean_per_10k"])
    labels = [
        f"{plain(name)} ({cells:,})" for name, cells in zip(textbook["cell_type"], textbook["cells"], strict=True)
    ]
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": textbook["gene"].tolist(),
        "y": labels,
        "customdata": textbook[["share_expressing", "mean_per_10k"]].to_numpy().tolist(),
        "hovertemplate": (
            "%{x} in %{y}<br>%{customdata[0]:.0%} of cells, %{customdata[1]:.1f} per 10,000<extra></extra>"
        ),
        "marker": {
            "size": numbers(20 * np.sqrt(textbook["share_expressing"])),
            "color": numbers((level / level.groupby(textbook["gene"]).transform("max")).fillna(0)),
            "colorscale": [[0, "#dbe7f0"], [1, "#003f6b"]],
            "colorbar": {"title": {"text": "Relative level", "side": "right"}, "thickness": 12},
        },
    }
    layout = {
        "height": 120 + 28 * len(set(labels)),
        "xaxis": {"type": "category", "tickangle": -60, "dtick": 1},
        "yaxis": {"type": "category", "autorange": "reversed", "dtick": 1},
    }
    found = (
        markers[markers["marker"] == "found"]
        .groupby(["cell_type", "cells"], sort=False)["gene"]
        .agg(", ".join)
        .reset_index()
    )
    columns = Column("cell_type", "Type"), Column("cells", "Cells", ",.0f"), Column("gene", "Genes")
    return Section(
        "Marker genes",
        "The genes behind each label, over all single-cell samples. The figures are in markers.tsv.",
        [
            Chart("Textbook markers by type (number of cells)", [dots], layout),
            Table(found, columns, "Genes that set each type apart in this cohort"),
        ],
        "A dot's area is the share of the type's cells that express the gene, and its shade is the mean level "
        "relative to the type that has most. Each type should show its own markers, along the diagonal. A type with a "
        "handful of cells that lacks them is probably a few wrong labels.",
    )
