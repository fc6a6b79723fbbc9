"""The map of the cells, the agreement between assays, and ImmunIC's gate."""

import pandas as pd

from leukoflow.report.parts import Chart, Column, Section, Table, Trace, numbers, plain, type_colours

_SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross")


def _points(table: pd.DataFrame, by: str, x: str, y: str, label: str, size: int) -> list[Trace]:
    """Shapes differ as well as colours."""
    return [
        {
            "type": "scatter",
            "mode": "markers",
            "name": plain(name),
            "x": numbers(rows[x]),
            "y": numbers(rows[y]),
            "text": rows[label].map(plain).tolist(),
            "marker": {"color": colour, "size": size, "symbol": _SYMBOLS[number % len(_SYMBOLS)]},
        }
        for number, (name, colour) in enumerate(type_colours(sorted(table[by].unique())).items())
        for rows in [table[table[by] == name]]
    ]


def map_section(cells: pd.DataFrame) -> Section:
    layout = {
        "height": 520,
        "xaxis": {"visible": False},
        "yaxis": {"visible": False, "scaleanchor": "x"},
        "legend": {"itemsizing": "constant"},
    }
    return Section(
        "Map of the cells",
        f"{len(cells):,} cells, taken evenly from the samples and placed by their genes alone. The places are in "
        "cell_map.tsv.",
        [Chart("t-SNE", _points(cells, "cell_type", "x", "y", "sample", 5), layout)],
        "Cells with like genes lie together, so a sound label forms patches. Samples and conditions can split a type "
        "into several patches, as nothing is done to align them. Distances between patches mean little.",
    )


def agreement_section(pairs: pd.DataFrame, by_type: pd.DataFrame) -> Section:
    top = float(pairs[["single_cell", "bulk"]].max(axis=None))
    equal = {
        "type": "scatter",
        "mode": "lines",
        "x": [0, top],
        "y": [0, top],
        "name": "Equal",
        "line": {"color": "#aab3bd", "width": 1},
    }
    axes = {
        f"{axis}axis": {"tickformat": ".0%", "title": {"text": text}}
        for axis, text in (("x", "Single-cell"), ("y", "Bulk"))
    }
    columns = (
        Column("measure", "Type"),
        Column("specimens", "Specimens", "d"),
        Column("r", "Correlation", ".2f"),
        Column("mean_difference", "Bulk minus single-cell", "+.1%"),
    )
    return Section(
        "Agreement between the assays",
        "Shares of immune cells in specimens that have both assays. The figures are in agreement.tsv and "
        "agreement_by_type.tsv.",
        [
            Chart(
                "Each type in each specimen",
                [*_points(pairs, "measure", "single_cell", "bulk", "specimen", 7), equal],
                {"height": 420, **axes},
            ),
            Table(by_type, columns),
        ],
        "Neither assay is the truth. Dissociation and freezing lose some types from single-cell data, above all "
        "neutrophils, and bulk estimates of rare types are rough.",
    )


def gate_section(cells: pd.DataFrame, slope: float, threshold: float) -> Section:
    line = {
        "type": "scatter",
        "mode": "lines",
        "name": "Gate",
        "x": [0, threshold / max(slope, 1e-9)],
        "y": [threshold, 0],
        "line": {"color": "#1c2530"},
    }
    axes = {
        "xaxis": {"title": {"text": "Maximum correlation"}},
        "yaxis": {"title": {"text": "Total immune expression"}},
    }
    return Section(
        "ImmunIC's gate",
        f"A cell is non-immune when {slope:g} times its correlation plus its immune expression is under "
        f"{threshold:g}: below the line. The cells drawn are in gate_plane.tsv.",
        [
            Chart(
                "The gate's plane",
                [*_points(cells, "cell_type", "max_correlation", "immune_expression", "sample", 4), line],
                {"height": 440, **axes},
            )
        ],
    )
