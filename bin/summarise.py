#!/usr/bin/env python3
"""The summarise stage. Its work is done in leukoflow/stages/single_cell/summarise.py."""

from leukoflow.cli.stages import summarise

if __name__ == "__main__":
    summarise()
