#!/usr/bin/env python3
"""The qc stage. Its work is done in leukoflow/stages/single_cell/qc.py and stages/bulk/qc.py."""

from leukoflow.cli.stages import qc

if __name__ == "__main__":
    qc()
