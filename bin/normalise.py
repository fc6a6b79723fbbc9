#!/usr/bin/env python3
"""The normalise stage. Its work is done in leukoflow/stages/normalise.py."""

from leukoflow.cli.stages import normalise

if __name__ == "__main__":
    normalise()
