#!/usr/bin/env python3
"""The split_tcells stage. Its work is done in leukoflow/stages/single_cell/split_tcells.py."""

from leukoflow.cli.stages import split_tcells

if __name__ == "__main__":
    split_tcells()
