"""Which study groups are left out together. Each large immune study has a fold of its own."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from leukoflow.learn.references import Reference
from leukoflow.store.files import Record

Fitted = TypeVar("Fitted")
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


def seen_in(references: list[Reference], folds: Sequence[Sequence[str]]) -> list[list[Reference]]:
    """What each fold's model learns from, and last the built-in model's: everything."""
    return [[reference for reference in references if reference.study not in studies] for studies in (*folds, ())]


def in_workers(fit: Callable[..., Fitted], workers: int, *arguments: Iterable[Any]) -> list[Fitted]:
    """Like `map`. Each fit has one thread, so that its result does not depend on the cores."""
    with ProcessPoolExecutor(workers) as pool:
        return list(pool.map(partial(_on_one_thread, fit), *arguments))


def _on_one_thread(fit: Callable[..., Fitted], *arguments: Any) -> Fitted:
    with threadpool_limits(1):
        return fit(*arguments)


def provenance(references: list[Reference], seed: int) -> Record:
    return {"seed": seed, "trained_on": [reference.name for reference in references]}
