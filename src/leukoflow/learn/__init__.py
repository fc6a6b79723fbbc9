"""Builds models from labelled cells and sorted profiles."""
