"""Answers a cohort's questions: picks the samples, builds each design and calls the statistics."""
