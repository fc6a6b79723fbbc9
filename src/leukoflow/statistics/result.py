"""An effect with its 95% interval and its p-value."""

from typing import NamedTuple

import numpy as np
from scipy import stats

Z_95 = stats.norm.isf(0.025)


class Result(NamedTuple):
    effect: float
    low: float
    high: float
    p_value: float


NO_RESULT = Result(np.nan, np.nan, np.nan, np.nan)
