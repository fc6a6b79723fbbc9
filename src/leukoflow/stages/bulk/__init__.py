"""qc, normalise, then deconvolve or predict_response. job takes a table through them by either method."""
