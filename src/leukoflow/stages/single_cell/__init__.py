"""qc, normalise, gate, annotate, split_tcells and summarise, in that order. classify joins the first five."""
