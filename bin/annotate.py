#!/usr/bin/env python3
"""The annotate stage. Its work is done in leukoflow/stages/single_cell/annotate.py."""

from leukoflow.cli.stages import annotate

if __name__ == "__main__":
    annotate()
