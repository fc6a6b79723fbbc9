"""Reads the text of a sample column as groups, numbers, stages or outcomes."""

import re

import numpy as np
import pandas as pd

from leukoflow.errors import InputError, listing, nearest
from leukoflow.readers.sheets import column_key

_MISSING = ("", "na", "nan", "n/a", "#n/a", "null", "[not available]", "unknown")
_STAGE = re.compile(r"(?:stage\s*)?(IV|I{1,3}|0)(?:[A-D]\d?)?", re.IGNORECASE)
_STAGES = {"0": 0, "I": 1, "II": 2, "III": 3, "IV": 4}
DIED = (
    ("1", "true", "yes", "dead", "deceased", "died", "1:deceased"),
    ("0", "false", "no", "alive", "living", "censored", "0:living"),
)
RESPONDED = (
    ("1", "true", "yes", "r", "responder", "cr", "pr", "prcr", "cr/pr"),
    ("0", "false", "no", "nr", "non-responder", "nonresponder", "sd", "pd", "sd/pd"),
)


class NotEnoughData(InputError):
    """The question is sound, but this cohort is too small for it."""


def column(samples: pd.DataFrame, name: str) -> pd.Series:
    """As text, with an empty string for a missing value."""
    found = [own for own in samples.columns if column_key(own) == column_key(name)]
    if not found:
        raise InputError(
            f"no column is called {name!r}{nearest(name, list(samples.columns))} The columns are "
            f"{listing(samples.columns, 20)}"
        )
    values = samples[found[0]]
    return values if found[0] in ("sample", "patient") else values.mask(values.str.lower().isin(_MISSING), "")


def _parsed(values: pd.Series) -> pd.Series:
    if values.str.fullmatch(r"[1-9]\d{0,2},\d{3}").any():
        raise InputError(
            f"the comma in some values of {values.name!r} may mark thousands or decimals. Write plain numbers"
        )
    parsed = pd.to_numeric(values.str.replace(",", "."), errors="coerce")
    return parsed.where(np.isfinite(parsed))


def as_numbers(values: pd.Series) -> np.ndarray:
    parsed = _parsed(values)
    if parsed.isna().any():
        raise InputError(f"{values.name!r} must hold numbers, and has {listing(values[parsed.isna()].unique())}")
    return parsed.to_numpy(dtype=float)


def as_scale(values: pd.Series) -> np.ndarray | None:
    """Numbers, or tumour stages as 1 to 4. None for other text."""
    if _parsed(values).notna().mean() > 0.5:
        return as_numbers(values)
    stages = [_STAGE.fullmatch(value) for value in values]
    return np.array([_STAGES[stage[1].upper()] for stage in stages if stage], dtype=float) if all(stages) else None


def as_outcome(values: pd.Series, words: tuple[tuple[str, ...], tuple[str, ...]]) -> np.ndarray:
    text = values.str.lower().str.replace(r"[.,]0+$", "", regex=True)
    if not (known := text.isin(words[0] + words[1])).all():
        raise InputError(
            f"{values.name!r} must hold 1 or 0 (or {words[0][3]} and {words[1][3]}), and has "
            f"{listing(values[~known].unique())}"
        )
    return text.isin(words[0]).to_numpy()


def levels_of(values: pd.Series, first: str | None) -> list[str]:
    """In the order of the samples, but for the one that is named."""
    levels = list(dict.fromkeys(values))
    if len({level.casefold() for level in levels}) < len(levels):
        raise InputError(
            f"some values of {values.name!r} differ only in letter case: {listing(sorted(levels, key=str.casefold))}"
        )
    if first is not None and first not in levels:
        raise InputError(f"no usable sample has {values.name} {first!r}. The values are {listing(levels)}")
    return sorted(levels, key=lambda level: level != first)


def indicators(values: pd.Series, levels: list[str]) -> np.ndarray:
    return np.asarray(values.to_numpy()[:, None] == np.array(levels, dtype=object), dtype=float).reshape(
        len(values), len(levels)
    )
