"""Draws survival, and the response score."""

import pandas as pd

from leukoflow.report.groups import TEST_COLUMNS
from leukoflow.report.overview import in_sentence
from leukoflow.report.parts import (
    PALETTE,
    Answer,
    Chart,
    Column,
    Drawn,
    Part,
    Section,
    Table,
    interval_chart,
    joined,
    numbers,
    plain,
)

_PREDICTORS = {"score": "Response score", "five_gene_mean": "Five-gene mean"}
_DASHES = ("solid", "dash", "dot", "dashdot")


def survival(answer: Answer) -> Drawn:
    if (tests := answer.tables.get("survival")) is None:
        return [], []
    single = tests[tests["model"] == tests["measure"]]
    told = (
        f"more {in_sentence(row.measure)} go with {'shorter' if row.hazard_ratio > 1 else 'longer'} survival "
        f"(hazard ratio {row.hazard_ratio:.2f}, FDR {row.fdr:.2g}"
        f"{', though the ratio drifts over time' if row.proportional_p_value < 0.05 else ''})"
        for row in answer.significant(single).itertuples()
    )
    finding = (
        f"in {tests['patients'].max()} patients with {tests['deaths'].max()} deaths, "
        f"{joined(told) or 'no type goes clearly with survival'}."
    )
    parts: list[Part] = []
    if answer.charts:
        parts.append(
            interval_chart(
                "Survival", single, "hazard_ratio", "Hazard ratio for one standard deviation more", answer.fdr_limit
            )
        )
        p_values = tests.groupby("model")["log_rank_p_value"].first()
        parts += [
            _curves(model, rows, p_values[model])
            for model, rows in answer.tables["survival_curves"].groupby("model", sort=False)
        ]
        parts.append(
            "Curves split the patients at the median and are not adjusted. Those drawn are the strongest of many, so "
            "judge them by the FDR."
        )
    columns = [
        Column("model", "Model"),
        Column("measure", "Type"),
        Column("hazard_ratio", "Hazard ratio", ".3g"),
        *TEST_COLUMNS,
    ]
    columns += [
        Column("proportional_p_value", "p, hazards proportional", ".2g"),
        Column("log_rank_p_value", "p, log-rank", ".2g"),
    ]
    return [finding], [*parts, Table(tests.sort_values("model_p_value", kind="stable"), columns, "All Cox models")]


def _line(number: int, name: str, x: pd.Series, y: pd.Series, shape: str) -> dict[str, object]:
    style = {"shape": shape, "color": PALETTE[number], "dash": _DASHES[number]}
    return {"type": "scatter", "mode": "lines", "name": plain(name), "x": numbers(x), "y": numbers(y), "line": style}


def _curves(model: str, steps: pd.DataFrame, p_value: float) -> Chart:
    traces = []
    for number, (side, rows) in enumerate(steps.groupby("side")):
        line = _line(number, f"{side} ({rows['at_risk'].max()})", rows["time"], rows["survival"], "hv")
        marks = {
            "symbol": "line-ns-open",
            "size": [7 * (count > 0) for count in rows["censored"]],
            "color": PALETTE[number],
            "opacity": 1,
        }
        traces.append(
            line
            | {
                "mode": "lines+markers",
                "marker": marks,
                "text": rows["at_risk"].tolist(),
                "hovertemplate": "%{y:.0%} at %{x}, %{text} at risk",
            }
        )
    layout = {
        "height": 280,
        "xaxis": {"title": {"text": "Time"}},
        "yaxis": {"range": [0, 1.03], "tickformat": ".0%", "title": {"text": "Alive"}},
    }
    return Chart(
        f"{model} (log-rank p {p_value:.2g})",
        traces,
        layout | {"legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom"}},
        narrow=True,
    )


def response_check(answer: Answer) -> Drawn:
    if (areas := answer.tables.get("response")) is None:
        return [], []
    areas = areas.assign(predictor=areas["predictor"].map(_PREDICTORS))
    curves = answer.tables["response_curves"].groupby("predictor", sort=False)
    traces = [
        _line(number, _PREDICTORS[name], rows["false_positive_rate"], rows["true_positive_rate"], "linear")
        for number, (name, rows) in enumerate(curves)
    ]
    traces.append(
        {
            "type": "scatter",
            "mode": "lines",
            "x": [0, 1],
            "y": [0, 1],
            "name": "Chance",
            "line": {"color": "#aab3bd", "width": 1},
        }
    )
    layout = {
        "height": 340,
        "xaxis": {"title": {"text": "Non-responders called responders"}},
        "yaxis": {"title": {"text": "Responders found"}},
    }
    columns = [
        Column("predictor", "Predictor"),
        Column("patients", "Patients", "d"),
        Column("responders", "Responders", "d"),
        Column("auc", "AUC", ".2f"),
        *TEST_COLUMNS[:3],
    ]
    told = " and ".join(f"the {row.predictor.lower()} has an AUC of {row.auc:.2f}" for row in areas.itertuples())
    caveat = response_caveat(areas["measured_auc"].iloc[0])
    return [f"in {areas['patients'].iloc[0]} patients, {told}. {caveat}"], [
        Chart("ROC curve", traces, layout, narrow=True),
        Table(areas, columns),
        caveat,
    ]


def response_caveat(measured_auc: float) -> str:
    measured = (
        "was not measured" if pd.isna(measured_auc) else f"is {measured_auc:.2f}, where 0.5 is chance and 1 is perfect"
    )
    return f"The score holds only for tumours before treatment. Its AUC on patients that it never saw {measured}."


def response_section(scores: pd.DataFrame) -> Section:
    columns = (
        Column("sample", "Sample"),
        Column("score", "Score", ".2f"),
        Column("five_gene_mean", "Five-gene mean", ".2f"),
    )
    return Section(
        "Response to checkpoint blockade",
        f"{response_caveat(scores['measured_auc'].iloc[0])} It is too weak to guide a patient's treatment. The "
        "figures are in response.tsv.",
        [Table(scores.sort_values("score", ascending=False, kind="stable"), columns)],
        "A higher score means a tumour more like those that responded. It ranks patients of one cancer and one study, "
        "and is not a patient's chance of responding. It means nothing for blood or normal tissue. The five-gene "
        "mean, of CD8A, GZMA, PRF1, CXCL9 and IFNG, is a simple baseline.",
    )
