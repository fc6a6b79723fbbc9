#!/usr/bin/env python3
"""The compare stage, which is `leukoflow answer`. Its work is done in leukoflow/stages/compare.py."""

from leukoflow.cli.stages import answer

if __name__ == "__main__":
    answer()
