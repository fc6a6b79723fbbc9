"""Keeps the libraries from loading parts that a short task never uses, which takes longer than labelling a sample."""

import sys
from typing import Any

_OPTIONAL = ("pandas", "sklearn", "xgboost.plotting", "xgboost.sklearn")
"""Arrow and XGBoost import these if they can, and do without if they cannot."""
_UNUSED_NUMPY = {"ctypeslib", "f2py", "ma", "polynomial", "random", "testing"}


class _Absent:
    def find_spec(self, name: str, *_: Any) -> None:
        if name in _OPTIONAL:
            raise ModuleNotFoundError(name, name=name)


def skip_optional_imports() -> None:
    """For a process of our own only: in a user's program it would hide their pandas."""
    import numpy

    sys.meta_path.insert(0, _Absent())
    # SciPy loads all that NumPy lists. What is not listed still loads when it is asked for by name.
    listed = [name for name in dir(numpy) if name not in _UNUSED_NUMPY]
    vars(numpy).update(__dir__=lambda: listed, __all__=[name for name in numpy.__all__ if name not in _UNUSED_NUMPY])
