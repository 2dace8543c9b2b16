"""A rule set is lowered once, and one scorer applies that form to records, files and frames."""
