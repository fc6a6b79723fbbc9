"""Rebuilds the built-in models from public data."""
