#!/usr/bin/env python3
"""The label_samples stage. Its work is done in leukoflow/stages/single_cell/label_samples.py."""

from leukoflow.cli.stages import label_samples

if __name__ == "__main__":
    label_samples()
