"""Measures rule sets on rows that they were not trained on."""
