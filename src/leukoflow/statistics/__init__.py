"""Statistical tests, as functions on arrays that are checked against R, and scores against a known truth."""
