"""The vocabulary that both assays share: twelve types that partition a sample, and their subsets."""

from typing import NamedTuple

NON_IMMUNE = "Non_immune"


class CellType(NamedTuple):
    name: str
    description: str
    ontology_id: str
    colour: str
    lineage: str
    """Two cells of different lineages in one droplet make a doublet that can be recognised."""
    marker_genes: tuple[str, ...]
    """Textbook markers, shown in the report so that a reader can check the labels. The models do not use the list."""


class Subset(NamedTuple):
    name: str
    description: str
    ontology_id: str
    parents: tuple[str, ...]


TYPES = (
    CellType("B", "B cells", "CL:0000236", "#332288", "B", ("MS4A1", "CD79A", "CD19")),
    CellType("Plasma", "Plasma cells", "CL:0000786", "#8f7fd1", "B", ("MZB1", "JCHAIN", "SDC1")),
    CellType("CD4_T", "CD4 T cells", "CL:0000624", "#0077bb", "T/NK", ("CD3D", "CD4", "IL7R")),
    CellType("CD8_T", "CD8 T cells", "CL:0000625", "#88ccee", "T/NK", ("CD8A", "CD8B", "GZMK")),
    CellType("Other_T", "Other T cells", "CL:0000084", "#44aa99", "T/NK", ("SLC4A10", "KLRB1", "TRDC")),
    CellType("NK", "NK cells", "CL:0000623", "#117733", "T/NK", ("GNLY", "KLRF1", "NCAM1")),
    CellType("Monocyte", "Monocytes", "CL:0000576", "#ee7733", "myeloid", ("CD14", "FCN1", "LYZ")),
    CellType("Macrophage", "Macrophages", "CL:0000235", "#882255", "myeloid", ("C1QA", "APOE", "CD68")),
    CellType("DC", "Dendritic cells", "CL:0000451", "#ddcc77", "myeloid", ("CD1C", "CLEC9A", "LILRA4")),
    CellType("Neutrophil", "Neutrophils", "CL:0000775", "#cc6677", "myeloid", ("FCGR3B", "CSF3R", "CXCR2")),
    CellType("Other_myeloid", "Other myeloid cells", "CL:0000763", "#999933", "myeloid", ("TPSAB1", "CPA3", "CLC")),
    CellType(NON_IMMUNE, "Non-immune cells", "CL:0000000", "#bbbbbb", NON_IMMUNE, ("EPCAM", "COL1A1", "VWF", "PPBP")),
)

SUBSETS = (
    Subset("CD4_naive", "Naive CD4 T cells", "CL:0000895", ("CD4_T",)),
    Subset("Treg", "Regulatory T cells", "CL:0000815", ("CD4_T",)),
    Subset("nTreg", "Natural regulatory T cells", "CL:0000903", ("Treg",)),
    Subset("iTreg", "Induced regulatory T cells", "CL:0000902", ("Treg",)),
    Subset("Tr1", "Type 1 regulatory T cells", "CL:0000901", ("CD4_T",)),
    Subset("Th1", "T helper 1 cells", "CL:0000545", ("CD4_T",)),
    Subset("Th2", "T helper 2 cells", "CL:0000546", ("CD4_T",)),
    Subset("Th17", "T helper 17 cells", "CL:0000899", ("CD4_T",)),
    Subset("Tfh", "Follicular helper T cells", "CL:0002038", ("CD4_T",)),
    Subset("CD8_naive", "Naive CD8 T cells", "CL:0000900", ("CD8_T",)),
    Subset("Tc", "Cytotoxic T cells", "CL:0000794", ("CD8_T",)),
    Subset("Tex", "Exhausted T cells", "CL:0011025", ("CD8_T",)),
    Subset("MAIT", "Mucosal-associated invariant T cells", "CL:0000940", ("Other_T",)),
    Subset("Gamma_delta", "Gamma-delta T cells", "CL:0000798", ("Other_T",)),
    Subset("NKT", "NKT cells", "CL:0000814", ("Other_T",)),
    Subset("Tcm", "Central memory T cells", "CL:0000904 CL:0000907", ("CD4_T", "CD8_T")),
    Subset("Tem", "Effector memory T cells", "CL:0000905 CL:0000913", ("CD4_T", "CD8_T")),
    Subset("B_naive", "Naive B cells", "CL:0000788", ("B",)),
    Subset("B_memory", "Memory B cells", "CL:0000787", ("B",)),
    Subset("Monocyte_classical", "Classical monocytes", "CL:0000860", ("Monocyte",)),
    Subset("Monocyte_nonclassical", "Non-classical monocytes", "CL:0000875", ("Monocyte",)),
    Subset("cDC", "Conventional dendritic cells", "CL:0000990", ("DC",)),
    Subset("pDC", "Plasmacytoid dendritic cells", "CL:0000784", ("DC",)),
    Subset("Mast", "Mast cells", "CL:0000097", ("Other_myeloid",)),
    Subset("Epithelial", "Epithelial cells", "CL:0000066", (NON_IMMUNE,)),
    Subset("Fibroblast", "Fibroblasts", "CL:0000057", (NON_IMMUNE,)),
    Subset("Endothelial", "Endothelial cells", "CL:0000115", (NON_IMMUNE,)),
)

TYPE_NAMES = tuple(cell_type.name for cell_type in TYPES)
SUBSET_NAMES = tuple(subset.name for subset in SUBSETS)
T_TYPES = ("CD4_T", "CD8_T", "Other_T")

COARSE_LABELS = {
    "T": T_TYPES,
    "Lymphocyte": ("B", "Plasma", *T_TYPES, "NK"),
    "Myeloid": tuple(cell_type.name for cell_type in TYPES if cell_type.lineage == "myeloid"),
    "Immune": tuple(name for name in TYPE_NAMES if name != NON_IMMUNE),
}
"""Labels that stand for any of several types."""


STATUSES = ("ok", "uncertain", "doublet", "low_quality")
COUNTED = ("ok", "uncertain")
"""The statuses of the cells that shares count."""


class State(NamedTuple):
    """The finest class that a model tells apart. `subset` is empty for the rest of a type."""

    cell_type: str
    subset: str = ""


def lineage_of(cell_type: str) -> str:
    """A type from outside the vocabulary is a lineage of its own."""
    return next((known.lineage for known in TYPES if known.name == cell_type), cell_type)


def parents_in(states: list[State]) -> dict[str, list[str]]:
    """For each subset, the types that have it."""
    return {subset: [state.cell_type for state in states if state.subset == subset] for _, subset in states if subset}


def states_named(names: str, states: list[State]) -> list[bool]:
    """Which states fit any of `names`: types, coarse labels or `type:subset`, parted by spaces."""
    wanted = names.split()
    types = {cell_type for name in wanted for cell_type in COARSE_LABELS.get(name, (name,))}
    return [state.cell_type in types or f"{state.cell_type}:{state.subset}" in wanted for state in states]


def knows_immune(types: list[str]) -> bool:
    """Whether a model's types say which cells are immune. A user's own names may stand for anything."""
    return NON_IMMUNE in types or set(types) <= {*TYPE_NAMES, *SUBSET_NAMES, *COARSE_LABELS}
