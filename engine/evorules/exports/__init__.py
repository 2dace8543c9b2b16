"""A rule set put to work elsewhere: as SQL, PMML or Python, and as scores for a whole file."""
