"""Counts of predict calls, and what they say against a model's reference."""
