"""The files that leukoflow writes, and reads back."""
