"""Every form of a bulk table gives the clean file's result, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import leukoflow
from leukoflow import InputError
from leukoflow.genes import gene_table, map_genes
from leukoflow.methods.units import describe_units
from tests.conftest import TUMOURS
from tests.helpers import largest_gap, public_data, write_frame


@pytest.fixture(scope="module")
def three(tumours):
    return tumours.iloc[:, :3].rename_axis("gene")


def with_preamble(path, text, frame, **how):
    path.write_text(text + frame.to_csv(**how))
    return path


def xlsx(path, frame):
    frame.to_excel(path, startrow=2)
    return path


def parquet(path, frame):
    frame.to_parquet(path)
    return path


def annotated(frame, **columns):
    return pd.concat([pd.DataFrame(columns, index=frame.index), frame], axis=1)


FORMS = {
    "plain.csv": write_frame,
    "zipped.tsv.gz": lambda path, frame: write_frame(path, frame, sep="\t"),
    "turned.csv": lambda path, frame: write_frame(path, frame.T),
    "from_r.txt": lambda path, frame: write_frame(path, frame, sep="\t", index_label=False, quoting=2),
    "numbered.csv": lambda path, frame: write_frame(path, frame.reset_index()),
    "quoted.csv": lambda path, frame: write_frame(path, frame, quoting=1),
    "german.csv": lambda path, frame: write_frame(
        path, frame * 1.0, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "titled.csv": lambda path, frame: with_preamble(path, "Table S1,,,\n,,,\n", frame),
    "described.csv": lambda path, frame: write_frame(path, frame.assign(description="a gene, perhaps")),
    "featureCounts.txt": lambda path, frame: with_preamble(
        path,
        "# Program:featureCounts v2\n",
        annotated(frame, Chr="1;1", Start="5;9", End="7;11", Strand="+;+", Length=1500).rename_axis("Geneid"),
        sep="\t",
    ),
    "table.gct": lambda path, frame: with_preamble(
        path, f"#1.2\n{len(frame)}\t3\n", annotated(frame, Description="na").rename_axis("Name"), sep="\t"
    ),
    "book.xlsx": xlsx,
    "indexed.parquet": parquet,
    "column.parquet": lambda path, frame: parquet(path, frame.reset_index()),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_format_changes_nothing(tmp_path, three, abundance, form):
    result = leukoflow.deconvolve(FORMS[form](tmp_path / form, three))
    assert list(result["sample"]) == list(three.columns)
    assert largest_gap(result, abundance[:3]) < 1e-6


def test_ids_beside_names_as_nf_core_writes_them(tmp_path, three, abundance):
    ids = gene_table().column("ensembl_id")
    symbols = map_genes(list(three.index)).symbols
    table = annotated(three, gene_name=three.index).set_axis(
        pd.Index([ids.get(s, f"ENSG0999{n:07}") for n, s in enumerate(symbols)], name="gene_id")
    )
    assert largest_gap(leukoflow.deconvolve(write_frame(tmp_path / "t.tsv", table, sep="\t")), abundance[:3]) < 1e-6
    assert largest_gap(leukoflow.deconvolve(table.drop(columns="gene_name")), abundance[:3]) < 0.005


def test_sample_ids_stay_text(tmp_path, three):
    for names in (["001", "NA", "1e3"], ["1", "2", "3"], ["C3", "F2", "CD4"]):
        assert (
            list(leukoflow.deconvolve(write_frame(tmp_path / "t.csv", three.set_axis(names, axis=1)))["sample"])
            == names
        )


def per_million(frame):
    return frame / frame.sum() * 1e6


def per_kilobase(frame):
    lengths = [gene_table().lengths.get(gene, 2500) for gene in map_genes(list(frame.index)).symbols]
    return frame.div(lengths, axis=0) * 1000


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda counts: counts * 1.37, "counts"),
        (per_million, "CPM|TPM"),
        (lambda counts: per_million(per_kilobase(counts)), "TPM"),
        (lambda counts: per_kilobase(per_million(counts)) / 2, "FPKM"),
        (lambda counts: np.log2(counts + 1), "log2 counts"),
        (lambda counts: np.log2(per_million(per_kilobase(counts)) + 1).round(2), "log2 TPM"),
        (lambda counts: np.log2(per_million(per_kilobase(counts)) + 0.001), "log2"),
        (lambda counts: np.log2(per_million(counts + 0.5)), "log2"),
        (lambda counts: np.log(per_million(counts) + 1), "ln"),
        (lambda counts: np.log10(per_million(counts) + 1), "log10"),
        (lambda counts: counts / counts.sum(), ""),
    ],
)
def test_units_are_recognised_and_length_corrected_once(three, abundance, change, name):
    result = leukoflow.deconvolve(change(three))
    described = result.attrs["leukoflow"]["samples"]
    assert pd.Series(map(describe_units, described["units"], described["log_base"])).str.match(name).all()
    assert largest_gap(result, abundance[:3]) < 0.005


def test_arrays_linear_or_logged():
    table = pd.read_parquet(public_data("mixtures/newman2015_pbmc/expression.parquet")).set_index("gene").iloc[:, :3]
    linear, logged = leukoflow.deconvolve(table), leukoflow.deconvolve(np.log2(table))
    assert {*linear.attrs["leukoflow"]["samples"]["units"], *logged.attrs["leukoflow"]["samples"]["units"]} == {"array"}
    assert largest_gap(linear, logged) < 0.005


def test_an_option_overrides_detection(three):
    result = leukoflow.deconvolve(three, units="tpm")
    assert result.attrs["leukoflow"]["samples"]["length_slope"] == [0, 0, 0]
    with pytest.raises(InputError, match="too large to be logs"):
        leukoflow.deconvolve(three, log_base="2")


@pytest.mark.parametrize("logged", [True, False])
@pytest.mark.parametrize("scaled", [True, False])
def test_centred_values_are_refused(tumours, logged, scaled):
    values = np.log2(tumours + 1) if logged else tumours
    centred = values.sub(values.mean(axis=1), axis=0)
    with pytest.raises(InputError, match="centred or z-scored"):
        leukoflow.deconvolve(centred.div(values.std(axis=1) + 0.01, axis=0) if scaled else centred)


@pytest.mark.parametrize("bad", [np.nan, "low"])
@pytest.mark.parametrize("row", [0, 9000])
def test_the_first_bad_value_is_named(tmp_path, three, bad, row):
    table = three.astype(object)
    table.iloc[row, 0] = bad
    for data in (table, write_frame(tmp_path / "t.csv", table)):
        with pytest.raises(InputError, match=f"{three.index[row]}.*{three.columns[0]}"):
            leukoflow.deconvolve(data)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.set_axis(["a", "b", "a"], axis=1), "more than one sample called 'a'"),
        (lambda table: table.assign(empty=0), "same value.*'empty'"),
        (lambda table: table.assign(lost="NA"), "'lost'"),
        (lambda table: table.set_axis([f"{200000 + n}_s_at" for n in range(len(table))]), "array probes"),
        (lambda table: table.set_axis([f"ENST{n:011}.2" for n in range(len(table))]), "--tx2gene"),
        (lambda table: table.set_axis([f"ENSMUSG{n:011}" for n in range(len(table))]), "from mouse"),
        (lambda table: table.map(lambda value: f"{value:,}"), "thousands"),
        (lambda table: table.iloc[:0], "no rows"),
    ],
)
def test_faulty_tables(tmp_path, three, change, message):
    with pytest.raises(InputError, match=message):
        leukoflow.deconvolve(write_frame(tmp_path / "t.tsv", change(three), sep="\t"))


@pytest.mark.parametrize(("strand", "shares"), [("unstranded", [1, 0.5, 0.5]), ("reverse", [0.9, 0.02, 1])])
def test_star_output(tmp_path, three, abundance, strand, shares):
    counts = pd.concat(
        [pd.Series(5e6, ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"]), three.iloc[:, 0]]
    )
    table = pd.DataFrame(np.outer(counts, shares).astype(int), counts.index)
    result = leukoflow.deconvolve(write_frame(tmp_path / "s1.ReadsPerGene.out.tab", table, sep="\t", header=False))
    assert result.attrs["leukoflow"]["libraries"][0]["format"] == f"STAR, {strand}"
    assert list(result["sample"]) == ["s1"]
    assert largest_gap(result, abundance[:1]) < 1e-6


def test_salmon_and_rsem_agree_on_one_sample():
    folder = public_data("native/bulk")
    salmon = leukoflow.deconvolve(folder / "ERR188021.quant.sf", tx2gene=folder / "tx2gene.csv")
    rsem = leukoflow.deconvolve(folder / "ERR188021.genes.results")
    assert list(salmon["sample"]) == list(rsem["sample"]) == ["ERR188021"]
    assert largest_gap(salmon, rsem) < 0.05


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("8b20cba8-9fd5-4d56-bd02-c6f4a62767e8.htseq.counts.gz", 1),
        ("sample_input.gct", 10),
        ("featureCounts.txt", "marker genes|same value"),
        ("ERR188021.quant.sf", "--tx2gene"),
        ("GSE19161_series_matrix.txt.gz", "array probes"),
        ("GSE160638_series_matrix.txt.gz", "no rows"),
    ],
)
def test_files_as_their_tools_wrote_them(name, outcome):
    path = public_data("native/bulk", name)
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            leukoflow.deconvolve(path)
    else:
        assert list(leukoflow.deconvolve(path)["Non_immune"] > 0.5) == [True] * outcome


@given(st.floats(0, 0.999))
def test_a_file_cut_short_is_refused(tmp_path, share):
    whole = TUMOURS.read_bytes()
    (tmp_path / "cut.tsv.gz").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(InputError, match=r"cut\.tsv\.gz"):
        leukoflow.deconvolve(tmp_path / "cut.tsv.gz")


def test_a_row_without_a_gene_name_is_passed_over(tumours, abundance):
    table = pd.concat([tumours.iloc[:1].set_axis([np.nan]), tumours]).rename_axis("symbol")
    for form in (table, table.reset_index()):
        assert largest_gap(leukoflow.deconvolve(form), abundance) < 1e-6
