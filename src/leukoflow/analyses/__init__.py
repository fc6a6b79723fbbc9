"""Answers a cohort's questions: picks the samples, builds each design and calls the statistics."""

import pandas as pd

Tables = dict[str, pd.DataFrame]
"""Results, by the name of their file."""

KEYS = ["question", "assay", "stratum"]
"""The first columns of every table of answers."""
