#!/usr/bin/env python3
"""The gate stage. Its work is done in leukoflow/stages/single_cell/gate.py."""

from leukoflow.cli.stages import gate

if __name__ == "__main__":
    gate()
