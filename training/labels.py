"""What the authors' labels allow a cell or a profile to be, for training. These readings are model-labelled.

Scoring has its own, stricter table of subsets in `training/held_out/subsets.py`.
"""

import re

_CD4_MEMORY = "CD4_T:Tcm CD4_T:Tem"
_CD8_MEMORY = "CD8_T:Tcm CD8_T:Tem CD8_T:Tc"

# For each type, the first pattern found in the authors' words narrows it.
RULES = {
    "B": [
        ("naive|mantle|CD27-", "B:B_naive"),
        ("mem|CD27\\+", "B:B_memory"),
        ("^GC|germinal|AICDA|hypermutation", "B:"),
    ],
    "CD4_T": [
        ("T.?reg|regulatory", "CD4_T:Treg"),
        ("tfh|follicular|PD1\\+", "CD4_T:Tfh"),
        ("naive|CD4n", "CD4_T:CD4_naive"),
        ("Th1/Th17", "CD4_T:Th1 CD4_T:Th17"),
        ("Th17|IL17A", "CD4_T:Th17"),
        ("Th1$", "CD4_T:Th1"),
        ("Th2$", "CD4_T:Th2"),
        ("effector|Trm", "CD4_T:Tem"),
        ("TCF7|CCR7|RPL32", "CD4_T:CD4_naive CD4_T:Tcm"),
        ("mem|CD4m|Activated|FOS|IL7R|T.helper.cell", _CD4_MEMORY),
    ],
    "CD8_T": [
        ("naive", "CD8_T:CD8_naive"),
        ("exhausted|LAG3", "CD8_T:Tex"),
        ("terminal|Teff|cd8eff|T_te$|cytotoxic.CD8", "CD8_T:Tc"),
        ("central", "CD8_T:Tcm"),
        ("effector memory|Tem|T_em|ZFP36", "CD8_T:Tem"),
        ("Trm|IELs|IL17|resident", "CD8_T:Tem CD8_T:Tex"),
        ("KLRB1", "Other_T:MAIT CD8_T:Tem"),
        ("^memory CD8$|cd8mem", f"{_CD8_MEMORY} Other_T"),  # a CD8 gate or cluster takes in MAIT cells
        ("mem|CD8m|KLRG1|cytotoxic.T.cell.type|activated|LP$|T\\.Cytotoxic|CD8\\+\\.cytotoxic", _CD8_MEMORY),
    ],
    "Other_T": [("MAIT", "Other_T:MAIT"), ("gamma|gdT", "Other_T:Gamma_delta"), ("NKT", "Other_T CD8_T:Tc NK")],
    "Monocyte": [
        ("intermediate", "Monocyte"),
        ("non.?classical|CD16|FCGR3A|mono16|ncMono", "Monocyte:Monocyte_nonclassical"),
        ("classical|CD14|mono14|cMono|S100A|IL1B|Inflammatory", "Monocyte:Monocyte_classical"),
    ],
    "DC": [("pDC|plasmacytoid", "DC:pDC"), ("^dendritic cells$|^DCs$", "DC"), (".", "DC:cDC")],
    "Other_myeloid": [("mast|granulocyte", "Other_myeloid:Mast"), (".", "Other_myeloid:")],
    "Non_immune": [
        ("endothel|^VE\\.|^EC\\d|vessel|lymphatic|^L[SV]EC|microvascular|venules", "Non_immune:Endothelial"),
        ("fibroblast|CAFs|^FB\\d", "Non_immune:Fibroblast"),
        ("stromal|stellate|WNT|RSPO3|mesenchymal|peritubular", "Non_immune:Fibroblast Non_immune:"),
        (
            "epithel|ductal|duct.cell|acinar|entero|goblet|paneth|tuft|kera|hepatocyte|cholangio|ciliated|club|basal"
            "|cancer|carcinoma|luminal|gland|alveolar|tubular|secret|ionocyte|OLFM4|^TA |^AT|^Stem$|Cycling TA|^M cells"
            "|^L cells|A549|^H\\d{3}|^HCC|HCT116",
            "Non_immune:Epithelial",
        ),
        (
            "tropho|endocrine|^(alpha|beta|gamma|delta|epsilon)$|mesothel|PNEC|iPS|^H1|undiff|vascular$|IMR90",
            "Non_immune",
        ),
        (".", "Non_immune:"),
    ],
}

# Where a manifest or the marker genes show that a label covers more than it names, training allows the rest too.
LOOSER = {
    ("kang2018_ifnb", "CD4 Naive T"): "CD4_T:CD4_naive CD4_T:Tcm CD8_T:CD8_naive",
    ("kang2018_ifnb", "CD8 T"): _CD8_MEMORY,
    ("pbmc3k", "Naive CD4 T"): "CD4_T:CD4_naive CD4_T:Tcm CD8_T:CD8_naive",
    ("pbmc3k", "CD8 T"): f"{_CD8_MEMORY} Other_T",
    ("pbmc4k", "T_CD8"): "CD8_T Other_T",
    ("pbmc5k_cite", "CD16+ NK"): "NK T",
    ("zheng2017_sorted", "CD4+/CD25 T Reg"): f"CD4_T:Treg {_CD4_MEMORY}",
    ("kong2023_crohn", "Neutrophils S100A8 S100A9"): "Neutrophil Monocyte",
    ("liao2020_bal", "Group1 FCN1-high (monocyte-like)"): "Macrophage Monocyte",
    ("liao2020_bal", "innate T"): "Other_T CD8_T",
    ("wilk2020_covid_blood", "CD4n.T"): "CD4_T:CD4_naive CD8_T:CD8_naive",
    ("wilk2020_covid_blood", "gd.T"): "Other_T",
    ("massalha2020_liver", "cDC2"): "Myeloid",
    ("massalha2020_liver", "TM1"): "Myeloid",
    ("demicheli2020_muscle", "Inflammatory.macrophages"): "Macrophage Monocyte",
    ("hpa_single_cell", "Schwann cells"): "Unknown",
    ("massalha2020_liver", "T cells_far"): "Unknown",
    ("massalha2020_liver", "T cells_tumor"): "Unknown",
}

# Labels that are coarse in the data, though the authors' words say more.
_COARSE_RULES = [
    ("B or plasma|^B cells?$|plasmablast|Cycling B", "B Plasma"),
    ("T.NK|T_cells_&_NK|lymphocyte|ILC|innate.lymphoid|NK-like|natural.killer", "T NK"),
]
RULES["Immune"] = [("^B.T.NK", "Lymphocyte"), *_COARSE_RULES]
RULES["Myeloid"] = [("mono", "Monocyte Macrophage DC:cDC")]


def allowed_names(source: str, label: str, words: str) -> str:
    """The names that a cell may have, from its `label` and the authors' own `words`."""
    if label == "Unknown":
        return label
    if (source, words) in LOOSER:
        return LOOSER[source, words]
    return next((names for pattern, names in RULES.get(label, []) if re.search(pattern, words, re.IGNORECASE)), label)
