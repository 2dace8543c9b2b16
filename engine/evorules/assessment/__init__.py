"""Measures a stored rule set on a dataset: the work of an `evaluate` job."""
