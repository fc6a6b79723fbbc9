"""Immune cell profiling of clinical cohorts from single-cell and bulk expression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from leukoflow.errors import InputError

if TYPE_CHECKING:
    from leukoflow.api import classify, deconvolve, predict_response

__version__ = "0.1.0"
__all__ = ["InputError", "classify", "deconvolve", "predict_response"]


def __getattr__(name: str) -> Any:
    """The functions load on first use, so that a stage imports only what it needs."""
    if name in __all__:
        return getattr(import_module("leukoflow.api"), name)
    raise AttributeError(f"module 'leukoflow' has no attribute {name!r}")
