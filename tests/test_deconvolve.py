"""Bulk estimates, and the promises made about them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import leukoflow
from leukoflow import InputError
from leukoflow.cell_types import SUBSET_NAMES, SUBSETS, TYPE_NAMES
from leukoflow.methods.bulk import POOR_FIT
from leukoflow.store.bulk_model import load_bulk_model
from tests.conftest import TUMOURS
from tests.helpers import SHARES, command, largest_gap, public_data, read_tsv


def measured(name):
    folder = public_data("mixtures", name)
    return leukoflow.deconvolve(folder / "expression.parquet"), read_tsv(folder / "truth.tsv", index_col="sample")


def test_table_follows_the_contract(abundance, tumours):
    assert list(abundance["sample"]) == list(tumours.columns)
    assert {f"{name}{end}" for name in [*SHARES, "infiltration"] for end in ("", "_low", "_high")} | {
        "sample",
        "fit",
    } == set(abundance)
    np.testing.assert_allclose(abundance[list(TYPE_NAMES)].sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(abundance["infiltration"], 1 - abundance["Non_immune"], atol=1e-6)
    np.testing.assert_allclose(abundance["Treg"], abundance["nTreg"] + abundance["iTreg"], atol=1e-6)
    for subset in SUBSETS:
        assert (abundance[subset.name] <= abundance[list(subset.parents)].sum(axis=1) + 1e-6).all()
    for name in SHARES:
        assert (
            abundance[f"{name}_low"].between(0, abundance[name]) & abundance[f"{name}_high"].between(abundance[name], 1)
        ).all()


def test_tumours_are_mostly_not_immune_and_cd8_follows_its_genes(abundance, tumours):
    assert (abundance["Non_immune"] > 0.5).all()
    assert abundance["CD8_T"].corr(tumours.loc["CD8A"] / tumours.sum()) > 0.8
    assert (abundance["fit"] > POOR_FIT).all()


@pytest.mark.parametrize("name", ["nadel2021_cellmix", "aguirre2020_500fg"])
def test_estimates_follow_cytometry(name):
    found, truth = measured(name)
    assert found[["B", "CD4_T", "NK", "Neutrophil"]].corrwith(truth).mean() > 0.85
    assert (found["Non_immune"] < 0.05).all()


def test_counts_and_tpm_agree():
    assert largest_gap(measured("finotello2019_pbmc")[0], measured("finotello2019_pbmc_counts")[0]) <= 0.02


@given(st.integers(0, 2**32 - 1))
def test_a_sample_gives_the_same_numbers_alone_and_in_any_order(tumours, abundance, seed):
    rng = np.random.default_rng(seed)
    some = rng.choice(tumours.columns, rng.choice([1, 2, 5]), replace=False)
    unknown = pd.DataFrame(rng.poisson(900, (20, len(some))), [f"unheard-of-{n}x" for n in range(20)], some)
    table = pd.concat([tumours[some], unknown]).sample(frac=1, random_state=rng)
    pd.testing.assert_frame_equal(leukoflow.deconvolve(table), abundance.loc[some], atol=2e-7, rtol=0)


def test_samples_on_different_scales_may_share_a_table(tumours, abundance):
    mixed = tumours.astype(float)
    mixed.iloc[:, ::2] = np.log2(mixed.iloc[:, ::2] + 1)
    assert largest_gap(leukoflow.deconvolve(mixed), abundance) < 1e-3


def test_a_sample_like_nothing_known_is_flagged(tumours):
    shuffled = tumours.set_axis(np.random.default_rng(0).permutation(tumours.index))
    assert (leukoflow.deconvolve(shuffled)["fit"] < POOR_FIT).all()


def test_missing_genes_are_unknown_and_counted(tumours, abundance):
    half = leukoflow.deconvolve(tumours.iloc[::2])
    zeroed = leukoflow.deconvolve(tumours.mul(np.arange(len(tumours)) % 2 == 0, axis=0))
    assert largest_gap(half, abundance) < largest_gap(zeroed, abundance)
    assert 0.4 < pd.DataFrame(half.attrs["leukoflow"]["types"])["marker_coverage"].mean() < 0.6


def test_too_few_markers_is_a_refusal_with_the_count(tumours):
    with pytest.raises(InputError, match=r"measures \d+ of the model's"):
        leukoflow.deconvolve(tumours.iloc[:1500])
    model = load_bulk_model(None)
    own = np.array(model.genes)[model.markers[model.outputs.index("NK")]]
    with pytest.raises(InputError, match="marker genes of 'NK'"):
        leukoflow.deconvolve(
            tumours[[gene not in own for gene in leukoflow.genes.map_genes(list(tumours.index)).symbols]]
        )


def test_command_writes_shares_and_grades(tmp_path, abundance):
    done = command("deconvolve", TUMOURS, "--out", tmp_path / "abundance.tsv")
    assert "12 as counts" in done.stderr
    assert largest_gap(read_tsv(tmp_path / "abundance.tsv"), abundance) < 1e-9
    grades = read_tsv(tmp_path / "abundance.types.tsv", index_col="name")["grade"]
    assert set(grades.index) == {*TYPE_NAMES, *SUBSET_NAMES, "infiltration"}
    assert list(grades[["CD8_T", "Macrophage", "Tr1", "iTreg", "nTreg"]]) == [
        "cytometry",
        "simulated",
        *["unchecked"] * 3,
    ]


def test_the_stages_in_turn_give_the_same(tmp_path, abundance):
    command("qc", "--assay", "bulk", TUMOURS, "--out", "table.h5", cwd=tmp_path)
    command("normalise", "table.h5", "--out", "expression.h5", cwd=tmp_path)
    command("deconvolve", "expression.h5", "--out", "abundance.tsv", cwd=tmp_path)
    assert largest_gap(read_tsv(tmp_path / "abundance.tsv"), abundance) < 1e-9
