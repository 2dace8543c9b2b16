"""Reads the text of a rule set back, as it was printed or as somebody typed it."""
