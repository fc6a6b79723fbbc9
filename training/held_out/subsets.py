"""The authors' words, and CellTypist's, that name one of our subsets. Model-labelled, and fixed before any scoring.

Words that span subsets (`memory CD4`, a sort of all CD8 cells, `malignant`) name none.
"""

_AUTHORS = {
    "CD4_naive": "CD4 Naive T|naive CD4|Naive CD4 T|cd4naive|CD4+/CD45RA+/CD25- Naive T|T cells Naive CD4|CD4+T_naive",
    "CD8_naive": "naive CD8|cd8naive|CD8+/CD45RA+ Naive Cytotoxic",
    "Treg": "Treg|treg|Tregs|CD4+/CD25 T Reg|T_cells_c2_CD4+_T-regs_FOXP3",
    "Tfh": "T_cells_c3_CD4+_Tfh_CXCL13",
    "Tc": "cd8eff|Teff|CD8+T_te",
    "Tex": "T_cells_c8_CD8+_LAG3",
    "Tem": "Tem|CD8+T_em",
    "MAIT": "MAIT",
    "Gamma_delta": "gamma-delta",
    "B_naive": "naive B|bnaive|naive",
    "B_memory": "memory B|bmem|memory|B cells Memory",
    "Monocyte_classical": "CD14 Mono|classical monocyte|CD14+ Mono|mono14|CD14+ Monocyte",
    "Monocyte_nonclassical": "CD16 Mono|FCGR3A+ Mono|mono16|non-classical CD16+ monocyte|nonclassical monocyte|CD16+Mo",
    "cDC": "cDC|DC1|DC2 CD1D|DC2 CD1D-|Mature DCs|mDCs_A|mDCs_B|adc|Myeloid_c0_DC_LAMP3|Myeloid_c11_cDC2_CD1C"
    "|Myeloid_c3_cDC1_CLEC9A",
    "pDC": "pDC|pdc|pDCs|Myeloid_c4_DCs_pDC_IRF7",
    "Mast": "mast|Mast cells|Mast_cells",
}
_AUTHOR_PREFIXES = {
    "Epithelial": (
        *("epithelial", "Epithelial", "acinar", "Acinar", "ductal", "Ductal", "Cancer", "Entero", "Goblet", "Paneth"),
        *("Stem cells OLFM4", "Tuft", "L cells", "keratinocyte", "Hepatocyte", "Luminal", "Mature Luminal"),
    ),
    "Fibroblast": ("fibroblast", "Fibroblast", "Myofibroblast", "Activated fibro", "Inflammatory fibro", "FB"),
    "Endothelial": ("endothelial", "Endothelial", "Lymphatics", "EC", "Liver sinusoidal", "Macrovascular"),
}
_CELLTYPIST = {
    "CD4_naive": "Tcm/Naive helper T cells",
    "CD8_naive": "Tcm/Naive cytotoxic T cells",
    "Treg": "Regulatory T cells|Treg(diff)",
    "Tfh": "Follicular helper T cells",
    "Tc": "Tem/Temra cytotoxic T cells",
    "Tem": "Tem/Trm cytotoxic T cells|Tem/Effector helper T cells|Tem/Effector helper T cells PD1+",
    "MAIT": "MAIT cells",
    "Gamma_delta": "gamma-delta T cells|CRTAM+ gamma-delta T cells",
    "B_naive": "Naive B cells",
    "B_memory": "Memory B cells|Age-associated B cells",
    "Monocyte_classical": "Classical monocytes",
    "Monocyte_nonclassical": "Non-classical monocytes",
    "cDC": "DC|DC1|DC2|DC3|Migratory DCs",
    "pDC": "pDC",
    "Mast": "Mast cells",
    "Epithelial": "Epithelial cells",
    "Fibroblast": "Fibroblasts",
    "Endothelial": "Endothelial cells",
}


def _by_words(table: dict[str, str]) -> dict[str, str]:
    return {words: subset for subset, listed in table.items() for words in listed.split("|")}


CELLTYPIST_SUBSETS = _by_words(_CELLTYPIST)
_AUTHOR_SUBSETS = _by_words(_AUTHORS)


def author_subset(words: str) -> str:
    by_prefix = (subset for subset, prefixes in _AUTHOR_PREFIXES.items() if words.startswith(prefixes))
    return _AUTHOR_SUBSETS.get(words) or next(by_prefix, "")
