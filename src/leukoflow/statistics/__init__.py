"""Statistical tests, as functions on arrays. Each is checked against R."""
