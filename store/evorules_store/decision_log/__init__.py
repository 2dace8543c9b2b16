"""The decisions that aliases keep, and their outcomes."""
