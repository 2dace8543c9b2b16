"""Choosing a decision: the cut-off, the scale, the bands and the overrides of a set of rules."""
