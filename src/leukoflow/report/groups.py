"""Draws differences between groups, and correlations."""

import pandas as pd

from leukoflow.report.overview import in_sentence
from leukoflow.report.parts import (
    PALETTE,
    Answer,
    Chart,
    Column,
    Drawn,
    Part,
    Table,
    interval_chart,
    joined,
    numbers,
    plain,
)

BOXES_DRAWN, MOST_POINTS = 6, 300
_EFFECTS = {
    "log odds": "Change in log odds",
    "log ratio": "Change in log odds",
    "score": "Difference in score",
    "difference": "Median difference",
}
TEST_COLUMNS = (
    Column("low", "From", ".3g"),
    Column("high", "To", ".3g"),
    Column("p_value", "p", ".2g"),
    Column("fdr", "FDR", ".2g"),
)


def differences(answer: Answer) -> Drawn:
    if (tests := answer.tables.get("composition")) is None:
        return [], []
    values = answer.tables["values"]
    findings, parts = [], list[Part]()
    for comparison, rows in tests.groupby("comparison", sort=False):
        found = answer.significant(rows)
        if rows["effect"].isna().all():
            findings += (
                [f"over all groups, there are differences in {joined(map(in_sentence, found['measure']))}."]
                if len(found)
                else []
            )
            continue
        told = (
            f"{'more' if row.effect > 0 else 'fewer'} {in_sentence(row.measure)} (FDR {row.fdr:.2g})"
            for row in found.itertuples()
        )
        size = f"{rows['patients'].max():.0f} and {rows['patients_reference'].max():.0f} patients"
        findings.append(f"{comparison} ({size}): {joined(told) or 'no type differs clearly'}.")
        if answer.charts:
            parts.append(interval_chart(comparison, rows, "effect", _EFFECTS[rows["scale"].iloc[0]], answer.fdr_limit))
    strongest = (
        tests.sort_values("p_value", kind="stable")["measure"]
        .drop_duplicates()
        .head(BOXES_DRAWN if answer.charts else 0)
    )
    parts += [_boxes(name, values[values["measure"] == name]) for name in strongest]
    columns = [
        Column("comparison", "Comparison"),
        Column("measure", "Type"),
        Column("median_reference", "Median, reference", ".3g"),
    ]
    columns += [Column("median", "Median", ".3g"), Column("effect", "Effect", ".3g"), *TEST_COLUMNS]
    return findings, [*parts, Table(tests.sort_values("p_value", kind="stable"), columns, "All types")]


def _boxes(name: str, values: pd.DataFrame) -> Chart:
    labels = (values["group"] + (", " + values["time_point"]).where(values["time_point"] != "", "")).map(plain)
    few = len(values) <= MOST_POINTS
    colours = {group: PALETTE[number % len(PALETTE)] for number, group in enumerate(values["group"].unique())}
    traces = [
        {
            "type": "box",
            "name": label,
            "y": numbers(rows["value"]),
            "text": [plain(sample) for sample in rows["sample"]] if few else [],
            "boxpoints": "all" if few else "outliers",
            "pointpos": 0,
            "jitter": 0.4,
            "marker": {"color": colours[rows["group"].iloc[0]], "size": 5},
            "line": {"width": 1.2},
        }
        for label, rows in values.groupby(labels, sort=False)
    ]
    if few and values["patient"].duplicated().any():
        lines = [
            (label, value)
            for _, own in values.assign(label=labels).groupby("patient")
            for label, value in [*zip(own["label"], numbers(own["value"]), strict=True), (None, None)]
        ]
        x, y = zip(*lines, strict=True)
        traces.append(
            {
                "type": "scatter",
                "mode": "lines",
                "x": x,
                "y": y,
                "line": {"color": "#aab3bd", "width": 0.7},
                "hoverinfo": "skip",
            }
        )
    words = in_sentence(name)
    return Chart(
        words[0].upper() + words[1:] if words != name else name,
        traces,
        {"height": 240, "showlegend": False, "xaxis": {"type": "category"}},
        narrow=True,
    )


def correlations(answer: Answer) -> Drawn:
    if (tests := answer.tables.get("correlation")) is None:
        return [], []
    findings, parts = [], list[Part]()
    for variable, rows in tests.groupby("variable", sort=False):
        told = (
            f"{'more' if row.effect > 0 else 'fewer'} {in_sentence(row.measure)} "
            f"(r {row.effect:.2f}, FDR {row.fdr:.2g})"
            for row in answer.significant(rows).itertuples()
        )
        findings.append(
            f"higher {variable} goes with {joined(told) or 'no type clearly'}, in {rows['patients'].max()} patients."
        )
        if answer.charts:
            parts.append(
                interval_chart(f"Correlation with {variable}", rows, "effect", "Partial correlation", answer.fdr_limit)
            )
    columns = [
        Column("variable", "With"),
        Column("measure", "Type"),
        Column("effect", "Correlation", ".2f"),
        *TEST_COLUMNS,
    ]
    return findings, [*parts, Table(tests.sort_values("p_value", kind="stable"), columns, "All correlations")]
