"""Counts how rows fall under a rule set, and compares that with how its training rows fell."""
