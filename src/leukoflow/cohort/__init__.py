"""Tables of a whole cohort, gathered from its samples."""
