"""A stage reads, calls a method and writes. Both runners and the Python functions reach the same ones."""
