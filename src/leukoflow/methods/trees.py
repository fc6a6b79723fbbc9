"""Boosted trees, stored as the bytes of XGBoost's JSON."""

import atexit
from typing import TYPE_CHECKING
from weakref import WeakMethod

import numpy as np

if TYPE_CHECKING:
    import xgboost


def load_trees(trees: np.ndarray) -> "xgboost.Booster":
    import xgboost

    booster = xgboost.Booster({"nthread": 1}, model_file=bytearray(trees))
    # A booster that outlives its library at exit prints a traceback.
    atexit.register(lambda free: (method := free()) and method(), WeakMethod(booster.__del__))
    return booster


def store_trees(booster: "xgboost.Booster") -> np.ndarray:
    return np.frombuffer(booster.save_raw("json"), dtype=np.uint8)
