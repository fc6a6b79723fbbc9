#!/usr/bin/env python3
"""The deconvolve stage. Its work is done in leukoflow/stages/bulk/deconvolve.py."""

from leukoflow.cli.bulk import deconvolve

if __name__ == "__main__":
    deconvolve()
