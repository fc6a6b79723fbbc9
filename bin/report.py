#!/usr/bin/env python3
"""The report stage. Its work is done in leukoflow/stages/report.py."""

from leukoflow.cli.stages import report

if __name__ == "__main__":
    report()
