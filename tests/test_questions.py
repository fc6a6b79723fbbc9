"""Questions on simulated cohorts, where the truth is planted."""

import numpy as np
import pandas as pd
import pytest

from leukoflow import InputError
from leukoflow.analyses.answers import Study, answer
from leukoflow.analyses.measures import Amounts
from leukoflow.questions import Question
from leukoflow.readers.analysis_file import read_questions

TYPES = ["B", "CD4_T", "CD8_T", "NK", "Monocyte", "DC", "Non_immune"]


def cohort(patients=24, visits=("pre",), seed=0, boost=lambda samples: 1):
    """Counts whose shares vary between patients. `boost` multiplies each sample's NK cells."""
    rng = np.random.default_rng(seed)
    people = pd.DataFrame(
        {
            "patient": [f"p{n}" for n in range(patients)],
            "arm": np.resize(["a", "b"], patients),
            "age": rng.integers(40, 80, patients).astype(str),
        }
    )
    samples = people.merge(pd.DataFrame({"visit": visits}), how="cross").assign(assay="single_cell")
    samples.insert(0, "sample", samples["patient"] + samples["visit"])
    weights = (
        np.repeat(rng.lognormal(0, 0.5, (patients, 7)), len(visits), axis=0)
        * rng.lognormal(0, 0.15, (len(samples), 7))
        * [2, 6, 4, 1, 4, 0.3, 5]
    )
    weights[:, TYPES.index("NK")] *= boost(samples)
    counts = pd.DataFrame(rng.multinomial(2000, weights / weights.sum(axis=1, keepdims=True)), samples["sample"], TYPES)
    counts["Treg"] = rng.binomial(counts["CD4_T"], 0.1)
    return samples, counts


def ask(samples, counts, **question):
    return answer(
        [Question(**question)], Study(samples.astype(str), {"single_cell": Amounts(counts, TYPES, "counts", {})})
    )


def strongest(table):
    return table.sort_values("p_value").iloc[0]


@pytest.mark.parametrize("test", ["moderated", "wilcoxon"])
def test_a_planted_difference_is_found(test):
    samples, counts = cohort(boost=lambda samples: np.where(samples["arm"] == "b", 4, 1))
    top = strongest(ask(samples, counts, group="arm", test=test)["composition"])
    assert (top["measure"], top["comparison"]) == ("NK", "b against a")
    assert 0 < top["low"] < top["effect"] < top["high"] and top["fdr"] < 0.01
    odds = (
        np.log(counts["NK"] / counts[TYPES[:-1]].drop(columns="NK").sum(axis=1))
        .groupby(samples["arm"].to_numpy())
        .mean()
    )
    assert test == "wilcoxon" or top["effect"] == pytest.approx(odds["b"] - odds["a"], abs=0.02)
    assert strongest(ask(samples, counts, group="arm", reference="b", test=test)["composition"])[
        "effect"
    ] == pytest.approx(-top["effect"])


@pytest.mark.parametrize("test", ["moderated", "wilcoxon"])
def test_pairing_finds_a_small_change_and_lists_incomplete_pairs(test):
    samples, counts = cohort(14, ("pre", "on"), boost=lambda samples: np.where(samples["visit"] == "on", 1.5, 1))
    tables = ask(samples[1:], counts, group="visit", reference="pre", paired=True, test=test)
    top = strongest(tables["composition"])
    assert (top["measure"], top["patients"]) == ("NK", 13) and top["fdr"] < 0.01
    assert list(tables["left_out"]["sample"]) == ["p0on"]


@pytest.mark.parametrize("test", ["moderated", "wilcoxon"])
def test_groups_that_change_differently(test):
    def boost(samples):
        return np.where(samples["visit"] == "on", np.where(samples["arm"] == "b", 4, 2), 1)

    top = strongest(ask(*cohort(24, ("pre", "on"), boost=boost), group="arm", time="visit", test=test)["composition"])
    assert (top["measure"], top["comparison"]) == ("NK", "b against a, change from pre to on")
    assert test == "wilcoxon" or top["effect"] == pytest.approx(np.log(2), abs=0.2)


