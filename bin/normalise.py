#!/usr/bin/env python3
"""The normalise stage. Its work is done in leukoflow/stages/single_cell/normalise.py and stages/bulk/normalise.py."""

from leukoflow.cli.stages import normalise

if __name__ == "__main__":
    normalise()
