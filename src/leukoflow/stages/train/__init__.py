"""Builds models and signatures from the user's files, with the code in `learn` that builds ours."""