@pytest.mark.parametrize("test", ["moderated", "wilcoxon"])
@pytest.mark.parametrize("paired", [True, False])
def test_three_groups(test, paired):
    samples, counts = cohort(12, ("x", "y", "z"), boost=lambda samples: np.where(samples["visit"] == "z", 4, 1))
    table = ask(
        samples if paired else samples.drop(columns="patient"), counts, group="visit", paired=paired, test=test
    )["composition"]
    found = table[table["measure"] == "NK"].set_index("comparison")["fdr"] < 0.01
    assert found.to_dict() == {"y against x": False, "z against x": True, "any difference": True}


def test_a_covariate_explains_a_difference_away():
    samples, counts = cohort(80, boost=lambda samples: np.exp((samples["age"].astype(int) - 60) / 12))
    samples["arm"] = np.where(
        samples["age"].astype(int) + np.random.default_rng(1).normal(0, 8, 80) > 60, "old", "young"
    )
    crude, adjusted = (
        ask(samples, counts, group="arm", covariates=names)["composition"].set_index("measure") for names in ("", "age")
    )
    assert crude.loc["NK", "p_value"] < 1e-4 and abs(adjusted.loc["NK", "effect"]) < abs(crude.loc["NK", "effect"]) / 3
    assert strongest(ask(samples, counts, correlate="age")["correlation"])["measure"] == "NK"


def test_shares_sums_and_ratios():
    samples, counts = cohort()

    def values(**options):
        return (
            ask(samples, counts, group="arm", **options)["values"]
            .pivot(index="sample", columns="measure", values="value")
            .loc[counts.index]
        )

    immune = values(define="CD8/Treg,T=CD4_T+CD8_T,x=(CD8_T+NK)/B")
    assert "Non_immune" not in immune
    np.testing.assert_allclose(immune["T"], (counts["CD4_T"] + counts["CD8_T"]) / (2000 - counts["Non_immune"]))
    np.testing.assert_allclose(immune["CD8/Treg"], counts["CD8_T"] / counts["Treg"], rtol=0.05)
    np.testing.assert_allclose(immune["x"], (counts["CD8_T"] + counts["NK"]) / counts["B"], rtol=0.05)
    np.testing.assert_allclose(values(shares="all")["B"], counts["B"] / 2000)
    np.testing.assert_allclose(values(shares="parent")["Treg"], counts["Treg"] / counts["CD4_T"])


def test_filters_strata_and_those_left_out():
    samples, counts = cohort(24, ("pre", "on"))
    samples["site"] = np.repeat(["lung", "skin"], 24)
    counts.loc["p2pre"] //= 100
    samples.loc[samples["patient"] == "p3", "arm"] = "NA"
    tables = ask(samples, counts, group="ARM", where="visit!=on", strata="site", exclude="p0")
    sizes = tables["composition"].groupby("stratum")[["patients", "patients_reference"]].max().sum(axis=1)
    assert sizes.to_dict() == {"lung": 9, "skin": 12}
    assert tables["left_out"].set_index("sample")["reason"].to_dict() == {
        "p0pre": "excluded by the user",
        "p2pre": "it has fewer than 100 usable cells",
        "p3pre": "it has no ARM",
    }


def with_survival(samples, counts, effect, seed=0):
    rng = np.random.default_rng(seed)
    share = counts["NK"] / (2000 - counts["Non_immune"])
    death = rng.exponential(500 / np.exp(effect * (share - share.mean()) / share.std()))
    censored = rng.exponential(1500, len(samples))
    return samples.assign(days=np.minimum(death, censored).round(1), died=np.where(death < censored, "Dead", "Alive"))


SURVIVAL = {"survival_time": "days", "survival_event": "died"}


def test_a_planted_hazard_is_found():
    samples, counts = cohort(200)
    tables = ask(with_survival(samples, counts, 0.6), counts, pairs="NK:B", covariates="age", **SURVIVAL)
    top = strongest(tables["survival"].query("model == measure"))
    assert top["measure"] == "NK" and top["low"] < np.exp(0.6) < top["high"] and top["proportional_p_value"] > 0.01
    assert tables["survival"].query("model == 'NK and B'")["fdr"].max() < 1e-4
    at_start = tables["survival_curves"].query("time == 0").groupby("model")["at_risk"].agg(list)
    assert at_start["NK"] == [100, 100] and len(at_start["NK and B"]) == 4


