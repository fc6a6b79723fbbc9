"""Scores each model on the studies that it never saw. Training calibrates on these, and the benchmarks report them."""
