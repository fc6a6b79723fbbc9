"""Boosted trees, stored as the bytes of XGBoost's JSON."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import xgboost


def load_trees(trees: np.ndarray) -> "xgboost.Booster":
    import xgboost

    return xgboost.Booster({"nthread": 1}, model_file=bytearray(trees))


def store_trees(booster: "xgboost.Booster") -> np.ndarray:
    return np.frombuffer(booster.save_raw("json"), dtype=np.uint8)
