#!/usr/bin/env python3
"""The plan stage. Its work is done in leukoflow/stages/plan.py."""

from leukoflow.cli.stages import plan

if __name__ == "__main__":
    plan()
