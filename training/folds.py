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