def test_hazards_that_cross_are_flagged():
    samples, counts = cohort(300)
    high = (counts["NK"] / (2000 - counts["Non_immune"])).rank(pct=True).to_numpy() > 0.5
    samples = samples.assign(days=500 * np.random.default_rng(0).weibull(np.where(high, 0.5, 3)), died="1")
    assert ask(samples, counts, **SURVIVAL)["survival"].set_index("measure").loc["NK", "proportional_p_value"] < 0.001


def test_survival_on_treatment_starts_at_a_landmark():
    samples, counts = cohort(60, ("on",))
    samples = with_survival(samples, counts, 0)
    assert "landmark" in ask(samples, counts, **SURVIVAL)["tests"]["reason"][0]
    tables = ask(samples, counts, landmark=100, **SURVIVAL)
    assert set(tables["left_out"]["sample"]) == set(samples.loc[samples["days"] <= 100, "sample"])
    assert tables["survival_curves"]["time"].max() == pytest.approx(samples["days"].max() - 100)


@pytest.mark.parametrize(
    "question",
    [
        {"group": "arm"},
        {"group": "arm", "test": "wilcoxon"},
        {"group": "arm", "time": "visit"},
        {"correlate": "age"},
        SURVIVAL,
    ],
)
def test_few_false_positives_without_an_effect(question):
    p_values = []
    for seed in range(15 if question is SURVIVAL else 50):
        samples, counts = cohort(
            40 if question is SURVIVAL else 12, ("pre", "on") if "time" in question else ("pre",), seed
        )
        tables = ask(with_survival(samples, counts, 0, seed), counts, **question)
        p_values += [
            *next(tables[name] for name in ("composition", "correlation", "survival") if name in tables)["p_value"]
        ]
    assert np.mean(np.array(p_values) < 0.05) < 0.05 + 2.5 * np.sqrt(0.05 * 0.95 / len(p_values))


@pytest.mark.parametrize(
    ("question", "status", "reason"),
    [
        ({"group": "arms"}, "refused", "Did you mean 'arm'?"),
        ({"group": "arm"}, "refused", "appear twice"),
        (SURVIVAL, "refused", "appear twice"),
        ({"group": "visit", "merge": True}, "refused", "cannot be merged"),
        ({"group": "arm", "merge": True, "covariates": "batch"}, "refused", "confounded with 'batch'"),
        ({"group": "arm", "where": "visit=Pre"}, "refused", "The values are 'pre', 'on'"),
        ({"group": "arm", "where": "visit=pre,patient=p0|p1"}, "skipped", "two patients or more"),
        ({"group": "arm", "merge": True, "reference": "c"}, "refused", "no usable sample has arm 'c'"),
        ({"group": "arm", "merge": True, "define": "B/Tregs"}, "refused", "Did you mean 'Treg'?"),
        ({"group": "arm", "merge": True, "covariates": "weight"}, "refused", "must hold numbers, and has '>89'"),
        ({"where": "visit=pre,patient=p0|p1|p2", **SURVIVAL}, "skipped", "needs 5 deaths"),
        ({"correlate": "patient", "merge": True}, "refused", "no known order"),
        ({"group": "arm", "merge": True}, "done", ""),
    ],
)
def test_a_design_that_cannot_be_tested_gets_its_reason(question, status, reason):
    samples, counts = cohort(12, ("pre", "on"))
    samples = with_survival(samples, counts, 0).assign(
        batch=samples["arm"].str.upper(), weight=samples["age"].mask(samples["patient"] == "p1", ">89")
    )
    test = ask(samples, counts, **question)["tests"].iloc[0]
    assert test["status"] == status and reason in test["reason"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[questions]]\ngruop = "a"', "Did you mean 'group'"),
        ("group = a", "not valid TOML"),
        ('group = "a"\npaired = "no"', "true or false"),
        ('[[questions]]\nreference = "a"', "asks nothing"),
        ('[[questions]]\ngroup = "a"\n[[questions]]\ngroup = "a"', "more than one question"),
    ],
)
def test_faulty_analysis_files(tmp_path, text, message):
    (tmp_path / "ask.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_questions(tmp_path / "ask.toml", Question())
