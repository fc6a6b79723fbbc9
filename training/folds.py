"""Which study groups are left out together. Each large immune study has a fold of its own."""

from pathlib import Path

FOLDER = Path(__file__).parents[1] / "build" / "folds"

CELL_FOLDS = (
    ("kang2018", "bassez2021", "tian2019", "darmanis2015", "ramaswamy2021"),
    ("10x_demo", "moncada2020", "finak2015", "ipsc", "breast_normal"),
    ("zheng2017", "kanemaru2023", "pollen2014", "kim2020", "beltz2026"),
    ("liao2020", "stoeckius2017", "baron2016", "croote2018", "triana2021"),
    ("kong2023", "zhao2021", "zanini2018", "trapnell2014", "sadefeldman2018"),
    ("wu2021", "malt10k", "wu2020", "li2017", "tirosh2016", "aizarani2019"),
)


def cell_fold_folder(fold: int) -> Path:
    return FOLDER / f"cells_{fold}"


_MAY_SHARE_DONORS = ("armet", "immucellai2")
SHARING_DONORS = ("monaco2019", "linsley2014", "hoek2015", *_MAY_SHARE_DONORS)
BULK_FOLDS = (
    ("monaco2019", *_MAY_SHARE_DONORS, "kong2023", "smillie2019", "baron2016", "malt10k", "kang2018"),
    ("linsley2014", *_MAY_SHARE_DONORS, "wu2021", "bassez2021", "hpa_cell_lines_tissues", "10x_demo"),
    ("hoek2015", *_MAY_SHARE_DONORS, "liao2020", "moncada2020", "kanemaru2023", "wu2020"),
)
"""A mixture set from a study in no fold is scored with the built-in model itself, which saw none of it."""


def bulk_fold_folder(fold: int) -> Path:
    return FOLDER / f"bulk_{fold}"
