"""The decisions that an alias keeps: writing them, reading them back, and their outcomes."""
