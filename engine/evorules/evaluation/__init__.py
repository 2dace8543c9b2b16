"""The metrics: how well answers agree with labels, at any cut-off, for all rows and for protected groups."""
