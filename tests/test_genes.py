"""Expected symbols are HGNC's."""

import numpy as np
import pytest

from leukoflow.genes import map_genes


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        ("CD4", "CD4"),
        ("c1orf162", "C1orf162"),
        ("ENSG00000010610", "CD4"),
        ("ENSG00000010610.10", "CD4"),
        ("ENSG00000002586.20_PAR_Y", "CD99"),
        ("920", "CD4"),
        ("CD4|920", "CD4"),
        ("CD4 (ENSG00000010610)", "CD4"),
        ("chr12:6896024-6929974_CD4_ENSG00000010610.5", "CD4"),
        ("IL8", "CXCL8"),
        ("IGJ", "JCHAIN"),
        ("CD20", "MS4A1"),
        ("NKX3.1", "NKX3-1"),
        ("NKX3-1", "NKX3-1"),
        ("HLA.DRA", "HLA-DRA"),
        ("IGF2.1", "IGF2"),
        ("IGF2-1", "IGF2"),
        ("GRCh38_CD4", "CD4"),
        ("mm10___Cd4", ""),
        ("7-Mar", "MARCHF7"),
        ("Sep-09", "SEPTIN9"),
        ("1-Mar", ""),
        ("RP11-206L10.2", ""),
        ("", ""),
    ],
)
def test_names(name, symbol):
    assert map_genes([name]).symbols == [symbol]


def test_a_current_symbol_beats_an_alias_and_a_shared_alias_is_dropped():
    genes = map_genes(["CAD", "p40", "1-Mar", "nonsense!"])
    assert genes.symbols == ["CAD", "", "", ""]
    assert genes.matched_by == {"symbol": 1, "ambiguous": 2, "unknown": 1}


def test_names_that_collide_are_summed():
    genes = map_genes(["IL8", "CD4", "CXCL8"])
    assert (np.array([[1, 10, 100]]) @ genes.selector(["CXCL8", "CD4", "CD8A"])).tolist() == [[101, 10, 0]]
    assert genes.covers(["CXCL8", "CD8A"]).tolist() == [True, False]
    assert genes.collisions == 1
